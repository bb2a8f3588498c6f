"""The CRM as the engine takes it."""

from arc_crm.crm import clients, contacts, context, contracts, desk, documents, notes, opportunities, quotes, vault
from arc_crm.crm.tables import SCHEMA
from arc_crm.world.blueprint import Domain

_RESOURCES = (context, desk, vault, clients, contacts, opportunities, quotes, contracts, documents, notes)

CRM = Domain(SCHEMA, tuple(tool for resource in _RESOURCES for tool in resource.TOOLS))
CORE_TOOLS = tuple(tool.name for tool in CRM.tools)
