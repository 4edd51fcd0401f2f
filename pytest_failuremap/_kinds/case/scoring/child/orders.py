"""What the checks process can ask of the repair fork server, on the socket that it is lent."""

NEXT = b"n"
"""End the child at work, and answer with a socket to a fresh one."""
END = b"e"
"""End the child at work, and answer with its exit code."""
