"""A canonical engine held to what another engine recorded."""

import json
import shlex
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_failuremap import InputError
from pytest_failuremap._files.access import Disk
from pytest_failuremap._kinds.shadow.sides.traces import find_traces, read_trace
from pytest_failuremap._project.context import Context
from pytest_failuremap._project.settings import Settings

TRACES = {
    "shadow": {"traces": "traces/*.jsonl", "start": None, "apply": None, "observe": None},
    "playouts": None,
}
GAME = [
    {"move": ["put", "a", 1], "result": None, "state": {"items": {"a": 1}}},
    {"move": ["put", "b", 2]},
    {"move": ["get", "a"], "result": 1, "at": "noon"},
    {"move": ["put", "c", 1], "state": {"items": {"a": 1, "c": 1}}},
]
FIFO_GAME = [*GAME[:3], {"move": ["put", "c", 1], "state": {"items": {"b": 2, "c": 1}}}]


def text(lines):
    return "".join(json.dumps(line) + "\n" for line in lines)


@pytest.fixture
def judge(caches):
    def judge(model="", *, one=None, **changes):
        files = {"traces/one.jsonl": text(GAME) if one is None else one}
        files |= changes.pop("files", {})
        return caches.judge(model, files=files, **TRACES, **changes)

    return judge


def test_what_a_line_leaves_out_is_not_compared(judge):
    results = judge()
    assert list(results) == ["trace::one.jsonl", "must-catch::no-op"]
    assert {result.outcome for result in results.values()} == {"passed"}
    assert results["trace::one.jsonl"].message == "3 matched, 1 unchecked"


def test_a_divergence_names_its_line_and_replays(judge, cli):
    results = judge(one=text(FIFO_GAME), files={"traces/two.jsonl": text(FIFO_GAME)})
    failure = results["trace::one.jsonl"]
    assert failure.message.startswith("cases/traces/one.jsonl:4 diverged from apply on state.items")
    ran = cli(*shlex.split(dict(failure.details)["replay"])[1:])
    assert (ran.code, failure.message in ran.out) == (1, True)
    assert "trace one.jsonl fails alike" in dict(results["trace::two.jsonl"].details)["where"]


def test_a_recorded_null_is_compared(judge):
    lines = [GAME[0], {"move": ["get", "a"], "result": None}]
    assert "canonical has 1, shadow has None" in judge(one=text(lines))["trace::one.jsonl"].message


@pytest.mark.parametrize("content", ["", "\n\n", text([{"move": ["get", "a"]}])])
def test_a_trace_that_compares_nothing_fails(judge, content):
    results = judge(files={"traces/two.jsonl": content})
    assert results["trace::two.jsonl"].status == "nothing-compared"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"move": ', "this is not JSON"),
        ('{"move": 1, "result": NaN}', "it has NaN"),
        ("[1]", "this line has no `move`"),
        ('{"result": 1}', "this line has no `move`"),
        ('{"move": ["get", "a"], "stat": {}}', "`stat` is not a known key"),
    ],
)
def test_a_bad_line_fails_its_own_trace_by_file_and_line(judge, line, words):
    results = judge(files={"traces/bad.jsonl": f"{text(GAME[:1])}\n{line}\n"})
    assert [name for name, r in results.items() if r.outcome != "passed"] == ["trace::bad.jsonl"]
    assert results["trace::bad.jsonl"].message.startswith("cases/traces/bad.jsonl:3: ")
    assert words in results["trace::bad.jsonl"].message


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_the_same(judge, encoding):
    assert judge(one=text(GAME).replace("\n", "\r\n").encode(encoding)) == judge()


def test_a_pattern_that_matches_no_file_fails(caches):
    with pytest.raises(InputError, match=r"lru\.yaml:\d+.*`traces/\*\.jsonl` matches no file"):
        caches.judge(**TRACES)


def test_a_must_catch_entry_stands_in_for_the_canonical_apply(judge):
    model = """
        def fifo(pairs, move):
            return dict(pairs).get(move[1]) if move[0] == "get" else apply(pairs, move)
    """
    results = judge(model, must_catch={"fifo": "fifo", "right": "apply"})
    assert results["must-catch::fifo"].caught == "fifo"
    assert results["must-catch::right"].status == "not-caught"


def test_fields_that_no_line_records_fail(judge):
    results = judge(one=text(GAME[:1]), fields=["items"])
    assert results["must-catch::no-op"].outcome == "passed"
    results = judge(one=text([{"move": ["put", "a", 1]}, GAME[2]]), fields=["items"])
    assert results["must-catch::no-op"].message.startswith("the field items exists on neither")


def test_traces_under_the_cases_folder_are_not_taken_for_contracts(caches, pytester):
    caches.write(files={"traces/one.jsonl": text(GAME)}, **TRACES)
    pytester.runpytest("--failuremap", "cases").assert_outcomes(passed=2)


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("t/*.jsonl", ["a.jsonl"]),
        ("t/**/*.jsonl", ["a.jsonl", "deep/b.jsonl"]),
        ("t/a.jsonl", ["a.jsonl"]),
        ("*/deep/?.jsonl", ["t/deep/b.jsonl"]),
        ("t/../t/*.jsonl", ["a.jsonl"]),
        ("gone/*.jsonl", []),
    ],
)
def test_patterns(tmp_path, pattern, names):
    (tmp_path / "t/deep").mkdir(parents=True)
    for name in ("a.jsonl", ".hidden.jsonl", "notes.txt", "deep/b.jsonl"):
        (tmp_path / "t" / name).touch()
    assert list(find_traces(Disk(), tmp_path, pattern)) == names


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda parts: st.lists(parts, max_size=3) | st.dictionaries(st.text(), parts, max_size=3),
    max_leaves=5,
)


@settings(max_examples=30)
@given(
    st.lists(
        st.fixed_dictionaries({"move": VALUES}, optional={"result": VALUES, "state": VALUES}),
        max_size=3,
    )
)
def test_any_recorded_game_reads_back(tmp_path_factory, lines):
    file = tmp_path_factory.getbasetemp() / "any.jsonl"
    file.write_text("\n".join(map(partial(json.dumps, ensure_ascii=False), lines)), "utf-8")
    read = read_trace(Context(Settings(file.parent)), file)
    assert [{"move": line.move, **line.recorded} for line in read] == lines


@pytest.mark.parametrize(
    ("ours", "recorded", "status"),
    [
        ("2.0 ** 60", "1152921504606847000", "matched"),
        ("2 ** 60 + 1", "1152921504606846977", "matched"),
        ("2 ** 60", "1152921504606847000", "diverged"),
        ("2.0 ** 60", "1152921504606847001", "diverged"),
    ],
)
def test_a_large_double_may_be_recorded_like_an_integer(caches, ours, recorded, status):
    shadow = {"traces": "game.jsonl", "start": None, "apply": None, "observe": None}
    files = {"game.jsonl": f'{{"move": ["get", "a"], "state": [{recorded}]}}'}
    model = f"def view(pairs): return [{ours}]"
    results = caches.judge(model, shadow=shadow, playouts=None, files=files)
    assert results["trace::game.jsonl"].status == status
