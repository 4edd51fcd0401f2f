"""Reads YAML from the parser's events, so that limits hold and every field keeps its line.

Unquoted scalars are read as in YAML 1.2, not as PyYAML reads them: `1e-9` and `0xFF` are numbers,
while `no`, `007` and `2026-01-31` are text. Keys are always text.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from pytest_failuremap._files.limits import DOCUMENT_BYTES, NESTING, too_deep, too_large
from pytest_failuremap._model.document import Document, FieldPath
from pytest_failuremap._model.errors import InputError

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_WHOLE = r"[-+]?(?:0|[1-9][0-9]{0,99}|[1-9][0-9]{0,2}(?:_[0-9]{3}){1,9})"
_INTEGER = re.compile(_WHOLE)
_FLOAT = re.compile(rf"(?:{_WHOLE}(?:\.[0-9]*)?|[-+]?\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_PREFIXED_INTEGER = re.compile(r"0x[0-9a-fA-F]{1,100}|0o[0-7]{1,100}")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
_STANDARD_TAG = "tag:yaml.org,2002:"
# What a node counts towards the size limit besides its text, as it costs far more than a byte.
_NODE_BYTES = 32
_CONTROL_CHARACTER = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
# A no-break space as an indent, or after a dash or a key. Text copied from a web page has them.
_NO_BREAK_SPACE = re.compile(r" *(?:-|[\w-]+:)?\xa0")


def read_yaml(text: str, path: Path, place: str) -> Iterator[Document | InputError]:
    """Yield each document of the text. At an error, yield that and stop.

    `place` is the file's name in messages.
    """
    events = yaml.parse(text, Loader=_LOADER)
    try:
        for event in events:
            if isinstance(event, yaml.DocumentStartEvent):
                yield from _Builder(events, path, place).documents()
    except InputError as error:
        yield error
    except yaml.YAMLError as error:
        yield _reword_syntax_error(error, text, place)
    except UnicodeDecodeError:  # libyaml lets a tag such as `!%ed%a0%80` through
        problem = "this is not valid YAML: the `%` escapes in a tag are not UTF-8"
        yield InputError(problem, "Quote the value.", place=place)


class _Anchor(NamedTuple):
    """An anchored value, and what each alias of it adds towards the limits."""

    value: Any
    size: int
    height: int
    """How many levels of nesting lie within the value."""
    spelling: str | None
    """How it was written, if it is an unquoted scalar that was not read as text."""


class _Builder:
    """Builds values from events, and notes the line and spelling of each field."""

    def __init__(self, events: Iterator[Any], path: Path, place: str) -> None:
        self._events = events
        self._path = path
        self._place = place
        self._anchors: dict[str, _Anchor] = {}
        self._folded: dict[str, str] = {}
        self._start_document()

    def documents(self) -> Iterator[Document]:
        """Yield one document, or each member of a top-level list, as is done for JSON."""
        first = next(self._events)
        is_list = isinstance(first, yaml.SequenceStartEvent)
        first_events = self._member_events() if is_list else [first]
        for event in first_events:
            self._start_document()
            data = self._build_node(event, ())
            if data is not None:
                yield Document(
                    data,
                    self._path,
                    self._place,
                    _line_of(event),
                    lines=self._lines,
                    spellings=self._spellings,
                    defect=self._defect,
                    folded=self._folded,
                    blocks=self._blocks,
                )

    def _start_document(self) -> None:
        """Forget the last document's lines, size and defect.

        Anchors stay, since one member of a top-level list may use an earlier member's.
        """
        self._lines: dict[FieldPath, int] = {}
        self._spellings: dict[FieldPath, str] = {}
        self._blocks: dict[FieldPath, int] = {}
        self._defect: InputError | None = None
        self._size = 0
        self._deepest = 0

    def _member_events(self) -> Iterator[Any]:
        """Yield the first event of each member of the collection that has just begun."""
        for event in self._events:
            if isinstance(event, yaml.CollectionEndEvent):
                return
            yield event

    def _build_node(self, event: Any, at: FieldPath) -> Any:
        """Build the value that starts with `event`, for the field `at`, within the limits.

        If it has an anchor (`&name`), its size and depth are kept too, since each alias (`*name`)
        counts as a whole copy. Otherwise a small file of aliases could stand for a huge document.
        """
        size_before = self._size
        deepest_before = self._deepest
        # `_deepest` is the greatest depth reached. It starts afresh here, to measure this value.
        self._deepest = len(at)
        text = getattr(event, "value", "")  # only a scalar has any
        self._count_towards_limits(_NODE_BYTES + len(text), event, depth=len(at))
        if isinstance(event, yaml.AliasEvent):
            value = self._resolve_alias(event, at)
        else:
            value = self._build_value(event, at)
            if event.anchor:
                size = self._size - size_before
                height = self._deepest - len(at)
                self._anchors[event.anchor] = _Anchor(value, size, height, self._spellings.get(at))
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _build_value(self, event: Any, at: FieldPath) -> Any:
        """Build the mapping, list or scalar that starts with `event`, for the field `at`."""
        if event.tag and not event.tag.startswith(_STANDARD_TAG):
            self._note_defect(
                event, f"the tag `{event.tag}` has no meaning here", "Quote the value."
            )
        if isinstance(event, yaml.MappingStartEvent):
            return self._build_mapping(at)
        if isinstance(event, yaml.SequenceStartEvent):
            return self._build_list(at)
        spans_lines = event.end_mark.line > event.start_mark.line
        if event.style == "|":
            self._blocks[at] = _line_of(event) + 1
        elif event.style == ">" or spans_lines:
            self._folded[event.value] = event.style or ""
        if event.style or event.tag == f"{_STANDARD_TAG}str":
            return event.value
        value = _typed_scalar(event.value)
        if not isinstance(value, str) and event.value:
            self._spellings[at] = event.value
        return value

    def _build_list(self, at: FieldPath) -> list[Any]:
        items = []
        for index, event in enumerate(self._member_events()):
            self._lines[(*at, index)] = _line_of(event)
            items.append(self._build_node(event, (*at, index)))
        return items

    def _build_mapping(self, at: FieldPath) -> dict[str, Any]:
        """Build the mapping that has just begun. Its own keys win over those merged by `<<`."""
        mapping: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for event in self._member_events():
            self._build_node(event, (*at, ""))  # a key counts towards the limits too
            key = getattr(event, "value", "")
            if not isinstance(event, yaml.ScalarEvent):
                self._note_defect(event, "a key must be plain text", "Quote it.")
            elif key in mapping:
                self._note_defect(event, f"the key `{key}` appears twice", "Remove one.")
            self._lines[(*at, key)] = _line_of(event)
            value = self._build_node(next(self._events), (*at, key))
            sources = value if isinstance(value, list) else [value]
            is_merge_key = key == "<<" and not event.style
            if is_merge_key and all(isinstance(source, dict) for source in sources):
                for source in reversed(sources):  # in YAML, the earlier of them wins
                    merged.update(source)
            else:
                mapping[key] = value
        return {**merged, **mapping} if merged else mapping

    def _resolve_alias(self, event: Any, at: FieldPath) -> Any:
        """Return the value that `*name` stands for, and count it towards the limits again."""
        if event.anchor not in self._anchors:
            problem = f"the alias `*{event.anchor}` names no finished anchor"
            self._note_defect(event, problem, "Quote the value if it is text.")
            return ""
        anchor = self._anchors[event.anchor]
        self._deepest += anchor.height
        self._count_towards_limits(
            anchor.size, event, self._deepest, "this document, with its aliases expanded,"
        )
        if anchor.spelling is not None:
            self._spellings[at] = anchor.spelling
        return anchor.value

    def _count_towards_limits(
        self, size: int, event: Any, depth: int, what: str = "this document"
    ) -> None:
        """Add `size` to the document's, and raise InputError if it is too large or too deep."""
        self._size += size
        if self._size > DOCUMENT_BYTES:
            raise too_large(self._place, _line_of(event), what)
        if depth > NESTING:
            raise too_deep(self._place, _line_of(event))

    def _note_defect(self, event: Any, problem: str, remedy: str) -> None:
        """Keep the document's first defect. It is not raised, as the file may be another tool's."""
        line = _line_of(event)
        if self._defect is None:
            self._defect = InputError(problem, remedy, place=f"{self._place}:{line}", line=line)


