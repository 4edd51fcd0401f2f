import io
import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_failuremap._kinds.fairness.engine.js_numbers import js_number
from pytest_failuremap._kinds.fairness.judges.evidence import write_evidence
from pytest_failuremap._kinds.fairness.traces import csv_file
from pytest_failuremap._model.errors import InputError

CLEAN = "previous_y,next_y\n1000,1250.5\n1250.5,-3.25\n"
GUARD = {"after": 0.78, "limit": 0.55}


def read(content):
    content = content.encode() if isinstance(content, str) else content
    blocks = csv_file.TraceFile(lambda: io.BytesIO(content), "t.csv").blocks()
    positions = ((block.columns["previous_y"], block.columns["next_y"]) for block in blocks)
    return [row for columns in positions for row in zip(*columns, strict=True)]


SAVED = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": 'previous_y,next_y\n1000,"1250,5"\n"1250,5","-3,25"\n',
    "thousands": 'previous_y,next_y\n"1,000","1,250.5"\n"1,250.5",-3.25\n',
    "german thousands": "previous_y;next_y\n1.000;1.250,5\n1.250,5;\N{MINUS SIGN}3,25\n",
    "header spelling": CLEAN.replace("previous_y,next_y", ' Previous Y (px), "nextY"'),
    "reordered and extra": 'note,next_y,previous_y,\n"a,\nb",1250.5,1000,\nc,-3.25,1250.5,\n',
    "blank rows": CLEAN.replace("\n", "\n\n,\n"),
    "titles": 'sep=,\nRun 4; "previous_y, and more\n\n' + CLEAN + "# the end\n",
    "labels like comments": "gap,previous_y,next_y\n# 1,1000,1250.5\n# a, b, c\n# 2,1250.5,-3.25\n",
    "a row commented out": CLEAN + "# 5,6\n",
    "units": CLEAN.replace("next_y\n", "next_y\npx,[px]\n"),
    "fenced": f"```csv\n{CLEAN}```\n",
    "legacy title": ("Höhe 700\n" + CLEAN).encode("cp1252"),
    "exponents": "previous_y,next_y\n1E+03,+1.2505e3\n 1250.50 ,-3.25\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_traces_as_people_save_them(content):
    assert read(content) == [(1000, 1250.5), (1250.5, -3.25)]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("Title\n" + CLEAN + "\n4,four\n", "t.csv:6: row 6, column next_y: `four` is not a number"),
        (CLEAN + "4,four\nfive,5\n", "row 4, column next_y"),
        (CLEAN + ",4\n", "row 4, column previous_y: the cell is blank"),
        (CLEAN + "4\n", "row 4, column next_y: the cell is blank"),
        (CLEAN + "1_0,4\n", "`1_0` is not a number"),
        (CLEAN + "1,5,2,5\n", "row 4 has 4 cells, and the header 2"),
        (CLEAN + '4,"5\n6,7\n', "row 4 is not CSV"),
        (
            "previous_y;next_y\n1,5;2.5\n",
            "has a decimal point, and other cells have a decimal comma",
        ),
        ("previous_y\tnext_y\n1,234\t2\n", "a decimal comma or a thousands separator"),
        ("previous_y;next_y\n1.000;1.900\n", "a decimal point or a thousands separator"),
        ("previous_y;next_y\n1.000;1,900\n", "or a thousands separator"),
        ("previous_y,next_y,Next Y\n1,2,3\n", "two columns are named next_y"),
        ("Title\nprevious_y,y\n1,2\n", "t.csv:2: no header row has a column next_y"),
        ("previous_y,next_y\n", "no transitions"),
        ("", "no header row"),
        (CLEAN + "9" * (1 << 20), "over the limit of 1 MB"),
    ],
    ids=lambda value: value[-24:],
)
def test_refusals_name_the_place(content, words):
    with pytest.raises(InputError) as caught:
        read(content)
    assert words in caught.value.headline


def test_the_limit_on_rows(monkeypatch):
    monkeypatch.setattr(csv_file, "MOST_TRANSITIONS", 1)
    with pytest.raises(InputError, match="10 million"):
        read(CLEAN)


FINITE = st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(st.tuples(FINITE, FINITE), min_size=1), st.sampled_from([",.", ";,", ";.", "\t."]))
def test_what_we_spell_is_read_back_exactly(rows, style):
    lines = ["previous_y next_y", *(f"{js_number(a)} {js_number(b)}" for a, b in rows)]
    assert read("\n".join(lines).translate(str.maketrans(" .", style))) == rows


@given(st.text('0123456789,;."\n\r\t -e\0\xa0', max_size=30), st.sampled_from(",;\t"))
def test_any_rows_are_read_or_refused(rows, delimiter):
    try:
        assert read(f"previous_y{delimiter}next_y\n{rows}")
    except InputError as error:
        assert error.place.startswith("t.csv:")  # noqa: PT017


