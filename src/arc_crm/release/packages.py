"""One task as a Harbor package."""

import json
import re
import shlex
from functools import cache
from pathlib import Path

import jinja2

from arc_crm.agents.limits import Limits
from arc_crm.core.canonical import digest, excerpt
from arc_crm.core.errors import InputError
from arc_crm.release.payloads import PACKAGE, libraries, payload, source
from arc_crm.release.trees import Tree, under
from arc_crm.tasks.task import Task, play
from arc_crm.world.seed import SCENARIO

_NOT_IN_A_PACKAGE = ("python.jinja", "card.md.jinja")


@cache
def templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("arc_crm.release")
    return jinja2.Environment(
        loader=loader, undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )


def harbor_name(task_id: str) -> str:
    return f"arc-crm/{task_id}"


class Packer:
    """Makes tasks into Harbor packages, all with the same base image, libraries and network for the agent."""

    def __init__(self, base_image: str, wheelhouse: Path | None, public_network: bool) -> None:
        if not re.fullmatch(r"[a-zA-Z0-9][\w./:@-]*", base_image, re.ASCII):
            raise InputError(f"{excerpt(base_image)} is not the name of an image.")
        self.base_image = base_image
        self.offline = wheelhouse is not None
        self.public_network = public_network
        self._libraries = {role: libraries(role, wheelhouse) for role in ("world", "verifier")}

    def package(self, task: Task) -> Tree:
        """The task's files: the rendered templates, and the payloads of the agent (`main`), world and verifier."""
        blueprint = task.blueprint
        public = {
            "tool": (PACKAGE / "client/tool.py").read_bytes(),
            "brief.md": task.brief.encode(),
            "tools.json": json.dumps({"tools": [tool.describe() for tool in blueprint.tools]}, indent=1).encode(),
        }
        seed = {"scenario.json": SCENARIO.dumps(blueprint.scenario).encode(), **under("files", blueprint.files)}
        main = payload("main", source("main") | public | task.handouts())
        world = payload("world", source("world") | seed)
        verifier = payload("verifier", source("verifier") | {"key.json": task.grader.dumps().encode()})
        calls = [
            (shlex.join([call.tool, json.dumps(call.arguments)]), entry.code)
            for call, entry in zip(task.solution, play(blueprint, task.solution).trace, strict=True)
        ]
        values = {
            "task": task,
            "name": harbor_name(task.id),
            "servers": blueprint.servers,
            "calls": calls,
            "seconds": float(Limits.given().fitted(task.id, task.budget, task.shifts).seconds),
            "tag": lambda held: digest([held.digest, self.base_image, self._libraries["world"].digest])[:16],
            "main": main,
            "world": world,
            "verifier": verifier,
            "world_libraries": self._libraries["world"],
            "verifier_libraries": self._libraries["verifier"],
            "base_image": self.base_image,
            "offline": self.offline,
            "public": self.public_network,
        }
        names = [name for name in templates().list_templates(["jinja"]) if name not in _NOT_IN_A_PACKAGE]
        return {
            **{name.removesuffix(".jinja"): templates().get_template(name).render(values).encode() for name in names},
            **under("environment", main.tree),
            **under("environment/world", world.tree | self._libraries["world"].tree),
            **under("tests", verifier.tree | self._libraries["verifier"].tree),
        }
