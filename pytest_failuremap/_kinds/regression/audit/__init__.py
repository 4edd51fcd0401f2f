"""Finds which of the past fixes of a project could be undone today with no test failing."""
