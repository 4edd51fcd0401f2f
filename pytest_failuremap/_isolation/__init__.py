"""Runs code in a separate process, with a deadline and, where possible, a sandbox."""
