"""Qualifying each task of a set."""

from collections.abc import Iterator, Sequence
from functools import partial

from arc_crm.catalog.catalog import Catalog
from arc_crm.catalog.user_files import faults_blamed_on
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
        task, sibling = catalog.load(task_id), None if quick else catalog.load(sibling_id)
        # Qualifying a job runs its author's code again.
        with faults_blamed_on(instance.workflow.name in catalog.own and f"The code of {task.id}"):
            return task.qualify(sibling)
    except WorkflowError as error:
        return TaskReport(instance.task_id, "", [str(error)])
