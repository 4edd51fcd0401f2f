"""Changes a ledger on disk, and keeps the user's comments, layout and encoding."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pytest_failuremap._files.access import decode, relative, replacing, unreadable
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug

from .model import Ledger, Waiver, parse_ledger
from .splice import append_entry, remove_entry, scalar


def add_mark(path: Path, contract_id: str) -> None:
    """List an id under `expect_pass`, unless it is there. A missing ledger is made."""
    with _editing(path) as edit:
        if slug(contract_id) not in edit.ledger.marks:
            edit.add_to_list("expect_pass", contract_id, [scalar(contract_id)])


def remove_mark(path: Path, contract_id: str) -> None:
    """Take an id out of `expect_pass`."""
    with _editing(path) as edit:
        # An id may be listed twice, or in two spellings.
        while slug(contract_id) in edit.ledger.marks:
            marks = [slug(mark) for mark in edit.ledger.document.data["expect_pass"]]
            edit.remove_from_list("expect_pass", marks.index(slug(contract_id)))


def add_repair(path: Path, contract_id: str, reference: str) -> None:
    """Name a contract's repair under `repairs`. Raises InputError if it has one there."""
    with _editing(path) as edit:
        if slug(contract_id) in edit.ledger.repairs:
            at = ("repairs", contract_id)
            raise edit.ledger.document.error("this id has a repair already", "Edit it.", at=at)
        edit.add_to_mapping("repairs", contract_id, reference)


def add_waiver(path: Path, waiver: Waiver) -> None:
    """List a waiver under `waivers`, unless the very same one is there."""
    with _editing(path) as edit:
        if waiver not in edit.ledger.waivers:
            fields = waiver._asdict()
            lines = [f"{key}: {scalar(value)}" for key, value in fields.items()]
            edit.add_to_list("waivers", fields, lines)


class _LedgerText:
    """A ledger's text while it is being changed, and what that text means."""

    def __init__(self, text: str, path: Path, place: str) -> None:
        if text and not text.endswith("\n"):
            text += "\n"
        self._path = path
        self._place = place
        self.text = text
        self.ledger: Ledger = parse_ledger(text, path, place)

    def add_to_list(self, key: str, item: Any, lines: list[str]) -> None:
        """Add `item`, which YAML spells as `lines`, to the list under `key`."""
        items = self.ledger.document.data.get(key) or []
        text = append_entry(self.text, key, lines, is_list=True)
        self._accept(text, key, [*items, item])

    def add_to_mapping(self, key: str, name: str, value: str) -> None:
        entries = self.ledger.document.data.get(key) or {}
        text = append_entry(self.text, key, [f"{scalar(name)}: {scalar(value)}"], is_list=False)
        self._accept(text, key, {**entries, name: value})

    def remove_from_list(self, key: str, index: int) -> None:
        items = list(self.ledger.document.data[key])
        del items[index]
        self._accept(remove_entry(self.text, key, index), key, items)

    def _accept(self, text: str, key: str, value: Any) -> None:
        """Keep a new text if it reads as the old one with `key` set to `value`.

        Otherwise raise InputError, since splicing covers only the usual layouts.
        """
        wanted = {**self.ledger.document.data, key: value}
        try:
            ledger = parse_ledger(text, self._path, self._place)
        except InputError:
            ledger = None
        if ledger is None or _without_empty(ledger.document.data) != _without_empty(wanted):
            problem = "this ledger is laid out in a way that cannot be edited safely"
            raise InputError(problem, f"Change `{key}` by hand.", place=self._place)
        self.text = text
        self.ledger = ledger


@contextmanager
def _editing(path: Path) -> Iterator[_LedgerText]:
    """Read a ledger, and write it back if the block changed it."""
    place = relative(path, Path.cwd())
    with _locked(path.parent, place):
        try:
            content = path.read_bytes() if path.exists() else b""
        except OSError as error:
            raise unreadable(place, error) from None
        edit = _LedgerText(decode(content, place), path, place)
        original = edit.text
        yield edit
        if edit.text != original:
            encoding = json.detect_encoding(content)
            newline = "\r\n" if "\r\n" in content.decode(encoding) else "\n"
            with replacing(path) as stream:
                stream.write(edit.text.replace("\n", newline).encode(encoding))


@contextmanager
def _locked(folder: Path, place: str) -> Iterator[None]:
    """Lock a ledger's folder, so that two commands take turns and neither loses the other's edit.

    Locking the folder leaves no file behind. Nothing is locked on Windows, or if the folder does
    not exist yet.
    """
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


def _without_empty(data: dict[str, Any]) -> dict[str, Any]:
    """Drop the keys that hold nothing. A list whose last entry is gone reads back as None."""
    return {key: value for key, value in data.items() if value}
