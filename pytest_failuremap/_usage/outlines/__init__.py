"""Splits a module into the definitions that the gate compares, without running it."""
