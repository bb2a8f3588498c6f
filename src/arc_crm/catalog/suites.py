"""The suites, and filters on them."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from arc_crm.assignments.jobs import THE_SEVEN
from arc_crm.assignments.tiers import TIERS as ASSIGNMENT_TIERS
from arc_crm.assignments.weeks.task import WEEKS
from arc_crm.catalog.catalog import CORE, Catalog, Instance
from arc_crm.core.canonical import excerpt
from arc_crm.core.errors import InputError
from arc_crm.tasks.task import FIRST_TRAIN_SEED, Generator
from arc_crm.workflows.kit.twists import TWISTS
from arc_crm.workflows.version_1 import TIERS, WORKFLOW_NAMES

SUITES = ("core", "test", "train", "assignments", "assignments-train", "smoke", "official")
FILTERS = ("workflow", "without_workflow", "tier", "twist")
"""The names by which users give the fields of `Filters`, in their order."""
TEST_SEEDS = range(100, 110)
_FAMILIES = {"train": "workflows", "assignments-train": "assignments"}
"""Each endless suite, and the family that it draws on."""
_MEMBERS = {"workflows": WORKFLOW_NAMES, "assignments": tuple(job.name for job in THE_SEVEN)}
"""Each family's workflows or jobs in its suites. One that is added later joins only where a filter names it."""
_LISTED = {
    "smoke": [(name, "medium", seed) for seed, name in enumerate(2 * _MEMBERS["assignments"], start=TEST_SEEDS.start)],
    "official": [("first-week", "par", seed) for seed in range(100, 130)],
}
"""The suites that are short lists, as each task's generator, tier and number. No two of their tasks share a company."""
DEFAULT_COUNT = 240
_OWN_COUNT = 10
MOST_TASKS = 1_000_000


@dataclass(frozen=True)
class Filters:
    """Which of a suite's tasks to keep. An empty field keeps them all."""

    workflows: Sequence[str] = ()
    without_workflows: Sequence[str] = ()
    tiers: Sequence[str] = ()
    twists: Sequence[str] = ()
    """A task needs one of them. `none` stands for a task without twists."""

    def checked(self, catalog: Catalog) -> "Filters":
        """These filters, each field as a list of names in their usual spelling. Raises InputError if one is unknown."""
        names = list(catalog.workflows)
        tiers = dict.fromkeys(tier for generator in catalog.workflows.values() for tier in generator.tiers)
        return Filters(
            _known("workflow", self.workflows, names),
            _known("workflow", self.without_workflows, names),
            _known("tier", self.tiers, list(tiers)),
            _known("twist", self.twists, (*TWISTS, "none")),
        )

    def asks_for_assignments(self, catalog: Catalog) -> bool:
        """Whether only assignments could pass, as when a job or one of their tiers is named."""
        checked = self.checked(catalog)
        families = {
            generator.family
            for generator in catalog.workflows.values()
            for tier in generator.tiers
            if checked.may_admit(generator, tier)
        }
        return families == {"assignments"}

    def may_admit(self, workflow: Generator, tier: str) -> bool:
        """Whether a task of this workflow and tier could pass, given the right twists."""
        return self.admits_kind(workflow.name, tier, ("none", *workflow.possible_twists(tier)))

    def admits(self, instance: Instance) -> bool:
        """Whether this very task passes, with the twists that its seed gives it."""
        return self.admits_kind(instance.workflow.name, instance.tier, instance.twists if self.twists else ())

    def admits_kind(self, name: str, tier: str, twists: Sequence[str]) -> bool:
        """Whether a task of this workflow or job, this tier and these twists passes."""
        return (
            (not self.workflows or name in self.workflows)
            and name not in self.without_workflows
            and (not self.tiers or tier in self.tiers)
            and (not self.twists or any(twist in (twists or ("none",)) for twist in self.twists))
        )


def _known(noun: str, names: Sequence[str], known: Sequence[str]) -> list[str]:
    """Splits what a user gave into names, in their usual spelling. Raises InputError for one that isn't `known`."""
    text = names if isinstance(names, str) else " ".join(names)
    normal = text.lower().replace(",", " ").replace("_", "-").split()
    if unknown := [name for name in normal if name not in known]:
        raise InputError(f"There is no {noun} {excerpt(unknown[0])}. The {noun}s are: {', '.join(known)}.")
    return normal


def default_suite(catalog: Catalog, filters: Filters, *, for_training: bool = False) -> str:
    """The suite that is meant where none is named: the first that the filters and any secret leave."""
    if filters.asks_for_assignments(catalog):
        return "assignments-train" if for_training else "assignments"
    if for_training:
        return "train"
    core = (catalog.instance(task_id) for task_id in CORE)
    return "core" if catalog.secret is None and any(map(filters.checked(catalog).admits, core)) else "test"


