"""Runs a script one top-level statement at a time, so that one can fail and the rest still run."""

from functools import partial
from types import CodeType
from typing import Any, NamedTuple, Protocol

from pytest_failuremap._source.names import bound_names
from pytest_failuremap._values.codec import encode

from .accidents import accident_in
from .handlers import HANDLED_NAME
from .harness import MOST_CHECKS, CompiledScript
from .messages import ObservationFields, StagePayload
from .observer import BadCheck, Observer, TooManyChecks, Tracked, shown_values
from .probes import PROBES_NAME, Probes
from .raises import RAISES_NAME, RaisesCheck
from .read_watcher import ReadWatcher
from .tracebacks import NoSolve, describe, files_passed
from .wrong_values import with_wrong_values

_PROBES_FILE = Probes.reach.__code__.co_filename


class CompiledRun(NamedTuple):
    """The code that a payload asks to have run."""

    script: CompiledScript
    codes: list[CodeType]
    """One for each top-level statement that is to run."""
    repair_code: CodeType | None = None
    """Set only for a repair that came as source."""


class Candidate(Protocol):
    """The code that takes the place of the script's own `solve`: a repair, or a scored sample."""

    def load(self) -> Any:
        """Return the function for the checks to call. Called where the script defines `solve`."""

    def on_fault(self, error: BaseException) -> None:
        """Hear of an exception that ended a statement, just before it is reported."""

    def should_stop(self) -> bool:
        """Whether enough is known of this code, so that the rest of the script need not run."""


