"""Clients: the firms that the company sells to."""

from arc_crm.crm.lookup import get_tool, search_tool

TOOLS = (search_tool("arccrm", "clients"), get_tool("arccrm", "clients"))
