"""Qualifying each task of a set."""

from collections.abc import Iterator, Sequence
from functools import partial

from arc_crm.catalog.catalog import Catalog
from arc_crm.errors import WorkflowError
from arc_crm.parallel import Compute
from arc_crm.tasks.findings import TaskReport


def qualify_each(
    catalog: Catalog, task_ids: Sequence[str], compute: Compute, quick: bool = False
) -> Iterator[TaskReport]:
    return compute.each(partial(_qualify_by_id, catalog, quick), task_ids)


def _qualify_by_id(catalog: Catalog, quick: bool, task_id: str) -> TaskReport:
    instance = catalog.instance(task_id)
    sibling_id = f"{instance.workflow.name}-{instance.tier}-{int(instance.seed == '0')}"
    try:
        return catalog.load(task_id).qualify(None if quick else catalog.load(sibling_id))
    except WorkflowError as error:
        return TaskReport(instance.task_id, "", [str(error)])
