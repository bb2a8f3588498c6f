"""A task, and a generator of tasks, as the rest of the package sees them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, Self

from arc_crm.core.canonical import Record
from arc_crm.core.errors import InputError
from arc_crm.tasks.metric import Grader
from arc_crm.world.blueprint import Blueprint
from arc_crm.world.snapshot import Snapshot
from arc_crm.world.world import World

if TYPE_CHECKING:
    from arc_crm.tasks.qualification import TaskReport


FIRST_TRAIN_SEED = 1000
"""Lower seeds are held out: they are in no endless suite, and only they draw on the held-out wordings."""


@dataclass(frozen=True)
class Call:
    """One call of a tool: its name and its arguments."""

    tool: str
    arguments: Record


class Task(ABC):
    """A brief, a world and a sealed way to grade it. Made by `load_task`, and shared by episodes in any thread.

    The agent may see only the brief. Members that docs/connecting.md doesn't name are for this package's own use.
    """

    budget: int | None = None
    """The reads that an assignment allows."""
    par: int | None = None
    """The reads of an assignment's scripted expert, and a tenth more."""
    cases: tuple[str, ...] = ()
    """The ids of an assignment's cases. Where the brief doesn't name them, they are part of the key."""

    is_solution_findable = True
    """Whether an agent could have come to the reference calls by what it was shown."""
    load_again: "Callable[[], Task] | None" = None
    """Set by whoever loaded it. It can be pickled, and gives the same task in any process."""

    def __init__(
        self, task_id: str, workflow: str, tier: str, twists: tuple[str, ...], blueprint: Blueprint, grader: Grader
    ) -> None:
        self.id = task_id
        self.workflow = workflow
        self.tier = tier
        self.twists = twists
        self.title = blueprint.scenario.brief.title
        self.brief = blueprint.scenario.brief.text
        self.shifts = blueprint.scenario.shifts
        self.blueprint = blueprint
        self.grader = grader

    def __repr__(self) -> str:
        return f"<Task {self.id}>"

    def __reduce__(self) -> tuple[object, ...]:
        """Pickles the task as the way to load it, which for a private task includes its seed and never the secret."""
        return _loaded_again, (self.load_again, self.blueprint.scenario.sha256)

    def __copy__(self) -> Self:
        """A shallow copy. Without this, `copy` would go by way of `__reduce__`, and load the task again."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: object) -> Self:
        """Returns the task itself. Nothing changes a task, so its copies can share it."""
        return self

    @property
    @abstractmethod
    def solution(self) -> tuple[Call, ...]:
        """The reference calls. They are part of the key, so never show them to the agent under test."""

    def naive_calls(self) -> tuple[Call, ...]:
        """The calls of the naive agent, which trusts the CRM's fields. Only an assignment has them."""
        raise InputError(f"The naive agent plays only assignments, and {self.id} is none.")

    def careful_calls(self) -> tuple[Call, ...]:
        """The calls of the careful agent, which hands back what it can't settle. Only an assignment has them."""
        raise InputError(f"The careful agent plays only assignments, and {self.id} is none.")

    def apprentice_calls(self) -> tuple[Call, ...]:
        """The calls of the apprentice, which has to learn the company's rules. Only a week has them."""
        raise InputError(f"The apprentice plays only weeks, and {self.id} is none.")

    def calls_to_learn_from(self) -> tuple[Call, ...] | None:
        """The calls that `export` writes. None if there are none that an agent could have come to."""
        return self.solution if self.is_solution_findable else None

    def handouts(self) -> dict[str, bytes]:
        """The files that an agent's container may hold beside the brief, by name."""
        return {}

    @property
    def planned_failures(self) -> dict[int, str]:
        """The error code of each reference call that a scripted event answers, by the call's number."""
        return {}

    @abstractmethod
    def check_fairness(self, report: "TaskReport") -> None:
        """Adds to the report whatever keeps an agent from finding the solution, or gives it away."""

    @abstractmethod
    def try_grader(self, sibling: "Task", report: "TaskReport") -> None:
        """Plays wrong and right ways through the task, and adds them to the report. `sibling` has another seed."""


def _loaded_again(load: Callable[[], Task], scenario_sha256: str) -> Task:
    """Unpickles a task by loading it, and checks that it still has the scenario that it was pickled with."""
    task = load()
    if task.blueprint.scenario.sha256 != scenario_sha256:
        raise InputError(f"{task.id} was pickled by a release of arc-crm in which that id meant another task.")
    return task


class Generator(Protocol):
    """What makes a family's tasks from a tier and a seed: a workflow or a job."""

    @property
    def name(self) -> str: ...
    @property
    def tiers(self) -> tuple[str, ...]: ...

    @property
    def family(self) -> str: ...
    @property
    def version(self) -> str:
        """The generator's version, which changes whenever an id comes to mean another task."""

    def secret_seed(self, tier: str, number: int, sign: Callable[[str], str]) -> str:
        """The seed of a private task. `sign` turns a name into a digest that only the secret gives."""

    def cluster_of(self, tier: str, seed: str) -> str:
        """A name for the tasks whose results are like this one's. Intervals allow for that."""

    def possible_twists(self, tier: str) -> tuple[str, ...]: ...

    def twists_of(self, tier: str, seed: str) -> tuple[str, ...]:
        """The twists that the task will have. It is quick, since suites are filtered by them."""

    def task(self, task_id: str, tier: str, seed: str) -> Task: ...


def play(blueprint: Blueprint, calls: Iterable[Call]) -> Snapshot:
    """Makes the calls in a fresh world, and returns the snapshot that they leave."""
    with closing(World(blueprint)) as world:
        for call in calls:
            world.call(call.tool, call.arguments, "python")
        return world.snapshot()
