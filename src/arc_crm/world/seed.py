"""What a world is made from: the public brief and the seed. Both are plain, versioned data."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from arc_crm.canonical import Record, digest
from arc_crm.stored import Format


@dataclass(frozen=True)
class AnswerField:
    name: str
    kind: Literal["id", "integer", "date", "choice", "text"]
    description: str
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Brief:
    """All that an agent is told. It never names the task, since a generated task's id holds its seed."""

    title: str
    text: str
    """Markdown."""
    today: str
    currency: str
    """The one that the company lists its prices in."""
    agent_id: str
    start_at: str
    """The record to open first."""
    tools: tuple[str, ...]
    answer_fields: tuple[AnswerField, ...]


@dataclass(frozen=True)
class Fault:
    """The first well-formed call of the tool that would succeed fails instead."""

    tool: str
    code: Literal["unavailable", "outcome_unknown"]
    lands: bool = False
    """Whether the write takes effect all the same. Only `outcome_unknown` may."""
    kind: Literal["fault"] = "fault"


Event = Fault


@dataclass(frozen=True)
class Seed:
    rows: dict[str, list[Record]]
    events: tuple[Event, ...] = ()


@dataclass(frozen=True)
class Scenario:
    brief: Brief
    seed: Seed

    @cached_property
    def sha256(self) -> str:
        """Ties a snapshot to the key that may grade it."""
        return digest(SCENARIO.plain(self))


SCENARIO = Format("arc-crm/scenario", 1, Scenario)
