"""Finds the code in what a model wrote."""
