"""Renews regression contracts as the code and its tests move on.

`renewal.py` works out what a contract must say, and `contract_file.py` writes that. The other
modules search git's history for old code: earlier versions of the functions around a diff, in which
the tests catch it again.
"""
