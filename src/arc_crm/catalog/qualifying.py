"""Qualifying a set of tasks by their ids. A user's own are generated again in other processes, and must not differ."""

import itertools
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import partial

from arc_crm.catalog.catalog import Catalog
from arc_crm.catalog.user_files import faults_blamed_on
from arc_crm.core.canonical import digest
from arc_crm.core.errors import WorkflowError
from arc_crm.core.parallel import Compute, local_cores
from arc_crm.tasks.qualification import TaskReport, qualify
from arc_crm.tasks.task import Task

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
            return qualify(task, sibling)
    except WorkflowError as error:
        return TaskReport(instance.task_id, "", [str(error)])


_FEWEST_PROCESSES = 3
"""A small set often has the same order under two hash seeds."""
_FEWEST_TASKS_A_PROCESS = 16


def fingerprint(task: Task) -> str:
    """A hash of the task's brief, seed, key and reference calls."""
    calls = [[call.tool, repr(call.arguments)] for call in task.solution]
    return digest([task.blueprint.scenario.sha256, task.grader.dumps(), calls])


def fingerprints_elsewhere(catalog: Catalog, task_ids: Sequence[str], cores: int) -> dict[str, set[str]]:
    """Each task's fingerprints in new processes, which all have hash seeds of their own.

    The processes divide the tasks. Each begins with the first task of every workflow or job, which so meets every
    hash seed, and is generated twice in one process.
    """
    if not task_ids:
        return {}
    firsts = {catalog.instance(task_id).workflow.name: task_id for task_id in reversed(task_ids)}
    count = max(_FEWEST_PROCESSES, min(cores, len(task_ids) // _FEWEST_TASKS_A_PROCESS))
    hash_seeds = (seed for seed in map(str, itertools.count(1)) if seed != os.environ.get("PYTHONHASHSEED"))
    shares = [(next(hash_seeds), [*firsts.values(), *task_ids[start::count]]) for start in range(count)]
    found: dict[str, set[str]] = {task_id: set() for task_id in task_ids}
    for pairs in Compute(threads=cores).each(partial(_in_a_new_process, catalog), shares):
        for task_id, found_there in pairs:
            found[task_id].add(found_there)
    return found


def _in_a_new_process(catalog: Catalog, share: tuple[str, list[str]]) -> list[tuple[str, str]]:
    """Each of a share's task ids with its fingerprint, under the share's hash seed."""
    hash_seed, task_ids = share
    finished = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((catalog, task_ids)),
        capture_output=True,
        # The user's file must find the modules that it finds here.
        env=os.environ | {"PYTHONHASHSEED": hash_seed, "PYTHONPATH": os.pathsep.join(sys.path)},
        check=False,
    )
    found = finished.stdout.decode().split()
    if len(found) < len(task_ids):
        last_words = finished.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        ending = f"The process that generated {task_ids[len(found)]} ended early, with status {finished.returncode}."
        raise WorkflowError(f"{ending} {last_words}".strip())
    return list(zip(task_ids, found, strict=True))


def _print_fingerprints() -> None:
    """What the new process does. It prints a line at a time, so that it ends soon after a parent that was killed."""
    with os.fdopen(os.dup(1), "w") as results:
        # What the user's code prints must not be taken for a result.
        os.dup2(2, 1)
        catalog, task_ids = pickle.load(sys.stdin.buffer)
        for task_id in task_ids:
            try:
                found = fingerprint(catalog.load(task_id))
            except WorkflowError:
                found = "failed"
            print(found, file=results, flush=True)


if __name__ == "__main__":
    _print_fingerprints()
