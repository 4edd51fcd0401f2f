"""The shapes of the JSON that is sent to a server or a child, so that mypy checks both ends.

Modules that run in a server import this only under `TYPE_CHECKING`.
"""

from collections.abc import Sequence
from typing import TypedDict


class RunnerSettings(TypedDict):
    """How every job of one `JobRunner` is isolated."""

    fork: bool
    """Whether each child is a fork of the server, rather than a new interpreter."""
    landlock: int
    """The version of Landlock with which to limit a child's files, or 0 for no limit."""
    seccomp: bool
    """Whether to filter a child's system calls."""
    timeout: float
    memory: int | None
    """A child's cap in megabytes, or None for no cap."""
    own_home: bool
    """Whether a child's home and temporary folder are its scratch folder."""


class ServerSettings(RunnerSettings):
    """What a server is given on its command line."""

    base: str
    """A temporary folder for the server to make. It holds the children's scratch folder."""
    client: int
    """The id of the process that started the server."""
    launch: Sequence[str]
    """The command that starts a helper process, less the name of its module."""
    companion: int | None
    """The descriptor of the socket to the server's companion. None if it has no companion."""
    companion_pid: int | None


class JobHeader(TypedDict):
    """What a server needs to know of a job, apart from its payload. See `Job`."""

    task: str
    import_roots: Sequence[str]
    access: str
    """The paths that the child may read, two NULs, and those that it may only list.

    One NUL parts each path from the next. It is a single string so that the server can look its
    file rules up without taking it apart.
    """
    timeout: float
    uses_companion: bool


class SpawnedJob(JobHeader):
    """What a server tells a child that it starts as a new interpreter."""

    memory: int | None
