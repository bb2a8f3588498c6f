"""Qualifying each task of a set."""

from collections.abc import Iterator, Sequence
from functools import partial

from arc_crm.catalog.catalog import Catalog
from arc_crm.catalog.user_files import faults_blamed_on
from arc_crm.core.errors import WorkflowError
from arc_crm.core.parallel import Compute, local_cores
from arc_crm.qualification.regeneration import fingerprint, fingerprints_elsewhere
from arc_crm.tasks.qualification import TaskReport

_UNSTEADY = (
    "It is another task each time that it is generated. "
    "Draw only on the dice, and not on `random`, the clock, the order of a set or what an earlier task left."
)


def qualify_each(
    catalog: Catalog, task_ids: Sequence[str], compute: Compute, quick: bool = False
) -> Iterator[TaskReport]:
    """Qualifies the tasks, and gives each report as soon as it is ready. `quick` makes only the quick checks."""
    # The built-in generators are held to their pinned hashes instead.
    own = [task_id for task_id in task_ids if catalog.instance(task_id).workflow.name in catalog.own]
    elsewhere = fingerprints_elsewhere(catalog, own, compute.workers or local_cores())
    jobs = [(task_id, elsewhere.get(task_id, set())) for task_id in task_ids]
    return compute.each(partial(_qualify_by_id, catalog, quick), jobs)


def _qualify_by_id(catalog: Catalog, quick: bool, job: tuple[str, set[str]]) -> TaskReport:
    """Loads a task and qualifies it, given its fingerprints in other processes.

    A fault in its workflow or job becomes the report's one problem.
    """
    task_id, elsewhere = job
    instance = catalog.instance(task_id)
    sibling_seed = 1 if instance.seed == "0" else 0
    sibling_id = f"{instance.workflow.name}-{instance.tier}-{sibling_seed}"
    try:
        task = catalog.load(task_id)
        if elsewhere and elsewhere != {fingerprint(task)}:
            raise WorkflowError(_UNSTEADY)
        sibling = None if quick else catalog.load(sibling_id)
        is_users_own = instance.workflow.name in catalog.own
        # Qualifying a job runs its author's code again.
        with faults_blamed_on(f"The code of {task.id}" if is_users_own else False):
            return task.qualify(sibling)
    except WorkflowError as error:
        return TaskReport(instance.task_id, "", [str(error)])
