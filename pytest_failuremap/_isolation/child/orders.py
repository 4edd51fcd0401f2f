"""What the nursery can be told, on the socket that a server shares with it and lends to a judge."""

NURSERY_DESCRIPTOR = 5
"""Where a judge finds that socket."""

NEXT = b"n"
"""End the child at work, and answer with a socket to a fresh one. A judge that keeps to one core
adds its number."""
END = b"e"
"""End the child at work, and answer with its exit code."""
RESET = b"r"
"""The judge has gone. Clear up after it, and answer with this same byte."""
