"""Reads the forms that a case can take."""
