"""Runs a mutant in an isolated process."""