def test_a_generators_own_csv_holds_and_measures_the_same(game):
    generated = write_evidence(game.contract(transitions=5000).runs, game.folder)
    results = game.judge(generator=None, trace="transitions.csv", transitions=5000)
    assert {name: result.outcome for name, result in results.items()} == {
        **dict.fromkeys(("bounds", "max-step", "continuation", "consistency"), "passed"),
        "draws": "skipped",
    }
    expected = {**generated["counts"], **generated["measurements"], "draws": 0}
    assert expected.items() <= results["bounds"].measurements.items()


def test_the_skipped_draws_check_does_not_fail_the_gate(pytester):
    contract = {"failuremap": "fairness", "id": "t", "trace": "t.csv", "max_step": 5, "draws": 2}
    (pytester.path / "t.yaml").write_text(json.dumps(contract))
    (pytester.path / "t.csv").write_text("previous_y,next_y\n0,1\n")
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for words in (["init"], ["add", "."], ["commit", "--message=Base"]):
        subprocess.run([*git, *words], cwd=pytester.path, check=True, capture_output=True)
    result = pytester.runpytest("--failuremap", "t.yaml", "--failuremap-gate=HEAD")
    result.assert_outcomes(passed=2, skipped=1)
    assert result.ret == 0


def test_a_flag_that_hides_a_violation_fails_the_rule_and_consistency(game):
    text = "previous_y,next_y,forbidden_continuation\n0,90,0\n90,180,0\n"
    failures = game.trace(text, continuation=GUARD)
    assert set(failures) == {"continuation", "consistency"}
    assert failures["consistency"].message == (
        "transition 2 (row 3) has forbidden_continuation 0, but its positions give 1"
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("previous_y,next_y,large_move\n0,10,TRUE\n", "has large_move 1, but its positions give 0"),
        ("previous_y,next_y,delta_y\n0,10,-10\n", "has delta_y -10"),
        ("previous_y,next_y\n0,10\n500,510\n", "the row before has next_y 10"),
        ("transition,previous_y,next_y\n1,0,10\n3,10,20\n", "has 3 in the column transition"),
        ("previous_previous_y,previous_y,next_y\n,0,10\n5,10,20\n", "has previous_previous_y 5"),
    ],
)
def test_other_lies_fail_only_consistency(game, text, words):
    failures = game.trace(text)
    assert set(failures) == {"consistency"}
    assert words in failures["consistency"].message


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("4097,1,0,1", None),
        ("4098,1,0,1", "transition 4097 (row 4098) has 4098 in the column transition, after 4096"),
        ("4097,1,5,1", "has previous_y 5, but the row before has next_y 0"),
        ("4097,7,0,1", "has previous_previous_y 7, but its positions give 1"),
        ("4097,1,0,NaN", "row 4098, column next_y is NaN"),
    ],
)
def test_a_row_that_opens_a_block_is_held_to_the_one_above(game, row, words):
    rows = [f"{n},{n % 2},{(n + 1) % 2},{n % 2}" for n in range(1, 4097)]
    text = "\n".join(["transition,previous_previous_y,previous_y,next_y", *rows, row])
    failures = game.trace(text)
    assert words in failures["consistency"].message if words else not failures


def test_a_violation_above_a_nan_is_still_named(game):
    failures = game.trace("previous_y,next_y\n0,500\n500,NaN\n")
    assert (failures["max-step"].status, failures["bounds"].status) == ("violation", "not-finite")


def test_decimals_need_not_subtract_exactly(game):
    assert game.trace("previous_y,next_y,delta_y\n0.1,0.3,0.2\n", tolerance=0) == {}


def test_an_excerpt_may_open_after_a_severe_move(game):
    text = "previous_previous_y,previous_y,next_y\n0,90,180\n"
    assert set(game.trace(text, continuation=GUARD)) == {"continuation"}


def test_a_trace_that_was_cut_short(game):
    failures = game.trace("previous_y,next_y\n0,10\n", transitions=2)
    assert failures["consistency"].message == "the trace has 1 transition, not 2"


@pytest.mark.parametrize("cell", ["NaN", "-inf", "1e999", "oops"])
def test_a_cell_that_is_no_finite_number_fails_every_item(game, cell):
    failures = game.trace(f"previous_y,next_y\n0,10\n10,{cell}\n")
    assert set(failures) == {"bounds", "max-step", "consistency"}
    assert "row 3, column next_y" in failures["bounds"].message


@pytest.mark.parametrize(("rows", "failed"), [("0,500", 0), ("0,50", 1), ("0,oops", 1)])
def test_a_known_bad_trace(game, rows, failed):
    game.write("bad.csv", f"previous_y,next_y\n{rows}\n")
    assert len(game.trace("previous_y,next_y\n0,10\n", must_catch={"bad": "bad.csv"})) == failed
