"""Runs one stage of a case, and reports what each check saw."""
