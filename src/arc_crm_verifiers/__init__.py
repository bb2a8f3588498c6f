"""The taskset `arc-crm-verifiers`. `verifiers` finds a taskset only as a top-level package.

The environment and the harness that are exported with it are its defaults.
"""

from arc_crm.integrations.verifiers import ArcCrmEnv, ArcCrmHarness, ArcCrmTaskset

__all__ = ["ArcCrmEnv", "ArcCrmHarness", "ArcCrmTaskset"]
