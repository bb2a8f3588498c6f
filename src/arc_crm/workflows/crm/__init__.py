"""The CRM: its schema, and the tools of the `arccrm`, `desk` and `vault` servers."""
