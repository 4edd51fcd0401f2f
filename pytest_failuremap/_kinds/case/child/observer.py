"""Stands between a script and its `solve` and `check`, and sends on what they see.

The verdict is always that of the script's own `check`.
"""

from types import FunctionType
from typing import Any

from pytest_failuremap._isolation.child.channel import Channel
from pytest_failuremap._values.codec import Opaque, encode
from pytest_failuremap._values.plain import NotPlain, reduce

from .accident_watch import AccidentWatch
from .harness import MOST_CHECKS
from .return_style import returns_verdict
from .sharing import Sharing
from .tracebacks import call_text, safe_text

_CALLS_SHOWN = 3
_LONGEST_LABEL = 1000
_COMPARED = (1, 2, "actual", "expected")


class TooManyChecks(BaseException):
    """Not an Exception, so that a script's own handlers let it through."""


class BadCheck(BaseException):
    """The script's use of `check` is at fault, whatever `solve` does."""


class Tracked:
    """`solve` as the checks see it."""

    def __init__(self, observer: "Observer", function: Any, name: str) -> None:
        vars(self).update(_observer=observer, __wrapped__=function, __name__=name)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._observer.call(self, args, kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.__wrapped__, name, value)


class Observer:
    def __init__(self, channel: Channel, namespace: dict[str, Any], *, is_repair: bool) -> None:
        self.raised: BaseException | None = None
        """The last exception that came out of `solve`."""
        self.accidents = AccidentWatch()
        self.sharing: Sharing | None = None
        self.entries: list[dict[str, Any]] = []
        self._channel = channel
        self._namespace = namespace
        self._is_repair = is_repair
        self._log_name = "observations"
        self._log: list[Any] = []
        self._logged = self._calls = self._checks = 0
        self._is_checking = False

    def call(self, tracked: Tracked, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        self.send_logged()
        name, function = tracked.__name__, tracked.__wrapped__
        if self._calls == 0:
            self.accidents.start_check()
        self._calls += 1
        if self._calls <= _CALLS_SHOWN:
            self._channel.send(["call", call_text(name, args, kwargs)])
        # Recursion must not come back through here, which would triple the depth of the stack.
        self._namespace[name] = tracked if self._is_repair else function
        if self.sharing:
            self.sharing.before_call()
        try:
            return function(*args, **kwargs)
        except BaseException as error:
            self.raised = error
            if not self._is_repair:
                self.accidents.note_raised(error, function)
            if self._calls > _CALLS_SHOWN:
                self._channel.send(["call", call_text(name, args, kwargs)])
            raise
        finally:
            self._namespace[name] = tracked
            if self.sharing:
                self.sharing.after_call()

    def watching(self, check: Any) -> Any:
        names = ("observations", *getattr(getattr(check, "__code__", None), "co_names", ()))
        logs = (name for name in names if isinstance(self._namespace.get(name), list))
        self._log_name = next(logs, "observations")

        def watched(*args: Any, **kwargs: Any) -> Any:
            if self._is_checking:
                return check(*args, **kwargs)
            self.send_logged()
            self._is_checking = True
            try:
                return self._check(check, {**dict(enumerate(args)), **kwargs})  # type: ignore[dict-item]
            finally:
                self._is_checking = False

        return watched

    def note_label(self, *args: Any, **kwargs: Any) -> None:
        """Takes the place of `check` when only the labels are wanted."""
        self._send({"status": "passed"}, args[0] if args else kwargs.get("label", ""))

    def send_verdict(self, label: str, complaint: str = "") -> None:
        """Report a check that compares no values. It passes unless there is a complaint."""
        self.send_logged()
        seen = {"status": "mismatch", "message": complaint} if complaint else {"status": "passed"}
        self._send(seen, label)

    def send_logged(self) -> None:
        """Report what the script has logged without `check`, through a helper of its own."""
        if not self._is_checking:
            for entry in self._take_entries():
                self._send_entry(entry, ())

    def send_fault(self, fault: dict[str, Any]) -> None:
        self._channel.break_output()
        self._channel.send(["fault", {**fault, "call_count": self._calls}], beat=True)
        self._calls = 0

    def _check(self, check: Any, given: dict[int | str, Any]) -> Any:
        plain, complaint = _reduce_arguments(given)
        if complaint and self._is_repair:
            self._send({"status": "not-plain-data", "message": complaint}, _label(given))
            return False
        # Known-bad code keeps its own values, so that its verdicts are exactly Python's.
        returned, entries = self._ask(check, plain if self._is_repair else given)
        was_reduced = any(plain[key] is not given[key] for key in given)
        is_blind = was_reduced and not self._is_repair and self._would_pass(check, plain)
        for entry in entries:
            self._send_entry(entry, () if complaint else tuple(plain.values()), is_blind)
        return returned

    def _ask(self, check: Any, given: dict[int | str, Any]) -> tuple[Any, list[dict[str, Any]]]:
        args = [value for key, value in given.items() if isinstance(key, int)]
        try:
            returned = check(*args, **{k: v for k, v in given.items() if isinstance(k, str)})
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next is None:
                raise BadCheck(f"calls `check` wrongly: {error}") from None
            raise
        if entries := self._take_entries():
            return returned, [e if "check" in e else {"check": _label(given), **e} for e in entries]
        actual, expected = given.get(1, given.get("actual")), given.get(2, given.get("expected"))
        passed = not returns_verdict(check) if returned is None else returned
        entry = {"check": _label(given), "actual": actual, "expected": expected, "passed": passed}
        return returned, [entry]

    def _would_pass(self, check: Any, plain: dict[int | str, Any]) -> bool:
        """Whether a repair that gave these same values would pass, once they were reduced."""
        logged = self._logged
        try:
            return all(entry["passed"] for entry in self._ask(check, plain)[1])
        except Exception:
            return False
        finally:
            del self._log[logged:]
            self._logged = logged

    def _take_entries(self) -> list[dict[str, Any]]:
        log = self._namespace.get(self._log_name)
        if not isinstance(log, list):
            return []
        if log is not self._log or len(log) < self._logged:
            self._log, self._logged = log, 0
        new, self._logged = log[self._logged :], len(log)
        return [entry for entry in new if isinstance(entry, dict) and "passed" in entry]

    def _send_entry(
        self, entry: dict[str, Any], plain: tuple[Any, ...], blind: bool = False
    ) -> None:
        """`plain` holds values that are known to be plain already."""
        self.entries.append(entry)
        given = entry.get("actual"), entry.get("expected")
        values, complaint = shown_values(given, plain)
        passed = bool(entry["passed"])
        seen: dict[str, Any] = {"status": "passed" if passed else "mismatch", "blind": blind}
        if self._is_repair and complaint:
            seen.update(status="not-plain-data", message=complaint)
        elif self._is_repair and passed and values[0] is not given[0] and values[0] != values[1]:
            seen["status"] = "mismatch"  # it was compared before we could reduce it
        if "actual" in entry:
            seen["values"] = encode(values)
        self._send(seen, entry.get("check", ""))

    def _send(self, seen: dict[str, Any], label: Any) -> None:
        self._checks += 1
        if self._checks > MOST_CHECKS:
            raise TooManyChecks
        seen["label"] = safe_text(str, label, _LONGEST_LABEL)
        if seen["status"] != "passed" and self.accidents.latest:
            seen["accident"] = self.accidents.latest
        seen["call_count"], self._calls = self._calls, 0
        self._channel.break_output()
        self._channel.send(["check", seen], beat=True)


def shown_values(given: tuple[Any, ...], plain: tuple[Any, ...] = ()) -> tuple[list[Any], str]:
    """The actual and the expected value, reduced or else as a repr, and why a repr was needed."""
    values, complaint = [], ""
    for value, is_expected in zip(given, (False, True), strict=True):
        try:
            is_known = not callable(value) and any(value is known for known in plain[1:3])
            values.append(value if is_known else reduce(value, is_expected=is_expected))
        except NotPlain as error:
            values.append(Opaque(safe_text(repr, value, _LONGEST_LABEL)))
            complaint = complaint or f"gave {error}, which is not plain data"
    return values, complaint


def _reduce_arguments(given: dict[int | str, Any]) -> tuple[dict[int | str, Any], str]:
    plain, complaint = dict(given), ""
    for key, value in given.items():
        if key != 0 and type(value) is not FunctionType and type(value) is not Tracked:
            try:
                plain[key] = reduce(value, is_expected=key in (2, "expected"))
            except NotPlain as error:
                if key in _COMPARED:
                    complaint = complaint or f"gave {error}, which is not plain data"
    return plain, complaint


def _label(given: dict[int | str, Any]) -> Any:
    return given.get(0, given.get("label", ""))
