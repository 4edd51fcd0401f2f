"""Failure cases: a bug, a fix that does not work, and the checks that catch both.

Throughout this package, `solve` means the function under test, whatever name `entry` gives it. A
stage's script is its code together with the checks, which are calls of `check(label, actual,
expected)`. The log is the list `observations`, to which `check` adds each verdict. A case is
written in the short form or in the published form: see `formats/stages.py`.
"""
