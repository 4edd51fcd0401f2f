"""Packs a task's calls once, so that each can go to a sample without being looked at again."""

import marshal
from binascii import a2b_base64, b2a_base64
from collections.abc import Iterable
from typing import Any

from pytest_failuremap._kinds.case.scoring.child.digests import PLAIN_MARSHAL


def pack_calls(calls: Iterable[list[Any]]) -> str:
    """Pack the arguments of all the calls, as text for a payload."""
    packed = [marshal.dumps(arguments, PLAIN_MARSHAL) for arguments in calls]
    return b2a_base64(marshal.dumps(packed, PLAIN_MARSHAL), newline=False).decode()


def packed_calls(text: str) -> list[bytes]:
    """Split what `pack_calls` made into calls. `marshal.loads` makes fresh arguments of each."""
    calls: list[bytes] = marshal.loads(a2b_base64(text))
    return calls
