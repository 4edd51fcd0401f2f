"""Runs a generator and measures its moves against a fairness contract's rules."""
