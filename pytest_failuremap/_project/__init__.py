"""The user's project: its root, its settings, and what contracts share during a run."""
