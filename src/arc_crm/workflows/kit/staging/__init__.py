"""The starting world of a workflow: the selling company, its clients and papers, and the request thread."""
