import sys
from collections import Counter

import pytest

from pytest_failuremap import InputError

PLAYED = {"scenario::plain", "scenario::crossing", "playout::game-1", "playout::game-2"}
EXCUSING = {"bonus": {"reconcile": None, "excuses": ["bonus"]}}


def test_a_sound_contract_passes_every_check(counting):
    results = counting.judge()
    others = {
        "invariant::total_rises",
        "hatch::bonus",
        "must-catch::no-op",
        "must-catch::forgetful",
    }
    assert results.keys() == PLAYED | others
    assert {result.outcome for result in results.values()} == {"passed"}
    assert results["scenario::plain"].status == "matched"
    assert results["scenario::crossing"].status == "excused"
    assert results["hatch::bonus"].exhibits[0].rows == [
        ("scenario crossing", "1"),
        ("game 1", "6"),
        ("game 2", "6"),
    ]


def test_each_move_is_played_and_counted_once(counting):
    code = """
        CALLS, real = [], engine
        def engine(state, move):
            CALLS.append(move)
            return real(state, move)
        def is_small(move):
            return move < 3
    """
    tally = sum(
        (Counter(r.tally) for r in counting.judge(code, applies="is_small").values()), Counter()
    )
    calls = sys.modules["cases.contract"].CALLS
    assert tally.total() == len(calls)
    assert tally["unchecked"] == calls.count(3) > 0
    assert tally["matched"] > tally["excused"] > 0


def test_results_do_not_depend_on_the_order_of_asking(counting):
    path = counting.write()
    assert counting.results(path, order=reversed) == counting.results(path)


def test_without_the_hatch_the_difference_is_named(counting):
    result = counting.judge(hatches=None)["scenario::crossing"]
    assert result.message == "mutator diverged from engine on bonus: canonical has 1, shadow has 0"
    assert dict(result.details)["move"] == "2"
    assert result.exhibits[0].text.splitlines()[2:] == ["-bonus: 1", "+bonus: 0"]
    assert result.tally["diverged"] == 1


@pytest.mark.parametrize("hatches", [{}, EXCUSING], ids=["reconcile", "excuses"])
def test_a_hatch_excuses_nothing_else_on_its_move(counting, hatches):
    code = """
        real = mutator
        def mutator(state, move):
            if crosses(state, move):
                state["seen"]["stray"] = 0
            real(state, move)
    """
    failure = counting.failures(code, hatches=hatches)["scenario::crossing"]
    assert failure.message.endswith("seen.stray: canonical has nothing, shadow has 0")


def test_an_unneeded_hatch_is_never_asked_on_a_match_and_fails(counting):
    code = """
        mutator = engine
        def bonus_is_due(*arguments):
            return True
    """
    failures = counting.failures(code)
    assert failures.keys() == {"hatch::bonus", "scenario::crossing"}
    assert failures["hatch::bonus"].status == "stale"
    assert (
        failures["scenario::crossing"].message
        == "must need the hatch bonus, but matched without it"
    )


def test_a_scenario_can_forbid_every_hatch(counting):
    code = "def scenarios(): return {'strict': ({**start(), 'total': 9}, 2, None)}"
    failure = counting.failures(code)["scenario::strict"]
    assert failure.message == "must match strictly, but was excused by bonus"


def test_hatches_combine_and_only_the_needed_ones_count(counting):
    code = "def always(*arguments): return True"
    extra = {"reason": "r", "when": "always"}
    hatches = {"seen": {**extra, "excuses": ["seen"]}, "idle": {**extra, "excuses": ["total"]}}
    results = counting.judge(code, shadow="forgetful", hatches=hatches, playouts=None)
    assert results["scenario::crossing"].message == "excused by bonus and seen"
    assert results["hatch::idle"].status == "stale"


@pytest.mark.parametrize(
    ("code", "hatch"),
    [
        ("", {"reconcile": None, "excuses": ["*"]}),
        ("def pay_bonus(before, move, shadow): return engine(before, move)", {}),
        (
            """
            real = mutator
            def mutator(state, move):
                if not crosses(state, move):
                    real(state, move)
            """,
            {"reconcile": None, "excuses": ["total", "bonus", "seen"]},
        ),
        (
            """
            real = pay_bonus
            def pay_bonus(before, move, shadow):
                return engine(before, move) if move == 3 else real(before, move, shadow)
            """,
            {},
        ),
    ],
    ids=["excuses-all", "copies-the-engine", "shadow-already-idle", "blanket-on-some-moves"],
)
def test_a_blanket_hatch_fails_the_no_op_check(counting, code, hatch):
    failures = counting.failures(code, hatches={"bonus": hatch})
    assert failures.keys() == {"must-catch::no-op"}
    assert (
        "the hatch bonus excuses a shadow that does nothing"
        in failures["must-catch::no-op"].message
    )


