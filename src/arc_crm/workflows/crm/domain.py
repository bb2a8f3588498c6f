"""The CRM as the engine takes it."""

from arc_crm.workflows.crm import (
    clients,
    contacts,
    context,
    contracts,
    desk_server,
    documents,
    notes,
    opportunities,
    quotes,
    vault,
)
from arc_crm.workflows.crm.screens import SCREENS
from arc_crm.workflows.crm.tables import SCHEMA
from arc_crm.world.blueprint import Domain

_RESOURCES = (context, desk_server, vault, clients, contacts, opportunities, quotes, contracts, documents, notes)

_CORE = tuple(tool for resource in _RESOURCES for tool in resource.TOOLS)
_FURTHER = tuple(
    tool for resource in (desk_server, clients, contacts, opportunities, quotes) for tool in resource.FURTHER_TOOLS
)

DOMAIN = Domain(SCHEMA, _CORE + _FURTHER, vault.GET_FILE, SCREENS)
