"""Reads the tests of a project without running them: which files they are, and what each uses."""
