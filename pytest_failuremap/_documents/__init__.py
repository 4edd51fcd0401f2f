"""Turns JSON and YAML files into documents, and validates them against schemas."""
