"""Forks a fresh, confined process for each repair. Linux only.

This is an interpreter of its own, and no script, sample or result ever passes through it: it hands
the checks process a socket to each child, and they talk directly. So a child inherits no answer.
"""

import _socket
import gc
import json
import math  # noqa: F401 (repairs import it, and here that is paid once rather than in each child)
import os
import struct
import sys
from typing import Any, NoReturn

from pytest_failuremap._isolation.child import linux, scratch
from pytest_failuremap._isolation.child.companion_socket import RESET
from pytest_failuremap._isolation.child.confinement import Confinement
from pytest_failuremap._isolation.child.process_tree import kill_group, kill_orphans

from .orders import END, NEXT
from .repair_process import OUR_FRAMES, RepairProcess, serve
from .unlisted_imports import import_without_listing

_LINE = 3
_LONGEST_ORDER = 1 << 20
_RULESETS_KEPT = 16
_MOST_DESCRIPTORS = 1024


class RepairForkServer:
    """Has one child at a time, and empties its folder after it."""

    def __init__(self, config: dict[str, Any], control: _socket.socket) -> None:
        self._control = control
        self._config = config
        self._confinement = Confinement(config)
        self._scratch = os.path.join(config["base"], "scratch")
        os.mkdir(self._scratch, 0o700)
        self._child: int | None = None
        self._rulesets: dict[bytes, int | None] = {}

    def serve(self) -> None:
        while order := self._control.recv(_LONGEST_ORDER):
            exit_code = self._end_child()
            if order.startswith(NEXT):
                self._start_child(self._ruleset(order.removeprefix(NEXT)))
            elif order == END:
                self._control.send(b"%d" % exit_code)
            elif order == RESET:
                self._control.send(RESET)

    def _ruleset(self, project_files: bytes) -> int | None:
        """The file rules for an order: the libraries, and the project's files that it names."""
        if project_files in self._rulesets:
            return self._rulesets[project_files]
        if len(self._rulesets) >= _RULESETS_KEPT:
            oldest = self._rulesets.pop(next(iter(self._rulesets)))
            if oldest is not None:
                os.close(oldest)
        config, files = self._config, json.loads(project_files)
        if files is None or not config["is_sealed"]:
            readable = config["ordinary"]
            listable = config["project_folders"]
        else:
            folders = [path for path in files if os.path.isdir(path)]
            readable = config["libraries"] + [path for path in files if path not in folders]
            listable = config["library_folders"] + folders
        ruleset = self._confinement.ruleset(readable, listable, config["base"])
        self._rulesets[project_files] = ruleset
        return ruleset

    def _start_child(self, ruleset: int | None) -> None:
        """Fork a child, and send the checks process a socket to it."""
        ours, theirs = _socket.socketpair()
        self._child = os.fork()
        if self._child == 0:
            try:
                self._confinement.confine(self._scratch, ruleset)
                os.dup2(theirs.fileno(), _LINE, inheritable=False)
                os.closerange(_LINE + 1, _MOST_DESCRIPTORS)
                serve(RepairProcess(), _LINE, _LINE)
            finally:
                os._exit(1)
        rights = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", ours.fileno()))
        self._control.sendmsg([NEXT], [rights])
        ours.close()
        theirs.close()

    def _end_child(self) -> int:
        """End the child, and give its exit code. If it was leaving already, that is its own."""
        child, self._child = self._child, None
        if child is None:
            return 0
        kill_group(child)
        status = os.waitpid(child, 0)[1]
        kill_orphans()
        scratch.renew(self._config["base"], self._scratch)
        return os.waitstatus_to_exitcode(status)


def main() -> NoReturn:
    """The settings come on stdin, and the orders on the socket that the command line names."""
    inherited = int(sys.argv.pop(1))
    os.dup2(inherited, _LINE, inheritable=False)  # where each child's own line will take its place
    if inherited != _LINE:
        os.close(inherited)
    with open(0, "rb", closefd=False) as stream:
        config = json.load(stream)
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)
    os.mkdir(config["base"], 0o700)
    try:
        linux.adopt_orphans()
        server = RepairForkServer(config, _socket.socket(fileno=_LINE))
        _prepare_for_children(config)
        server.serve()
    finally:
        kill_orphans()
        scratch.remove(config["base"])
        os._exit(0)


def _prepare_for_children(config: dict[str, Any]) -> None:
    """Set up all that a child can inherit, so that it need not do it."""
    os.environ.update(HOME=os.curdir, TMPDIR=os.curdir)
    sys.path[:0] = config["import_roots"]
    import_without_listing(config["project_folders"])
    sys.setrecursionlimit(sys.getrecursionlimit() + OUR_FRAMES)
    gc.freeze()  # a collection in a child would otherwise copy all of our pages
