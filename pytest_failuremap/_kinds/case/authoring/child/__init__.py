"""Runs a script as plain Python would, in an isolated process."""
