"""Stands between a script and its `solve` and `check`, and sends on what they see.

The verdict is always that of the script's own `check`. A repair's values are first reduced to
plain data, so that an object that claims to equal anything cannot pass.
"""

from types import FunctionType
from typing import Any

from pytest_failuremap._isolation.child.channel import Channel
from pytest_failuremap._values.codec import Opaque, encode
from pytest_failuremap._values.plain import NotPlain, reduce

from .accident_watch import AccidentWatch
from .harness import MOST_CHECKS
from .messages import ObservationFields
from .return_style import returns_verdict
from .sharing import Sharing
from .tracebacks import call_text, safe_text

CheckArguments = dict[int | str, Any]
"""The arguments of a call of `check(label, actual, expected)`, by position or by keyword."""

LogEntry = dict[str, Any]
"""One verdict, as a script logs it. It has `passed`, and may have `check` (the label), `actual`
and `expected`."""

_LABEL, _ACTUAL, _EXPECTED = 0, 1, 2
_COMPARED = (_ACTUAL, _EXPECTED, "actual", "expected")
_CALLS_SHOWN = 3
_LONGEST_LABEL = 1000


class TooManyChecks(BaseException):
    """The script went over `MOST_CHECKS`. Not an Exception, so that its handlers let it through."""


class BadCheck(BaseException):
    """The script's use of `check` is at fault, whatever `solve` does."""


class Tracked:
    """`solve` as the checks see it: calls go through the observer, and attributes to `solve`."""

    def __init__(self, observer: "Observer", function: Any, name: str) -> None:
        vars(self).update(_observer=observer, __wrapped__=function, __name__=name)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._observer.call(self, args, kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.__wrapped__, name, value)


