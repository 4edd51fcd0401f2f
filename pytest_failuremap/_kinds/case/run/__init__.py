"""Runs a stage of a case, and lines up what happened with its checks."""
