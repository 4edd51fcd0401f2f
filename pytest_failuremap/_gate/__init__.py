"""The gate: compares the working tree's contracts with those at a merge base. It names no kind.

It works in two steps. While pytest collects, `comparison.py` pairs each contract with the base's,
and gives a `Difference` for each. After the run, `results.py` adds the changes to the code and the
files that the checks were seen to use, and `findings.py` says what fails and what is waived.

A contract's *terms* are the plain data that says what it demands. Its *judges* are the project's
own functions that decide its results, as opposed to the code under test.
"""
