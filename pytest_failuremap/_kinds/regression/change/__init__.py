"""Reads a change from git, and cuts its fix into pieces that can be undone."""
