"""Searches for faults that need extreme draws."""
