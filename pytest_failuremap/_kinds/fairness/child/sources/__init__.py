"""Calls the user's generator or sequence, in Python or in Node."""