def _line_of(event: Any) -> int:
    """Return the line on which an event starts, counted from 1."""
    return int(event.start_mark.line) + 1


def _typed_scalar(text: str) -> Any:
    """Give an unquoted scalar its type."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _PREFIXED_INTEGER.fullmatch(text):
        return int(text, base=0)
    if _FLOAT.fullmatch(text):
        return float(text)
    if _NOT_FINITE.fullmatch(text):
        return float(text.replace(".", ""))
    return text


def _reword_syntax_error(error: yaml.YAMLError, text: str, place: str) -> InputError:
    """Turn PyYAML's error into a line and a remedy, with its usual cause if the text shows one."""
    lines = text.split("\n")
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        line = min(error.problem_mark.line + 1, len(lines))
        reason = str(error.problem)
    else:
        control = _CONTROL_CHARACTER.search(text)
        line = text.count("\n", 0, control.start() if control else 0) + 1
        reason = "it holds a control character"

    if "nesting depth" in reason:  # libyaml reads ahead, and may meet its own limit first
        return too_deep(place, line)
    if re.match(r" *\t", lines[line - 1]):
        return _invalid_yaml(place, line, "a tab is used to indent", "Indent with spaces.")
    if lines[line - 1].startswith("```"):
        remedy = "Remove the lines of backticks."
        return _invalid_yaml(place, line, "it has a Markdown code fence", remedy)
    # The parser may stumble only on the line after.
    for suspect in (line - 1, line):
        if suspect > 0 and _NO_BREAK_SPACE.match(lines[suspect - 1]):
            return _invalid_yaml(
                place, suspect, "this line has a no-break space", "Type a plain space."
            )
    if "mapping values" in reason:
        remedy = "Check the indentation, and quote any text that holds `: `."
        return _invalid_yaml(place, line, reason, remedy)
    return _invalid_yaml(place, line, reason, "Mend it, or leave it out with --ignore.")


def _invalid_yaml(place: str, line: int, reason: str, remedy: str) -> InputError:
    problem = f"this is not valid YAML: {reason}"
    return InputError(problem, remedy, place=f"{place}:{line}", line=line)
