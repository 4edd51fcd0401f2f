import pytest

from ..lists import join


@pytest.mark.parametrize(
    ("items", "sentence"),
    [([], ""), (["tea"], "tea"), (["tea", "milk", "bread"], "tea, milk and bread")],
    ids=["none", "one", "three"],
)
def test_join(items, sentence):
    assert join(items) == sentence
