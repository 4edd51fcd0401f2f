"""YAML, built from the parser's events so that limits hold and every field keeps its line.

Unquoted scalars are read as in YAML 1.2, not as PyYAML reads them: `1e-9` and `0xFF` are numbers,
while `no`, `007` and `2026-01-31` are text. Keys are always text.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from .._files.limits import DOCUMENT_BYTES, NESTING, too_deep, too_large
from .._model.document import Document, FieldPath
from .._model.errors import InputError

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_WHOLE = r"[-+]?(?:0|[1-9][0-9]{0,99}|[1-9][0-9]{0,2}(?:_[0-9]{3}){1,9})"
_INTEGER = re.compile(_WHOLE)
_FLOAT = re.compile(rf"(?:{_WHOLE}(?:\.[0-9]*)?|[-+]?\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_PREFIXED_INTEGER = re.compile(r"0x[0-9a-fA-F]{1,100}|0o[0-7]{1,100}")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
# As an indent, or after a dash or a key. Text copied from a web page has them.
_NO_BREAK_SPACE = re.compile(r" *(?:-|[\w-]+:)?\xa0")
_STANDARD_TAG = "tag:yaml.org,2002:"
# What a node counts towards the size limit besides its text, as it costs far more than a byte.
_NODE_BYTES = 32


def read_yaml(text: str, path: Path, place: str) -> Iterator[Document | InputError]:
    events = yaml.parse(text, Loader=_LOADER)
    try:
        for event in events:
            if isinstance(event, yaml.DocumentStartEvent):
                yield from _Builder(events, path, place).documents()
    except InputError as error:
        yield error
    except yaml.YAMLError as error:
        yield _malformed(error, text, place)
    except UnicodeDecodeError:  # libyaml lets a tag such as `!%ed%a0%80` through
        problem = "this is not valid YAML: the `%` escapes in a tag are not UTF-8"
        yield InputError(problem, "Quote the value.", place=place)


class _Builder:
    def __init__(self, events: Iterator[Any], path: Path, place: str) -> None:
        self._events = events
        self._path = path
        self._place = place
        self._anchors: dict[str, tuple[Any, int, int, str | None]] = {}
        self._folded: dict[str, str] = {}
        self._start()

    def documents(self) -> Iterator[Document]:
        """The members of a top-level list count as documents, as they do in JSON."""
        first = next(self._events)
        is_list = isinstance(first, yaml.SequenceStartEvent)
        for event in self._members() if is_list else [first]:
            self._start()
            data = self._node(event, ())
            if data is not None:
                facts = (self._lines, self._spellings, self._defect, self._folded, self._blocks)
                yield Document(data, self._path, self._place, _line(event), *facts)

    def _start(self) -> None:
        self._lines: dict[FieldPath, int] = {}
        self._spellings: dict[FieldPath, str] = {}
        self._blocks: dict[FieldPath, int] = {}
        self._defect: InputError | None = None
        self._size = self._depth = 0

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _node(self, event: Any, at: FieldPath) -> Any:
        size_before, depth_before, self._depth = self._size, self._depth, len(at)
        self._count(_NODE_BYTES + len(getattr(event, "value", "")), event, len(at))
        if isinstance(event, yaml.AliasEvent):
            value = self._alias(event, at)
        else:
            value = self._value(event, at)
            if event.anchor:
                extent = (self._size - size_before, self._depth - len(at))
                self._anchors[event.anchor] = (value, *extent, self._spellings.get(at))
        self._depth = max(self._depth, depth_before)
        return value

    def _value(self, event: Any, at: FieldPath) -> Any:
        if event.tag and not event.tag.startswith(_STANDARD_TAG):
            self._note(event, f"the tag `{event.tag}` has no meaning here", "Quote the value.")
        if isinstance(event, yaml.MappingStartEvent):
            return self._mapping(at)
        if isinstance(event, yaml.SequenceStartEvent):
            items: list[Any] = []
            for member in self._members():
                self._lines[(*at, len(items))] = _line(member)
                items.append(self._node(member, (*at, len(items))))
            return items
        if event.style == "|":
            self._blocks[at] = _line(event) + 1
        elif event.style == ">" or event.end_mark.line >= _line(event):
            self._folded[event.value] = event.style or ""
        if event.style or event.tag == f"{_STANDARD_TAG}str":
            return event.value
        value = _scalar(event.value)
        if not isinstance(value, str) and event.value:
            self._spellings[at] = event.value
        return value

    def _mapping(self, at: FieldPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for event in self._members():
            self._node(event, (*at, ""))
            key = getattr(event, "value", "")
            if not isinstance(event, yaml.ScalarEvent):
                self._note(event, "a key must be plain text", "Quote it.")
            elif key in mapping:
                self._note(event, f"the key `{key}` appears twice", "Remove one.")
            self._lines[(*at, key)] = _line(event)
            value = self._node(next(self._events), (*at, key))
            sources = value if isinstance(value, list) else [value]
            if key == "<<" and not event.style and all(isinstance(s, dict) for s in sources):
                for source in reversed(sources):
                    merged.update(source)
            else:
                mapping[key] = value
        return {**merged, **mapping} if merged else mapping

    def _alias(self, event: Any, at: FieldPath) -> Any:
        if event.anchor not in self._anchors:
            problem = f"the alias `*{event.anchor}` names no finished anchor"
            self._note(event, problem, "Quote the value if it is text.")
            return ""
        value, size, height, spelling = self._anchors[event.anchor]
        self._depth += height
        self._count(size, event, self._depth, "this document, with its aliases expanded,")
        if spelling is not None:
            self._spellings[at] = spelling
        return value

    def _count(self, size: int, event: Any, depth: int, what: str = "this document") -> None:
        self._size += size
        if self._size > DOCUMENT_BYTES:
            raise too_large(self._place, _line(event), what)
        if depth > NESTING:
            raise too_deep(self._place, _line(event))

    def _note(self, event: Any, problem: str, remedy: str) -> None:
        line = _line(event)
        if self._defect is None:
            self._defect = InputError(problem, remedy, place=f"{self._place}:{line}", line=line)


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _scalar(text: str) -> Any:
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


def _malformed(error: yaml.YAMLError, text: str, place: str) -> InputError:
    lines = text.split("\n")
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        line, reason = min(error.problem_mark.line + 1, len(lines)), error.problem
    else:
        control = re.search("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]", text)
        line = text.count("\n", 0, control.start() if control else 0) + 1
        reason = "it holds a control character"
    if "nesting depth" in str(reason):  # libyaml reads ahead, and may meet its own limit first
        return too_deep(place, line)
    remedy = "Mend it, or leave it out with --ignore."
    if re.match(r" *\t", lines[line - 1]):
        reason, remedy = "a tab is used to indent", "Indent with spaces."
    elif lines[line - 1].startswith("```"):
        reason, remedy = "it has a Markdown code fence", "Remove the lines of backticks."
    elif spaces := [n for n in (line - 1, line) if n and _NO_BREAK_SPACE.match(lines[n - 1])]:
        line, reason, remedy = spaces[0], "this line has a no-break space", "Type a plain space."
    elif "mapping values" in str(reason):
        remedy = "Check the indentation, and quote any text that holds `: `."
    return InputError(
        f"this is not valid YAML: {reason}", remedy, place=f"{place}:{line}", line=line
    )
