"""Unified diffs that put a bug back: reading, writing, and fitting them to code that moved on."""
