"""Rewords a JSON Schema error for people: where, what was found, and what is allowed."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING, Any

from pytest_failuremap._model.document import Document, FieldPath
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.text import clip, suggestion

if TYPE_CHECKING:
    from jsonschema import ValidationError

FORBIDDEN: dict[str, Any] = {"not": {}}
"""A schema that nothing matches, for a key that must not be there."""

_TYPE_WORDS = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping",
    "null": "nothing",
}
_BOUND_WORDS = {
    "minimum": "at least",
    "maximum": "at most",
    "exclusiveMinimum": "above",
    "exclusiveMaximum": "below",
}


def reword(error: ValidationError, document: Document) -> InputError:
    """Turn jsonschema's error into one that names the field, its line and a remedy."""
    error = _most_specific(error)
    at: FieldPath = tuple(error.absolute_path)
    rule: Any = error.validator_value
    value: Any = error.instance
    schema: Any = error.schema if isinstance(error.schema, dict) else {}
    properties = schema.get("properties", {})

    if error.validator == "additionalProperties":
        key = next(key for key in value if not _is_known_key(key, schema))
        allowed = [name for name in properties if properties[name] != FORBIDDEN]
        remedy = suggestion(key, allowed) or f"The keys here are {', '.join(allowed)}."
        return document.error(f"`{key}` is not a known key", remedy, at=(*at, key))
    if error.validator == "required":
        key = next(key for key in rule if key not in value)
        hint = properties.get(key, {}).get("description", "")
        return document.error(f"`{key}` is missing", f"Add it. {hint}".strip(), at=at)

    hint = schema.get("description", "")
    if error.validator == "not" and rule == {}:
        return document.error("this key is not allowed", f"Remove it. {hint}".strip(), at=at)
    if error.validator in ("enum", "const"):
        allowed_values = rule if error.validator == "enum" else [rule]
        choices = [str(choice) for choice in allowed_values]
        given = _describe(value)
        if isinstance(value, str) and value in choices:  # such as "1", where 1 is wanted
            given = f"the text {given}"
            hint = "Remove the quotes."
        else:
            hint = suggestion(str(value), choices) or hint
        problem = f"must be {' or '.join(choices)}, not {given}"
    else:
        problem = _problem_with_alternatives(error) or _problem_with_value(error)
    return document.error(problem, f"Correct it. {hint}".strip(), at=at)


def as_list(value: Any) -> list[Any]:
    """Read a keyword such as `type`, which takes one value or a list of them."""
    return value if isinstance(value, list) else [value]


def _most_specific(error: ValidationError) -> ValidationError:
    """For an error of `anyOf` or `oneOf`, find the error in the alternative that the user meant.

    Alternatives that want another type of value are ruled out, and of the errors left, the one in
    the most deeply nested field is taken. `error` itself is returned if none is left, or if all of
    them are about a missing key.
    """
    of_right_type = []
    for inner in error.context or []:
        is_wrong_type = inner.validator == "type" and not inner.relative_path
        if not is_wrong_type:
            of_right_type.append(inner)
    if all(inner.validator == "required" for inner in of_right_type):
        return error
    deepest = max(of_right_type, key=lambda inner: len(inner.absolute_path))
    return _most_specific(deepest)


def _is_known_key(key: str, schema: dict[str, Any]) -> bool:
    if key in schema.get("properties", {}):
        return True
    return any(re.search(pattern, key) for pattern in schema.get("patternProperties", {}))


def _problem_with_alternatives(error: ValidationError) -> str:
    """Say which keys or types would satisfy an `anyOf` or `oneOf`. Empty for any other error."""
    if not error.context:
        return ""
    keys = []
    types = []
    for alternative in error.context:
        if alternative.validator == "required":
            keys += as_list(alternative.validator_value)
        else:
            types += as_list(alternative.validator_value)
    if keys:
        listed = ", ".join(f"`{key}`" for key in keys)
        return f"one of {listed} is needed"
    return _wrong_type(types, error.instance)


def _problem_with_value(error: ValidationError) -> str:
    """Say how a value breaks one keyword of its schema: `must be at least 1, not ...`."""
    keyword = str(error.validator)
    rule: Any = error.validator_value
    value: Any = error.instance
    if keyword == "type":
        return _wrong_type(as_list(rule), value)
    if keyword in _BOUND_WORDS:
        return f"must be {_BOUND_WORDS[keyword]} {rule:,}, not {_describe(value)}"
    if keyword.startswith("min") and rule == 1:
        return "must not be empty"
    if keyword == "minItems":
        return f"must have at least {rule:,} entries, not {len(value):,}"
    if keyword == "maxItems":
        return f"must have at most {rule:,} entries, not {len(value):,}"
    if keyword == "uniqueItems":
        return "holds the same entry twice"
    if keyword == "pattern":
        return f"{_describe(value)} is not in the form that this field takes"
    return f"is not allowed as it stands: {clip(error.message, 160)}"


def _wrong_type(types: list[str], value: Any) -> str:
    """Say that a value is of none of these JSON types: `must be a list, not a mapping`."""
    wanted = " or ".join(_TYPE_WORDS.get(name, name) for name in types)
    given = _describe(value)
    if isinstance(value, str):
        given = f"the text {given}"
    return f"must be {wanted}, not {given}"


def _describe(value: Any) -> str:
    """Name a value for a message: a container by its sort, and a scalar in backticks."""
    if value is None:
        return "nothing"
    if isinstance(value, dict):
        return "a mapping"
    if isinstance(value, list):
        return "a list"
    text = value if isinstance(value, str) else json.dumps(value)
    return f"`{clip(text, 60)}`"
