"""Arguments and options that several commands share."""

import functools
import inspect
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arc_crm.core.canonical import excerpt
from arc_crm.core.errors import InputError
from arc_crm.core.redaction import remember

if TYPE_CHECKING:
    from arc_crm.catalog.catalog import Catalog
    from arc_crm.catalog.suites import Filters
    from arc_crm.core.parallel import Compute
    from arc_crm.runs.records import EpisodeResult

TaskId = Annotated[str, typer.Argument(metavar="TASK", help="Such as arc-crm-003 or renewal-book-par-17.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON.")]


@dataclass(frozen=True)
class OptionGroup:
    """Marks a parameter whose value is built by a function, which takes command-line options of its own."""

    build: Callable[..., Any]


def with_groups(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command as Typer needs it, with each group's options in place of the group."""
    groups: dict[str, Callable[..., Any]] = {}
    flat: list[inspect.Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        # What follows the type in `Annotated[type, mark]`.
        mark = getattr(parameter.annotation, "__metadata__", [None])[0]
        if isinstance(mark, OptionGroup):
            groups[parameter.name] = with_groups(mark.build)
            flat += inspect.signature(groups[parameter.name]).parameters.values()
        else:
            flat.append(parameter)

    @functools.wraps(command)
    def flattened(**values: Any) -> Any:
        built = {
            name: build(**{option: values.pop(option) for option in inspect.signature(build).parameters})
            for name, build in groups.items()
        }
        return command(**values, **built)

    signature = inspect.Signature([parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in flat])
    vars(flattened)["__signature__"] = signature
    flattened.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return flattened


def one_of(option: str, value: str, options: Sequence[str]) -> str:
    """The option's value, stripped and in lower case. Raises InputError if it isn't among `options`."""
    if (normal := value.strip().lower()) not in options:
        raise InputError(f"{option} takes one of {', '.join(options)}, not {excerpt(value)}.")
    return normal


def given_secret(value: str | None, variable: str) -> str | None:
    """The value of an option that is a secret, or else of its variable. From now on it is hidden in all output."""
    # Typer takes an empty variable for an unset one, and a secret that a CI job lacks is empty.
    value = os.environ.get(variable) if value is None else value
    remember([value])
    return value


def _catalog(
    workflows: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A Python file with your own workflows or jobs. Repeatable."),
    ] = None,
    secret: Annotated[str | None, typer.Option(envvar="ARC_SECRET", help="Derive private tasks from this.")] = None,
) -> "Catalog":
    """The group of options that say which tasks are known: the user's own files, and the secret."""
    from arc_crm.catalog.catalog import Catalog

    catalog = Catalog.of([*(workflows or ())], given_secret(secret, "ARC_SECRET"))
    # Its normal form may be another text.
    remember([catalog.secret])
    return catalog


Known = Annotated["Catalog", OptionGroup(_catalog)]


@dataclass(frozen=True)
class Selection:
    """The tasks that a command is to work on, and their catalog."""

    catalog: "Catalog"
    task_ids: tuple[str, ...]


@dataclass(frozen=True)
class TaskOptions:
    """The options that choose tasks, as they were given."""

    catalog: "Catalog"
    named: tuple[str, ...]
    suite: str | None
    count: int | None
    filters: "Filters"
    failed_in: Path | None

    def selection(self, *, for_training: bool = False) -> Selection:
        """The tasks that they choose. `for_training` makes an endless suite the default."""
        from arc_crm.catalog.suites import Filters, default_suite, select

        catalog, suite = self.catalog, self.suite
        named = [catalog.instance(task_id).task_id for task_id in self.named]
        if self.failed_in:
            if named or suite is not None:
                raise InputError("--failed-in names the tasks, so give no other task and no --suite.")
            return Selection(catalog, self._failed(self.failed_in))
        if named and suite is None:
            if self.count is not None or self.filters != Filters():
                raise InputError("--count and the filters choose from a suite, so give --suite, or name no task.")
            return Selection(catalog, tuple(dict.fromkeys(named)))
        if suite is None and not catalog.own:
            suite = default_suite(catalog, self.filters, for_training=for_training)
        chosen = dict.fromkeys([*named, *select(catalog, suite, self.count, self.filters)])
        return Selection(catalog, tuple(chosen))

    def among(self, results: Iterable["EpisodeResult"]) -> tuple[str, ...]:
        """The tasks of these results that the names, the suite and the filters leave: the first `count` of them."""
        from arc_crm.catalog.suites import is_in_suite

        if self.count is not None and self.count < 1:
            raise InputError(f"The count must be 1 or more, not {self.count}.")
        filters, named = self.filters.checked(self.catalog), {task_id.strip().lower() for task_id in self.named}

        def is_chosen(task_id: str) -> bool:
            return task_id in named or (is_in_suite(task_id, self.suite) if self.suite is not None else not named)

        passing = (
            result.task_id for result in results if filters.admits_kind(result.workflow, result.tier, result.twists)
        )
        return tuple(filter(is_chosen, dict.fromkeys(passing)))[: self.count]

    def _failed(self, path: Path) -> tuple[str, ...]:
        """Those of the chosen tasks that failed an attempt in the run at `path`."""
        from arc_crm.cli.results import name_damaged
        from arc_crm.runs.folder import RunFolder
        from arc_crm.runs.resuming import require_same_tasks

        folder = RunFolder(path)
        failed = [result for result in folder.results() if result.outcome == "fail"]
        name_damaged(folder.damaged)
        if not (chosen := self.among(failed)):
            raise InputError(
                f"No task that passes those filters failed in {path}." if failed else f"No task failed in {path}."
            )
        require_same_tasks(path, folder.settings.tasks_version, self.catalog.version_of(chosen))
        return tuple(self.catalog.instance(task_id).task_id for task_id in chosen)


def _names(help_text: str) -> Any:
    """A repeatable option that takes a name."""
    return typer.Option(metavar="NAME", help=f"{help_text} Repeatable.")


def _choice(
    *,
    task_ids: Annotated[list[str] | None, typer.Argument(metavar="[TASK]...", help="Tasks, by id.")] = None,
    suite: Annotated[
        str | None,
        typer.Option(help="official, smoke, assignments, assignments-train, core, test or train. Default: what fits."),
    ] = None,
    count: Annotated[
        int | None,
        typer.Option(help="How many tasks. Default: 240 of an endless suite, or 10 with --workflows and no --suite."),
    ] = None,
    workflow: Annotated[list[str] | None, _names("Only this workflow or job.")] = None,
    without_workflow: Annotated[list[str] | None, _names("Leave this workflow or job out.")] = None,
    tier: Annotated[list[str] | None, _names("Only this tier, such as hard or par.")] = None,
    twist: Annotated[list[str] | None, _names("Only tasks with this twist, or with none.")] = None,
    failed_in: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The tasks that failed an attempt in this run.")
    ] = None,
    catalog: Known,
) -> TaskOptions:
    """The group of options that choose tasks: by id, from a suite and its filters, or from a run's failures."""
    from arc_crm.catalog.suites import Filters

    filters = Filters(workflow or (), without_workflow or (), tier or (), twist or ())
    return TaskOptions(catalog, tuple(task_ids or ()), suite, count, filters, failed_in)


WhichTasks = Annotated[TaskOptions, OptionGroup(_choice)]


def _selection(choice: WhichTasks) -> Selection:
    return choice.selection()


def _compute(
    workers: Annotated[int | None, typer.Option(min=1, help="Local processes. Default: one for each core.")] = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use this Ray cluster instead.")] = None,
) -> "Compute":
    """The group of options that say where the work is done: in local processes, or on a Ray cluster."""
    from arc_crm.core.parallel import Compute

    if workers and ray:
        raise InputError("Give --workers or --ray, not both.")
    return Compute(workers, ray)


Chosen = Annotated[Selection, OptionGroup(_selection)]
Workers = Annotated["Compute", OptionGroup(_compute)]
