import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_failuremap._kinds.case.formats.saved_page import read_page
from pytest_failuremap._model.errors import InputError


@pytest.fixture(scope="module")
def page(shared):
    return (shared / "sources/FA-98406-page.txt").read_text("utf-8")


def test_the_page_gives_the_outcomes_of_the_record(project, shared):
    outcomes = project.outcomes(shared / "sources/FA-98406-page.txt")
    assert outcomes == project.outcomes(shared / "published/FA-98406.json")
    assert list(outcomes.values()).count("xfailed") == 3


def test_the_page_gives_the_fields_of_the_record(page, shared):
    read = read_page(page, "page")
    record = json.loads((shared / "published/FA-98406.json").read_text("utf-8"))
    assert read.pop("provenance").items() <= record.pop("provenance").items()
    assert read == {k: v for k, v in record.items() if k not in ("verified", "contract_signature")}


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\t", "    ").encode(),
        lambda text: text.replace("    ", "\xa0" * 4).encode(),
        lambda text: text.replace("\n", " \n").encode(),
        lambda text: text.replace("\n\n", "\n").encode(),
        lambda text: f"Skip to content\nCases\n\n{text}\n\nAbout\n".encode(),
    ],
    ids=["windows", "utf-16", "no-tabs", "no-break-spaces", "trailing-spaces", "dense", "menus"],
)
def test_other_ways_of_saving_give_the_same_record(project, page, save):
    (project.root / "page").write_bytes(save(page))
    assert project.read("page")[0].data == read_page(page, "page")


def test_an_edited_source_fails_its_digest(project, page):
    project.write("page.txt", page.replace("import math", "import math, os", 1))
    integrity = project.results("page.txt")["record::integrity"]
    assert integrity.message == "the source of broken does not match its recorded sha256"


def test_an_edited_table_is_drift(project, page):
    project.write("page.txt", page.replace("`[]`\t`['c']`", "`['z']`\t`['c']`"))
    assert project.outcomes("page.txt")["broken::unrelated-same-end"] == "failed"


def test_a_page_that_is_cut_off_anywhere_is_an_error(page):
    for end in range(page.index("Download"), len(page), 7):
        with pytest.raises(InputError, match="Save the whole page again"):
            read_page(page[:end], "page")


def test_a_case_that_quotes_a_page_is_no_page(project, page):
    quoted = "".join(f"  {line}\n" for line in page.split("\n"))
    project.write("c.yaml", f"failuremap: case\nid: C\nbroken: x\nchecks: y\nmethod: |\n{quoted}")
    assert project.read("c.yaml")[0].id == "C"


@given(st.data())
def test_a_damaged_page_never_loses_a_stage_in_silence(page, data):
    lines = page.split("\n")
    start = data.draw(st.integers(0, len(lines)))
    lines[start : start + data.draw(st.integers(0, 40))] = data.draw(
        st.lists(st.text(), max_size=2)
    )
    try:
        record = read_page("\n".join(lines), "page")
    except InputError as error:
        record = error
    if isinstance(record, InputError):
        assert record.place.startswith("page:")
    else:
        assert list(record["implementations"]) == ["broken", "attempt"]
