"""Turns what a run measured into results, one module for each sort of check."""
