"""Proves a fix: takes it out, and sees which of the tests that came with it then fail."""