def test_fields_that_never_change_catch_nothing(counting):
    code = "def start(): return {'total': 0, 'bonus': 0, 'seen': {}, 'name': 'x'}"
    failures = counting.failures(code, fields=["name"], hatches=None, scenarios=None)
    assert {name: result.status for name, result in failures.items()} == {
        "must-catch::no-op": "not-caught",
        "must-catch::forgetful": "not-caught",
    }


@pytest.mark.parametrize("applies", [None, "is_small"])
def test_invariants_run_on_excused_and_unchecked_moves(counting, applies):
    code = """
        def is_small(move): return move < 3
        def total_rises(before, move, after): return not (move == 3 and crosses(before, move))
    """
    failures = counting.failures(code, applies=applies)
    assert failures.keys() == {"invariant::total_rises"}
    assert dict(failures["invariant::total_rises"].details)["move"] == "3"


@pytest.mark.parametrize("answer", ["None", "'the total fell'", "(x for x in [False])"])
def test_an_invariant_must_answer_true_or_false(counting, answer):
    failures = counting.failures(f"def total_rises(*arguments): return {answer}")
    assert failures["invariant::total_rises"].status == "not-a-bool"


@pytest.mark.parametrize("leaving", ["raise KeyError('boom')", "sys.exit(0)", "pytest.skip('no')"])
@pytest.mark.parametrize(
    ("function", "check"),
    [
        ("engine", "scenario::plain"),
        ("mutator", "playout::game-1"),
        ("bonus_is_due", "hatch::bonus"),
        ("pay_bonus", "scenario::crossing"),
        ("total_rises", "invariant::total_rises"),
        ("start", "playout::game-1"),
        ("moves", "playout::game-1"),
        ("over", "playout::game-1"),
        ("forgetful", "must-catch::forgetful"),
    ],
)
def test_code_that_raises_fails_by_name(counting, function, check, leaving):
    code = f"import pytest, sys\ndef {function}(*arguments): {leaving}"
    changes = {"scenarios": None} if function == "start" else {}
    failure = counting.failures(code, **changes)[check]
    assert failure.status == "exception"
    assert f"{function} raised" in failure.message
    assert "cases/contract.py" in dict(failure.details)["raised"]
    assert failure.cause is not None


@pytest.mark.parametrize(
    ("changes", "check", "words"),
    [
        (
            {"shadow": "mutatr"},
            "scenario::plain",
            "shadow: there is no `mutatr` in cases/contract.py",
        ),
        ({"shadow": "STRIDE"}, "hatch::bonus", "cannot be called"),
        ({"canonical": "nowhere.engine:apply"}, "playout::game-1", "ModuleNotFoundError"),
        ({"must_catch": {"gone": "gone.py:f"}}, "must-catch::gone", "no file cases/gone.py"),
        ({"rejects": ["engine"]}, "scenario::plain", "is not an exception type"),
        ({"fields": ["total", "bonsu"]}, "scenario::plain", "bonsu exists on neither side"),
        ({"fields": ["seen.*.x"]}, "playout::game-1", "exists on neither side"),
        ({"hatches": {"bonus": {"excuses": ["bonsu"]}}}, "hatch::bonus", "on neither side"),
    ],
)
def test_a_name_that_does_not_exist_fails(counting, changes, check, words):
    assert words in counting.failures(**changes)[check].message


@pytest.mark.parametrize(
    ("code", "changes", "words"),
    [
        ("", {"module": None}, "no module to look for `engine` in"),
        (
            "",
            {"hatches": {"bonus": {"reconcile": None}}},
            "one of `reconcile`, `excuses` is needed",
        ),
        ("", {"hatches": {"bonus": {"reason": None}}}, "`reason` is missing"),
        ("", {"fields": ["a..b"]}, "is not a path"),
        ("", {"must_catch": {"no-op": "forgetful"}}, "is built in"),
        ("def broken(:", {}, "cannot be imported: SyntaxError"),
        ("import pytest; pytest.importorskip('nowhere')", {}, "cannot be imported: Skipped"),
        ("def scenarios(): return {}", {}, "returned no scenarios"),
        ("def scenarios(): return [1]", {}, "not a mapping"),
        ("def scenarios(): return {'a': (1,)}", {}, "gave `a` something other"),
        ("def scenarios(): return 1 / 0", {}, "raised ZeroDivisionError"),
    ],
)
def test_a_contract_that_cannot_be_planned_says_where(counting, code, changes, words):
    with pytest.raises(InputError, match=r"count\.yaml:\d+") as raised:
        counting.judge(code, **changes)
    assert words in str(raised.value)


