"""The second domain: a whole company's systems, as tables and tools. Nothing in it is sealed."""
