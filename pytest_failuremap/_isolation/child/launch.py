"""Run as a script: calls a module's `main` without putting our own folder on `sys.path`."""

import os
import sys
from importlib import import_module

if __name__ == "__main__":
    here = os.path.dirname(os.path.abspath(__file__))
    others = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(here)]
    sys.path[:] = [os.path.dirname(os.path.dirname(os.path.dirname(here))), *others]
    import_module("pytest_failuremap")
    sys.path[:] = others
    import_module(sys.argv.pop(1)).main()
