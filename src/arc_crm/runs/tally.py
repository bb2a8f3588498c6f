"""Adding up a run's episodes, task by task."""

from collections.abc import Iterable

from arc_crm.runs.records import EpisodeResult
from arc_crm.runs.statistics import Tries


def by_task(counts: Iterable[tuple[EpisodeResult, int, int]]) -> dict[str, Tries]:
    """Adds up the tries at each task. Takes each episode with how many tries it counts as, and how many passed.

    Tasks are keyed by their scenario's hash, so that one that changed between two runs is not paired with its former
    self.
    """
    found: dict[str, Tries] = {}
    for result, attempts, passes in counts:
        cluster = result.cluster or result.workflow
        so_far = found.get(result.scenario_sha256, Tries(cluster, 0, 0))
        found[result.scenario_sha256] = Tries(cluster, so_far.attempts + attempts, so_far.passes + passes)
    return found
