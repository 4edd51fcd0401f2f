"""Reads and measures a run that another engine recorded as CSV."""
