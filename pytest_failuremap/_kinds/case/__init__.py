"""Failure cases: a bug, a fix that does not work, and the checks that catch both."""
