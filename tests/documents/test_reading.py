import gzip
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from pytest_failuremap._contracts.catalog import read_contracts
from pytest_failuremap._documents.json_reader import read_json
from pytest_failuremap._documents.yaml_reader import read_yaml
from pytest_failuremap._kinds.registry import built_in_plugins, kinds_of
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug, unique_names
from pytest_failuremap._project.context import Context
from pytest_failuremap._project.settings import Settings

SHORT = "failuremap: case\nid: A\nbroken: |\n  é = 1\nchecks: x\n"
FLAT = "id: A\nfailuremap: case\nbroken: x\nchecks: x\n"


def record(id):
    return {"id": id, "implementations": {"broken": {"source": "é = 1\n"}}, "unknown": 1}


@pytest.fixture
def read(cases):
    """Each contract's id, or each error's text."""

    def read(name, content, named=False):
        path = cases.write(f"cases/{name}", content if type(content) is bytes else content.encode())
        context = Context(Settings(cases.root))
        found = read_contracts(
            path if named else path.parent, kinds_of(built_in_plugins()), context
        )
        return [str(each) if isinstance(each, InputError) else each.id for each in found]

    return read


TEXTS = {
    "a.json": json.dumps([record("A"), record("B")], indent=1, ensure_ascii=False),
    "a.jsonl": f"\n{json.dumps(record('A'))}\n\n{json.dumps(record('B'))}\n \n",
    "a.yaml": f"---\n{SHORT}---\n{SHORT.replace('id: A', 'id: B')}---\n",
    "a.yml": yaml.safe_dump([record("A"), record("B")]),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("name", TEXTS)
def test_files_as_people_save_them(read, name, encoding):
    content = TEXTS[name].replace("\n", "\r\n").encode(encoding)
    assert read(f"my café {name.upper()}", content) == ["A", "B"]
    assert read(f"{name}.gz", gzip.compress(content), named=True) == ["A", "B"]
    assert read("download.txt", content, named=True) == ["A", "B"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0xC0FFEE", "12648430"),
        ("0o17", "15"),
        (".inf", "inf"),
        ("-.Inf", "-inf"),
        (".NaN", "nan"),
        ("1e-9", "1e-09"),
        *[(text, repr(text)) for text in ("0x", "-0x1", "0o8", "0b1", "inf", "-.nan", ".iNf")],
    ],
)
def test_unquoted_numbers_are_read_as_in_yaml_1_2(text, value):
    [document] = read_yaml(f"value: {text}", None, "f")
    assert repr(document.data["value"]) == value


