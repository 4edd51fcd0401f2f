"""Turns what a run measured into results, one module for each sort of check.

These are our own functions behind `Check.judge`. The user's judges, such as a player's `cleared`,
run in `child`.
"""
