"""The toolkit for writing workflows.

A workflow stages its records and its request thread (`staging`), and then states the right steps through them
(`planning`). `workflow` runs the two for a seed, and `twists` names what the hard tier adds.
"""
