"""The second family of tasks: a plain request, one large company, and a budget for reading. All of it is sealed."""
