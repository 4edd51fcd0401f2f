"""Reads and writes the diffs that put a bug back, and fits them to code that has moved on.

Three versions of the code have names here. `fixed` is the code just after the fix, and `buggy` the
same without the fix. `today` is the code as it is now. A diff leads from fixed to buggy, and to
*fit* it is to make the same change in today's code. Start reading at `fit.py`.

To *place* a hunk or a changed definition is to work out its edits of today's files. To *undo* a
change is to go from its fixed version to its buggy one. *Prose* is comments and docstrings.
"""
