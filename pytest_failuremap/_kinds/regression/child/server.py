"""The child pytest: `python -m <this package>.server FOLDER [SOCKET]`.

It starts pytest with the project's own configuration, and stops just before the first `conftest.py`
would load. Given a socket, it forks there once for each request, so a run pays nothing for
starting pytest and its plugins. Without one, it serves a single request itself.
"""

from __future__ import annotations

import atexit
import gc
import importlib
import json
import os
import signal
import sys
from collections.abc import Generator
from contextlib import suppress

import pytest

from .journal import Journal
from .memory import cap_memory
from .reporter import Reporter, send
from .selectors import path_of
from .startup import journals

# What `addopts` may have set that would hide a result, start more processes or wait for a person.
_OVERRIDES = {
    "maxfail": 0,
    "continue_on_collection_errors": True,
    "lf": False,
    "failedfirst": False,
    "newfirst": False,
    "stepwise": False,
    "stepwise_skip": False,
    "stepwise_reset": False,
    "usepdb": False,
    "trace": False,
    "xmlpath": None,
    "tbstyle": "native",
    "numprocesses": 0,
    "dist": "no",
    "distload": False,
    "looponfail": False,
    "reruns": 0,
}


class RequestServer:
    """The pytest plugin that waits for a request, and sets pytest up to carry it out."""

    def __init__(self, journal: Journal, folder: str, socket: int | None) -> None:
        self._journal = journal
        self._folder = folder
        self._socket = socket

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(
        self, early_config: pytest.Config, args: list[str]
    ) -> Generator[None]:
        send(self._journal, "ready")
        if self._socket is not None:
            _fork_for_each_request(self._socket)
        with open(os.path.join(self._folder, "request.json"), encoding="utf-8") as file:
            request = json.load(file)
        self._journal.forget_files()
        importlib.invalidate_caches()
        if request["memory"]:
            cap_memory(request["memory"])

        paths = dict.fromkeys(os.path.abspath(path_of(name)) for name in request["selectors"])
        args += paths
        early_options = early_config.known_args_namespace
        early_options.file_or_dir += paths
        if getattr(early_options, "cov_source", None):
            early_options.no_cov = True
            args.append("--no-cov")

        reporter = Reporter(self._journal, request, os.getcwd())
        early_config.pluginmanager.register(reporter)
        try:
            return (yield)
        except Exception as error:
            reporter.report_load_error("", error)
            raise

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, object, object]:
        for name, value in _OVERRIDES.items():
            if hasattr(config.option, name):
                setattr(config.option, name, value)
        # pytest empties this folder, so it must not be the one that the parent is using.
        config.option.basetemp = os.path.join(self._folder, "tmp")
        # Its options have been parsed by now, and without the plugin they do nothing.
        for plugin in config.pluginmanager.get_plugins():
            if getattr(plugin, "__name__", "") == "pytest_failuremap._plugin":
                config.pluginmanager.unregister(plugin)
        return (yield)


def _fork_for_each_request(socket: int) -> None:
    """Return only in a forked child. The server answers each request with the child's exit code."""
    if sys.platform == "win32":
        raise NotImplementedError
    gc.freeze()  # or each child's collector would touch, and so copy, all of the server's memory
    sys.stdout.flush()
    while os.read(socket, 1):
        child = os.fork()
        if child == 0:
            os.close(socket)
            os.setpgid(0, 0)
            return
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        with suppress(OSError):
            os.killpg(child, signal.SIGKILL)  # whatever the tests left running
        os.write(socket, bytes([code if code >= 0 else 128 - code]))
    os._exit(0)


def _leave(exit_codes: list[int]) -> None:
    """Skip the interpreter's slow teardown. This runs after all other `atexit` functions."""
    with suppress(OSError, ValueError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(exit_codes[-1])


def main() -> None:
    folder = sys.argv[1]
    socket = int(sys.argv[2]) if len(sys.argv) > 2 else None
    sys.argv[:] = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py")]
    exit_codes = [1]
    atexit.register(_leave, exit_codes)
    server = RequestServer(journals[0], folder, socket)
    exit_codes.append(pytest.main([f"--rootdir={os.getcwd()}"], plugins=[server]))


if __name__ == "__main__":
    main()
