"""Runs a script whole, as `python script.py` would, to learn what it prints.

It sends one event, `[exit code, what it printed]`, or none if the script raises an exception.
"""

import io
import sys
from types import ModuleType
from typing import TypedDict

from pytest_failuremap._isolation.child.channel import Channel


class PlainScriptPayload(TypedDict):
    script: str


def run(payload: PlainScriptPayload, channel: Channel) -> None:
    main = ModuleType("__main__")
    main.__file__ = "script.py"
    sys.modules["__main__"] = main
    printed = io.BytesIO()
    stream = io.TextIOWrapper(printed, "utf-8")
    sys.stdout = stream
    exit_code = 0
    try:
        exec(compile(payload["script"], main.__file__, "exec", dont_inherit=True), vars(main))
    except SystemExit as system_exit:
        if isinstance(system_exit.code, int):
            exit_code = int(system_exit.code)  # it may be a bool
        elif system_exit.code:  # a message
            exit_code = 1
    stream.flush()
    channel.send([exit_code, printed.getvalue().decode("utf-8", "replace")])
