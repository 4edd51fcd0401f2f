"""Runs git, and reads the files of a commit."""
