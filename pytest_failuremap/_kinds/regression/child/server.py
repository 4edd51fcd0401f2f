"""The child pytest: `python -m <this package>.server FOLDER [SOCKET]`.

It starts pytest with the project's own configuration, and reads what to run from
`FOLDER/request.json`. Without a socket, it carries out that one request. With one, it carries out
a request each time that the parent writes to the socket. It then forks in two places, so that a
run does not pay again for what came before them:

1. The *server* stops before the first `conftest.py` would load, with none of the project imported.
2. Its child, a *session*, stops before the tests are collected. It does so only if the conftests
   and plugins have left nothing that its own children would lose or share.
"""

from __future__ import annotations

import atexit
import importlib
import json
import os
import sys
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

import pytest

from . import startup
from .events import send
from .forking import fork_for_each_request, held_resources
from .memory import cap_memory
from .reporter import Reporter
from .request import RunRequest
from .selectors import path_of
from .subprocesses import follow_subprocesses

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
    "no_header": True,
    "numprocesses": 0,
    "dist": "no",
    "distload": False,
    "looponfail": False,
    # What carries state over from an earlier run.
    "testmon": False,
    "testmon_forceselect": False,
    "testmon_noselect": False,
    "no-testmon": True,
    "reuse_db": False,
}


class RequestServer:
    """The pytest plugin that waits for a request, and sets pytest up to carry it out."""

    def __init__(self, folder: str, socket: int | None) -> None:
        self._audit = startup.audits[0]
        self._journal = self._audit.journal
        self._folder = folder
        self._socket = socket
        self._reporter = Reporter(self._journal, os.getcwd())
        self._resources_before_conftests: set[str] = set()
        self._paths: list[str] = []
        """The absolute paths of the files and folders that the request selects."""
        self._prefixes: tuple[str, ...] = ()
        """Those paths, each with a separator at its end."""

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(
        self, early_config: pytest.Config, args: list[str]
    ) -> Generator[None]:
        """Fork as the server, and give pytest the request's paths before it looks for conftests."""
        send(self._journal, {"event": "server-ready"})
        if self._socket is not None:
            fork_for_each_request(self._socket)
        self._take_request()
        args += self._paths
        early_options = early_config.known_args_namespace
        early_options.file_or_dir += self._paths
        if getattr(early_options, "cov_source", None):
            early_options.cov_source = []  # pytest-cov then does not start at all

        early_config.pluginmanager.register(self._reporter)
        try:
            return (yield)
        except Exception as error:
            self._reporter.report_load_error("", error)
            raise

    @pytest.hookimpl(wrapper=True, trylast=True, specname="pytest_load_initial_conftests")
    def pytest_load_initial_conftests_watched(self) -> Generator[None]:
        """Watch for side effects from here on, now that pytest has opened its capture files."""
        self._audit.has_side_effects = False
        if self._socket is not None:
            self._resources_before_conftests = held_resources()
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, object, object]:
        """Override the options that would spoil a run, and turn our own plugin off."""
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

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, object, object]:
        """Fork as a session if that is safe, and tell pytest what to collect."""
        if self._socket is not None:
            if self._is_safe_to_fork():
                send(self._journal, {"event": "session-ready"})
                fork_for_each_request(self._socket, has_request=True)
                self._take_request()
            os.close(self._socket)
        # This also drops any paths that `addopts` names.
        session.config.args = self._paths_to_collect(session.config) or session.config.args
        return (yield)

    def _is_safe_to_fork(self) -> bool:
        """Whether the conftests loaded without side effects, and left no thread or open file."""
        if self._audit.has_side_effects:
            return False
        return held_resources() <= self._resources_before_conftests

    def _paths_to_collect(self, config: pytest.Config) -> list[str]:
        """Return the paths to give pytest: those requested, or for some files their folders.

        pytest collects a file that is named to it whatever its settings say. So a file that is no
        test module is replaced by its folder, unless the request has `collect_any_file`.
        """
        if self._reporter.request.collect_any_file:
            return self._paths
        patterns = config.getini("python_files")
        arguments = []
        for path in self._paths:
            matches_a_pattern = any(Path(path).match(pattern) for pattern in patterns)
            is_test_module = path.endswith(".py") and matches_a_pattern
            if is_test_module or os.path.isdir(path):
                arguments.append(path)
            else:
                arguments.append(os.path.dirname(path))
        return list(dict.fromkeys(arguments))

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """Pass over the neighbours of the wanted files, for each of which pytest makes a node."""
        path = f"{collection_path}{os.sep}"
        if not self._paths or path.startswith(self._prefixes):
            return None
        if any(prefix.startswith(path) for prefix in self._prefixes):
            return None  # a folder on the way to a wanted file
        return True

    def _take_request(self) -> None:
        """Read what the parent asks of this run, and forget what was cached before the fork."""
        with open(os.path.join(self._folder, "request.json"), encoding="utf-8") as file:
            request = RunRequest(**json.load(file))
        self._reporter.request = request
        self._journal.forget_files()
        importlib.invalidate_caches()
        cap_memory(request.memory)
        paths = (os.path.abspath(path_of(name)) for name in request.selectors)
        self._paths = list(dict.fromkeys(paths))
        self._prefixes = tuple(path + os.sep for path in self._paths)


def _leave(exit_codes: list[int]) -> None:
    """Exit with the last of these codes, and skip the interpreter's slow teardown.

    This is registered first, so it runs after all other `atexit` functions.
    """
    with suppress(OSError, ValueError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(exit_codes[-1])


def main() -> None:
    """Run pytest with a `RequestServer` as a plugin."""
    folder = sys.argv[1]
    socket = None
    if len(sys.argv) > 2:
        socket = int(sys.argv[2])
        os.set_inheritable(socket, False)
    # The tests see the command line of a plain `python -m pytest`.
    sys.argv[:] = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py")]
    exit_codes = [1]  # in case pytest raises, and so returns none
    atexit.register(_leave, exit_codes)
    journal = startup.audits[0].journal
    follow_subprocesses(startup.FOLDER, on_lost=lambda: send(journal, {"event": "lost-subprocess"}))
    server = RequestServer(folder, socket)
    exit_codes.append(pytest.main([f"--rootdir={os.getcwd()}"], plugins=[server]))


if __name__ == "__main__":
    main()
