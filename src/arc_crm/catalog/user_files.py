"""Workflows that a user wrote. Their file is Python, and runs with the user's rights."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Literal

from arc_crm.canonical import sha256
from arc_crm.errors import InputError, WorkflowError
from arc_crm.workflows.kit.workflow import Workflow

_PACKAGE = str(Path(__file__).parents[1])


@cache
def load_workflows(name: str, source: bytes) -> tuple[Workflow, ...]:
    module = ModuleType(f"arc_crm_workflows_{sha256(source)[:12]}")
    module.__file__ = name
    # Dataclasses look their module up by name.
    sys.modules[module.__name__] = module
    with faults_blamed_on(name):
        exec(compile(source, name, "exec"), vars(module))
    found = tuple(each for each in vars(module).values() if isinstance(each, Workflow))
    if not found:
        raise InputError(f"{name} defines no workflow. Decorate a function with @workflow.")
    return found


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
        raise WorkflowError(f"{culprit} failed{where}: {type(error).__name__}: {error}") from error