@pytest.mark.parametrize(
    "id", ["007", "1.10", "no", "true", "1e3", "2026-01-31", "12", "1_000", "0xFF", ".nan"]
)
def test_an_id_stays_as_it_was_written(read, id):
    assert read("a.yaml", SHORT.replace("id: A", f"id: {id}")) == [id]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("package.json", '{"name": "x", "name": "y"}'),
        ("numbers.json", "[1, 2]"),
        ("stack.yaml", "bucket: !Ref Name\n? [a]\n: 1\n"),
        ("empty.yaml", "# nothing\n"),
        ("tasks.yaml", "failuremap:run: pytest\n"),
        ("tags.json", '["failuremap:latest"]'),
    ],
)
def test_other_documents_are_passed_over_unless_named(read, name, text):
    assert read(name, text) == []
    assert "this is not a contract" in read(name, text, named=True)[0]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.json", json.dumps(record("A"))[:-9], "a.json:1: the JSON is cut off"),
        ("a.json", "", "the JSON is cut off"),
        ("a.json", '{\n"id": }', "a.json:2: this is not valid JSON"),
        ("a.json", '{"id": "A",\n}', "trailing comma"),
        ("a.json", '{"ids": ["A", ]}', "trailing comma"),
        ("a.json", '{\n// why\n"id": "A"}', "a.json:2: this is not valid JSON: it has a comment"),
        ("a.json", '{"id":\xa0"A"}', "it has a no-break space"),
        ("a.json", "```json\n{}\n```\n", "it has a Markdown code fence"),
        ("a.yaml", f"```yaml\n{SHORT}```\n", "it has a Markdown code fence"),
        ("a.yaml", SHORT.replace("id: ", "id:\xa0"), "a.yaml:2: this is not valid YAML: this line"),
        (
            "a.yaml",
            SHORT.replace("  é", "\xa0\xa0é"),
            "a.yaml:4: this is not valid YAML: this line",
        ),
        *[
            ("a.yaml", FLAT.replace(": ", colon), "a missing or no-break space")
            for colon in (":", ":\xa0", ":\xa0 ", "\xa0: ")
        ],
        ("a.json", '{"id": "A", "id": "B", "implementations": {}}', "`id` appears twice"),
        ("a.json", '{"id": "A", "implementations": {}}', "implementations: `broken` is missing"),
        ("a.json", "[" * 100_000, "nesting limit of 100"),
        ("a.json", '{"implementations": ' + "[" * 101 + "]" * 101 + "}", "nesting limit of 100"),
        ("a.json.gz", gzip.compress(json.dumps(record("A")).encode())[:-9], "gzip data is cut off"),
        ("a.yaml", SHORT.encode("latin-1"), "a.yaml:4: this is not UTF-8"),
        ("a.yaml", SHORT + "atempt: x\n", "a.yaml:6: atempt: `atempt` is not a known key. Did you"),
        ("a.yaml", SHORT + "checks: y\n", "a.yaml:6: the key `checks` appears twice"),
        ("a.yaml", SHORT.replace("  é", "\té"), "a.yaml:4: this is not valid YAML: a tab"),
        (
            "a.yaml",
            SHORT + "variants: [1, x]\n",
            "variants[1]: must be a whole number, not the text `x`",
        ),
        ("a.yaml", SHORT + "version: 2\nnew: 1\n", "this is version 2"),
        ("a.yaml", SHORT.replace(": case", ": caes"), "no kind `caes`. Did you mean `case`?"),
        ("a.yaml", SHORT.replace("failuremap", "failurmap"), "this is not a contract"),
        ("a.yaml", SHORT.replace("failuremap: case\n", ""), "this is not a contract"),
        ("a.yaml", SHORT.replace("id: A", "id: '::'"), "this id cannot name a test"),
        ("a.yaml", SHORT.replace("é = 1", "def check(): 1"), "the checks need the name `check`"),
        ("a.yaml", "a: " + "[" * 200 + "]" * 200, "nesting limit of 100"),
        ("a.yaml", "a: " + "[" * 100_000, "nesting limit of 100"),
        ("a.yaml", "a: !%ed%a0%80 x", "this is not valid YAML"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_name_the_place(read, name, content, words):
    [error] = read(name, content)
    assert words in error


def test_a_bad_line_spoils_only_itself(read):
    lines = [json.dumps(record("A")), '{"id": "B', json.dumps(record("C")), '{"id": "D"}']
    first, cut_off, third, stranger = read("a.jsonl", "\n".join(lines))
    assert (first, third) == ("A", "C")
    assert "a.jsonl:2: the JSON is cut off" in cut_off
    assert "a.jsonl:4: this is not a contract" in stranger


def test_ids_that_spell_alike_are_duplicates(read):
    found = read("a.json", json.dumps([record("Python/0"), record("Python-0")]))
    assert "duplicate id Python-0: cases/a.json:1 has it too" in found[1]


def test_aliases_are_bounded_by_their_expanded_size(read):
    levels = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12)]
    [error] = read("a.yaml", "\n".join(["a0: &a0 [x]", *levels]))
    assert "aliases expanded, is over the limit of 16 MB" in error


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.yaml"])
def test_a_document_over_the_limit(read, name):
    [error] = read(name, json.dumps({**record("A"), "title": "x" * (17 << 20)}))
    assert "limit of 16 MB a document" in error


@pytest.mark.parametrize("megabyte", [" " * (1 << 20), "é" * (1 << 19)], ids=["ascii", "wide"])
def test_a_file_is_counted_in_bytes_as_it_is_unzipped(read, megabyte):
    [error] = read("a.json.gz", gzip.compress(megabyte.encode()) * 257)
    assert "limit of 256 MB a file" in error


def test_a_contract_behind_endless_other_values_is_not_passed_over(read):
    [error] = read("a.json", json.dumps([0] * 100_001 + [record("A")]))
    assert "limit of 100,000 documents that are not contracts" in error


def test_a_file_gives_a_bounded_number_of_errors(read):
    *errors, last = read("a.jsonl", "oops\n" * 2000)
    assert len(errors) == 1000
    assert "limit of 1,000 invalid documents" in last


DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | st.text(max_size=8),
    lambda inner: st.lists(inner) | st.dictionaries(st.text("abc: #", max_size=4), inner),
    max_leaves=10,
)


@given(st.lists(st.fixed_dictionaries({"value": DATA})), st.sampled_from([None, 1]))
def test_both_readers_agree_with_json(documents, indent):
    text = json.dumps(documents, indent=indent)
    assert [document.data for document in read_json(text, None, "f")] == documents
    if "\\ud" not in text:  # YAML has no surrogate pairs
        assert [document.data for document in read_yaml(text, None, "f")] == documents


@given(
    st.lists(st.sampled_from([*'[]{},:"&*!|>-?#\n\t a1\0', "<<", "---", "&a ", "*a"])).map("".join)
)
def test_no_text_gives_a_traceback(text):
    for reader in (read_json, read_yaml):
        for found in reader(text, None, "f"):
            assert found.line >= 1


@given(st.lists(st.text("a-2 [é:", max_size=4) | st.just("check-2")))
def test_names_are_unique_and_safe(labels):
    names = unique_names(labels)
    assert len(set(names)) == len(labels)
    assert all(name and slug(name) == name for name in names)
