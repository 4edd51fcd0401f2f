"""Run as a script: calls the `main` of the module that the first argument names.

It gives every helper process the same start, whatever state the host was in.
"""

import os
import signal
import sys
from importlib import import_module


def _import_this_copy() -> None:
    """Import the package that this file is in, and leave none of its folders on `sys.path`."""
    here = os.path.dirname(os.path.abspath(__file__))
    above_package = os.path.dirname(os.path.dirname(os.path.dirname(here)))
    others = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(here)]
    sys.path[:] = [above_package, *others]
    import_module("pytest_failuremap")
    sys.path[:] = others


def _reset_signals() -> None:
    """Undo the host's ignoring and blocking of signals, both of which a new program inherits.

    With SIGCHLD ignored, for one, we could never learn how a child ended.
    """
    if sys.platform == "win32":
        return
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    ignored_by_python = {signal.SIGPIPE, signal.SIGXFSZ}
    for number in set(signal.Signals) - ignored_by_python:
        if signal.getsignal(number) == signal.SIG_IGN:
            if number == signal.SIGINT:
                signal.signal(number, signal.default_int_handler)
            else:
                signal.signal(number, signal.SIG_DFL)


if __name__ == "__main__":
    _reset_signals()
    _import_this_copy()
    module_name = sys.argv.pop(1)
    import_module(module_name).main()
