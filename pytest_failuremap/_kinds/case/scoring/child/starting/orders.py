"""What the checks process can ask of the repair fork server, on the socket that it is lent."""

NEXT = b"n"
"""End the child at work, and answer with a socket to a fresh one. JSON follows this byte: the files
of the project that the child may read and the folders that it may list, or `null` for as many as
under pytest."""
END = b"e"
"""End the child at work, and answer with its exit code."""
