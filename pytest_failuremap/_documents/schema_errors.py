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
        key = next(key for key in value if not _is_known(key, schema))
        allowed = [name for name in properties if properties[name] != {"not": {}}]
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
        choices = [str(choice) for choice in (rule if error.validator == "enum" else [rule])]
        found = _describe(value)
        if isinstance(value, str) and value in choices:
            found, hint = f"the text {found}", "Remove the quotes."
        else:
            hint = suggestion(str(value), choices) or hint
        problem = f"must be {' or '.join(choices)}, not {found}"
    else:
        problem = _problem_with_alternatives(error) or _problem(error)
    return document.error(problem, f"Correct it. {hint}".strip(), at=at)


def as_list(value: Any) -> list[Any]:
    """Read a keyword such as `type`, which takes one value or a list of them."""
    return value if isinstance(value, list) else [value]


def _most_specific(error: ValidationError) -> ValidationError:
    """Of several alternatives, pick the one that the value's type points to."""
    alternatives = error.context or []
    fitting = [each for each in alternatives if each.validator != "type" or each.relative_path]
    if all(each.validator == "required" for each in fitting):
        return error
    return _most_specific(max(fitting, key=lambda each: len(each.absolute_path)))


def _is_known(key: str, schema: dict[str, Any]) -> bool:
    patterns = schema.get("patternProperties", {})
    return key in schema.get("properties", {}) or any(re.search(each, key) for each in patterns)


def _problem_with_alternatives(error: ValidationError) -> str:
    """Say what `anyOf` or `oneOf` would have taken. Empty for any other error."""
    if not error.context:
        return ""
    keys, types = [], []
    for alternative in error.context:
        if alternative.validator == "required":
            keys += as_list(alternative.validator_value)
        else:
            types += as_list(alternative.validator_value)
    if keys:
        return f"one of {', '.join(f'`{key}`' for key in keys)} is needed"
    return _wrong_type(types, error.instance)


def _problem(error: ValidationError) -> str:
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
    wanted = " or ".join(_TYPE_WORDS.get(name, name) for name in types)
    found = f"the text {_describe(value)}" if isinstance(value, str) else _describe(value)
    return f"must be {wanted}, not {found}"


def _describe(value: Any) -> str:
    if value is None:
        return "nothing"
    if isinstance(value, dict):
        return "a mapping"
    if isinstance(value, list):
        return "a list"
    text = value if isinstance(value, str) else json.dumps(value)
    return f"`{clip(text, 60)}`"
