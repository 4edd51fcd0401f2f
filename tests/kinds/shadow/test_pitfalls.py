"""Ordinary mistakes and ordinary states, which must give neither a false pass nor a false fault."""

import pytest

from pytest_failuremap import ShadowDivergence, load_shadow

PLAIN = {"hatches": None, "playouts": None, "invariants": None, "must_catch": None}


def test_an_invariant_that_changes_its_arguments_does_not_blind_the_next(counting):
    code = """
        def tidy(before, move, after): return after.pop("seen") is not None
        def unseen(before, move, after): return not after.get("seen")
    """
    assert list(counting.failures(code, invariants=["tidy", "unseen"])) == ["invariant::unseen"]


def test_a_shadow_cannot_agree_by_writing_to_the_engines_result(counting):
    code = """
        BUFFER = {}
        def engine(state, move): return BUFFER.update(total=move) or BUFFER
        def mutator(state, move): return BUFFER.update(total=-move) or BUFFER
    """
    with pytest.raises(ShadowDivergence, match="canonical has 1, shadow has -1"):
        load_shadow(counting.write(code, **PLAIN)).apply({"total": 0}, 1)


@pytest.mark.parametrize("empty", ["None", "[]"])
def test_a_field_that_is_never_reached_fails(counting, empty):
    code = f"def start(): return dict(total=0, bonus=0, seen={{}}, owed={empty})"
    failures = counting.failures(code, fields=["total", "bonus", "seen", "owed.*.amont"])
    assert list(failures) == ["must-catch::no-op"]
    assert "owed.*.amont exists on neither side" in failures["must-catch::no-op"].message


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("def bonus_is_due(*given): return (False for _ in given)", "returned a generator"),
        ("async def bonus_is_due(*given): return False", "`bonus_is_due` is async"),
        ("def mutator(state, move): return True", "shadow mutator returned True"),
    ],
)
def test_a_wrong_sort_of_answer_is_named(counting, code, words):
    assert words in counting.failures(code)["scenario::crossing"].message


def test_a_contract_whose_moves_are_all_refused_says_so(counting):
    code = "def engine(state, move): raise ValueError\nmutator = engine"
    code += "\ndef scenarios(): return {'illegal': (start(), 9)}"
    failure = counting.failures(code, rejects=["ValueError"], **PLAIN)["must-catch::no-op"]
    assert "refused every move" in dict(failure.details)["remedy"]


@pytest.mark.parametrize(
    "state",
    [
        "from types import SimpleNamespace\ndef State(): return SimpleNamespace(total=0, end=None)",
        "class State:\n total, end = 0, None",
        "class State:\n def __init__(self, total=0): self.total, self.end = total, None\n"
        " def __reduce__(self): return State, (self.total,)",
    ],
    ids=["namespace", "class-defaults", "own-reduce"],
)
def test_the_fields_of_plain_objects_are_found(counting, state):
    code = f"""{state}
def engine(state, move): state.total += move
def mutator(state, move): state.total += min(move, 1)
def scenarios(): return {{"one": (State(), 1), "two": (State(), 2)}}
"""
    failures = counting.failures(code, fields=["total", "end"], mutates_input=True, **PLAIN)
    assert list(failures) == ["scenario::two"]
    assert failures["scenario::two"].message.endswith("on total: canonical has 2, shadow has 1")
