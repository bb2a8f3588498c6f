"""The rewards that a trainer can choose among."""

from collections.abc import Callable

from arc_crm.core.canonical import excerpt
from arc_crm.core.errors import InputError
from arc_crm.tasks.verdict import Verdict

_REWARDS: dict[str, Callable[[Verdict], float]] = {
    "strict": lambda verdict: float(verdict.reward),
    "dense": lambda verdict: verdict.dense_reward,
    "shaped": lambda verdict: verdict.shaped_reward,
}


def known_reward(name: str) -> str:
    """A reward's name in its normal form. Raises InputError if there is no such reward."""
    if not isinstance(name, str) or name.strip().lower() not in _REWARDS:
        raise InputError(f"The reward is strict, dense or shaped, not {excerpt(name)}.")
    return name.strip().lower()


def reward_of(verdict: Verdict, name: str) -> float:
    return _REWARDS[known_reward(name)](verdict)
