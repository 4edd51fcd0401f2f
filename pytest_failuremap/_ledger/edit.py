"""Changes to a ledger, spliced into its text so that the user's comments and layout stay.

Round-trip YAML libraries re-indent the file, and drop the comments around a removed entry.
"""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from .._files.access import decode, relative, replacing, unreadable
from .._model.errors import InputError
from .._model.names import slug
from .model import Ledger, Waiver, parse_ledger

_PLAIN = re.compile(r"[A-Za-z][\w./:-]*\w", re.ASCII)
_RESERVED = frozenset({"true", "false", "null", "yes", "no", "on", "off"})


def add_mark(path: Path, contract_id: str) -> None:
    with _editing(path) as edit:
        if slug(contract_id) not in edit.ledger.marks:
            edit.append("expect_pass", [_scalar(contract_id)], lambda old: [*old, contract_id], [])


def remove_mark(path: Path, contract_id: str) -> None:
    with _editing(path) as edit:
        while slug(contract_id) in edit.ledger.marks:
            marks = [slug(mark) for mark in edit.ledger.document.data["expect_pass"]]
            edit.remove("expect_pass", marks.index(slug(contract_id)))


def add_repair(path: Path, contract_id: str, reference: str) -> None:
    with _editing(path) as edit:
        if slug(contract_id) in edit.ledger.repairs:
            at = ("repairs", contract_id)
            raise edit.ledger.document.error("this id has a repair already", "Edit it.", at=at)
        pair = f"{_scalar(contract_id)}: {_scalar(reference)}"
        edit.append("repairs", [pair], lambda old: {**old, contract_id: reference}, {})


def add_waiver(path: Path, waiver: Waiver) -> None:
    with _editing(path) as edit:
        if waiver not in edit.ledger.waivers:
            pairs = [f"{key}: {_scalar(value)}" for key, value in waiver._asdict().items()]
            edit.append("waivers", pairs, lambda old: [*old, waiver._asdict()], [])


class _Edit:
    def __init__(self, text: str, path: Path, place: str) -> None:
        self._path = path
        self._place = place
        self.text = text if not text or text.endswith("\n") else text + "\n"
        self.ledger: Ledger = parse_ledger(self.text, path, place)

    def append(self, key: str, lines: list[str], grown: Callable[[Any], Any], empty: Any) -> None:
        """Add one entry, given as block lines, to the list or mapping under `key`."""
        text, (name, node) = self.text, self._field(key)
        dash, under = ("- ", "  ") if empty == [] else ("", "")

        def block(indent: int) -> str:
            leads = [dash, *[under] * (len(lines) - 1)]
            return "".join(f"{' ' * indent}{a}{b}\n" for a, b in zip(leads, lines, strict=True))

        if name is None:
            end = re.search(r"^\.\.\.\s*\Z|\Z", text, re.M).start()  # type: ignore[union-attr]
            text = f"{text[:end]}{key}:\n{block(2)}{text[end:]}"
        elif isinstance(node, yaml.ScalarNode):  # null
            start, end = node.start_mark.index, node.end_mark.index
            below = text.index("\n", end) + 1
            text = text[:start] + text[end:below] + block(name.start_mark.column + 2) + text[below:]
        elif node.flow_style:
            entry = lines[0] if len(lines) == 1 else "{" + ", ".join(lines) + "}"
            end = _last_end(node) if node.value else node.end_mark.index - 1
            text = text[:end] + (", " if node.value else "") + entry + text[end:]
        else:
            below = text.index("\n", _last_end(node) - 1) + 1
            first = node.value[0] if dash else node.value[0][0]
            line = text[text.rfind("\n", 0, first.start_mark.index) + 1 :]
            text = text[:below] + block(len(line) - len(line.lstrip(" "))) + text[below:]
        self._commit(text, key, grown(self.ledger.document.data.get(key) or empty))

    def remove(self, key: str, index: int) -> None:
        text, node = self.text, self._field(key)[1]
        before, after = (
            text[: node.value[index].start_mark.index],
            text[node.value[index].end_mark.index :],
        )
        if not node.flow_style:
            before = re.sub(r"- +\Z", "", before)
        elif comma := re.match(r" *, *", after):
            after = after[comma.end() :]
            before = before.rstrip(" ") if after.startswith("\n") else before
        else:
            before = re.sub(r", *\Z", "", before)
        if not before.rpartition("\n")[2].strip():  # the line is now blank, or only a comment
            after = after.lstrip(" ")
            if after.startswith("\n"):
                before, after = before.rstrip(" "), after[1:]
        entries = self.ledger.document.data[key]
        self._commit(before + after, key, entries[:index] + entries[index + 1 :])

    def _field(self, key: str) -> tuple[Any, Any]:
        root = yaml.compose(self.text, Loader=yaml.SafeLoader)
        pairs = root.value if isinstance(root, yaml.MappingNode) else []
        return next(((name, node) for name, node in pairs if name.value == key), (None, None))

    def _commit(self, text: str, key: str, value: Any) -> None:
        """Keep the new text only if it reads back as exactly the change that was meant."""
        wanted = {**self.ledger.document.data, key: value}
        try:
            ledger = parse_ledger(text, self._path, self._place)
        except InputError:
            ledger = None
        if ledger is None or _filled(ledger.document.data) != _filled(wanted):
            problem = "this ledger is laid out in a way that cannot be edited safely"
            raise InputError(problem, f"Change `{key}` by hand.", place=self._place)
        self.text, self.ledger = text, ledger


@contextmanager
def _editing(path: Path) -> Iterator[_Edit]:
    place = relative(path, Path.cwd())
    with _locked(path.parent, place):
        try:
            content = path.read_bytes() if path.exists() else b""
        except OSError as error:
            raise unreadable(place, error) from None
        edit = _Edit(decode(content, place), path, place)
        original = edit.text
        yield edit
        if edit.text != original:
            encoding = json.detect_encoding(content)
            newline = "\r\n" if "\r\n" in content.decode(encoding) else "\n"
            with replacing(path) as stream:
                stream.write(edit.text.replace("\n", newline).encode(encoding))


@contextmanager
def _locked(folder: Path, place: str) -> Iterator[None]:
    """Two commands at once must not lose one's edit. Locking the folder leaves no file behind."""
    if sys.platform == "win32" or not folder.is_dir():
        yield
        return
    import fcntl

    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise unreadable(place, error) from None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _last_end(node: Any) -> int:
    """Where a collection's last entry ends. A block's own end mark lies past its comments."""
    last = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    is_block = not isinstance(last, yaml.ScalarNode) and not last.flow_style
    return _last_end(last) if is_block else int(last.end_mark.index)


def _scalar(text: str) -> str:
    if _PLAIN.fullmatch(text) and text.lower() not in _RESERVED:
        return text
    if text.isprintable():
        return json.dumps(text, ensure_ascii=False)
    return yaml.safe_dump(text, default_style='"', width=sys.maxsize).strip()


def _filled(data: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if value}
