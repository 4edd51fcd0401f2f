"""Reads a fairness contract into plain settings, and refuses one that cannot run."""