class ScriptExecutor:
    """Runs a script once, in the observer's namespace, and sends the events of `messages.py`.

    Without a candidate, the checks call the script's own `solve`, which is known-bad code.
    """

    def __init__(
        self,
        payload: StagePayload,
        compiled: CompiledRun,
        observer: Observer,
        candidate: Candidate | None,
    ) -> None:
        self._payload = payload
        self._script = compiled.script
        self._codes = compiled.codes
        self._observer = observer
        self._candidate = candidate
        self._channel = observer.channel
        self._namespace = observer.namespace
        self._entry = payload["entry"]
        self._labels_only = payload.get("labels_only", False)
        self._solve_positions = self._script.binders(self._entry)
        """The statements that define or rebind `solve`."""
        self._wrapped_check: Any = None
        self._cut_off: set[str] = set()
        """The names that a failed or skipped statement would have bound."""
        self._is_loaded = False
        self._sources = {self._script.filename: self._script.lines}
        """The lines to show in tracebacks, by file name."""
        repair = payload.get("repair")
        if repair and "source" in repair:
            self._sources[repair["filename"]] = repair["source"].split("\n")

    def run(self) -> None:
        """Run the statements in order, and go on past one that fails, unless it fails in loading.

        The script has loaded once it has defined both `solve` and `check`.
        """
        if not self._solve_positions:
            problem = NoSolve(f"the script defines no function `{self._entry}`")
            self._observer.send_fault(describe(problem, {}))
            return
        self._start_watching()
        skipped = set(self._payload["skip"])
        for position, code in enumerate(self._codes):
            if position in skipped:
                self._forget_names_of(position)
            else:
                can_go_on = self._run_statement(position, code)
                if not can_go_on or self._should_stop():
                    break
            if position == self._script.last_to_load:
                self._is_loaded = True
                self._channel.send(["loaded"], beat=True)
        if self._payload.get("final_values"):
            self._send_final_values()

    def _start_watching(self) -> None:
        """Define the names that the compiled script's probes call, and watch reads if asked to."""
        namespace, observer = self._namespace, self._observer
        namespace["__file__"] = self._script.filename
        if self._candidate is None:
            observer.accidents.script = self._script
            namespace[HANDLED_NAME] = observer.accidents.note_handled
        namespace[PROBES_NAME] = Probes(self._channel)
        namespace[RAISES_NAME] = partial(
            RaisesCheck, observer.send_verdict, labels_only=self._labels_only
        )
        watch = self._payload.get("watch")
        if watch:
            watcher = ReadWatcher(self._channel, self._script, namespace)
            watcher.start(follows_calls=watch == "calls")

    def _should_stop(self) -> bool:
        return self._candidate is not None and self._candidate.should_stop()

    def _run_statement(self, position: int, code: CodeType) -> bool:
        """Run one statement, and report what it raises. Return whether the next one may run."""
        if self._is_loaded:
            self._channel.send(["statement", position], beat=True)
        binds_solve = position in self._solve_positions
        try:
            try:
                # The candidate replaces the first statement that binds `solve`. Later ones are
                # left out, as they would bring the script's own code back.
                if self._candidate is None or not binds_solve:
                    exec(code, self._namespace)
                elif position == self._solve_positions[0]:
                    self._namespace[self._entry] = self._candidate.load()
            finally:
                self._observer.send_logged()
            if binds_solve:
                self._wrap_solve()
            self._wrap_check_if_new()
        except TooManyChecks:
            message = f"makes more than the limit of {MOST_CHECKS:,} checks a case"
            refusal: ObservationFields = {"status": "exception", "message": message}
            self._channel.send(["refused", refusal])
            return False
        except BaseException as error:
            return self._handle_error(position, error)
        return True

    def _wrap_solve(self) -> None:
        """Wrap `solve`, so that the observer sees each call. A class is left as it is.

        If only labels are wanted, `solve` becomes a stand-in that takes any arguments and returns a
        mock.
        """
        namespace = self._namespace
        solve = namespace.get(self._entry)
        if self._labels_only:
            from unittest.mock import MagicMock

            anything = MagicMock()
            namespace[self._entry] = lambda *args, **kwargs: anything
        elif callable(solve) and not isinstance(solve, type | Tracked):
            namespace[self._entry] = Tracked(self._observer, solve, self._entry)
        if self._candidate is not None or self._labels_only:
            # After `solve = pages`, a check that calls `pages` must not get the script's own code.
            for alias in self._script.aliases:
                namespace[alias] = namespace.get(self._entry)

    def _wrap_check_if_new(self) -> None:
        """Have the observer see each call of `check`, if the last statement bound that name."""
        check = self._namespace.get("check")
        if check is self._wrapped_check or not callable(check):
            return
        wrapped = self._observer.note_label if self._labels_only else self._observer.watching(check)
        if self._payload.get("wrong_values"):
            wrapped = with_wrong_values(wrapped, self._script.filename)
        self._wrapped_check = self._namespace["check"] = wrapped

    def _handle_error(self, position: int, error: BaseException) -> bool:
        """Report the exception that ended a statement. Return whether the next one may run."""
        if self._should_stop():
            return False
        if isinstance(error, SystemExit) and self._is_scripts_own_exit(error):
            self._channel.send(["exit", bool(error.code)])
            return False
        if self._candidate is not None:
            self._candidate.on_fault(error)
        self._observer.send_fault(self._describe_fault(error))
        self._forget_names_of(position)
        return self._is_loaded

    def _is_scripts_own_exit(self, error: SystemExit) -> bool:
        """Whether the checks chose to exit, rather than `solve` or anything that they import."""
        if not self._is_loaded or error is self._observer.raised:
            return False
        files = set(files_passed(error)[1:])  # the first frame is `_run_statement`
        return files - {_PROBES_FILE} == {self._script.filename}

    def _describe_fault(self, error: BaseException) -> ObservationFields:
        """Describe an exception, and say whether `solve` or the checks are to blame for it."""
        is_from_solve = error is self._observer.raised
        fault = describe(error, self._sources)
        fault["from_solve"] = is_from_solve
        accidents = self._observer.accidents
        accident = accident_in(error, accidents.script) or accidents.latest
        if accident:
            fault["accident"] = accident
        if isinstance(error, BadCheck):
            fault["message"] = str(error)
            fault["own"] = True
        elif isinstance(error, NameError | ImportError) and not is_from_solve and self._is_loaded:
            if getattr(error, "name", None) in self._cut_off:
                return {"status": "not-reached", "message": "needs what an earlier failure cut off"}
            # The checks are to blame, unless an earlier failure may have left the name unbound.
            fault["own"] = not self._cut_off
        return fault

    def _forget_names_of(self, position: int) -> None:
        """Unbind the names that a failed or skipped statement would have bound.

        After `result = solve(2)` fails, no check may pass on the `result` of `solve(1)`.
        """
        for name in bound_names(self._script.statements[position]) - {self._entry, "check"}:
            self._namespace.pop(name, None)
            self._cut_off.add(name)

    def _send_final_values(self) -> None:
        """Send each check's values as they are now, when later statements may have changed them."""
        pairs = []
        for entry in self._observer.entries:
            values, _ = shown_values(entry.get("actual"), entry.get("expected"))
            pairs.append(encode(values))
        self._channel.send(["final", pairs])
