"""Every workflow, and the way from a task's id to the task."""

import difflib
import hashlib
import hmac
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Self

from arc_crm.assignments.task import JOBS
from arc_crm.assignments.weeks.task import WEEKS
from arc_crm.catalog.user_files import faults_blamed_on, load_workflows
from arc_crm.core.canonical import Record, excerpt
from arc_crm.core.errors import InputError
from arc_crm.core.redaction import remember
from arc_crm.core.sharing import shared
from arc_crm.core.stored import read_bytes
from arc_crm.tasks.task import Generator, Task
from arc_crm.workflows import version_1
from arc_crm.workflows.built_in import WORKFLOWS

CORE = {
    f"arc-crm-00{number}": f"{name}-standard-{number}"
    for number, name in enumerate(version_1.WORKFLOW_NAMES[:6], start=1)
}

_BUILT_IN: dict[str, Generator] = {**WORKFLOWS, **JOBS, **WEEKS}
_GENERATED = re.compile(
    r"(?P<workflow>[a-z-]+)-(?P<tier>[a-z]+)-(?:0*(?P<seed>[0-9]{1,100})|p(?P<index>[0-9]{1,20})-(?P<tag>[0-9a-f]{6}))"
)


class Instance(NamedTuple):
    """What a task's id stands for: its workflow or job, tier and seed. The task itself isn't generated yet."""

    task_id: str
    workflow: Generator
    tier: str
    seed: str

    @property
    def twists(self) -> tuple[str, ...]:
        return self.workflow.twists_of(self.tier, self.seed)

    @property
    def described(self) -> Record:
        return {"task_id": self.task_id, "workflow": self.workflow.name, "tier": self.tier, "twists": self.twists}

    @property
    def cluster(self) -> str:
        return self.workflow.cluster_of(self.tier, self.seed)


