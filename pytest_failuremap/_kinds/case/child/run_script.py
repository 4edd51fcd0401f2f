"""Runs a stage's script statement by statement, with a repair in place of `solve` if there is one.

The payload has `script`, `filename`, `entry`, `code_lines` and `skip` (statements that killed an
earlier run). It may have `repair` (`name`, and `module` or `source` and `filename`; `stands_alone`
if it is to see none of the script's names), `labels_only`, `final_values`, `wrong_values` and
`watch` (`files`, or `calls` to follow those too).

Events are `["statement", position]`, `["loaded"]`, `["call", text]`, `["check", seen]`,
`["fault", fault]`, `["refused", fault]`, `["exit", failed]`, `["final", values]`,
`["reached", point]` and `["use", use]`.
"""

import math  # noqa: F401 (scripts import it, and here that is paid once rather than in each child)
import sys
import warnings
from collections.abc import Callable
from functools import lru_cache, partial
from types import CodeType, ModuleType
from typing import Any

from pytest_failuremap._isolation.child.channel import Channel
from pytest_failuremap._source.names import bound_names
from pytest_failuremap._values.codec import encode

from . import load_repair as repairs
from .accidents import accident_in
from .compile_repair import compile_repair
from .handlers import HANDLED_NAME
from .harness import MOST_CHECKS, CompiledScript
from .observer import BadCheck, Observer, TooManyChecks, Tracked, shown_values
from .probes import PROBES_NAME, Probes
from .process_pools import fork_pool_workers
from .raises import RAISES_NAME, RaisesCheck
from .read_watcher import ReadWatcher
from .sharing import Sharing, outer_names
from .tracebacks import NoSolve, describe, describe_syntax_error, files_passed
from .wrong_values import with_wrong_values

# Our own frames under the script's, which must not count against its depth of recursion.
_OUR_FRAMES = 16
_PROBES_FILE = Probes.reach.__code__.co_filename
_COMPILE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)

_Compiled = tuple[CompiledScript, list[CodeType], CodeType | None]
"""The script, the code of each of its statements, and the code of a repair that is a file."""


def run(payload: dict[str, Any], channel: Channel) -> None:
    sys.setrecursionlimit(sys.getrecursionlimit() + _OUR_FRAMES)
    fork_pool_workers(payload)
    main = sys.modules["__main__"] = ModuleType("__main__")
    # `import __main__` must not hand a repair the script's `check`.
    namespace = {"__name__": "__main__"} if "repair" in payload else vars(main)
    ScriptRun(payload, channel, namespace).run()


