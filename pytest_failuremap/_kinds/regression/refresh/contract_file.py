"""Writes a renewal into the contract's file.

In YAML no other text is touched. A JSON file is written anew.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from pytest_failuremap._documents.yaml_writer import to_yaml
from pytest_failuremap._files.access import decode, replacing
from pytest_failuremap._kinds.regression.spec import (
    ATTEMPTS_FAIL_WITH,
    BROKEN,
    MISSED_NAMES,
    OLD_CODE,
    RegressionSpec,
)
from pytest_failuremap._ledger.splice import append_entry, remove_entry, scalar
from pytest_failuremap._model.errors import InputError

from .renewal import Renewal


def write_renewal(spec: RegressionSpec, renewal: Renewal) -> None:
    """Replace the file atomically, with its encoding, line ends and comments as they were."""
    document = spec.document
    content = document.path.read_bytes()
    text = decode(content, document.shown_path).removesuffix("\n") + "\n"
    values = _new_values(spec, renewal)
    try:
        if document.path.suffix in (".json", ".jsonl"):
            edited = _edit_json(text, document.data["id"], values)
        else:
            edited = _edit_yaml(text, document.data["id"], values)
    except (yaml.YAMLError, ValueError):
        edited = None
    if edited is None:
        remedy = f"Set these by hand, or give it a YAML file of its own: {json.dumps(values)}"
        raise InputError("its layout cannot be edited", remedy, place=document.shown_path)
    if b"\r" in content:
        edited = edited.replace("\n", "\r\n")
    with replacing(document.path) as stream:
        stream.write(edited.encode(json.detect_encoding(content)))


def _new_values(spec: RegressionSpec, renewal: Renewal) -> dict[str, Any]:
    """Return the contract's keys that change, with their new values.

    A key that holds something for each diff has only the diffs for which that changes.
    """
    values: dict[str, Any] = {}
    if tuple(renewal.tests) != spec.tests:
        values["tests"] = list(renewal.tests)
    for name, bug in renewal.bugs.items():
        old = spec.bugs[name]
        if bug.fails_with != old.fails_with and name == BROKEN:
            values["fails_with"] = list(bug.fails_with)
        elif bug.fails_with != old.fails_with:
            values.setdefault(ATTEMPTS_FAIL_WITH, {})[name] = list(bug.fails_with)
        if bug.missed_names != old.missed_names:
            values.setdefault(MISSED_NAMES, {})[name] = list(bug.missed_names or ())
        if bug.old_code != old.old_code:
            values.setdefault(OLD_CODE, {})[name] = dict(bug.old_code)
    return values


def _updated(data: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """Return a contract's data with the new values. A mapping keeps its other entries."""
    updated = dict(data)
    for key, value in values.items():
        if isinstance(value, dict):
            updated[key] = {**data.get(key, {}), **value}
        else:
            updated[key] = value
    return updated


def _edit_json(text: str, contract_id: str, values: Mapping[str, Any]) -> str | None:
    """Return a JSON file with the new values. None unless it holds this contract alone."""
    data = json.loads(text)
    if not isinstance(data, dict) or data.get("id") != contract_id:
        return None
    indent = 2 if text.count("\n") > 1 else None
    return json.dumps(_updated(data, values), indent=indent, ensure_ascii=False) + "\n"


def _edit_yaml(text: str, contract_id: str, values: Mapping[str, Any]) -> str | None:
    """Return a YAML file with the new values in the document that has this id.

    None if there is no such document, or the edited one does not read back as it should.
    """
    for node in yaml.compose_all(text, Loader=yaml.BaseLoader):
        start = node.start_mark.index
        end = node.end_mark.index
        document = text[start:end]
        data = yaml.load(document, Loader=yaml.BaseLoader)
        if not isinstance(data, dict) or data.get("id") != contract_id:
            continue
        for key, value in values.items():
            if isinstance(value, dict):
                document = _with_entries(document, key, value)
            else:
                document = _with_items(document, key, data.get(key, []), value)
        read_back = yaml.load(document, Loader=yaml.BaseLoader)
        if _with_sorted_tests(read_back) == _with_sorted_tests(_updated(data, values)):
            return text[:start] + document + text[end:]
    return None


def _with_sorted_tests(data: Mapping[str, Any]) -> dict[str, Any]:
    """Sort a contract's tests for comparing, since `_with_items` adds new ones at the end."""
    return {**data, "tests": sorted(data["tests"])}


def _with_items(text: str, key: str, old: Sequence[str], new: Sequence[str]) -> str:
    """Edit the YAML list under `key` from `old` to `new`, item by item, so that comments stay."""
    for item in new:
        if item not in old:
            text = append_entry(text, key, [scalar(item)], is_list=True)
    for index in reversed(range(len(old))):
        if old[index] not in new:
            text = remove_entry(text, key, index)
    return text


def _with_entries(text: str, key: str, entries: Mapping[str, Any]) -> str:
    """Add or replace some entries of the mapping under `key`."""
    for name, value in entries.items():
        lines = to_yaml({name: value}).splitlines()
        entry = _find_entry(text, key, name)
        if entry is None:
            text = append_entry(text, key, lines, is_list=False)
            continue
        name_node, value_node = entry
        start = name_node.start_mark.index
        old = text[start : _end_of(value_node)].rstrip()
        margin = "\n" + " " * name_node.start_mark.column
        text = text[:start] + margin.join(lines) + text[start + len(old) :]
    return text


def _find_entry(text: str, key: str, name: str) -> tuple[yaml.Node, yaml.Node] | None:
    """Find the nodes of one entry's name and value, in the mapping under `key`."""
    root = yaml.compose(text, Loader=yaml.BaseLoader)
    if root is None:
        return None
    for key_node, mapping in root.value:
        if key_node.value != key:
            continue
        for name_node, value_node in mapping.value:
            if name_node.value == name:
                return name_node, value_node
    return None


def _end_of(node: yaml.Node) -> int:
    """Return where a value's own text ends. YAML puts a block's end past the comments below it."""
    if isinstance(node, yaml.MappingNode) and not node.flow_style:
        _, last_value = node.value[-1]
        return _end_of(last_value)
    if isinstance(node, yaml.SequenceNode) and not node.flow_style:
        return _end_of(node.value[-1])
    return node.end_mark.index
