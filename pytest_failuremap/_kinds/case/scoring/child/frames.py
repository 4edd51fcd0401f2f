"""Whole messages over a pipe or a socket: four bytes of length, and then that many."""

from os import read, write
from struct import Struct

MOST_BYTES = 64 << 20

_HEADER = Struct("<I")
_HEADER_BYTES = _HEADER.size
_pack = _HEADER.pack
_unpack = _HEADER.unpack_from
_FIRST_READ = 4096  # which takes most messages whole
_LARGEST_READ = 1 << 18


def send(descriptor: int, message: bytes) -> None:
    data = _pack(len(message)) + message
    sent = write(descriptor, data)
    while sent < len(data):
        sent += write(descriptor, memoryview(data)[sent:])


def receive(descriptor: int) -> bytes:
    """Read one message.

    Raises EOFError once the other side has gone, and ValueError if it sends too much. The two sides
    take turns, so nothing may follow a message.
    """
    data = read(descriptor, _FIRST_READ)
    while len(data) < _HEADER_BYTES:
        data += _read_some(descriptor, _FIRST_READ)
    (size,) = _unpack(data)
    start = data[_HEADER_BYTES:]
    missing = size - len(start)
    if not missing:
        return start
    if missing < 0 or size > MOST_BYTES:
        raise ValueError("not one message")
    parts = [start]
    while missing:
        parts.append(_read_some(descriptor, min(missing, _LARGEST_READ)))
        missing -= len(parts[-1])
    return b"".join(parts)


def _read_some(descriptor: int, size: int) -> bytes:
    data = read(descriptor, size)
    if not data:
        raise EOFError
    return data
