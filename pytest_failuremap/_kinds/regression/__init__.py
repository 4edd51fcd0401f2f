"""Regression contracts: the project's own tests, run with a fix and without it."""
