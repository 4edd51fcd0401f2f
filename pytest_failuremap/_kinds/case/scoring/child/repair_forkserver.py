"""Forks a fresh, confined process for each repair. Linux only.

This is an interpreter of its own, and no script, sample or result ever passes through it: it hands
the checks process a socket to each child, and they talk directly. So a child inherits no answer.
"""

import _socket
import gc
import json
import marshal
import math  # noqa: F401 (repairs import it, and here that is paid once rather than in each child)
import os
import struct
import sys
from typing import Any, NamedTuple, NoReturn

from ....._isolation.child import linux, scratch
from ....._isolation.child.companion_socket import RESET
from ....._isolation.child.lifecycle import REHEARSALS, limit_resources
from ....._isolation.child.process_tree import kill_group, kill_orphans
from ...child.load_repair import MODULE_NAME
from . import frames
from .orders import END, NEXT
from .repair_process import OUR_FRAMES, RepairProcess, serve
from .wire_fast_path import parts_of

_SPARES = 2
_LINE = 3
_LONGEST_ORDER = 8
_MOST_DESCRIPTORS = 1024


class _ScratchSlot(NamedTuple):
    """The one folder that a child may write in, and the ruleset that says so."""

    folder: str
    scratch: str
    ruleset: int | None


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
        self._free = [self._new_slot(config, name) for name in range(_SPARES + 1)]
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

    def _new_slot(self, config: dict[str, Any], name: int) -> _ScratchSlot:
        folder = os.path.join(config["base"], str(name))
        os.mkdir(folder, 0o700)
        writable = [folder, os.devnull]
        ruleset = self._sandbox.ruleset(config["readable"], config["listable"], writable)
        slot = _ScratchSlot(folder, os.path.join(folder, "scratch"), ruleset)
        os.mkdir(slot.scratch, 0o700)
        return slot

    def _hand_over(self) -> None:
        child = self._spares.pop(0) if self._spares else self._fork()
        rights = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", child.line.fileno()))
        self._control.sendmsg([NEXT], [rights])
        child.line.close()
        self._end_working()
        self._working = child
        while len(self._spares) < _SPARES:
            self._spares.append(self._fork())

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

    def _fork(self) -> _Child:
        slot = self._free.pop()
        os.chdir(slot.scratch)
        ours, theirs = _socket.socketpair()
        pid = os.fork()
        if pid == 0:
            self._become_child(theirs.fileno(), slot)
        theirs.close()
        return _Child(pid, ours, slot)

    def _become_child(self, line: int, slot: _ScratchSlot) -> NoReturn:
        try:
            if self._may_fork:
                os.setpgid(0, 0)
            linux.die_with_parent()
            self._sandbox.enter(slot.ruleset)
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
    _rehearse()
    os.environ.update(HOME=os.curdir, TMPDIR=os.curdir)
    sys.path[:0] = config["import_roots"]
    sys.setrecursionlimit(sys.getrecursionlimit() + OUR_FRAMES)
    limit_resources(config["memory"])
    gc.freeze()  # a collection in a child would otherwise copy all of our pages


def _rehearse() -> None:
    """Python rewrites code as it warms up, which in a child would mean copying its pages."""
    prelude = compile("import json, math\nN = 1", "<rehearsal>", "exec")
    source = "def solve(a, b): return {k: [v, len(b) / 2] for k, v in a.items()}"
    args = ({"a": 1}, ["b"])
    load: Any = ("load", ([prelude], [], compile(source, "<rehearsal>", "exec"), "solve"))
    call: Any = ("quick", (args, {}, parts_of([*args])))
    repair, (reading, writing) = RepairProcess(), os.pipe()
    message = marshal.dumps([marshal.dumps(load), marshal.dumps(call)])
    for _ in range(REHEARSALS):
        frames.send(writing, message)
        repair.answer(frames.receive(reading))
    os.close(reading)
    os.close(writing)
    del sys.modules[MODULE_NAME]
