"""Finds which of the past fixes of a project could be undone today with no test failing.

Start reading at `auditing.py`. A fix is *guarded* if a test fails without it, and *unguarded* if
the whole suite passes. A *suspect* is a fix, or a part of one, that its likely tests did not catch,
and that waits for the whole suite. `prove/__init__.py` and `run/__init__.py` define other words.
"""
