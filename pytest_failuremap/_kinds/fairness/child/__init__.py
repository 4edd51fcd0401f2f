"""Runs the user's generator, sequence or player in a child process."""
