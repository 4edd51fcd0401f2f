import pickle
import sys

import pytest

from pytest_failuremap import InputError, ShadowDivergence, load_shadow

NINE = {"total": 9, "bonus": 0, "seen": {}}


def test_apply_returns_the_canonical_state_and_keeps_its_input(counting):
    state = {**NINE, "seen": {}}
    assert load_shadow(counting.write()).apply(state, 2) == {
        "total": 11,
        "bonus": 1,
        "seen": {2: 1},
    }
    assert state == NINE


def test_the_error_names_the_mutator_the_field_the_move_and_both_values(counting):
    with pytest.raises(RuntimeError) as raised:
        load_shadow(counting.write(hatches=None)).apply(NINE, 2)
    error = pickle.loads(pickle.dumps(raised.value))  # as from a pool of self-play workers
    assert isinstance(error, ShadowDivergence)
    assert str(error) == (
        "count: mutator diverged from engine on bonus: canonical has 1, shadow has 0 (move: 2)"
    )


@pytest.mark.parametrize("function", ["engine", "mutator", "bonus_is_due", "total_rises"])
def test_an_exception_is_a_divergence_with_its_cause(counting, function):
    shadow = load_shadow(counting.write(f"def {function}(*arguments): raise KeyError(7)"))
    with pytest.raises(ShadowDivergence, match=f"{function} raised KeyError") as raised:
        shadow.apply(NINE, 2)
    assert isinstance(raised.value.__cause__, KeyError)


def test_a_move_that_both_sides_reject_raises_as_the_engine_does(counting):
    code = "def engine(state, move): raise ValueError('illegal')\nmutator = engine"
    with pytest.raises(ValueError, match="illegal"):
        load_shadow(counting.write(code, rejects=["ValueError"])).apply(NINE, 2)


def test_a_path_with_several_contracts_is_refused(counting):
    counting.write(folder="cases/a", id="a")
    counting.write(folder="cases/b", id="b")
    with pytest.raises(InputError, match="there are 2 shadow contracts here"):
        load_shadow("cases")


def test_apply_is_all_that_is_public(counting):
    assert [name for name in dir(load_shadow(counting.write())) if name[0] != "_"] == ["apply"]


def test_bad_input_is_refused_when_loading(counting):
    with pytest.raises(InputError, match="no such file"):
        load_shadow("gone.yaml")
    with pytest.raises(InputError, match="Did you mean `mutator`"):
        load_shadow(counting.write(shadow="mutatr"))


def test_pytest_is_not_imported(counting, pytester):
    script = f"""
import sys, pytest_failuremap
print(pytest_failuremap.load_shadow({str(counting.write())!r}).apply({NINE}, 1)["total"])
print("pytest" in sys.modules or "_pytest" in sys.modules)
"""
    assert pytester.run(sys.executable, "-c", script).outlines == ["10", "False"]
