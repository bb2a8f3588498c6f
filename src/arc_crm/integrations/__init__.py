"""Adapters for Harbor, Inspect, Gymnasium, TRL, `verifiers` and OpenEnv. Each needs its framework to be installed."""
