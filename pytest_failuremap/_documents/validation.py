"""Validation against JSON Schemas, with the errors reworded for people."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._model.document import Document, FieldPath
from .._model.errors import InputError
from .._model.text import clip, suggestion

if TYPE_CHECKING:
    from jsonschema import ValidationError

FORMAT_VERSION = 1
PROSE_KEYS = ("title", "category", "family", "description")

_TEXT = {"type": "string"}
_TYPE_WORDS = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping",
    "null": "nothing",
}
_BOOLEAN_WORDS = {"yes": True, "on": True, "no": False, "off": False}
_BOUND_WORDS = {
    "minimum": "at least",
    "maximum": "at most",
    "exclusiveMinimum": "above",
    "exclusiveMaximum": "below",
}


def load_schema(path: Path) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads(path.read_text("utf-8"))
    return schema


def with_common_keys(kind: str, schema: Mapping[str, Any]) -> dict[str, Any]:
    """A kind's schema, completed with the keys that every contract has."""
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
    def __init__(self, schema: Mapping[str, Any]) -> None:
        self._schema = schema
        self._validator: Any = None

    def validate(self, document: Document) -> Document:
        """Returns the document with each unquoted scalar as the type that its field takes, so
        that the id `1.10` stays `1.10`. Raises InputError for the first thing that is wrong."""
        if document.defect:
            raise document.defect
        if self._validator is None:
            from jsonschema import Draft202012Validator

            self._validator = Draft202012Validator(self._schema)
        while errors := list(self._validator.iter_errors(document.data)):
            data = document.data
            for error in errors:
                for at, value in _retyped(error, document):
                    data = _with_value(data, at, value)
            if data is document.data:
                # A misspelt key also leaves a required one missing; the spelling is the news.
                first = min(errors, key=lambda e: e.validator != "additionalProperties")
                raise _reword(_most_specific(first), document)
            document = replace(document, data=data)
        return document


def _retyped(error: ValidationError, document: Document) -> list[tuple[FieldPath, Any]]:
    at, value = tuple(error.absolute_path), error.instance
    if error.validator != "type" or not at:
        return []
    wanted = _as_list(error.validator_value)
    if "string" in wanted and at in document.spellings and not isinstance(value, str | None):
        return [(at, document.spellings[at])]
    if "string" in wanted and type(value) is int:
        return [(at, str(value))]
    if "boolean" in wanted and isinstance(value, str) and value.lower() in _BOOLEAN_WORDS:
        return [(at, _BOOLEAN_WORDS[value.lower()])]
    return []


def _with_value(data: Any, at: FieldPath, value: Any) -> Any:
    """A copy along the path only, since YAML aliases share their values."""
    if not at:
        return value
    changed = data.copy()
    changed[at[0]] = _with_value(data[at[0]], at[1:], value)
    return changed


def _most_specific(error: ValidationError) -> ValidationError:
    """Of several alternatives, speak of the one that the value's type points to."""
    fitting = [e for e in error.context or () if e.validator != "type" or e.relative_path]
    if fitting and not all(e.validator == "required" for e in fitting):
        return _most_specific(max(fitting, key=lambda e: len(e.absolute_path)))
    return error


def _reword(error: ValidationError, document: Document) -> InputError:
    at: FieldPath = tuple(error.absolute_path)
    rule: Any = error.validator_value
    schema: Any = error.schema
    value: Any = error.instance
    keyword, found, hint = str(error.validator), _found(value), schema.get("description", "")
    if keyword == "additionalProperties":
        known = schema.get("properties", {})
        key = next(key for key in value if key not in known)
        remedy = suggestion(key, known) or f"The keys here are {', '.join(known)}."
        return document.error(f"`{key}` is not a known key", remedy, at=(*at, key))
    if keyword == "required":
        key = next(key for key in rule if key not in value)
        hint = schema.get("properties", {}).get(key, {}).get("description", "")
        return document.error(f"`{key}` is missing", f"Add it. {hint}".strip(), at=at)
    alternatives = error.context or []
    if alternatives and all(e.validator == "required" for e in alternatives):
        keys = [key for e in alternatives for key in _as_list(e.validator_value)]
        problem = f"one of {', '.join(f'`{key}`' for key in keys)} is needed"
    elif keyword == "type" or alternatives:
        types = [t for e in alternatives or [error] for t in _as_list(e.validator_value)]
        found = f"the text {found}" if isinstance(value, str) else found
        problem = f"must be {' or '.join(_TYPE_WORDS.get(t, t) for t in types)}, not {found}"
    elif keyword in ("enum", "const"):
        choices = [str(choice) for choice in (rule if keyword == "enum" else [rule])]
        if isinstance(value, str) and value in choices:
            found, hint = f"the text {found}", "Remove the quotes."
        else:
            hint = suggestion(str(value), choices) or hint
        problem = f"must be {' or '.join(choices)}, not {found}"
    elif keyword in _BOUND_WORDS:
        problem = f"must be {_BOUND_WORDS[keyword]} {rule:,}, not {found}"
    elif keyword.startswith("min") and rule == 1:
        problem = "must not be empty"
    elif keyword in ("minItems", "maxItems"):
        bound = "at least" if keyword == "minItems" else "at most"
        problem = f"must have {bound} {rule:,} entries, not {len(value):,}"
    elif keyword == "uniqueItems":
        problem = "holds the same entry twice"
    elif keyword == "pattern":
        problem = f"{found} is not in the form that this field takes"
    else:
        problem = f"is not allowed as it stands: {clip(error.message, 160)}"
    return document.error(problem, f"Correct it. {hint}".strip(), at=at)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _found(value: Any) -> str:
    if value is None:
        return "nothing"
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    return f"`{clip(value if isinstance(value, str) else json.dumps(value), 60)}`"
