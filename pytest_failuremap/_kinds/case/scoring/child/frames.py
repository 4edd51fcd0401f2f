"""Whole messages over a pipe or a socket: four bytes of length, and then that many."""

from os import read, write
from struct import Struct

MOST_BYTES = 64 << 20

_HEADER = Struct("<I")
_pack, _unpack = _HEADER.pack, _HEADER.unpack_from
_FIRST_READ = 4096  # which takes most messages whole


def send(descriptor: int, message: bytes) -> None:
    data = _pack(len(message)) + message
    sent = write(descriptor, data)
    while sent < len(data):
        sent += write(descriptor, memoryview(data)[sent:])


def receive(descriptor: int) -> bytes:
    """Raises EOFError once the other side has gone, and ValueError if it speaks out of turn."""
    data = read(descriptor, _FIRST_READ)
    while len(data) < 4:
        data += _read_some(descriptor, _FIRST_READ)
    (size,) = _unpack(data)
    missing = size + 4 - len(data)
    if not missing:
        return data[4:]
    if missing < 0 or size > MOST_BYTES:
        raise ValueError("not one message")
    parts = [data[4:]]
    while missing:
        parts.append(_read_some(descriptor, min(missing, 1 << 18)))
        missing -= len(parts[-1])
    return b"".join(parts)


def _read_some(descriptor: int, size: int) -> bytes:
    data = read(descriptor, size)
    if not data:
        raise EOFError
    return data
