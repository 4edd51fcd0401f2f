"""Two games to write contracts for.

`counting` has two functions. Crossing a multiple of ten pays a bonus, which the mutator leaves out.
`caches` has two engines: a model of an LRU cache, and a cache in Python or JavaScript.
"""

import shutil
import sys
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

MODEL = """
CAPACITY = 2

def start():
    return []

def apply(pairs, move):
    operation, key, *value = move
    old = dict(pairs).get(key)
    if operation == "get" and old is None:
        return None
    pairs[:] = [pair for pair in pairs if pair[0] != key] + [(key, value[0] if value else old)]
    del pairs[:-CAPACITY]
    return None if value else old

def view(pairs):
    return {"items": dict(pairs)}

def moves(pairs):
    return [("get", key) for key in "abc"] + [("put", key, n) for key in "abc" for n in (1, 2)]
"""

CACHES = {
    "py": """
def start():
    return {}

def lru(items, move):
    operation, key, *value = move
    old = items.pop(key, None)
    if value or old is not None:
        items[key] = value[0] if value else old
    if len(items) > 2:
        del items[next(iter(items))]
    return None if value else old

def fifo(items, move):
    return items.get(move[1]) if move[0] == "get" else lru(items, move)

def view(items):
    return {"items": items}
""",
    "mjs": """
export const start = () => new Map();

export function lru(items, [operation, key, value]) {
  const old = items.get(key);
  items.delete(key);
  if (value ?? old) items.set(key, value ?? old);
  if (items.size > 2) items.delete(items.keys().next().value);
  return value ? null : old;
}

export const fifo = (items, move) => (move[0] === "get" ? items.get(move[1]) : lru(items, move));

export const view = (items) => ({ items: Object.fromEntries(items) });
""",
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
def counting(pytester, monkeypatch):
    """pytester puts `sys.modules` and `sys.path` back afterwards."""
    monkeypatch.delitem(sys.modules, "contract", raising=False)  # the shipped game has one too
    return Counting(pytester.path)


class Caches:
    def __init__(self, root, require):
        self.root = root
        self.language = "py"
        self._require = require

    def use(self, language):
        if language != "py":
            self._require(shutil.which("node"), "Node")
        self.language = language
        return self

    def write(self, model="", cache="", *, apply="lru", files=(), **changes):
        """`model` and `cache` come after the code that is there. Bare names are the model's."""
        home, file = self.root / "cases", f"cache.{self.language}"
        contract = {
            "failuremap": "shadow",
            "id": "lru",
            "module": "model.py",
            "canonical": {"start": "start", "apply": "apply", "observe": "view"},
            "shadow": {
                "start": f"{file}:start",
                "apply": f"{file}:{apply}",
                "observe": f"{file}:view",
            },
            "playouts": {"moves": "moves", "games": 2, "max_moves": 150},
        }
        texts = {
            "model.py": MODEL + textwrap.dedent(model),
            file: CACHES[self.language] + textwrap.dedent(cache),
            "lru.yaml": yaml.safe_dump(merged(contract, changes), sort_keys=False),
            **dict(files),
        }
        for name, text in texts.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return home / "lru.yaml"

    def judge(self, *code, timeout=5, **changes):
        path = self.write(*code, **changes)
        with Context(Settings(self.root, timeout=timeout)) as context:
            (contract,) = only_contracts(read_contracts(path, [ShadowContract], context))
            checks = plan(contract).items()
            return {f"{name.group}::{name.name}": run_check(check) for name, check in checks}

    def failures(self, *code, **changes):
        results = self.judge(*code, **changes)
        return {name: result for name, result in results.items() if result.outcome != "passed"}


@pytest.fixture
def caches(pytester, require):
    """The cache is in Python, until `use` says otherwise."""
    return Caches(pytester.path, require)


@pytest.fixture(params=CACHES)
def either(request, caches):
    """`caches`, once for each language."""
    return caches.use(request.param)
