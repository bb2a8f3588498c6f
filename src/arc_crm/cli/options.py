"""Arguments and options that several commands share."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arc_crm.canonical import excerpt
from arc_crm.errors import InputError

if TYPE_CHECKING:
    from arc_crm.catalog.catalog import Catalog
    from arc_crm.catalog.suites import Filters
    from arc_crm.parallel import Compute

TaskId = Annotated[str, typer.Argument(metavar="TASK", help="Such as arc-crm-003 or renewal-book-par-17.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON.")]


@dataclass(frozen=True)
class Group:
    """Marks a parameter whose value is built by a function, which takes command-line options of its own."""

    build: Callable[..., Any]


def with_groups(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command as Typer needs it, with each group's options in place of the group."""
    groups: dict[str, Callable[..., Any]] = {}
    flat: list[inspect.Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        # What follows the type in `Annotated[type, mark]`.
        mark = getattr(parameter.annotation, "__metadata__", [None])[0]
        if isinstance(mark, Group):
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

    signature = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in flat])
    vars(flattened)["__signature__"] = signature
    flattened.__annotations__ = {each.name: each.annotation for each in flat}
    return flattened


def one_of(option: str, value: str, options: Sequence[str]) -> str:
    """The option's value, stripped and in lower case. Raises InputError if it isn't among `options`."""
    if (normal := value.strip().lower()) not in options:
        raise InputError(f"{option} takes one of {', '.join(options)}, not {excerpt(value)}.")
    return normal


def _catalog(
    workflows: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A Python file with your own workflows or jobs. Repeatable."),
    ] = None,
    secret: Annotated[str | None, typer.Option(envvar="ARC_SECRET", help="Derive private tasks from this.")] = None,
) -> "Catalog":
    """The group of options that say which tasks are known: the user's own files, and the secret."""
    from arc_crm.catalog.catalog import Catalog

    return Catalog.of([*(workflows or ())], secret)


Known = Annotated["Catalog", Group(_catalog)]


@dataclass(frozen=True)
class Selection:
    """The tasks that a command is to work on, with their catalog and the suite, if any, that they were chosen from."""

    catalog: "Catalog"
    task_ids: tuple[str, ...]
    suite: str | None
    is_by_default: bool = False
    """Whether no task, suite or filter was given."""


def _names(help_text: str) -> Any:
    """A repeatable option that takes a name."""
    return typer.Option(metavar="NAME", help=f"{help_text} Repeatable.")


def _selection(
    *,
    task_ids: Annotated[list[str] | None, typer.Argument(metavar="[TASK]...", help="Tasks, by id.")] = None,
    suite: Annotated[
        str | None,
        typer.Option(help="core, test, train, assignments or assignments-train. Default: core, or with a secret test."),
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
) -> Selection:
    """The group of options that choose tasks: by id, from a suite and its filters, or from a run's failures."""
    from arc_crm.catalog.suites import Filters, select

    filters = Filters(workflow or (), without_workflow or (), tier or (), twist or ())
    named = [catalog.instance(task_id).task_id for task_id in task_ids or ()]
    if failed_in:
        if named or suite is not None:
            raise InputError("--failed-in names the tasks, so give no other task and no --suite.")
        return Selection(catalog, _failed_in(failed_in, catalog, filters, count), None)
    if named and suite is None:
        if count is not None or filters != Filters():
            raise InputError("--count and the filters choose from a suite, so give --suite, or name no task.")
        return Selection(catalog, tuple(dict.fromkeys(named)), None)
    is_by_default = suite is None and count is None and filters == Filters()
    if suite is None and catalog.files:
        filters, count = replace(filters, workflows=workflow or list(catalog.own)), count or 10
        suite = "assignments-train" if filters.asks_for_assignments(catalog) else "train"
    elif suite is None and filters.asks_for_assignments(catalog):
        suite = "assignments"
    elif suite is None:
        suite = "test" if catalog.secret else "core"
    suite = suite.strip().lower()
    chosen = dict.fromkeys([*named, *select(catalog, suite, count, filters)])
    return Selection(catalog, tuple(chosen), suite, is_by_default)


def _failed_in(path: Path, catalog: "Catalog", filters: "Filters", count: int | None) -> tuple[str, ...]:
    """The first `count` tasks that pass the filters and failed an attempt in the run at `path`."""
    from arc_crm.runs.folder import RunFolder

    if count is not None and count < 1:
        raise InputError(f"The count must be 1 or more, not {count}.")
    failed = dict.fromkeys(each.task_id for each in RunFolder(path).results() if each.outcome == "fail")
    admits = filters.checked(catalog).admits
    chosen = tuple(task_id for task_id in failed if admits(catalog.instance(task_id)))
    if not chosen:
        raise InputError(
            f"No task that passes those filters failed in {path}." if failed else f"No task failed in {path}."
        )
    return chosen[:count]


def _compute(
    workers: Annotated[int | None, typer.Option(min=1, help="Local processes. Default: one for each core.")] = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use this Ray cluster instead.")] = None,
) -> "Compute":
    """The group of options that say where the work is done: in local processes, or on a Ray cluster."""
    from arc_crm.parallel import Compute

    if workers and ray:
        raise InputError("Give --workers or --ray, not both.")
    return Compute(workers, ray)


Chosen = Annotated[Selection, Group(_selection)]
Workers = Annotated["Compute", Group(_compute)]
