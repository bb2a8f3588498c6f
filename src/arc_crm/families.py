"""The two families of tasks, and where each keeps its tools and its metric.

Stored files name a domain or a metric, and this is the one place that turns those names into code. Each is imported on
use, so that the world's image needs no metric, and the verifier's image no tools.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from arc_crm.core.canonical import excerpt
from arc_crm.core.errors import NewerFormatError

if TYPE_CHECKING:
    from arc_crm.tasks.metric import Metric
    from arc_crm.world.blueprint import Domain

_DOMAINS = {"crm": "arc_crm.workflows.crm.domain", "company": "arc_crm.assignments.systems.domain"}
_METRICS = {"HubScore": "arc_crm.workflows.hubscore.metric", "ItemScore": "arc_crm.assignments.itemscore.metric"}


def domain_named(name: str) -> "Domain":
    if name not in _DOMAINS:
        raise NewerFormatError(f"This release lacks the world's domain, {excerpt(name)}. Upgrade arc-crm.")
    domain: Domain = import_module(_DOMAINS[name]).DOMAIN
    return domain


def metric_named(name: str) -> "Metric[Any]":
    metric: Metric[Any] = import_module(_METRICS[name]).METRIC
    return metric


def metrics() -> "list[Metric[Any]]":
    return [metric_named(name) for name in _METRICS]
