"""Mutation testing: would the checks notice if the repair were slightly wrong?

A mutant is *killed* if it fails a check, and is a *survivor* if it passes them all. A *survey* is a
run of the unchanged repair, which notes its arguments and the functions that it calls.
"""
