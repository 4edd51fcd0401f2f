import json
import re
from dataclasses import replace

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_failuremap import InputError, Result
from pytest_failuremap._reports import json_report
from pytest_failuremap._reports.report import Report

SCHEMA = json.loads(json_report.SCHEMA_PATH.read_text())


def text_of(report):
    return "".join(json_report.render(report))


def read(path):
    return json_report.read_reports([path])[0][1]


@settings(max_examples=25)
@given(st.text(st.characters(), min_size=1))
def test_a_report_fits_the_schema_and_comes_back_whole(report_of, tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "round-trip.json"
    written = text_of(report_of(text))
    path.write_text(written, "ascii")
    jsonschema.Draft202012Validator(SCHEMA).validate(json.loads(written))
    assert text_of(read(path)) == written


def test_the_schema_is_a_schema():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)


def test_text_is_kept_exactly_and_is_safe_to_print(report_of, hostile):
    written = text_of(report_of(hostile))
    assert json.loads(written)["contracts"][0]["title"] == hostile
    assert all(line.isprintable() for line in written.split("\n"))
    assert not re.search(r"^\s*::|##\[", written, re.MULTILINE)


def test_values_that_a_kind_gave_as_data_are_stored_as_text(verdict):
    made = verdict("A", "failed")
    made = replace(made, results={made.info.check_ids[0]: Result("failed", actual=[1], expected=2)})
    (check,) = json_report.contract_to_json(made)["checks"]
    assert (check["actual"], check["expected"]) == ("[1]", "2")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_report_may_have_been_saved_again(verdict, tmp_path, encoding):
    written = text_of(Report([verdict("A", "passed", None)]))
    (tmp_path / "r.json").write_bytes(written.replace("\n", "\r\n").encode(encoding))
    assert text_of(read(tmp_path / "r.json")) == written


def test_the_stored_status_is_not_believed(verdict, tmp_path):
    data = json.loads(text_of(Report([verdict("A", "failed")])))
    (tmp_path / "r.json").write_text(json.dumps({**data, "status": "passed", "reasons": []}))
    assert read(tmp_path / "r.json").status == "failed"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"version": 1', '"version": 2', "this is version 2"),
        ("pytest-failuremap-report", "other", "this is not a report"),
        ("\n  ]\n}", "", "this is not JSON"),
        ('"seconds": 0.0', '"seconds": NaN', "NaN is not a number"),
        ('"contracts": [', '"contract": [', "Did you mean `contracts`?"),
        ('"outcome": "passed"', '"outcome": "past"', "contracts[0].checks[0].outcome: must be"),
        ('"label": "check 0", ', "", "contracts[0].checks[0]: `label` is missing"),
        ('"line": 3', '"line": -3', "contracts[0].line: must be at least 0"),
        ('"message": "it passed"', '"details": [["a"]]', "must have at least 2 entries"),
        ('"exhibits": []', '"exhibits": [{"type": "plot"}]', "contracts[0].exhibits[0]"),
        ('"exhibits": []', '"exhibits": ' + "[" * 99_999, "r.json: this is nested too deeply"),
    ],
    ids=lambda text: text[:30],
)
def test_a_damaged_report_is_refused_with_the_place(verdict, tmp_path, old, new, words):
    written = text_of(Report([verdict(id_, "passed") for id_ in "ABC"]))
    (tmp_path / "r.json").write_text(written.replace(old, new, 1))
    with pytest.raises(InputError, match=re.escape(words)):
        read(tmp_path / "r.json")


@pytest.mark.parametrize("bad", ["2.5", "-1.0"])
def test_a_bad_number_does_not_hide_behind_a_good_one_of_its_type(verdict, tmp_path, bad):
    written = text_of(Report([verdict(id_, "passed") for id_ in "ABC"]))
    written = written.replace('"line": 3', f'"line": {bad}', 1).replace('"line": 3', '"line": 3.0')
    (tmp_path / "r.json").write_text(written)
    with pytest.raises(InputError, match=re.escape("contracts[0].line")):
        read(tmp_path / "r.json")


def test_shapes_tell_apart_every_value_that_the_schema_lists():
    def enumerated(schema):
        for name, field in schema.get("properties", {}).items():
            yield from [name] if {"enum", "const"} & field.keys() else []
        for choice in schema.get("anyOf", ()):
            yield from enumerated(choice)

    parts = [schema for name, schema in SCHEMA["$defs"].items() if name != "finding"]
    assert {name for part in parts for name in enumerated(part)} == json_report._ENUMERATED