class Observer:
    """Sends an event for the calls of `solve` and for each verdict, during one run of a script.

    A verdict is what `check` returns, or an entry in the script's log: the list `observations`.
    """

    def __init__(self, channel: Channel, namespace: dict[str, Any], *, is_repair: bool) -> None:
        self.channel = channel
        self.namespace = namespace
        """The script's globals."""
        self.raised: BaseException | None = None
        """The last exception that came out of `solve`."""
        self.accidents = AccidentWatch()
        self.sharing: Sharing | None = None
        """Set by `LocalRepair`, for a repair whose globals are kept in step with the script's."""
        self.entries: list[LogEntry] = []
        """The verdicts that `send_entry` has reported."""
        self._is_repair = is_repair
        self._log_name = "observations"
        self._log: list[Any] = []
        self._entries_taken = 0
        """How much of `_log` has been read."""
        self._calls_since_check = 0
        self._checks_sent = 0
        self._is_in_check = False

    def call(self, tracked: Tracked, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Call `solve`. Report the first few calls of each check, and any call that raises."""
        self.send_logged()
        name = tracked.__name__
        function = tracked.__wrapped__
        if self._calls_since_check == 0:
            self.accidents.start_check()
        self._calls_since_check += 1
        if self._calls_since_check <= _CALLS_SHOWN:
            self.channel.send(["call", call_text(name, args, kwargs)])
        # Recursion must not come back through here, which would triple the depth of the stack.
        # A repair recurses through a namespace of its own.
        self.namespace[name] = tracked if self._is_repair else function
        if self.sharing:
            self.sharing.before_call()
        try:
            return function(*args, **kwargs)
        except BaseException as error:
            self.raised = error
            if not self._is_repair:
                self.accidents.note_raised(error, function)
            if self._calls_since_check > _CALLS_SHOWN:
                self.channel.send(["call", call_text(name, args, kwargs)])
            raise
        finally:
            self.namespace[name] = tracked
            if self.sharing:
                self.sharing.after_call()

    def watching(self, check: Any) -> Any:
        """Return a wrapper of the script's `check` that reports each verdict."""
        self._log_name = self._name_of_log(check)

        def watched(*args: Any, **kwargs: Any) -> Any:
            if self._is_in_check:  # `check` calls itself, and only the outer call counts
                return check(*args, **kwargs)
            self.send_logged()
            arguments: dict[Any, Any] = dict(enumerate(args))
            arguments.update(kwargs)
            self._is_in_check = True
            try:
                return self.judge(check, arguments)
            finally:
                self._is_in_check = False

        return watched

    def judge(self, check: Any, arguments: CheckArguments) -> Any:
        """Make one call of `check`, report its verdicts, and return what it returned.

        For a repair, `check` is given the values as plain data, and is not called if they cannot be
        made so. For known-bad code, a failure is `blind`, and no catch, if the same values would
        pass as plain data.
        """
        plain, complaint = _reduce_arguments(arguments)
        if complaint and self._is_repair:
            self.send_check({"status": "not-plain-data", "message": complaint}, _label(arguments))
            return False
        if self._is_repair:
            returned, entries = self.call_check(check, plain)
            is_blind = False
        else:
            # Known-bad code keeps its own values, so that its verdicts are exactly Python's.
            returned, entries = self.call_check(check, arguments)
            was_reduced = any(plain[key] is not arguments[key] for key in arguments)
            is_blind = was_reduced and self._would_pass(check, plain)
        plain_arguments = () if complaint else tuple(plain.values())
        for entry in entries:
            self.send_entry(entry, plain_arguments, is_blind=is_blind)
        return returned

    def call_check(self, check: Any, arguments: CheckArguments) -> tuple[Any, list[LogEntry]]:
        """Call `check`, and return its result and its verdicts. Nothing is sent.

        The verdicts are the entries that it logged, or else one that is made from its result.
        """
        args = [value for key, value in arguments.items() if isinstance(key, int)]
        kwargs = {key: value for key, value in arguments.items() if isinstance(key, str)}
        try:
            returned = check(*args, **kwargs)
        except TypeError as error:
            # With no frame below ours, the call failed before any line of `check` ran.
            if error.__traceback__ and error.__traceback__.tb_next is None:
                raise BadCheck(f"calls `check` wrongly: {error}") from None
            raise
        entries = self._take_new_entries()
        for index, entry in enumerate(entries):
            if "check" not in entry:
                entries[index] = {"check": _label(arguments), **entry}
        if entries:
            return returned, entries
        passed = returned
        if returned is None:
            passed = not returns_verdict(check)  # one that raises to fail has passed by returning
        entry = {
            "check": _label(arguments),
            "actual": arguments.get(_ACTUAL, arguments.get("actual")),
            "expected": arguments.get(_EXPECTED, arguments.get("expected")),
            "passed": passed,
        }
        return returned, [entry]

    def note_label(self, *args: Any, **kwargs: Any) -> None:
        """Report a check as passed. This takes the place of `check` if only labels are wanted."""
        label = args[0] if args else kwargs.get("label", "")
        self.send_check({"status": "passed"}, label)

    def send_verdict(self, label: str, complaint: str = "") -> None:
        """Report a check that compares no values. It passes unless there is a complaint."""
        self.send_logged()
        if complaint:
            self.send_check({"status": "mismatch", "message": complaint}, label)
        else:
            self.send_check({"status": "passed"}, label)

    def send_logged(self) -> None:
        """Report what the script has logged without `check`, through a helper of its own."""
        if not self._is_in_check:
            for entry in self._take_new_entries():
                self.send_entry(entry, ())

    def send_entry(
        self, entry: LogEntry, plain_arguments: tuple[Any, ...], *, is_blind: bool = False
    ) -> None:
        """Report one verdict with its values. For `plain_arguments`, see `shown_values`."""
        self.entries.append(entry)
        actual = entry.get("actual")
        values, complaint = shown_values(actual, entry.get("expected"), plain_arguments)
        plain_actual, plain_expected = values
        passed = bool(entry["passed"])
        seen: ObservationFields = {"status": "passed" if passed else "mismatch", "blind": is_blind}
        if self._is_repair:
            if complaint:
                seen["status"] = "not-plain-data"
                seen["message"] = complaint
            elif passed and plain_actual is not actual and plain_actual != plain_expected:
                # The script compared the repair's own object, whose `__eq__` may claim anything.
                seen["status"] = "mismatch"
        if "actual" in entry:
            seen["values"] = encode(values)
        self.send_check(seen, entry.get("check", ""))

    def send_check(self, seen: ObservationFields, label: Any) -> None:
        """Send the event for one check, with its label and what led up to it."""
        self._checks_sent += 1
        if self._checks_sent > MOST_CHECKS:
            raise TooManyChecks
        seen["label"] = safe_text(str, label, _LONGEST_LABEL)
        if seen["status"] != "passed" and self.accidents.latest:
            seen["accident"] = self.accidents.latest
        self._send_observation("check", seen)

    def send_fault(self, fault: ObservationFields) -> None:
        """Send the event for a statement that failed."""
        self._send_observation("fault", fault)

    def _send_observation(self, event_name: str, fields: ObservationFields) -> None:
        """Send an event that takes with it the calls and the printed output since the last one."""
        fields["call_count"] = self._calls_since_check
        self._calls_since_check = 0
        self.channel.break_output()
        self.channel.send([event_name, fields], beat=True)

    def _name_of_log(self, check: Any) -> str:
        """Name the script's log: `observations`, or else the first global list `check` uses."""
        code = getattr(check, "__code__", None)
        for name in ("observations", *getattr(code, "co_names", ())):
            if isinstance(self.namespace.get(name), list):
                return name
        return "observations"

    def _would_pass(self, check: Any, plain: CheckArguments) -> bool:
        """Whether a repair that gave these same values would pass, once they were reduced."""
        taken_before = self._entries_taken
        try:
            _, entries = self.call_check(check, plain)
            return all(entry["passed"] for entry in entries)
        except Exception:
            return False
        finally:  # this extra call must leave nothing in the script's log
            del self._log[taken_before:]
            self._entries_taken = taken_before

    def _take_new_entries(self) -> list[LogEntry]:
        """Return the verdicts that the script has logged since this was last called."""
        log = self.namespace.get(self._log_name)
        if not isinstance(log, list):
            return []
        if log is not self._log or len(log) < self._entries_taken:  # replaced, or cleared
            self._log = log
            self._entries_taken = 0
        new = log[self._entries_taken :]
        self._entries_taken = len(log)
        return [entry for entry in new if isinstance(entry, dict) and "passed" in entry]


def shown_values(
    actual: Any, expected: Any, plain_arguments: tuple[Any, ...] = ()
) -> tuple[list[Any], str]:
    """Return `[actual, expected]` as plain data, and a complaint if one had to be given as a repr.

    `plain_arguments` are those of the call of `check`, if they have been reduced already.
    """
    already_plain = plain_arguments[_ACTUAL : _EXPECTED + 1]
    values = []
    complaint = ""
    for index, value in enumerate((actual, expected)):
        if not callable(value) and any(value is plain for plain in already_plain):
            values.append(value)
            continue
        try:
            values.append(reduce(value, is_expected=index == 1))
        except NotPlain as error:
            values.append(Opaque(safe_text(repr, value, _LONGEST_LABEL)))
            complaint = complaint or f"gave {error}, which is not plain data"
    return values, complaint


def _reduce_arguments(arguments: CheckArguments) -> tuple[CheckArguments, str]:
    """Return the arguments as plain data, and a complaint if `actual` or `expected` is not.

    The label, functions and whatever cannot be reduced stay as they are.
    """
    plain = dict(arguments)
    complaint = ""
    for key, value in arguments.items():
        if key == _LABEL or type(value) is FunctionType or type(value) is Tracked:
            continue
        try:
            plain[key] = reduce(value, is_expected=key in (_EXPECTED, "expected"))
        except NotPlain as error:
            if key in _COMPARED and not complaint:
                complaint = f"gave {error}, which is not plain data"
    return plain, complaint


def _label(arguments: CheckArguments) -> Any:
    return arguments.get(_LABEL, arguments.get("label", ""))
