"""What workflows are written with.

A workflow stages its records and its request thread (`staging`), and then states the right steps through them
(`planning`). `workflow` runs the two for a seed, and `twists` names the complications of the hard tier.
"""
