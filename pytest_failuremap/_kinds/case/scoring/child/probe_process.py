"""Makes calls that the checks do not make, to one sample in a fresh process of its own.

The first event is `"loaded"`. Then each call has one: `[value]`, encoded, or `null` if it gave no
plain value.
"""

import os
from typing import Any, NoReturn

from pytest_failuremap._isolation.child.channel import Channel
from pytest_failuremap._kinds.case.formats.child.agreement import comparable
from pytest_failuremap._values.codec import decode, encode
from pytest_failuremap._values.plain import reduce

from .payloads import ProbePayload
from .repair_proxy import RepairProxy
from .sample_processes import SampleProcesses

_LONGEST_ANSWER = 100_000


def run(payload: ProbePayload, channel: Channel) -> None:
    processes = SampleProcesses(payload, channel, payload["prelude"])
    connection, load_request = processes.start(payload["samples"][0], _leave)
    proxy = RepairProxy(connection, namespace={}, class_names=[], halt=_leave)
    proxy.load(load_request)
    channel.send("loaded", beat=True)
    for call in payload["calls"]:
        args, kwargs = decode(call)
        channel.send(_answer(proxy, payload["rule"], args, kwargs), beat=True)


def _answer(proxy: RepairProxy, rule: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Make one call, and return its event."""
    try:
        value = comparable(proxy.call(*args, **kwargs), rule)
        if value is None:
            # A function that returns nothing answers by what it does to its arguments.
            value = {None: [args, kwargs]}
        answer = encode(reduce(value))
    except BaseException:
        return None
    return [answer] if len(repr(answer)) <= _LONGEST_ANSWER else None


def _leave(how: str, detail: Any) -> NoReturn:
    """Leave when the sample's process has died. The events so far show at which call."""
    os._exit(0)
