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
from typing import TYPE_CHECKING, NoReturn

from pytest_failuremap._isolation.child import linux, scratch
from pytest_failuremap._isolation.child.companion_socket import RESET
from pytest_failuremap._isolation.child.confinement import Confinement
from pytest_failuremap._isolation.child.process_tree import kill_group, kill_orphans
from pytest_failuremap._kinds.case.scoring.child.repair_process import (
    OUR_FRAMES,
    RepairProcess,
    serve,
)

from .orders import END, NEXT
from .unlisted_imports import import_without_listing

if TYPE_CHECKING:
    from pytest_failuremap._kinds.case.scoring.child.payloads import ForkServerConfig

_SOCKET = 3
"""The descriptor on which the server gets its orders, and a child its requests."""
_LONGEST_ORDER = 1 << 20
_RULESETS_KEPT = 16
_MOST_DESCRIPTORS = 1024


class RepairForkServer:
    """Forks a child for each order, one at a time, and empties the scratch folder after it."""

    def __init__(self, config: "ForkServerConfig", control: _socket.socket) -> None:
        self._control = control
        self._config = config
        self._confinement = Confinement(dict(config))
        self._scratch = os.path.join(config["base"], "scratch")
        os.mkdir(self._scratch, 0o700)
        self._child: int | None = None
        self._rulesets: dict[bytes, int | None] = {}
        """By the JSON of an order, its Landlock rules. None if Landlock is not in force."""

    def serve(self) -> None:
        """Carry out orders until the socket closes. Each order first ends the child at work."""
        while True:
            order = self._control.recv(_LONGEST_ORDER)
            if not order:
                return
            exit_code = self._end_child()
            if order.startswith(NEXT):
                self._start_child(self._ruleset(order.removeprefix(NEXT)))
            elif order == END:
                self._control.send(b"%d" % exit_code)
            elif order == RESET:
                self._control.send(RESET)

    def _ruleset(self, order_json: bytes) -> int | None:
        """Return the file rules for an order, and keep the last few for use again."""
        if order_json not in self._rulesets:
            if len(self._rulesets) >= _RULESETS_KEPT:
                oldest_order = next(iter(self._rulesets))
                oldest = self._rulesets.pop(oldest_order)
                if oldest is not None:
                    os.close(oldest)
            self._rulesets[order_json] = self._new_ruleset(json.loads(order_json))
        return self._rulesets[order_json]

    def _new_ruleset(self, project_paths: list[str] | None) -> int | None:
        """Make sandbox rules that let a child read the libraries and these paths of the project.

        With None, or when not sealing, it may read all that code may read under pytest.
        """
        config = self._config
        if project_paths is None or not config["is_sealed"]:
            readable = config["ordinary"]
            listable = config["project_folders"]
        else:
            # To make a folder readable would open all that is in it.
            folders = [path for path in project_paths if os.path.isdir(path)]
            files = [path for path in project_paths if path not in folders]
            readable = config["libraries"] + files
            listable = config["library_folders"] + folders
        return self._confinement.ruleset(readable, listable, config["base"])

    def _start_child(self, ruleset: int | None) -> None:
        """Fork a child, and send the checks process a socket to it."""
        ours, theirs = _socket.socketpair()
        self._child = os.fork()
        if self._child == 0:
            try:
                self._confinement.confine(self._scratch, ruleset)
                os.dup2(theirs.fileno(), _SOCKET, inheritable=False)
                os.closerange(_SOCKET + 1, _MOST_DESCRIPTORS)
                serve(RepairProcess(), _SOCKET, _SOCKET)
            finally:
                os._exit(1)
        rights = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", ours.fileno()))
        self._control.sendmsg([NEXT], [rights])
        ours.close()
        theirs.close()

    def _end_child(self) -> int:
        """Kill the child and its offspring, empty its scratch folder, and give its exit code.

        A child that was exiting already keeps its own code. With no child, this gives 0.
        """
        child, self._child = self._child, None
        if child is None:
            return 0
        kill_group(child)
        status = os.waitpid(child, 0)[1]
        kill_orphans()
        scratch.renew(self._config["base"], self._scratch)
        return os.waitstatus_to_exitcode(status)


def main() -> NoReturn:
    """Run the server. Its settings come on stdin, and its one argument is its socket."""
    inherited = int(sys.argv.pop(1))
    # In each child, its own socket then replaces this one.
    os.dup2(inherited, _SOCKET, inheritable=False)
    if inherited != _SOCKET:
        os.close(inherited)
    with open(0, "rb", closefd=False) as stream:
        config = json.load(stream)
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)
    os.mkdir(config["base"], 0o700)
    try:
        linux.adopt_orphans()
        server = RepairForkServer(config, _socket.socket(fileno=_SOCKET))
        _prepare_for_children(config)
        server.serve()
    finally:
        kill_orphans()
        scratch.remove(config["base"])
        os._exit(0)


def _prepare_for_children(config: "ForkServerConfig") -> None:
    """Set up all that a child can inherit, so that it need not do it."""
    os.environ.update(HOME=os.curdir, TMPDIR=os.curdir)
    sys.path[:0] = config["import_roots"]
    import_without_listing(config["project_folders"])
    sys.setrecursionlimit(sys.getrecursionlimit() + OUR_FRAMES)
    gc.freeze()  # a collection in a child would otherwise copy all of our pages
