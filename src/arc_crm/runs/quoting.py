"""A run's result as one line to publish."""

from arc_crm._version import __version__
from arc_crm.agents.kinds import BASELINES
from arc_crm.catalog.suites import is_official, is_private
from arc_crm.core.canonical import counted, printable
from arc_crm.core.money import spell_dollars
from arc_crm.runs.records import Settings
from arc_crm.runs.summary import Summary

_LIMITS = ("turns", "tokens", "seconds")


def line_to_quote(settings: Settings, summary: Summary) -> str | None:
    """The line for a run of all of the suite `official`, or why it has none yet. None for any other run."""
    if not is_official(settings.tasks):
        return None
    if summary.ungraded or summary.net is None:
        return f"There is no result to quote yet: {counted(summary.ungraded, 'episode')} had no verdict."
    net, suite = summary.net, "official (private)" if is_private(settings.tasks[0]) else "official"
    scripted = "scripted" if settings.agent in BASELINES else "its own"
    parts = [
        f"net {net.value:.2f} (95% interval {net.low:.2f} to {net.high:.2f})",
        settings.label or settings.model or settings.agent,
        f"memory {settings.memory or scripted}",
        *([f"{settings.attempts} attempts"] if settings.attempts > 1 else []),
        *([f"surface {settings.surface}"] if settings.surface in ("cli", "web") else []),
        *(f"max {name} {getattr(settings.limits, name):,}" for name in _LIMITS if name not in settings.limits.defaults),
        *([] if settings.isolated or settings.agent in BASELINES else ["not isolated"]),
        f"cost {spell_dollars(summary.cost)}",
        f"digest {summary.digest}",
    ]
    return printable(f"arc-crm {__version__} {suite}, {settings.tasks_version}: {'; '.join(parts)}")
