"""The child pytest: `python -m <this package>.server FOLDER [SOCKET]`.

It starts pytest with the project's own configuration. Without a socket, it carries out one request.
With one, it forks in two places, so that a run does not pay again for what came before them:

1. The server stops before the first `conftest.py` would load, with none of the project imported.
2. Its child, a session, stops before the tests are collected. It does so only if the conftests and
   plugins have left nothing that its own children would lose or share.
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
from .forking import fork_for_each_request, held_resources
from .memory import cap_memory
from .reporter import Reporter, send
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
        self._resources: set[str] = set()
        self._paths: list[str] = []
        self._prefixes: tuple[str, ...] = ()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(
        self, early_config: pytest.Config, args: list[str]
    ) -> Generator[None]:
        send(self._journal, "server-ready")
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
            self._resources = held_resources()
        return (yield)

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

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, object, object]:
        if self._socket is not None:
            if not self._audit.has_side_effects and held_resources() <= self._resources:
                send(self._journal, "session-ready")
                fork_for_each_request(self._socket, has_request=True)
                self._take_request()
            os.close(self._socket)
        # This also drops any paths that `addopts` names.
        session.config.args = self._arguments(session.config) or session.config.args
        return (yield)

    def _arguments(self, config: pytest.Config) -> list[str]:
        """The wanted paths. A file that is no test module is reached through its folder."""
        if self._reporter.request.names_files:
            return self._paths
        patterns = config.getini("python_files")
        arguments = []
        for path in self._paths:
            is_module = path.endswith(".py") and any(map(Path(path).match, patterns))
            arguments.append(path if is_module or os.path.isdir(path) else os.path.dirname(path))
        return list(dict.fromkeys(arguments))

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """Pass over the neighbours of the wanted files, for each of which pytest makes a node."""
        path = f"{collection_path}{os.sep}"
        if not self._paths or path.startswith(self._prefixes):
            return None
        leads_to_one = any(prefix.startswith(path) for prefix in self._prefixes)
        return None if leads_to_one else True

    def _take_request(self) -> None:
        """Read what the parent asks of this run."""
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
    """Skip the interpreter's slow teardown. This runs after all other `atexit` functions."""
    with suppress(OSError, ValueError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(exit_codes[-1])


def main() -> None:
    folder = sys.argv[1]
    socket = int(sys.argv[2]) if len(sys.argv) > 2 else None
    if socket is not None:
        os.set_inheritable(socket, False)
    sys.argv[:] = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py")]
    exit_codes = [1]
    atexit.register(_leave, exit_codes)
    journal = startup.audits[0].journal
    follow_subprocesses(startup.FOLDER, on_lost=lambda: send(journal, "lost-subprocess"))
    server = RequestServer(folder, socket)
    exit_codes.append(pytest.main([f"--rootdir={os.getcwd()}"], plugins=[server]))


if __name__ == "__main__":
    main()
