"""A workflow is a generator: a pure function from a `Desk`, with its dice, to a plan."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from arc_crm.core.dice import Dice
from arc_crm.core.errors import WorkflowError
from arc_crm.workflows.crm.domain import DOMAIN
from arc_crm.workflows.hubscore.containment import ASK
from arc_crm.workflows.kit.planning.assembly import Draft, assemble
from arc_crm.workflows.kit.planning.plan import Plan
from arc_crm.workflows.kit.staging.background import populate
from arc_crm.workflows.kit.staging.desk import Desk
from arc_crm.workflows.kit.staging.policy_wordings import WORDINGS
from arc_crm.workflows.kit.twists import (
    COMMON_TWISTS,
    ESCALATION,
    INACTIVE_CLIENT,
    NO_GRANT,
    REASONS,
    TWISTS,
    draw_twists,
)
from arc_crm.workflows.task import WorkflowTask
from arc_crm.workflows.version_1 import CORE_TOOLS, TIERS

Story = Callable[[Desk], Plan]
_BACKGROUND_CLIENTS = {"standard": 11, "hard": 320}


@dataclass(frozen=True)
class Workflow:
    """A story and its settings, which together are a `Generator` of tasks. The `workflow` decorator makes one."""

    name: str
    policy: str
    """The topic of the policy that governs the work."""
    story: Story
    tools: tuple[str, ...]
    """The tools that its tasks offer beyond the core ones."""
    tiers: tuple[str, ...]
    twists: tuple[str, ...]
    reasons: tuple[str, ...]
    """The reasons for which its hard tasks may have to be escalated."""
    family: str = "workflows"
    version: str = "1"

    def secret_seed(self, tier: str, number: int, sign: Callable[[str], str]) -> str:
        return sign(f"{self.name}-{tier}-p{number}")

    def cluster_of(self, tier: str, seed: str) -> str:
        return self.name

    def possible_twists(self, tier: str) -> tuple[str, ...]:
        return self.twists if tier == "hard" else ()

    def task(self, task_id: str, tier: str, seed: str) -> WorkflowTask:
        return WorkflowTask(task_id, self.name, tier, self.twists_of(tier, seed), self.generate(tier, seed))

    def twists_of(self, tier: str, seed: str) -> tuple[str, ...]:
        return draw_twists(Dice(f"{self.name}/{tier}/{seed}/twists"), self.twists) if tier == "hard" else ()

    def generate(self, tier: str, seed: str, clients: int | None = None) -> Draft:
        """Stages the background, runs the story and assembles its plan.

        `clients` is the number of background clients, in place of the tier's own.
        """
        dice = Dice(f"{self.name}/{tier}/{seed}")
        twists = self.twists_of(tier, seed)
        offered = {*CORE_TOOLS, *self.tools}
        if tier == "hard":
            offered.add(ASK)
        tools = [tool for tool in DOMAIN.tools if tool.name in offered]
        desk = Desk(dice, self.policy, tools, hard=tier == "hard", twists=twists)
        if ESCALATION in twists:
            desk.obstacle = dice.fork("reason").pick(self.reasons)
        desk.bystander = populate(desk, clients or _BACKGROUND_CLIENTS[tier])
        plan = self.story(desk)
        if not isinstance(plan, Plan):
            raise WorkflowError(f"The workflow {self.name} must return its Plan.")
        return assemble(plan)


def workflow(
    name: str,
    policy: str,
    *,
    tools: Sequence[str] = (),
    twists: Sequence[str] | None = None,
    reasons: Sequence[str] = (NO_GRANT, INACTIVE_CLIENT),
) -> Callable[[Story], Workflow]:
    """A decorator that turns a story into a workflow.

    `policy` is the topic of the policy that governs the work, and `tools` are offered beyond the core ones. With
    `twists`, even none, it has a hard tier: they are those that it suits beyond the common ones. `reasons` are those
    for which a hard task may have to be escalated.
    """
    if not re.fullmatch(r"[a-z]+(-[a-z]+)*", name):
        raise WorkflowError(f'A workflow\'s name is lower-case words joined by hyphens, not "{name}".')
    _require_known("policy", [policy], list(WORDINGS))
    _require_known("tool", tools, [tool.name for tool in DOMAIN.tools])
    _require_known("twist", twists or (), TWISTS)
    _require_known("reason", reasons, list(REASONS))
    tiers = TIERS[:1] if twists is None else TIERS
    suited = tuple(dict.fromkeys((*COMMON_TWISTS, *(twists or ()))))
    return lambda story: Workflow(name, policy, story, tuple(tools), tiers, suited, tuple(reasons))


def _require_known(noun: str, names: Sequence[str], known: Sequence[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise WorkflowError(f'There is no {noun} "{unknown[0]}". Choose from: {", ".join(known)}.')