@pytest.mark.parametrize(
    ("code", "changes"),
    [
        ("", {"playouts": None}),
        ("def never(move): return False", {"applies": "never"}),
        ("def over(state): return True", {}),
    ],
)
def test_a_contract_that_compared_nothing_fails(counting, code, changes):
    failures = counting.failures(code, scenarios=None, **changes)
    assert failures["must-catch::no-op"].status == "nothing-compared"


def test_a_scenario_that_is_not_compared_fails(counting):
    failures = counting.failures("def big(move): return move > 1", applies="big")
    assert failures.keys() == {"scenario::plain"}


@pytest.mark.parametrize(
    "state",
    ["{**real(), 'lock': threading.Lock()}", "Shared(real())"],
    ids=["holds-a-lock", "copy-is-itself"],
)
def test_a_state_that_cannot_be_copied_fails(counting, state):
    code = f"""
        import threading
        class Shared(dict):
            def __deepcopy__(self, memo): return self
        real = start
        def start(): return {state}
    """
    failures = counting.failures(code)
    for check in ("scenario::plain", "playout::game-1"):
        assert "cannot be copied" in failures[check].message


IN_PLACE = """
    pure = engine
    def engine(state, move):
        state.update(pure(state, move))
        return state
"""


def test_an_engine_that_changes_its_input_fails(counting):
    failure = counting.failures(IN_PLACE)["scenario::plain"]
    assert failure.message == "canonical engine changed its input: total was 0, is 1"


def test_an_engine_may_be_declared_to_change_its_input(counting):
    assert not counting.failures(IN_PLACE, mutates_input=True)


def test_hatches_and_invariants_cannot_change_the_game(counting):
    code = """
        def total_rises(before, move, after):
            before.clear(), after.clear()
            return True
        def bonus_is_due(before, move, canonical, shadow):
            shadow.update(canonical)
            return True
        def pay_bonus(before, move, shadow): pass
    """
    failures = counting.failures(code)
    assert failures["scenario::crossing"].status == "diverged"
    assert "scenario::plain" not in failures


@pytest.mark.parametrize(("stuck", "failing"), [(None, 2), ("stop", 0)])
def test_no_legal_move_fails_unless_that_ends_the_game(counting, stuck, failing):
    code = "def moves(state): return [] if state['total'] > 20 else [1, 2, 3]"
    failures = counting.failures(code, playouts={"stuck": stuck})
    assert [result.status for result in failures.values()] == ["stuck"] * failing


@pytest.mark.parametrize(
    ("canonical", "shadow", "rejects", "status"),
    [
        ("raise ValueError", "raise ValueError", ["ValueError"], "rejected"),
        ("raise ValueError", "raise ValueError", None, "exception"),
        ("raise ValueError", "pass", ["ValueError"], "diverged"),
        ("pass", "raise ValueError", ["ValueError"], "diverged"),
        ("raise ValueError", "raise KeyError", ["ValueError", "KeyError"], "diverged"),
        ("raise ValueError", "raise KeyError", ["ValueError"], "exception"),
    ],
)
def test_a_move_is_rejected_only_when_both_sides_say_so(
    counting, canonical, shadow, rejects, status
):
    code = f"""
        def engine(state, move):
            {canonical}
            return state
        def mutator(state, move):
            {shadow}
    """
    result = counting.judge(code, rejects=rejects, playouts=None)["scenario::plain"]
    assert (result.status, result.outcome == "passed") == (status, status == "rejected")


@pytest.mark.parametrize("hasty", ["engine", "mutator"])
def test_a_move_that_both_sides_refuse_must_leave_the_same_state(counting, hasty):
    code = f"""
        def engine(state, move):
            raise ValueError
        mutator = engine
        def {hasty}(state, move):
            state["total"] += move
            raise ValueError
    """
    changes = {"rejects": ["ValueError"], "mutates_input": True, "playouts": None}
    failure = counting.failures(code, **changes)["scenario::plain"]
    assert failure.status == "diverged"
    assert "on total: canonical has" in failure.message
