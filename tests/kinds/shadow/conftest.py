"""A counting game. Crossing a multiple of ten pays a bonus, which the mutator leaves out."""

import textwrap

import pytest
import yaml

from pytest_failuremap._contracts.catalog import only_contracts, read_contracts
from pytest_failuremap._contracts.plan import plan, run_check
from pytest_failuremap._kinds.shadow.contract import ShadowContract
from pytest_failuremap._project.context import Context
from pytest_failuremap._project.settings import Settings

GAME = """
STRIDE = 10

def start():
    return {"total": 0, "bonus": 0, "seen": {}}

def moves(state):
    return [1, 2, 3]

def over(state):
    return state["total"] >= 60

def crosses(state, move):
    return (state["total"] + move) // STRIDE > state["total"] // STRIDE

def engine(state, move):
    seen = {**state["seen"], move: state["seen"].get(move, 0) + 1}
    bonus = state["bonus"] + crosses(state, move)
    return {**state, "total": state["total"] + move, "bonus": bonus, "seen": seen}

def mutator(state, move):
    state["total"] += move
    state["seen"][move] = state["seen"].get(move, 0) + 1

def bonus_is_due(before, move, canonical, shadow):
    return crosses(before, move)

def pay_bonus(before, move, shadow):
    shadow["bonus"] += 1

def scenarios():
    return {"plain": (start(), 1), "crossing": ({**start(), "total": 9}, 2, "bonus")}

def total_rises(before, move, after):
    return after["total"] > before["total"]

def forgetful(state, move):
    state["total"] += move
"""

CONTRACT = {
    "failuremap": "shadow",
    "id": "count",
    "module": "contract.py",
    "canonical": "engine",
    "shadow": "mutator",
    "hatches": {
        "bonus": {"reason": "Paid later.", "when": "bonus_is_due", "reconcile": "pay_bonus"}
    },
    "scenarios": "scenarios",
    "playouts": {"start": "start", "moves": "moves", "over": "over", "games": 2, "seed": 1},
    "invariants": ["total_rises"],
    "must_catch": {"forgetful": "forgetful"},
}


def merged(base, changes):
    """None removes a key, and a mapping is merged into the one that is there."""
    result = dict(base)
    for key, value in changes.items():
        is_nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if is_nested else value
    return {key: value for key, value in result.items() if value is not None}


class Counting:
    def __init__(self, root):
        self.root = root

    def write(self, code="", *, folder="cases", base=GAME, **changes):
        """`code` comes after the game's, so it may redefine any of it."""
        home = self.root / folder
        home.mkdir(parents=True, exist_ok=True)
        (home / "contract.py").write_text(base + textwrap.dedent(code))
        (home / "count.yaml").write_text(yaml.safe_dump(merged(CONTRACT, changes), sort_keys=False))
        return home / "count.yaml"

    def read(self, path):
        context = Context(Settings(self.root))
        (contract,) = only_contracts(read_contracts(path, [ShadowContract], context))
        return contract

    def results(self, path, order=list):
        checks = order(plan(self.read(path)).items())
        return {
            f"{check_id.group}::{check_id.name}": run_check(check) for check_id, check in checks
        }

    def judge(self, code="", **changes):
        return self.results(self.write(code, **changes))

    def failures(self, code="", **changes):
        results = self.judge(code, **changes)
        return {name: result for name, result in results.items() if result.outcome != "passed"}


@pytest.fixture
def counting(pytester):
    """pytester puts `sys.modules` and `sys.path` back afterwards."""
    return Counting(pytester.path)
