"""Workflows and jobs that a user wrote. Their file is Python, and runs with the user's rights."""

import contextlib
import functools
import inspect
import sys
import traceback
from abc import ABC
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Literal

from arc_crm.assignments.job import Job, check
from arc_crm.assignments.task import JobGenerator
from arc_crm.core.canonical import sha256
from arc_crm.core.errors import InputError, WorkflowError
from arc_crm.tasks.task import Generator
from arc_crm.workflows.kit.workflow import Workflow

_PACKAGE = str(Path(__file__).parents[1])


@functools.cache
def load_workflows(name: str, source: bytes) -> tuple[Generator, ...]:
    """Runs a user's file, and gives the workflows that it holds and the jobs that it defines."""
    module = ModuleType(f"arc_crm_workflows_{sha256(source)[:12]}")
    module.__file__ = name
    # Dataclasses look their module up by name.
    sys.modules[module.__name__] = module
    with faults_blamed_on(name):
        exec(compile(source, name, "exec"), vars(module))
        found: list[Generator] = [value for value in vars(module).values() if isinstance(value, Workflow)]
        classes = dict.fromkeys(value for value in vars(module).values() if isinstance(value, type))
        kinds = [value for value in classes if issubclass(value, Job) and value.__module__ == module.__name__]
        found += [_generator(kind) for kind in kinds if not _is_base(kind)]
    if not found:
        raise InputError(f"{name} defines no workflow and no job. Decorate a function with @workflow, or subclass Job.")
    return tuple(found)


def _is_base(kind: type[Job]) -> bool:
    """Whether a class is there for jobs to derive from. Any other is a job, and what it lacks is a mistake."""
    if kind.__subclasses__():
        return inspect.isabstract(kind) or not getattr(kind, "name", None)
    says_so = ABC in kind.__bases__ or not kind.__abstractmethods__.isdisjoint(vars(kind))
    return says_so and not getattr(kind, "name", None)


def _generator(kind: type[Job]) -> JobGenerator:
    if missing := sorted(kind.__abstractmethods__):
        raise WorkflowError(f"The job {kind.__name__} needs its method `{missing[0]}`.")
    check(job := kind())
    return JobGenerator(job)


@contextlib.contextmanager
def faults_blamed_on(culprit: str | Literal[False]) -> Iterator[None]:
    """Turns an exception in a user's code into one line that says where it was. With no culprit it stays our bug."""
    try:
        yield
    except BaseException as error:
        # That takes in SystemExit, with which their code would end the command as if all were well.
        if not culprit or isinstance(error, KeyboardInterrupt):
            raise
        theirs = [frame for frame in traceback.extract_tb(error.__traceback__) if not _is_ours(frame.filename)]
        lines = [frame.lineno for frame in theirs if frame.filename == theirs[0].filename]
        where = f" at line {lines[-1]} of {theirs[0].filename}" if theirs else ""
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise WorkflowError(f"{culprit} failed{where}: {cause}") from error


def _is_ours(filename: str) -> bool:
    """Whether code is this package's, or that of the standard library through which it calls a user's."""
    return filename.startswith(_PACKAGE) or filename in (functools.__file__, contextlib.__file__)
