"""Loads and calls the code that a contract names."""
