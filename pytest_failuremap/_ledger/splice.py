"""Adds an entry to a top-level YAML list or mapping, or removes one, and touches no other text.

Round-trip YAML libraries re-indent the file, and drop the comments around a removed entry.
These functions cover the usual layouts, so a caller must check that the result reads back right.
"""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Sequence
from typing import Any

import yaml

_NEEDS_NO_QUOTES = re.compile(r"[A-Za-z][\w./:-]*\w", re.ASCII)
# Some YAML reader takes each of these for a boolean or for null.
_RESERVED = frozenset({"true", "false", "null", "yes", "no", "on", "off"})
_DOCUMENT_END = re.compile(r"^\.\.\.\s*\Z", re.MULTILINE)
_INDENT = 2


def scalar(text: str) -> str:
    """Spell text as YAML, with quotes only where it needs them."""
    if _NEEDS_NO_QUOTES.fullmatch(text) and text.lower() not in _RESERVED:
        return text
    if text.isprintable():
        return json.dumps(text, ensure_ascii=False)
    return yaml.safe_dump(text, default_style='"', width=sys.maxsize).strip()


def append_entry(text: str, key: str, lines: Sequence[str], *, is_list: bool) -> str:
    """Add an entry, given as the lines of a block, at the end of the collection under `key`."""
    key_node, collection = _find_field(text, key)
    if key_node is None:  # add the key, before any `...` that ends the document
        marker = _DOCUMENT_END.search(text)
        end = marker.start() if marker else len(text)
        return _insert(text, end, f"{key}:\n{_block_text(lines, _INDENT, is_list)}")
    if isinstance(collection, yaml.ScalarNode):
        # The key is there with nothing under it, or with `null`, which must go.
        start = collection.start_mark.index
        text = text[:start] + text[collection.end_mark.index :]
        block = _block_text(lines, key_node.start_mark.column + _INDENT, is_list)
        return _insert(text, _start_of_next_line(text, start), block)
    if collection.flow_style:  # `[a, b]` or `{a: b}`
        return _append_in_brackets(text, collection, lines)

    # Indent the entry like the first item or key, and put it below the last entry.
    first_node = collection.value[0] if is_list else collection.value[0][0]
    block = _block_text(lines, _indent_of_line(text, first_node.start_mark.index), is_list)
    last_character = _end_of_last_entry(collection) - 1
    return _insert(text, _start_of_next_line(text, last_character), block)


def remove_entry(text: str, key: str, index: int) -> str:
    """Remove one item from the list under `key`. A comment beside it stays."""
    _, collection = _find_field(text, key)
    item = collection.value[index]
    before = text[: item.start_mark.index]
    after = text[item.end_mark.index :]

    # The item takes its dash with it, or in brackets, the comma after it or else the one before.
    comma_after = re.match(r" *, *", after)
    if not collection.flow_style:
        before = re.sub(r"- +\Z", "", before)
    elif comma_after:
        after = after[comma_after.end() :]
        if after.startswith("\n"):
            before = before.rstrip(" ")
    else:
        before = re.sub(r", *\Z", "", before)

    started_its_line = not before.rpartition("\n")[2].strip()
    if started_its_line:
        after = after.lstrip(" ")
        if after.startswith("\n"):  # nothing else is on the line, so the line goes too
            return before.rstrip(" ") + after.removeprefix("\n")
    return before + after


def _find_field(text: str, key: str) -> tuple[Any, Any]:
    """Find PyYAML's nodes for a top-level key and for its value. Both are None if it is missing."""
    root = yaml.compose(text, Loader=yaml.SafeLoader)
    if isinstance(root, yaml.MappingNode):
        for key_node, value_node in root.value:
            if key_node.value == key:
                return key_node, value_node
    return None, None


def _append_in_brackets(text: str, collection: Any, lines: Sequence[str]) -> str:
    """Add an entry at the end of `[...]` or `{...}`. Several lines become one `{...}`."""
    entry = ", ".join(lines)
    if len(lines) > 1:
        entry = f"{{{entry}}}"
    if collection.value:
        return _insert(text, _end_of_last_entry(collection), f", {entry}")
    closing_bracket = collection.end_mark.index - 1
    return _insert(text, closing_bracket, entry)


def _block_text(lines: Sequence[str], indent: int, is_list: bool) -> str:
    """Indent an entry's lines, with a dash before the first if it is an item of a list."""
    if is_list:
        first, *rest = lines
        lines = [f"- {first}", *(f"  {line}" for line in rest)]
    return "".join(f"{' ' * indent}{line}\n" for line in lines)


def _end_of_last_entry(collection: Any) -> int:
    """Find the position in the text at which a collection's last entry ends.

    PyYAML's `end_mark` of an indented list or mapping will not do: it lies past any comments below.
    """
    last = collection.value[-1]
    if isinstance(collection, yaml.MappingNode):
        _, last = last
    if isinstance(last, yaml.ScalarNode) or last.flow_style:
        return int(last.end_mark.index)
    return _end_of_last_entry(last)


def _insert(text: str, position: int, addition: str) -> str:
    return text[:position] + addition + text[position:]


def _start_of_next_line(text: str, position: int) -> int:
    return text.index("\n", position) + 1


def _indent_of_line(text: str, position: int) -> int:
    line = text[text.rfind("\n", 0, position) + 1 :]
    return len(line) - len(line.lstrip(" "))
