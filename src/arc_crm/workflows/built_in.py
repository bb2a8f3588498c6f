"""The workflows that come with the package."""

from importlib import import_module

from arc_crm.workflows import version_1
from arc_crm.workflows.kit.workflow import Workflow


def _load(name: str) -> Workflow:
    """Imports a workflow from the module of its name, in which it has that name too."""
    module = name.replace("-", "_")
    workflow: Workflow = getattr(import_module(f"arc_crm.workflows.{module}"), module)
    return workflow


WORKFLOWS = {name: _load(name) for name in version_1.WORKFLOW_NAMES}
