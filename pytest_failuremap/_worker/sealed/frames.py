"""Whole messages over a pipe or a socket: four bytes of length, and then that many."""

import os

READY = b"ready"
MOST_BYTES = 64 << 20

_FIRST_READ = 1 << 12


def send(descriptor: int, message: bytes) -> None:
    data = len(message).to_bytes(4, "little") + message
    sent = os.write(descriptor, data)
    while sent < len(data):
        sent += os.write(descriptor, memoryview(data)[sent:])


def receive(descriptor: int) -> bytes:
    """Raises EOFError once the other side has gone, and ValueError if it speaks out of turn."""
    data = _read(descriptor, _FIRST_READ)
    while len(data) < 4:
        data += _read(descriptor, _FIRST_READ)
    size = int.from_bytes(data[:4], "little")
    missing = size + 4 - len(data)
    if missing < 0 or size > MOST_BYTES:
        raise ValueError("not one message")
    parts = [data[4:]]
    while missing:
        parts.append(_read(descriptor, min(missing, 1 << 18)))
        missing -= len(parts[-1])
    return b"".join(parts)


def _read(descriptor: int, size: int) -> bytes:
    data = os.read(descriptor, size)
    if not data:
        raise EOFError
    return data