@dataclass(frozen=True)
class Catalog:
    """The workflows and jobs that ids can name, and any secret: all that it takes to load a task.

    It is small and plain, so that it can be sent to a worker.
    """

    files: tuple[tuple[str, bytes], ...] = ()
    """The name and the source of each of the user's workflow files."""
    secret: str | None = field(default=None, repr=False)
    seeds: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """The id and the seed of each task that it can load without the secret."""

    @classmethod
    def of(cls, paths: list[str | PathLike[str]], secret: str | None) -> Self:
        """A catalog with the user's files at these paths, and with the secret of a private suite if there is one.

        The files are run now, so that a broken one stops a server as it starts, and not at its first request.
        """
        if secret is not None:
            # An accent is one character or two, depending on where it was typed.
            secret = unicodedata.normalize("NFC", secret.strip())
            if not secret:
                raise InputError("The secret is empty. For the public tasks, give none and unset ARC_SECRET.")
        catalog = cls(tuple((str(path), read_bytes(Path(path))) for path in paths), secret)
        _ = catalog.own
        return catalog

    @cached_property
    def own(self) -> dict[str, Generator]:
        """The workflows and jobs of the user's files, by name."""
        found: dict[str, Generator] = {}
        for name, source in self.files:
            for generator in load_workflows(name, source):
                if generator is WORKFLOWS.get(generator.name):
                    # The file only imports this built-in workflow.
                    continue
                clashes = generator.name in found and found[generator.name] is not generator
                if clashes or generator.name in _BUILT_IN:
                    raise InputError(f"{name} defines {generator.name}, and that name is taken.")
                found[generator.name] = generator
        return found

    @cached_property
    def workflows(self) -> dict[str, Generator]:
        """Every workflow and job that an id can name."""
        return _BUILT_IN | self.own

    def __reduce__(self) -> tuple[object, ...]:
        # A user's functions don't pickle, so a worker loads the files again.
        return self._received, (self.files, self.secret, self.seeds)

    @classmethod
    def _received(
        cls, files: tuple[tuple[str, bytes], ...], secret: str | None, seeds: tuple[tuple[str, str], ...]
    ) -> Self:
        """A catalog as a worker gets it. The worker never read the command line, and must hide the secret too."""
        remember([secret])
        return cls(files, secret, seeds)

    def numbered(self, workflow: Generator, tier: str, number: int) -> Instance:
        """The instance of a workflow or job with this tier and number.

        Without a secret, the number is the seed. With one, the id holds only the number, and the seed is derived from
        both.
        """
        if self.secret is None:
            return Instance(f"{workflow.name}-{tier}-{number}", workflow, tier, str(number))
        sign = partial(_signed, self.secret)
        task_id = f"{workflow.name}-{tier}-p{number}-{sign('tag')[:6]}"
        return Instance(task_id, workflow, tier, workflow.secret_seed(tier, number, sign))

    def version_of(self, task_ids: Iterable[str]) -> str:
        """The version of these tasks. Each family has its own."""
        return "+".join(sorted({self.instance(task_id).workflow.version for task_id in task_ids}))

    def instance(self, task_id: str) -> Instance:
        """Reads a task's id. Raises InputError if it names no task, or a private one of another secret."""
        name, workflows = task_id.strip().lower(), self.workflows
        found = _GENERATED.fullmatch(CORE.get(name, name))
        if not found or found["workflow"] not in workflows:
            close = difflib.get_close_matches(
                name, [*CORE, *(f"{generator.name}-{generator.tiers[0]}-0" for generator in workflows.values())], 1
            )
            hint = f"Did you mean {close[0]}?" if close else "Run `arc-crm tasks` for a list."
            raise InputError(f"There is no task {excerpt(task_id)}. {hint}")
        workflow, tier = workflows[found["workflow"]], found["tier"]
        if tier not in workflow.tiers:
            raise InputError(
                f"{workflow.name} has no tier {excerpt(tier)}. Its tiers are: {', '.join(workflow.tiers)}."
            )
        if found["seed"]:
            return Instance(
                name if name in CORE else f"{workflow.name}-{tier}-{found['seed']}", workflow, tier, found["seed"]
            )
        if seed := dict(self.seeds).get(name):
            return Instance(name, workflow, tier, seed)
        private = self.numbered(workflow, tier, int(found["index"]))
        if private.task_id != name:
            raise InputError(f"{name} is a private task, and needs the secret that it was made with.")
        return private

    def load(self, task_id: str) -> Task:
        """Generates the task that an id names."""
        instance = self.instance(task_id)
        workflow = instance.workflow
        with faults_blamed_on(workflow.name in self.own and f"The code of {instance.task_id}"):
            task = workflow.task(instance.task_id, instance.tier, instance.seed)
        task.load_again = partial(load_shared, self._only_for(instance), instance.task_id)
        return task

    def _only_for(self, instance: Instance) -> Self:
        """The least catalog that loads this task: the file that defines it and, in place of any secret, its seed."""
        name = instance.workflow.name
        defining = (file for file in self.files if any(generator.name == name for generator in load_workflows(*file)))
        files = (next(defining),) if name in self.own else ()
        is_private = instance.task_id not in CORE and not instance.task_id.endswith(f"-{instance.seed}")
        return type(self)(files, None, ((instance.task_id, instance.seed),) if is_private else ())


@shared(kept=8)
def load_shared(catalog: Catalog, task_id: str) -> Task:
    """Loads a task once for all the attempts at it, whether they come in turn or at once."""
    return catalog.load(task_id)


def _signed(secret: str, name: str) -> str:
    """A digest of the name that only the secret gives."""
    return hmac.new(_stretched(secret), name.encode(), "sha256").hexdigest()


@cache
def _stretched(secret: str) -> bytes:
    # An id's tag lets a guess at the secret be checked, so each guess is made slow.
    return hashlib.pbkdf2_hmac("sha256", secret.encode(errors="surrogateescape"), b"arc-crm private suite", 200_000)


def load_task(task_id: str, *, workflows: str | PathLike[str] | None = None, secret: str | None = None) -> Task:
    """Generates a task from its id: `arc-crm-003`, `<workflow>-<tier>-<seed>` or `<job>-<tier>-<seed>`.

    `workflows` is a Python file with workflows of your own, and `secret` that of a private suite.
    """
    return Catalog.of([workflows] if workflows else [], secret).load(task_id)
