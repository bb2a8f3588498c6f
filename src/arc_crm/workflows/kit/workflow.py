"""A workflow is a generator: a pure function from a seeded desk to a plan."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from arc_crm.errors import WorkflowError
from arc_crm.workflows.kit.background import populate
from arc_crm.workflows.kit.desk import Desk
from arc_crm.workflows.kit.dice import Dice
from arc_crm.workflows.kit.plan import Draft, Plan
from arc_crm.workflows.kit.policies import WORDINGS

Story = Callable[[Desk], Plan]

_BACKGROUND_CLIENTS = {"standard": 11}


@dataclass(frozen=True)
class Workflow:
    name: str
    policy: str
    """The topic of the policy that governs the work."""
    story: Story
    tiers: tuple[str, ...] = ("standard",)

    def generate(self, tier: str, seed: str) -> Draft:
        desk = Desk(Dice(f"{self.name}/{tier}/{seed}"), self.policy)
        bystander = populate(desk, _BACKGROUND_CLIENTS[tier])
        return self.story(desk).finish(bystander)


def workflow(name: str, policy: str) -> Callable[[Story], Workflow]:
    if not re.fullmatch(r"[a-z]+(-[a-z]+)*", name):
        raise WorkflowError(f'A workflow\'s name is lower-case words joined by hyphens, not "{name}".')
    if policy not in WORDINGS:
        raise WorkflowError(f'There is no policy on "{policy}". The topics are: {", ".join(WORDINGS)}.')
    return lambda story: Workflow(name, policy, story)
