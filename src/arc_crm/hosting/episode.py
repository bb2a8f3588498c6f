"""One attempt at one task."""

from typing import Any, Self

from arc_crm.core.canonical import Record
from arc_crm.tasks.metric import Grader
from arc_crm.tasks.task import Task
from arc_crm.tasks.verdict import Verdict
from arc_crm.world.journal import Journal
from arc_crm.world.result import Result
from arc_crm.world.store import MemoryStore
from arc_crm.world.world import World


class Episode:
    """A fresh, isolated copy of the task's world, in memory."""

    def __init__(self, task: Task) -> None:
        if not isinstance(task, Task):
            raise TypeError(f"Episode takes a task from arc_crm.load_task(), not {type(task).__name__}.")
        self.world = World(task.blueprint)
        self.grader = task.grader
        # A server remembers a task for as long as one of its episodes lives.
        self._task: Task | None = task

    @classmethod
    def around(cls, world: World, grader: Grader, task: Task | None = None) -> Self:
        """An episode around a world that exists already."""
        episode = cls.__new__(cls)
        episode.world, episode.grader, episode._task = world, grader, task
        return episode

    def __reduce__(self) -> tuple[object, ...]:
        """Pickles, or deep-copies, the episode as its task and all that has happened in it."""
        if self._task is None:
            raise TypeError("An episode that was opened from a folder can't be pickled. Copy the folder.")
        return self._resumed, (self._task, self.world.journal())

    @classmethod
    def _resumed(cls, task: Task, journal: Journal | None) -> Self:
        """Rebuilds a pickled episode. One with no journal had been closed."""
        episode = cls.around(World(task.blueprint, MemoryStore(task.blueprint, journal)), task.grader, task)
        if journal is None:
            episode.close()
        return episode

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def brief(self) -> str:
        """What the agent is told, as Markdown. In a week, it is the present shift's brief."""
        return self.world.present.brief

    @property
    def shift(self) -> int:
        """The present shift, counted from 1."""
        return self.world.present.shift

    @property
    def shifts(self) -> int:
        """How many shifts there are. Any task but a week has one."""
        return self.world.blueprint.scenario.shifts

    @property
    def done(self) -> bool:
        """True once the answer is in, the calls have run out, or the episode has been closed."""
        return self.world.done

    @property
    def answered(self) -> bool:
        """True once a well-formed answer has been submitted, which in a week is the last shift's."""
        return self.world.answered

    @property
    def reads_left(self) -> int | None:
        """The reads that are left of an assignment's or a shift's budget. None for a workflow's task."""
        return self.world.reads_left

    @property
    def task_id(self) -> str:
        return self.grader.key.task_id

    @property
    def budget(self) -> int | None:
        return self.world.blueprint.scenario.budget

    def tools(self) -> list[Record]:
        """Each tool's `name`, `description`, `input_schema` and `write`."""
        return [tool.describe() for tool in self.world.blueprint.tools]

    def call(self, name: str, arguments: Any = None) -> Result:
        """Calls a tool, with arguments as a mapping or as JSON text.

        An agent's mistake is a failed result, and is never raised.
        """
        return self.world.call(name, arguments, "python")

    def grade(self) -> Verdict:
        """The verdict on the episode as it stands. Grading doesn't end it."""
        return self.grader.grade(self.world.snapshot())

    def fork(self) -> Self:
        """An independent copy at this step, in memory."""
        return self.around(self.world.fork(), self.grader, self._task)

    def close(self) -> None:
        """Releases the state. Grade first."""
        self.world.close()
