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
    """Qualifies the tasks, and gives each report as soon as it is ready. `quick` makes only the quick checks."""
    return compute.each(partial(_qualify_by_id, catalog, quick), task_ids)


def _qualify_by_id(catalog: Catalog, quick: bool, task_id: str) -> TaskReport:
    """Loads a task and qualifies it. A fault in its workflow or job becomes the report's one problem."""
    instance = catalog.instance(task_id)
    sibling_seed = 1 if instance.seed == "0" else 0
    sibling_id = f"{instance.workflow.name}-{instance.tier}-{sibling_seed}"
    try:
        task = catalog.load(task_id)
        sibling = None if quick else catalog.load(sibling_id)
        is_users_own = instance.workflow.name in catalog.own
        # Qualifying a job runs its author's code again.
        with faults_blamed_on(f"The code of {task.id}" if is_users_own else False):
            return task.qualify(sibling)
    except WorkflowError as error:
        return TaskReport(instance.task_id, "", [str(error)])
