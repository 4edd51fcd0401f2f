"""Reads and writes files, within size limits."""
