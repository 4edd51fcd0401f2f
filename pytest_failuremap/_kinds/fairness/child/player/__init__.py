"""Searches for a way through a course, in Python or in Node."""
