"""Validates documents against JSON Schemas."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pytest_failuremap._model.document import Document, FieldPath

from .schema_errors import FORBIDDEN, as_list, reword

if TYPE_CHECKING:
    from jsonschema import ValidationError

FORMAT_VERSION = 1
PROSE_KEYS = ("title", "category", "family", "description")
"""The keys that only describe a contract, and change nothing that it checks."""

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
    """Raise InputError if the document's `version` is of a later format than this code reads."""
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
        # Each round retypes the scalars that have the wrong type, and validates the result again.
        while True:
            errors = list(self._validator.iter_errors(document.data))
            if not errors:
                return document
            data = document.data
            for error in errors:
                retyped = _retyped_value(error, document)
                if retyped is not None:
                    data = _with_value(data, tuple(error.absolute_path), retyped)
            if data is document.data:  # no error was mended
                raise reword(_error_to_report(errors), document)
            document = replace(document, data=data)


def _error_to_report(errors: list[ValidationError]) -> ValidationError:
    """Pick the first error about an unknown key, or else the first of all.

    A misspelt key also leaves a required one missing, and the spelling is what to point out.
    """
    for error in errors:
        if error.validator == "additionalProperties":
            return error
    return errors[0]


def _retyped_value(error: ValidationError, document: Document) -> str | bool | None:
    """Read a scalar again as the type that its field takes: `1.10` as text, or `yes` as true.

    None if that would not mend this error.
    """
    at = tuple(error.absolute_path)
    value = error.instance
    if error.validator != "type" or not at:
        return None
    wanted = as_list(error.validator_value)
    if "string" in wanted and at in document.spellings and not isinstance(value, str | None):
        return document.spellings[at]
    if "string" in wanted and type(value) is int:
        return str(value)
    if "boolean" in wanted and isinstance(value, str):
        return _BOOLEAN_WORDS.get(value.lower())
    return None


def _with_value(data: Any, at: FieldPath, value: Any) -> Any:
    """Copy `data` with one field changed. It is not edited, since YAML aliases share values."""
    if not at:
        return value
    changed = data.copy()
    changed[at[0]] = _with_value(data[at[0]], at[1:], value)
    return changed


def _without_boolean_fields(schema: Any) -> Any:
    """Copy a schema, with each `true` or `false` under `properties` spelt out as a schema.

    jsonschema's error for `false` does not say which field it is about.
    """
    if isinstance(schema, list):
        return [_without_boolean_fields(member) for member in schema]
    if not isinstance(schema, Mapping):
        return schema
    copy = {keyword: _without_boolean_fields(value) for keyword, value in schema.items()}
    fields = copy.get("properties")
    if isinstance(fields, dict):
        for name, field in fields.items():
            if isinstance(field, bool):
                fields[name] = {} if field else FORBIDDEN
    return copy
