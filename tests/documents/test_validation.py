from pathlib import Path

import pytest

from pytest_failuremap._documents.validation import Validator
from pytest_failuremap._model.document import Document
from pytest_failuremap._model.errors import InputError

CLOSED = {"additionalProperties": False}
NEEDS_A_KEY = {"anyOf": [{"type": "string"}, {"required": ["x"]}, {"required": ["y"]}]}


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        (False, 1, "a: this key is not allowed. Remove it."),
        ({"properties": {"b": False}}, {"b": 1}, "a.b: this key is not allowed. Remove it."),
        ({"properties": {"b": True}, "required": ["b"]}, {}, "a: `b` is missing. Add it."),
        ({"anyOf": [False, {"type": "null"}]}, 1, "a: is not allowed as it stands"),
        ({"prefixItems": [False]}, [1], "a: is not allowed as it stands"),
        (NEEDS_A_KEY, {}, "a: one of `x`, `y` is needed"),
        ({"anyOf": [{"type": "null"}, {"type": "array"}]}, 1, "a: must be nothing or a list, not"),
        (
            {**CLOSED, "patternProperties": {"^x": {}}, "properties": {"b": {}, "c": False}},
            {"x1": 1, "z": 2},
            "a.z: `z` is not a known key. The keys here are b.",
        ),
    ],
)
def test_any_schema_that_a_plugin_gives_has_a_plain_error(field, value, message):
    document = Document({"a": value}, Path("f"), "f")
    with pytest.raises(InputError) as raised:
        Validator({"properties": {"a": field}}).validate(document)
    assert str(raised.value).startswith(f"f:1: {message}")
