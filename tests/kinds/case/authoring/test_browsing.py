import json
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from pytest_failuremap._documents.yaml_reader import read_yaml
from pytest_failuremap._documents.yaml_writer import to_yaml
from pytest_failuremap._model.text import printable


@pytest.fixture
def three_cases(project):
    project.case("cases/a.json", id="A", category="Paging", family="pages", title="Lost rows")
    project.case("cases/b.json", id="B", category="Money")
    project.case("cases/c.json", id="C", category="Money", fixed="def solve(total): ...")
    project.write("cases/repairs/B.py", "def solve(total): ...")


def test_list_gives_each_state(cli, three_cases):
    assert cli("list").out.splitlines() == [
        "ID  KIND  STATE          CATEGORY  FAMILY  TITLE",
        "A   case  open           Paging    pages   Lost rows",
        "B   case  draft          Money     -       -",
        "C   case  expected-pass  Money     -       -",
    ]


@pytest.mark.parametrize(
    ("args", "ids"),
    [
        (["--category=money"], "BC"),
        (["--category=money", "--state=draft"], "B"),
        (["--family=pages"], "A"),
        (["--kind=shadow"], ""),
        (["cases/c.json"], "C"),
        (["--cases=cases/c.json"], "C"),
    ],
)
def test_list_filters(cli, three_cases, args, ids):
    assert [row["id"] for row in json.loads(cli("list", "--json", *args).out)] == list(ids)


def test_list_names_a_bad_file_and_lists_the_rest(cli, project, three_cases):
    project.write("cases/bad.json", '{"implementations": ')
    ran = cli("list")
    assert (ran.code, len(ran.out.splitlines())) == (2, 4)
    assert "cases/bad.json:1: the JSON is cut off" in ran.err


def test_show_gives_the_code_and_what_was_recorded(cli, shared):
    out = cli("show", "FA-98381", f"--cases={shared / 'published'}").out
    assert "      seen=set(history)\n" in out
    assert "  repeated token  {'a': 7.0, 'b': 4.0}  {'a': 6.0, 'b': 4.0}  failed\n" in out


@pytest.mark.parametrize("args", [["list"], ["show", "C-1"], ["show", "C-1", "--yaml"]])
def test_text_stays_text_in_the_terminal(cli, project, args):
    hostile = "\x1b[2J\u202e##[error]\n::error::x"
    project.case(title=hostile, contract=hostile)
    out = cli(*args).out
    assert printable(out) == out
    assert not any(line.lstrip().startswith("::") for line in out.splitlines())


@given(st.text() | st.text("a #:[\n\t'\"1e-.") | st.sampled_from(["1e-9", "no", "007", "null"]))
def test_yaml_reads_back_as_it_was(text):
    [document] = read_yaml(to_yaml({"id": "x", "broken": text}), Path("c.yaml"), "c.yaml")
    assert document.spellings.get(("broken",), document.data["broken"]) == text


def test_stages_with_checks_of_their_own_have_no_short_form(cli, project):
    script = "def solve(): ...\ndef check(*args): ...\ncheck('a', solve(), {})\n"
    stages = {"broken": {"source": script.format(1)}, "attempt": {"source": script.format(2)}}
    project.write("cases/r.json", json.dumps({"id": "R", "implementations": stages}))
    assert "not the same text in each stage" in cli("show", "R", "--yaml").err


@pytest.mark.parametrize("kind", ["case", "fairness", "shadow", "record", "ledger"])
def test_schemas_are_valid(cli, kind):
    validator = jsonschema.Draft202012Validator
    schema = json.loads(cli("schema", kind).out)
    validator.check_schema(schema)
    assert not validator(schema).is_valid({"misspelt": 1})


def test_the_schema_takes_a_new_case(cli, project):
    cli("new", "A")
    validator = jsonschema.Draft202012Validator(json.loads(cli("schema", "case").out))
    assert validator.is_valid(yaml.safe_load((project.root / "cases/A.yaml").read_text()))
    assert "Did you mean `case`?" in cli("schema", "cases").err
