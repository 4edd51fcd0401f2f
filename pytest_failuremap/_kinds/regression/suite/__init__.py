"""Tells the tests of a project from its code, and finds a test that has moved."""
