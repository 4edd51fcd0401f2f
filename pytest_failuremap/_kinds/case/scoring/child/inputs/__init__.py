"""Runs the inputs of a task of HumanEval+ or MBPP+, which are too many to make a script of."""
