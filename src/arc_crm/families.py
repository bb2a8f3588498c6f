"""Every domain that a stored world can name."""

from importlib import import_module

from arc_crm.core.canonical import excerpt
from arc_crm.core.errors import NewerFormatError
from arc_crm.world.blueprint import Domain

# Each is imported on use, so that a container's image needs only its own.
_MODULES = {"crm": "arc_crm.workflows.crm.domain", "company": "arc_crm.assignments.systems.domain"}


def domain_named(name: str) -> Domain:
    if name not in _MODULES:
        raise NewerFormatError(f"This release lacks the world's domain, {excerpt(name)}. Upgrade arc-crm.")
    domain: Domain = import_module(_MODULES[name]).DOMAIN
    return domain
