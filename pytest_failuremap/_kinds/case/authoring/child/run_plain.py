"""Runs a script whole, as `python script.py` would, to learn what it prints.

The payload has `script`. The one event is `[exit code, what it printed]`.
"""

import io
import sys
from types import ModuleType
from typing import Any

from pytest_failuremap._isolation.child.channel import Channel


def run(payload: dict[str, Any], channel: Channel) -> None:
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__ = "script.py"
    printed = io.BytesIO()
    stream = sys.stdout = io.TextIOWrapper(printed, "utf-8")
    code = 0
    try:
        exec(compile(payload["script"], main.__file__, "exec", dont_inherit=True), vars(main))
    except SystemExit as leaving:
        code = int(leaving.code) if isinstance(leaving.code, int) else int(bool(leaving.code))
    stream.flush()
    channel.send([code, printed.getvalue().decode("utf-8", "replace")])
