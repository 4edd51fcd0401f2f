"""Writes a renewal into the contract's file, and touches no other text there."""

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
    is_json = document.path.suffix in (".json", ".jsonl")
    try:
        edited = (_edit_json if is_json else _edit_yaml)(text, document.data["id"], values)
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
    """The keys that change. Those that hold something for each diff have only the changed ones."""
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
    updated = dict(data)
    for key, value in values.items():
        updated[key] = {**data.get(key, {}), **value} if isinstance(value, dict) else value
    return updated


def _edit_json(text: str, contract_id: str, values: Mapping[str, Any]) -> str | None:
    data = json.loads(text)
    if not isinstance(data, dict) or data.get("id") != contract_id:
        return None
    indent = 2 if text.count("\n") > 1 else None
    return json.dumps(_updated(data, values), indent=indent, ensure_ascii=False) + "\n"


def _edit_yaml(text: str, contract_id: str, values: Mapping[str, Any]) -> str | None:
    """Edit the one document that has this id. None unless the result reads back right."""
    for node in yaml.compose_all(text, Loader=yaml.BaseLoader):
        start, end = node.start_mark.index, node.end_mark.index
        own = text[start:end]
        data = yaml.load(own, Loader=yaml.BaseLoader)
        if not isinstance(data, dict) or data.get("id") != contract_id:
            continue
        for key, value in values.items():
            if isinstance(value, dict):
                own = _with_entries(own, key, value)
            else:
                own = _with_items(own, key, data.get(key, []), value)
        edited, wanted = yaml.load(own, Loader=yaml.BaseLoader), _updated(data, values)
        if _in_any_order(edited) == _in_any_order(wanted):
            return text[:start] + own + text[end:]
    return None


def _in_any_order(data: Mapping[str, Any]) -> dict[str, Any]:
    return {**data, "tests": sorted(data["tests"])}


def _with_items(text: str, key: str, old: Sequence[str], new: Sequence[str]) -> str:
    """Add and remove single items of a list, so that the comments beside the others stay."""
    for item in new:
        if item not in old:
            text = append_entry(text, key, [scalar(item)], is_list=True)
    for index in reversed(range(len(old))):
        if old[index] not in new:
            text = remove_entry(text, key, index)
    return text


def _with_entries(text: str, key: str, entries: Mapping[str, Any]) -> str:
    """Set some entries of a mapping."""
    for name, value in entries.items():
        lines = to_yaml({name: value}).splitlines()
        found = _entry(text, key, name)
        if found is None:
            text = append_entry(text, key, lines, is_list=False)
            continue
        name_node, value_node = found
        start = name_node.start_mark.index
        old = text[start : _end_of(value_node)].rstrip()
        margin = "\n" + " " * name_node.start_mark.column
        text = text[:start] + margin.join(lines) + text[start + len(old) :]
    return text


def _entry(text: str, key: str, name: str) -> tuple[yaml.Node, yaml.Node] | None:
    root = yaml.compose(text, Loader=yaml.BaseLoader)
    for key_node, mapping in root.value if root else ():
        for name_node, value_node in mapping.value if key_node.value == key else ():
            if name_node.value == name:
                return name_node, value_node
    return None


def _end_of(node: yaml.Node) -> int:
    """Where a value's own text ends. A block's end lies past the comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        last = node.value[-1]
        return _end_of(last[1] if isinstance(node, yaml.MappingNode) else last)
    return node.end_mark.index
