import pytest

from pytest_failuremap._model.errors import InputError

TRACE = {"generator": None, "trace": "trace.csv"}
NO_LIMITS = dict.fromkeys(("bounds", "max_step", "continuation"))


def test_a_sweep_works_out_later_params_again(game):
    setups = game.contract(sweep={"height": [480, 1080.0], "seed": [1, 2]}).spec.setups
    assert [(s.group, s.seed, s.params["scale"], s.limits.max_step) for s in setups] == [
        ("fixture", 20260726, 700 / 680, 150 * (700 / 680)),
        ("height-480-seed-1", 1, 0.8, 120),
        ("height-480-seed-2", 2, 0.8, 120),
        ("height-1080-seed-1", 1, 1.08, 162),
        ("height-1080-seed-2", 2, 1.08, 162),
    ]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"generator": None}, "one of `generator`, `trace`, `sequence` is needed"),
        ({"trace": "trace.csv"}, "not both"),
        ({"generator": "obstacle_path.py"}, "does not name a function"),
        ({"generator": "run.csv"}, "A CSV file is a `trace`"),
        ({"start": None}, "`start` is missing"),
        ({**NO_LIMITS, "draws": None}, "no rule"),
        ({**NO_LIMITS, **TRACE}, "no rule"),
        ({**TRACE, "sweep": {"seed": [1]}}, "cannot be swept"),
        ({"transitions": 10_000_001}, "10 million"),
        ({"transitions": 0}, "at least 1"),
        ({"seed": 2**32}, "at most 4,294,967,295"),
        ({"max_step": None}, "continuation: is in shares of `max_step`"),
        ({"max_step": "stpe"}, "max_step: `stpe` is not known. Did you mean `step`?"),
        ({"max_step": float("inf")}, "must be a finite number"),
        ({"tolerance": float("nan")}, "must be a finite number"),
        ({"tolerance": -1}, "at least 0"),
        ({"continuation": {"after": 78, "limit": 55}}, "write 0.78 for 78%"),
        ({"continuation": {"after": "78%", "limit": 0.55}}, "0.78 for 78%"),
        ({"params": {"is_hard": "true"}}, "Write 1 or 0"),
        ({"params": {"a": "b", "b": 1}}, "params.a: `b` is not set yet"),
        ({"params": {"next_y": 1}}, "meaning of its own"),
        ({"params": {"gap-height": 1}}, "cannot be used in arithmetic"),
        ({"sweep": {"hieght": [1]}}, "Did you mean `height`?"),
        ({"sweep": {"height": [100]}}, "is above the upper one, -9.6 (at height = 100)"),
        ({"sweep": {"seed": list(range(1001))}}, "over the limit of 1,000"),
        ({"rules": {"bounds": {"holds": "next_y > 0"}}}, "built-in check"),
        ({"rules": {"r": {"holds": "delta_y"}}}, "rules.r.holds: `delta_y` is not a condition"),
        ({"rules": {"r": {"holds": "delta > 0"}}}, "Did you mean `delta_y`?"),
        (
            {"continuation": None, "rules": {"r": {"holds": "not forbidden_continuation"}}},
            "always 0 without `continuation`",
        ),
    ],
)
def test_contracts_that_are_refused(game, changes, words):
    with pytest.raises(InputError) as caught:
        game.contract(**changes)
    assert words in str(caught.value)
    assert caught.value.remedy


def test_the_description_gives_the_limits_and_params(game):
    tables = {table.title: table.rows for table in game.contract().describe()}
    assert ("max-step", "abs(delta_y) <= 154.412", "always") in tables["Rules"]
    assert ("gap", "174 * scale", "179.118") in tables["Params"]


def test_a_report_opens_with_the_contract_s_description(game):
    first, *_ = game.contract(description="Gaps stay in reach.\n").describe()
    assert (first.title, first.text) == ("Description", "Gaps stay in reach.")
