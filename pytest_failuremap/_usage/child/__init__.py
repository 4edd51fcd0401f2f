"""Watches code as it runs. This needs only the standard library."""
