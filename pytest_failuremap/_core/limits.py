"""The limits on what we read. Those on what isolated code returns are in the worker."""

MB = 1024 * 1024

DOCUMENT_BYTES = 16 * MB
FILE_BYTES = 256 * MB
NESTING = 100
