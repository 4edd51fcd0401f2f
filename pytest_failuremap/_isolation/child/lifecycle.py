"""The life of an isolated process once it is confined: run one task and leave."""

import io
import json
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

from . import loaded_modules
from .channel import BEAT, FINISHED, MODULES, OUT_OF_MEMORY, READY, Channel, to_json
from .own_signals import announce_signals

if TYPE_CHECKING:
    from .messages import SpawnedJob

_exit = os._exit  # the code under test may replace the one in `os`


def find_task(name: str) -> ModuleType:
    """Import a task: a module with `run(payload, channel)`.

    If the module has `prepare(payload)`, a fork server calls that first, for work that is cheaper
    before the fork. It may not run any of the code under test.
    """
    return import_module(name)


def limit_resources(memory: int | None) -> None:
    """Cap this process at `memory` megabytes, where the system can."""
    if sys.platform != "win32":
        import resource

        for limit, sizes in resource_limits(memory):
            resource.setrlimit(limit, sizes)


def resource_limits(memory: int | None) -> list[tuple[int, tuple[int, int]]]:
    """List arguments for `setrlimit`: no core dumps, and `memory` MB of memory and of a file."""
    import resource

    limits = [(resource.RLIMIT_CORE, (0, 0))]
    if memory is None:
        return limits
    capped = [resource.RLIMIT_FSIZE]
    if sys.platform != "darwin":  # macOS refuses to cap address space
        capped.append(resource.RLIMIT_AS)
    for limit in capped:
        size = memory << 20
        ceiling = resource.getrlimit(limit)[1]
        if ceiling != resource.RLIM_INFINITY:
            size = min(size, ceiling)
        limits.append((limit, (size, size)))
    return limits


def perform(
    task: ModuleType, payload: Any, import_roots: Sequence[str], channel: Channel
) -> NoReturn:
    """Run the task and exit at once, so that no thread or exit handler of its code can linger.

    `payload` is JSON as bytes, unless the server has parsed it already.
    """
    status = 1
    try:
        arguments = json.loads(payload) if isinstance(payload, bytes) else payload
        sys.path[:0] = import_roots
        announce_signals(channel)
        loaded_modules.mark_start()
        channel.write(READY + BEAT)
        task.run(arguments, channel)
        modules = loaded_modules.imported_since_start()
        if modules:
            channel.write(MODULES + to_json(modules) + FINISHED)
        else:
            channel.write(FINISHED)
        status = 0
    except SystemExit as leaving:
        status = leaving.code if isinstance(leaving.code, int) else 0
    except MemoryError:
        channel.write(OUT_OF_MEMORY)
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        _exit(status & 0xFF)


def main() -> NoReturn:
    """Run one job in a spawned child. The job comes on stdin, and stdout becomes the channel."""
    job: SpawnedJob = json.loads(sys.stdin.buffer.readline())
    payload = sys.stdin.buffer.read()
    channel = Channel(events=os.dup(1), output=os.dup(2))
    os.dup2(2, 1)  # from now on, all that is printed goes to stderr
    for stream in (sys.stdout, sys.stderr):
        assert isinstance(stream, io.TextIOWrapper)
        stream.reconfigure(newline="\n")  # Windows would write "\r\n"
    task = find_task(job["task"])
    if sys.platform == "linux":
        from . import linux

        linux.die_with_parent()
    limit_resources(job["memory"])
    perform(task, payload, job["import_roots"], channel)
