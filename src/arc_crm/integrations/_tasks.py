"""The tasks that a trainer draws on."""

from collections.abc import Callable, Sequence
from os import PathLike

from arc_crm.catalog.catalog import Catalog, load_shared
from arc_crm.catalog.suites import FILTERS, Filters, default_suite, draw_from, has_assignments, select
from arc_crm.core.errors import InputError
from arc_crm.tasks.task import Task
from arc_crm.tasks.verdict import known_reward, without_net


class TrainingTasks:
    """A suite under some filters. By default it is `train` or, if only assignments could pass, `assignments-train`."""

    def __init__(
        self, suite: str | None = None, workflows: str | PathLike[str] | None = None, **filters: str | Sequence[str]
    ) -> None:
        if unknown := [name for name in filters if name not in FILTERS]:
            raise InputError(f"There is no filter {unknown[0]}. There are: {', '.join(FILTERS)}.")
        self._catalog = Catalog.of([workflows] if workflows else [], None)
        self._filters = Filters(*(filters.get(name, ()) for name in FILTERS)).checked(self._catalog)
        self._suite = suite or default_suite(self._catalog, self._filters, for_training=True)

    def known_reward(self, name: str) -> str:
        """A reward's name in its normal form. Raises InputError if there is none such, or the suite's tasks lack it."""
        reward = known_reward(name)
        if reward == "net" and not has_assignments(self._suite):
            raise without_net(f"the suite {self._suite}")
        return reward

    def ids(self, count: int | None) -> list[str]:
        return select(self._catalog, self._suite, count, self._filters)

    def draw(self, random: Callable[[], float]) -> str:
        """The id of a task that is drawn at random. The suite must be an endless one."""
        return draw_from(self._catalog, self._suite, self._filters, random)

    def load(self, task_id: str, reward: str | None = None) -> Task:
        """Loads a task, and raises InputError if it lacks the reward, before any rollout is spent on it.

        The last few are kept, since a group of rollouts shares its task.
        """
        task = load_shared(self._catalog, task_id)
        if reward == "net" and not task.cases:
            raise without_net(task.id)
        return task
