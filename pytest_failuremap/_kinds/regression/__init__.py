"""Regression contracts: the project's own tests, run with a fix and without it.

A contract lists tests, and holds diffs that each put a bug back. A diff is *caught* if a listed
test passes without it and fails with it. Start reading at `contract.py`. `run/__init__.py` defines
the words for runs, such as side, pair and variant, and `doubts.py` explains misfits.
"""
