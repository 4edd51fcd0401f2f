"""Has a child say when its code sends a signal, which the kernel does not tell its parent.

Code that kills itself has crashed. The same death at another's hand says nothing about the code.
"""

import os
import signal
from collections.abc import Callable
from functools import partial
from typing import Any

from .channel import Channel

_SENDER_NAMES = ((os, "kill"), (os, "killpg"), (signal, "raise_signal"), (signal, "pthread_kill"))
# Those that this system has, each with the function that is to be wrapped.
_SENDERS = [
    (module, name, getattr(module, name)) for module, name in _SENDER_NAMES if hasattr(module, name)
]


def announce_signals(channel: Channel) -> None:
    """Wrap the standard library's ways of sending a signal, so that each tells the parent first.

    An audit hook would miss one of them, and slow down every call of `id`.
    """
    for module, name, send in _SENDERS:
        setattr(module, name, partial(_announce_and_send, channel, send))


def _announce_and_send(channel: Channel, send: Callable[..., None], *arguments: Any) -> None:
    if arguments and arguments[-1]:  # signal 0 only asks whether a process exists
        channel.note_signal()
    send(*arguments)
