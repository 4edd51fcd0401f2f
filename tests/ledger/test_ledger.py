import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_failuremap._ledger.edit import add_mark, add_repair, add_waiver, remove_mark
from pytest_failuremap._ledger.model import Waiver, parse_ledger
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug

LAYOUTS = [
    "expect_pass: [A, B]  # ours\n",
    "expect_pass: []\n",
    "# why\nexpect_pass:\n    - A  # first\n    # between\n    - B\n\n# next\nrepairs: {}\n",
    "expect_pass:\n- A\nrepairs:\n  A: a.py  # here\n",
    "expect_pass: [\n  A,  # first\n  B,\n]\n",
    "expect_pass:  # none yet\n",
]


@pytest.fixture
def ledger(tmp_path):
    return tmp_path / "failuremap.yaml"


def read(path):
    return parse_ledger(path.read_text("utf-8"), path, "ledger")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("text", LAYOUTS)
def test_mark_then_unmark_leaves_the_same_bytes(ledger, text, newline, encoding):
    content = text.replace("\n", newline).encode(encoding)
    ledger.write_bytes(content)
    add_mark(ledger, "NEW")
    assert "NEW" in ledger.read_text(encoding)
    remove_mark(ledger, "NEW")
    assert ledger.read_bytes() == content


@pytest.mark.parametrize("text", [*LAYOUTS, "", "# only a comment", "---\nversion: 1\n...\n"])
def test_every_edit_keeps_every_comment(ledger, text):
    ledger.write_text(text)
    waivers = [Waiver("A", "two\nlines: # here", "007", "1e5"), Waiver("B", "x", "a", "b")]
    remove_mark(ledger, "A")
    add_mark(ledger, "007")
    add_repair(ledger, "no", "shop.paging:count")
    for waiver in waivers:
        add_waiver(ledger, waiver)
    after = read(ledger)
    assert after.marks - {"B"} == {"007"}
    assert (after.repairs["no"], after.waivers) == ("shop.paging:count", waivers)
    assert all(
        line[line.index("#") :] in ledger.read_text() for line in text.split("\n") if "#" in line
    )


@given(st.text(min_size=1).filter(slug), st.sampled_from(LAYOUTS))
def test_any_id_reads_back(tmp_path_factory, id, text):
    ledger = tmp_path_factory.mktemp("ledger") / "failuremap.yaml"
    ledger.write_text(text)
    add_mark(ledger, id)
    assert slug(id) in read(ledger).marks


def test_a_failed_write_loses_nothing(ledger, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    ledger.write_text(LAYOUTS[0])
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        add_mark(ledger, "NEW")
    assert ledger.read_text() == LAYOUTS[0]
    assert os.listdir(ledger.parent) == [ledger.name]


def test_edits_at_the_same_time_all_land(ledger):
    ids = [f"id-{n}" for n in range(12)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda id: add_mark(ledger, id), ids))
    assert read(ledger).marks == set(ids)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("expect-pass: [A]", "Did you mean `expect_pass`?"),
        ("expect_pass: A", "must be a list"),
        ("expect_pass: [A]\nexpect_pass: [B]", "appears twice"),
        ("version: 2", "this is version 2"),
        ("- A\n- B", "one mapping"),
    ],
)
def test_a_bad_ledger(ledger, text, words):
    with pytest.raises(InputError) as caught:
        parse_ledger(text, ledger, "ledger")
    assert words in str(caught.value)
