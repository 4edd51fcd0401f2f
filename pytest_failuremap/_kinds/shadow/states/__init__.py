"""Reads states as plain data, and finds where two of them differ."""