def select(catalog: Catalog, suite: str | None, count: int | None, filters: Filters) -> list[str]:
    """The ids of `count` tasks of a suite that pass the filters. Raises InputError if there are too few.

    Without a count, a fixed suite gives all that pass, and an endless one `DEFAULT_COUNT`. Without a suite, the tasks
    are those of the user's own files if there are any, and else of the default suite.
    """
    suites = _known("suite", [suite or ""], SUITES)
    filters = filters.checked(catalog)
    if count is not None and not 1 <= count <= MOST_TASKS:
        raise InputError(f"The count must be from 1 to {MOST_TASKS:,}, not {count}.")
    if not suites and catalog.own:
        return _of_own_files(catalog, count, filters)
    suite = suites[0] if suites else default_suite(catalog, filters)
    if suite == "core" and catalog.secret is not None:
        raise InputError("The suite core is public. With a secret, choose another.")
    instances: Iterator[Instance]
    if suite == "core":
        instances = map(catalog.instance, CORE)
    elif suite in _LISTED:
        instances = (catalog.numbered(catalog.workflows[name], tier, seed) for name, tier, seed in _LISTED[suite])
    elif suite == "test":
        kinds = [(catalog.workflows[name], tier) for name in WORKFLOW_NAMES for tier in TIERS]
        instances = (catalog.numbered(*kind, seed) for kind in kinds for seed in TEST_SEEDS)
    elif suite == "assignments":
        # Seed by seed, since the tasks of one share their companies.
        names = dict.fromkeys([*_MEMBERS[suite], *filters.workflows])
        kinds = _kinds(catalog, Filters(list(names)), "assignments")
        instances = (catalog.numbered(*kind, seed) for seed in TEST_SEEDS for kind in kinds)
    else:
        instances = _endless(catalog, _kinds(catalog, filters, _FAMILIES[suite]))
        count = count or DEFAULT_COUNT
        instances = itertools.islice(filter(filters.admits, instances), count)
    chosen = [instance.task_id for instance in spread(list(filter(filters.admits, instances)), count)]
    if not chosen:
        raise InputError(f"No task of the suite {suite} passes those filters.")
    if count and len(chosen) < count:
        endless = "assignments-train" if has_assignments(suite) else "train"
        raise InputError(f"The suite {suite} has only {len(chosen)} such tasks, not {count}. {endless} is endless.")
    return chosen


def _of_own_files(catalog: Catalog, count: int | None, filters: Filters) -> list[str]:
    """Training tasks of the user's own workflows and jobs. By default there are enough for every one at every tier."""
    filters = replace(filters, workflows=filters.workflows or list(catalog.own))
    kinds = [kind for family in _FAMILIES.values() for kind in _kinds(catalog, filters, family)]
    if not kinds:
        raise InputError("No task of those files passes the filters.")
    instances = filter(filters.admits, _endless(catalog, kinds))
    return [instance.task_id for instance in itertools.islice(instances, count or max(_OWN_COUNT, len(kinds)))]


def spread(instances: Sequence[Instance], count: int | None) -> list[Instance]:
    """`count` of these tasks, in their order, spread over clusters, workflows or jobs, and tiers.

    The first few of a suite would all share a workflow or a company, and so say little about the rest.
    """
    if count is None or count >= len(instances):
        return list(instances)
    used: Counter[tuple[str, str]] = Counter()
    left = {
        position: [
            ("job", instance.workflow.name),
            ("tier", instance.tier),
            ("cluster", instance.cluster),
            ("seed", instance.seed),
        ]
        for position, instance in enumerate(instances)
    }
    for _ in range(count):
        used.update(left.pop(min(left, key=lambda position: [used[trait] for trait in left[position]])))
    return [instance for position, instance in enumerate(instances) if position not in left]


def _parts(task_id: str) -> tuple[str, str, int, bool]:
    """What an id says without a catalog: its workflow or job, its tier, its number, and whether it is private."""
    found = re.fullmatch(r"([a-z-]+)-([a-z]+)-(p?)([0-9]+)(?:-[0-9a-f]{6})?", CORE.get(task_id, task_id))
    if not found:
        raise InputError(f"{excerpt(task_id)} is no task's id.")
    return found[1], found[2], int(found[4]), bool(found[3])


def kind_of(task_id: str) -> tuple[str, str, bool]:
    """A task's workflow or job, its tier, and whether it is an assignment. It may be private, or of a user's file."""
    name, tier, _, _ = _parts(task_id)
    return name, tier, tier in ASSIGNMENT_TIERS


