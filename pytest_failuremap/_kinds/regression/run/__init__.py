"""Runs the project's tests in a child pytest, with the fix and without it.

These words are used throughout:

variant   how one version of the project differs from another: some files' other contents
side      a version of the project that tests run on. The *fixed side* has the fix, and is usually
          the working tree. A *buggy side* is the fixed side with the bug put back
pair      a fixed side and a buggy side that differ only in the bug
catch     a test that passes on the fixed side of a pair, and fails on its buggy side
trial     what each of some tests says about one pair: whether it is a catch, and if not, why
control   a run on the fixed side of just the tests that failed, to see that the bug is the cause
misfit    an exception, such as a TypeError, that may only mean that two pieces of code do not fit
doubt     a function that says why a failure may not be the bug's doing, and so is no catch
selector  a folder, a file or a node id, which names tests as on pytest's command line
caps      the limits of time and memory on a run

From the top down: `prover.py` is the way in, `pair.py` confirms catches, `scratch_project.py` owns
the copy of the project, `runner.py` makes one run in it, and `transcript.py` reads what happened.
"""