def prepare(payload: dict[str, Any]) -> None:
    """Called in the server. Compiling runs none of the code, and a new process, which must first
    copy or map every page that it touches, takes three times as long over it."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")  # they belong in the child's output, not in ours
            payload["compiled"] = _compiled(payload)
    except (*_COMPILE_ERRORS, Warning):
        return  # the child meets the same, and reports it


@lru_cache(maxsize=4)  # a repair runs in the script of `broken`, soon after that stage
def _compiled_script(source: str, filename: str, entry: str, *code_lines: int) -> CompiledScript:
    payload = {"script": source, "filename": filename, "entry": entry}
    return CompiledScript({**payload, "code_lines": code_lines or None})


def _compiled(payload: dict[str, Any]) -> _Compiled:
    code_lines = payload.get("code_lines") or ()
    script = _compiled_script(payload["script"], payload["filename"], payload["entry"], *code_lines)
    repair = payload.get("repair", {})
    if "source" not in repair:
        return script, script.codes if repair else script.known_bad_codes, None
    host = None if repair.get("stands_alone") else script
    code = compile_repair(repair["source"], repair["filename"], repair["name"], host)
    return script, script.codes, code


class ScriptRun:
    def __init__(
        self,
        payload: dict[str, Any],
        channel: Channel,
        namespace: dict[str, Any],
        on_error: Callable[[BaseException], None] | None = None,
    ) -> None:
        self._payload = payload
        self._channel = channel
        self._namespace = namespace
        self._on_error = on_error
        self._entry: str = payload["entry"]
        self._repair: dict[str, Any] | None = payload.get("repair")
        self._observer = Observer(channel, namespace, is_repair=self._repair is not None)
        self._sources: dict[str, list[str]] = {}
        self._repair_code: CodeType | None = None
        self._check: Any = None
        self._cut_off: set[str] = set()
        self._is_loaded = False
        namespace["__file__"] = payload["filename"]

    def run(self) -> None:
        try:
            self._compile()
        except _COMPILE_ERRORS as error:
            self._observer.send_fault(describe_syntax_error(error, self._payload["filename"]))
            return
        binders = self._script.binders(self._entry)
        if not binders:
            problem = NoSolve(f"the script defines no function `{self._entry}`")
            self._observer.send_fault(describe(problem, {}))
            return
        self._namespace[PROBES_NAME] = Probes(self._channel)
        labels_only = bool(self._payload.get("labels_only"))
        self._namespace[RAISES_NAME] = partial(
            RaisesCheck, self._observer.send_verdict, labels_only
        )
        self._watch_reads()
        skipped = set(self._payload["skip"])
        for position, code in enumerate(self._codes):
            if position in skipped:
                self._forget(position)
            elif not self._step(position, code, binders):
                break
            if position == self._script.last_to_load:
                self._is_loaded = True
                self._channel.send(["loaded"], beat=True)
        if self._payload.get("final_values"):
            pairs = [(e.get("actual"), e.get("expected")) for e in self._observer.entries]
            self._channel.send(["final", [encode(shown_values(pair)[0]) for pair in pairs]])

    def _watch_reads(self) -> None:
        if watch := self._payload.get("watch"):
            watcher = ReadWatcher(self._channel, self._script, self._namespace)
            watcher.start(follows_calls=watch == "calls")

    def _compile(self) -> None:
        compiled: _Compiled = self._payload.get("compiled") or _compiled(self._payload)
        self._script, self._codes, self._repair_code = compiled
        if not self._repair:
            self._observer.accidents.script = self._script
            self._namespace[HANDLED_NAME] = self._observer.accidents.note_handled
        self._sources[self._script.filename] = self._script.lines
        if self._repair and "source" in self._repair:
            self._sources[self._repair["filename"]] = self._repair["source"].split("\n")

    def _step(self, position: int, code: CodeType, binders: list[int]) -> bool:
        """Run one statement. Returns whether to go on."""
        if self._is_loaded:
            self._channel.send(["statement", position], beat=True)
        try:
            try:
                if not self._repair or position not in binders:
                    exec(code, self._namespace)
                elif position == binders[0]:
                    self._namespace[self._entry] = self._load_repair(self._repair)
            finally:
                self._observer.send_logged()
            self._watch(position in binders)
        except TooManyChecks:
            message = f"makes more than the limit of {MOST_CHECKS:,} checks a case"
            self._channel.send(["refused", {"status": "exception", "message": message}])
            return False
        except BaseException as error:
            return self._fail(position, error)
        return True

    def _load_repair(self, repair: dict[str, Any]) -> Any:
        if self._repair_code is None:
            return repairs.load_module(repair["module"], repair["name"])
        if repair.get("stands_alone"):
            return repairs.load_source(self._repair_code, repair["name"], {})[0]
        visible = repairs.visible_names(self._namespace, self._entry)
        function, names = repairs.load_source(self._repair_code, repair["name"], visible)
        # A repair starts as the broken `solve`, which may use names that stand below it.
        wanted = (
            outer_names(self._script.codes[self._script.binders(self._entry)[0]]) | visible.keys()
        )
        own = {name for name, value in names.items() if visible.get(name, names) is not value}
        hidden = {self._entry, *self._script.aliases, *repairs.HARNESS_NAMES}
        writable = self._script.declared_global() - hidden
        self._observer.sharing = Sharing(self._namespace, names, wanted - own - hidden, writable)
        return function

    def _watch(self, has_bound_solve: bool) -> None:
        namespace, labels_only = self._namespace, self._payload.get("labels_only")
        solve, check = namespace.get(self._entry), namespace.get("check")
        if has_bound_solve and labels_only:
            from unittest.mock import MagicMock

            anything = MagicMock()
            namespace[self._entry] = lambda *args, **kwargs: anything
        elif has_bound_solve and callable(solve) and not isinstance(solve, type | Tracked):
            namespace[self._entry] = Tracked(self._observer, solve, self._entry)
        if has_bound_solve and (self._repair or labels_only):
            namespace.update(dict.fromkeys(self._script.aliases, namespace.get(self._entry)))
        if check is not self._check and callable(check):
            watched = self._observer.note_label if labels_only else self._observer.watching(check)
            if self._payload.get("wrong_values"):
                watched = with_wrong_values(watched, self._script.filename)
            self._check = namespace["check"] = watched

    def _fail(self, position: int, error: BaseException) -> bool:
        is_from_solve = error is self._observer.raised
        if self._is_loaded and not is_from_solve and self._is_scripts_own_exit(error):
            assert isinstance(error, SystemExit)
            self._channel.send(["exit", bool(error.code)])
            return False
        if self._on_error:
            self._on_error(error)
        fault = {**describe(error, self._sources), "from_solve": is_from_solve}
        watch = self._observer.accidents
        if accident := accident_in(error, watch.script) or watch.latest:
            fault["accident"] = accident
        if isinstance(error, BadCheck):
            fault.update(message=str(error), own=True)
        elif isinstance(error, NameError | ImportError) and not is_from_solve and self._is_loaded:
            if getattr(error, "name", None) in self._cut_off:
                fault = {
                    "status": "not-reached",
                    "message": "needs what an earlier failure cut off",
                }
            else:
                fault["own"] = not self._cut_off
        self._observer.send_fault(fault)
        self._forget(position)
        return self._is_loaded

    def _is_scripts_own_exit(self, error: BaseException) -> bool:
        if not isinstance(error, SystemExit):
            return False
        return set(files_passed(error)[1:]) - {_PROBES_FILE} == {self._script.filename}

    def _forget(self, position: int) -> None:
        """After `result = solve(2)` fails, no check may pass on the `result` of `solve(1)`."""
        for name in bound_names(self._script.statements[position]) - {self._entry, "check"}:
            self._namespace.pop(name, None)
            self._cut_off.add(name)
