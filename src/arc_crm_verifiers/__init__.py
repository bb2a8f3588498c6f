"""The taskset `arc-crm-verifiers`. `verifiers` finds a taskset only as a top-level package."""

from arc_crm.integrations.verifiers import ArcCrmTaskset, NullHarness

__all__ = ["ArcCrmTaskset", "NullHarness"]
