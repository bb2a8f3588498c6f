"""HubScore, the metric of the workflows: its key, its checks, and what a report says of a verdict."""
