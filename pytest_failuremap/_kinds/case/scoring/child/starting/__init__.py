"""Starts the fresh process in which one sample runs."""
