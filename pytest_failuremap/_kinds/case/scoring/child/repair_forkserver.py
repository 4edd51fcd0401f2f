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
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, NoReturn

from ....._isolation.child import linux, scratch
from ....._isolation.child.companion_socket import RESET
from ....._isolation.child.lifecycle import limit_resources
from ....._isolation.child.process_tree import kill_group, kill_orphans
from .orders import END, NEXT
from .repair_process import OUR_FRAMES, RepairProcess, serve

# After a fork the server must copy each page that it writes to, so it forks many children in a row.
_FIRST_SPARES, _MOST_SPARES = 2, 16
_LINE = 3
_LONGEST_ORDER = 8
_MOST_DESCRIPTORS = 1024


class _ScratchSlot(NamedTuple):
    """The one folder that a child may write in."""

    folder: str
    scratch: str
    confinement: list[Callable[[], object]]
    """The calls that confine a child to it. Each gives a false value if it worked."""


class _Child(NamedTuple):
    pid: int
    line: _socket.socket
    slot: _ScratchSlot


class RepairForkServer:
    """Keeps spare children ready while one is at work. Each has a folder to itself."""

    def __init__(self, config: dict[str, Any], control: _socket.socket) -> None:
        self._control = control
        self._repair = RepairProcess()
        """Only a child ever uses this, and then its own copy."""
        self._may_fork = not config["seccomp"]
        self._sandbox = linux.Sandbox(config["landlock"], config["seccomp"])
        self._config = config
        self._free: list[_ScratchSlot] = []
        self._slots_made = 0
        self._batch_size = _FIRST_SPARES
        self._working: _Child | None = None
        self._spares: list[_Child] = []
        if config["landlock"] or config["seccomp"]:
            self._sandbox.drop_capabilities()

    def serve(self) -> None:
        while order := self._control.recv(_LONGEST_ORDER):
            if order == NEXT:
                self._hand_over()
            elif order == END:
                self._control.send(b"%d" % self._end_working())
            elif order == RESET:
                self._end_working()
                if self._may_fork:
                    self.end_all()
                self._control.send(RESET)

    def end_all(self) -> None:
        self._end_working()
        while self._spares:
            self._working = self._spares.pop()
            self._end_working()
        kill_orphans()

    def _take_slot(self) -> _ScratchSlot:
        if self._free:
            return self._free.pop()
        self._slots_made += 1
        config = self._config
        folder = os.path.join(config["base"], str(self._slots_made))
        own = os.path.join(folder, "scratch")
        for each in (folder, own):
            os.mkdir(each, 0o700)
        writable = [folder, os.devnull]
        ruleset = self._sandbox.ruleset(config["readable"], config["listable"], writable)
        confinement: list[Callable[[], object]] = [linux.die_with_parent, partial(os.chdir, own)]
        if self._may_fork:
            confinement.append(partial(os.setpgid, 0, 0))
        return _ScratchSlot(folder, own, confinement + self._sandbox.entry_calls(ruleset))

    def _hand_over(self) -> None:
        self._keep_spares()
        child = self._spares.pop(0)
        rights = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", child.line.fileno()))
        self._control.sendmsg([NEXT], [rights])
        child.line.close()
        self._end_working()
        self._working = child
        self._keep_spares()

    def _end_working(self) -> int:
        """Returns its exit code, which our signal does not change if it was leaving already."""
        child, self._working = self._working, None
        if child is None:
            return 0
        kill_group(child.pid) if self._may_fork else os.kill(child.pid, 9)
        status = os.waitpid(child.pid, 0)[1]
        child.line.close()
        scratch.renew(child.slot.folder, child.slot.scratch)
        self._free.append(child.slot)
        return os.waitstatus_to_exitcode(status)

    def _keep_spares(self) -> None:
        """Fork more children once there are none left, and next time twice as many."""
        if self._spares:
            return
        slots = [self._take_slot() for _ in range(self._batch_size)]
        pairs = [_socket.socketpair() for _ in slots]
        lines = [theirs.fileno() for _, theirs in pairs]
        pids = list(map(self._fork, lines, slots))
        for pid, (ours, theirs), slot in zip(pids, pairs, slots, strict=True):
            theirs.close()
            self._spares.append(_Child(pid, ours, slot))
        if not self._may_fork:  # or else each job's end would throw the spares away
            self._batch_size = min(2 * self._batch_size, _MOST_SPARES)

    def _fork(self, line: int, slot: _ScratchSlot) -> int:
        if pid := os.fork():
            return pid
        try:
            for call in slot.confinement:
                if call():
                    os._exit(1)
            os.dup2(line, _LINE, False)
            os.closerange(_LINE + 1, _MOST_DESCRIPTORS)
            serve(self._repair, _LINE, _LINE)
        finally:
            os._exit(1)


def main() -> NoReturn:
    """The settings come on stdin, and the orders on the socket that the command line names."""
    inherited = int(sys.argv.pop(1))
    os.dup2(inherited, _LINE, False)  # where each child's own line will take its place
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
    """All that a child can inherit, so that it need not do it."""
    os.environ.update(HOME=os.curdir, TMPDIR=os.curdir)
    sys.path[:0] = config["import_roots"]
    sys.setrecursionlimit(sys.getrecursionlimit() + OUR_FRAMES)
    limit_resources(config["memory"])
    gc.freeze()  # a collection in a child would otherwise copy all of our pages
