"""Validates documents against JSON Schemas."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pytest_failuremap._model.document import Document, FieldPath

from .schema_errors import as_list, reword

if TYPE_CHECKING:
    from jsonschema import ValidationError

FORMAT_VERSION = 1
PROSE_KEYS = ("title", "category", "family", "description")

_TEXT = {"type": "string"}
_BOOLEAN_WORDS = {"yes": True, "on": True, "no": False, "off": False}


def load_schema(path: Path) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads(path.read_text("utf-8"))
    return schema


def with_common_keys(kind: str, schema: Mapping[str, Any]) -> dict[str, Any]:
    """Complete a kind's schema with the keys that every contract has."""
    common = {
        "failuremap": {"const": kind},
        "version": {"const": FORMAT_VERSION, "description": "The version of this format."},
        "id": {**_TEXT, "description": "The contract's identity, in node ids and in the ledger."},
        **dict.fromkeys(PROSE_KEYS, _TEXT),
    }
    return {
        "type": "object",
        "additionalProperties": False,
        **schema,
        "properties": {**common, **schema.get("properties", {})},
        "required": list(dict.fromkeys(["failuremap", "id", *schema.get("required", ())])),
    }


def refuse_newer_version(document: Document) -> None:
    version = document.data.get("version") if isinstance(document.data, dict) else None
    if isinstance(version, int | float) and version > FORMAT_VERSION:
        problem = f"this is version {version}, and this pytest-failuremap reads {FORMAT_VERSION}"
        raise document.error(problem, "Upgrade pytest-failuremap.", at=("version",))


class Validator:
    """Holds documents to one schema. jsonschema is slow to import, so it loads on first use."""

    def __init__(self, schema: Mapping[str, Any]) -> None:
        self._schema = schema
        self._validator: Any = None

    def validate(self, document: Document) -> Document:
        """Check a document, and raise InputError for the first thing that is wrong.

        Returns it with each unquoted scalar as the type that its field takes, so that the id
        `1.10` stays `1.10`.
        """
        if document.defect:
            raise document.defect
        if self._validator is None:
            from jsonschema import Draft202012Validator

            self._validator = Draft202012Validator(_without_boolean_fields(self._schema))
        while errors := list(self._validator.iter_errors(document.data)):
            data = document.data
            for error in errors:
                for at, value in _retyped(error, document):
                    data = _with_value(data, at, value)
            if data is document.data:
                # A misspelt key also leaves a required one missing; the spelling is the news.
                first = min(errors, key=lambda e: e.validator != "additionalProperties")
                raise reword(first, document)
            document = replace(document, data=data)
        return document


def _retyped(error: ValidationError, document: Document) -> list[tuple[FieldPath, Any]]:
    """The field and its new value, if reading the scalar as another type mends this error."""
    at, value = tuple(error.absolute_path), error.instance
    if error.validator != "type" or not at:
        return []
    wanted = as_list(error.validator_value)
    if "string" in wanted and at in document.spellings and not isinstance(value, str | None):
        return [(at, document.spellings[at])]
    if "string" in wanted and type(value) is int:
        return [(at, str(value))]
    if "boolean" in wanted and isinstance(value, str) and value.lower() in _BOOLEAN_WORDS:
        return [(at, _BOOLEAN_WORDS[value.lower()])]
    return []


def _with_value(data: Any, at: FieldPath, value: Any) -> Any:
    """Copy `data` with one field changed. It is not edited, since YAML aliases share values."""
    if not at:
        return value
    changed = data.copy()
    changed[at[0]] = _with_value(data[at[0]], at[1:], value)
    return changed


def _without_boolean_fields(schema: Any) -> Any:
    """Spell out `true` and `false` under `properties`, since jsonschema's error for `false`
    does not say which field it is about."""
    if isinstance(schema, list):
        return [_without_boolean_fields(each) for each in schema]
    if not isinstance(schema, Mapping):
        return schema
    copy = {keyword: _without_boolean_fields(value) for keyword, value in schema.items()}
    if isinstance(fields := copy.get("properties"), dict):
        for name, field in fields.items():
            if isinstance(field, bool):
                fields[name] = {} if field else {"not": {}}
    return copy
