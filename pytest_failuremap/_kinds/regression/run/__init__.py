"""Runs the project's tests in a child pytest, with the fix and without it."""
