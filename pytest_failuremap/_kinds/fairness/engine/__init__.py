"""Measures a run against a contract's rules, and defines the data that a child reports.

This runs in a child process for code, and in pytest's own for a recorded trace. So, like `child`,
it needs only the standard library.
"""
