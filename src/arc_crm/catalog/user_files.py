"""Workflows and jobs that a user wrote. Their file is Python, and runs with the user's rights."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Literal

from arc_crm.assignments.jobs.job import Job, check_own
from arc_crm.assignments.task import JobGenerator
from arc_crm.canonical import sha256
from arc_crm.errors import InputError, WorkflowError
from arc_crm.tasks.task import Generator
from arc_crm.workflows.kit.workflow import Workflow

_PACKAGE = str(Path(__file__).parents[1])


@cache
def load_workflows(name: str, source: bytes) -> tuple[Generator, ...]:
    """Runs a user's file, and gives the workflows that it holds and the jobs that it defines."""
    module = ModuleType(f"arc_crm_workflows_{sha256(source)[:12]}")
    module.__file__ = name
    # Dataclasses look their module up by name.
    sys.modules[module.__name__] = module
    with faults_blamed_on(name):
        exec(compile(source, name, "exec"), vars(module))
        found: list[Generator] = [each for each in vars(module).values() if isinstance(each, Workflow)]
        for each in vars(module).values():
            if isinstance(each, type) and issubclass(each, Job) and each.__module__ == module.__name__:
                check_own(job := each())
                found.append(JobGenerator(job))
    if not found:
        raise InputError(f"{name} defines no workflow and no job. Decorate a function with @workflow, or subclass Job.")
    return tuple(found)


@contextmanager
def faults_blamed_on(culprit: str | Literal[False]) -> Iterator[None]:
    """Turns an exception in a user's code into one line that says where it was. With no culprit it stays our bug."""
    try:
        yield
    except Exception as error:
        if not culprit:
            raise
        theirs = [
            frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(_PACKAGE)
        ]
        lines = [frame.lineno for frame in theirs if frame.filename == theirs[0].filename]
        where = f" at line {lines[-1]} of {theirs[0].filename}" if theirs else ""
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise WorkflowError(f"{culprit} failed{where}: {cause}") from error
