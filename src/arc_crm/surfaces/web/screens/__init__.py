"""The pages of a domain with a shared schema, drawn from its tools, their results and its `Screens`."""
