"""The engine: tool declarations, SQLite state, the change log, the trace and snapshots. It knows no CRM."""
