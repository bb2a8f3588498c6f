"""The web app: server-rendered pages and forms, drawn from a task's tools, their results and the domain's `Screens`."""
