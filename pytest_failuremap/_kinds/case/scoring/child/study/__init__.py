"""Reads a script, without running it, to find out how its checks can be sealed."""
