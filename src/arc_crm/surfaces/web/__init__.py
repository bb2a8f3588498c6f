"""The web app: server-rendered pages and forms, all derived from the tools."""
