"""Fairness contracts: evidence that a seeded generator never asks the impossible."""
