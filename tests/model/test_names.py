import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_failuremap._model.names import slug, unique_names


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("exact fit", "exact-fit"),
        ("Python/0", "Python-0"),
        ("[a::b]", "a-b"),
        ("cafe\u0301", "caf\u00e9"),
    ],
)
def test_slug(text, name):
    assert slug(text) == name


def test_empty_and_repeated_labels_get_names_of_their_own():
    assert unique_names(["a", "", "a", "a-2", "!"]) == ["a", "check-2", "a-2", "a-2-2", "check-5"]


@given(st.lists(st.text("a-2[: ", max_size=4), min_size=1))
def test_names_are_distinct_and_safe_in_a_node_id(labels):
    names = unique_names(labels)
    assert len(set(names)) == len(labels)
    assert all(re.fullmatch(r"[\w.-]+", name) for name in names)
