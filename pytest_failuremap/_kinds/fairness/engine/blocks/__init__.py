"""Stretches of a run, in the form that rules read."""