def described_by_id(task_id: str) -> tuple[str, str, tuple[str, ...], str]:
    """A task's workflow or job, tier, twists and cluster, as far as its id tells them. Any text is taken."""
    try:
        name, tier, number, is_secret = _parts(task_id)
    except InputError:
        return "unknown", "unknown", (), task_id
    if (generator := Catalog().workflows.get(name)) is None or tier not in generator.tiers:
        return name, tier, (), task_id if is_of_assignments(tier) else name
    return (
        name,
        tier,
        () if is_secret else generator.twists_of(tier, str(number)),
        generator.cluster_of(tier, str(number)),
    )


def is_of_assignments(tier: str) -> bool:
    return tier in ASSIGNMENT_TIERS


def has_assignments(suite: str) -> bool:
    return suite.strip().lower().startswith(("assignments", *_LISTED))


def is_official(task_ids: Sequence[str]) -> bool:
    """Whether these are all the tasks of the suite `official` and no other, and all public or all private."""
    if len(task_ids) != len(_LISTED["official"]):
        return False
    parts = sorted(map(_parts, task_ids))
    return any(parts == [(*listed, is_secret) for listed in _LISTED["official"]] for is_secret in (False, True))


def is_private(task_id: str) -> bool:
    return _parts(task_id)[3]


def is_a_week(task_id: str) -> bool:
    return task_id.startswith(tuple(f"{name}-{tier}-" for name in WEEKS for tier in ASSIGNMENT_TIERS))


def is_held_out(task_id: str) -> bool:
    """Whether a task is private, or has one of the seeds that are kept out of the endless suites."""
    return is_private(task_id) or _parts(task_id)[2] < FIRST_TRAIN_SEED


def is_in_suite(task_id: str, suite: str) -> bool:
    """Whether a task has the family and the number of a suite's tasks."""
    (suite,) = _known("suite", [suite.strip() or "core"], SUITES)[:1]
    if suite == "core":
        return task_id in CORE
    name, tier, number, _ = _parts(task_id)
    if suite in _LISTED:
        return (name, tier, number) in _LISTED[suite]
    has_number = number >= FIRST_TRAIN_SEED if suite in _FAMILIES else number in TEST_SEEDS
    return has_number and (tier in ASSIGNMENT_TIERS) == suite.startswith("assignments")


def _endless(catalog: Catalog, kinds: Sequence[tuple[Generator, str]]) -> Iterator[Instance]:
    """Tasks of these kinds without end. The kinds take turns, so a longer list begins with any shorter."""
    if not kinds:
        return
    for number in itertools.count(FIRST_TRAIN_SEED):
        yield from (catalog.numbered(*kind, number) for kind in kinds)


def draw_from(catalog: Catalog, suite: str, filters: Filters, random: Callable[[], float]) -> str:
    """The id of one task of an endless suite, drawn at random from those that pass the filters."""
    suites = _known("endless suite", [suite], list(_FAMILIES))
    suite = suites[0] if suites else "train"
    kinds = _kinds(catalog, filters, _FAMILIES[suite])
    if not kinds:
        raise InputError(f"No task of the suite {suite} passes those filters.")
    while True:
        workflow, tier = kinds[int(random() * len(kinds))]
        number = FIRST_TRAIN_SEED + int(random() * 2**40)
        instance = catalog.numbered(workflow, tier, number)
        if filters.admits(instance):
            return instance.task_id


def _kinds(catalog: Catalog, filters: Filters, family: str) -> list[tuple[Generator, str]]:
    """A family's generators and tiers. A workflow's tier added since version 1 joins only where a filter names it."""
    known = catalog.workflows
    names = dict.fromkeys([*_MEMBERS[family], *catalog.own, *filters.workflows])
    return [
        (known[name], tier)
        for name in names
        for tier in known[name].tiers
        if known[name].family == family and filters.may_admit(known[name], tier)
        if family != "workflows" or tier in (*TIERS, *filters.tiers)
    ]


def list_tasks(
    suite: str | None = None,
    *,
    count: int | None = None,
    workflow: str | Sequence[str] = (),
    without_workflow: str | Sequence[str] = (),
    tier: str | Sequence[str] = (),
    twist: str | Sequence[str] = (),
    secret: str | None = None,
) -> list[str]:
    """The ids of a suite's tasks: `official`, `smoke`, `core`, `test`, `train`, `assignments` or `assignments-train`.

    The default is that of `arc-crm tasks`. `workflow` also takes a job's name.
    A secret makes any suite but `core` private.
    """
    return select(Catalog.of([], secret), suite, count, Filters(workflow, without_workflow, tier, twist))
