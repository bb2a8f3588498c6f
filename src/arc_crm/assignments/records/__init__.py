"""From facts to the rows and prose that an agent can read."""
