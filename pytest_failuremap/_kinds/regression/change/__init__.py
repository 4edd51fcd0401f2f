"""Reads a change from git, and cuts its fix into pieces that can be undone.

`history.py` reads the change, `split.py` sorts its files and cuts the code into pieces, and
`fix.py` undoes any choice of those pieces in today's code.
"""
