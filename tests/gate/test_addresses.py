"""The code under test may change and move, but a contract may not be pointed at a copy of it."""

import shutil

import pytest

LIBRARY = """\
def count(total, size):
    return -(-total // size)
def walk(a, b, random, params):
    return random()
def engine(state, move):
    return {"total": state["total"] + move}
def mutator(state, move):
    state["total"] += move
"""
CONTRACTS = """\
failuremap: fairness
id: F
generator: shop.logic:walk
seed: 1
transitions: 5
start: 0.5
bounds: [0, 1]
extremes: false
---
failuremap: shadow
id: S
canonical: shop.logic:engine
shadow: shop.logic:mutator
scenarios: positions.py:scenarios
"""


@pytest.fixture
def shop(empty_repo):
    """A contract of each kind names code in lib/shop/logic.py, by its dotted name."""
    repo = empty_repo
    repo.write("pytest.ini", "[pytest]\npythonpath = first lib\n")
    repo.write("lib/shop/__init__.py", "")
    repo.write("lib/shop/logic.py", LIBRARY)
    repo.case("cases/C.yaml", "C")
    repo.write("cases/failuremap.yaml", "expect_pass: [C]\nrepairs: {C: 'shop.logic:count'}\n")
    repo.write("cases/others.yaml", CONTRACTS)
    repo.write("cases/positions.py", "def scenarios():\n    return {'one': ({'total': 0}, 1)}\n")
    return repo


def point_at(repo, module):
    for name in ("cases/failuremap.yaml", "cases/others.yaml"):
        repo.edit(name, "shop.logic", module)


def objections(said):
    return {line.split()[1] for line in said.splitlines() if line.startswith("fails")}


@pytest.mark.parametrize(("folder", "ids"), [("first", {"C:", "F:", "S:"}), ("cases", {"S:"})])
def test_a_copy_that_answers_to_the_same_name(shop, folder, ids):
    shop.branch()
    shutil.copytree(shop.path / "lib/shop", shop.path / folder / "shop")
    shop.edit("lib/shop/logic.py", 'state["total"] += move', "raise RuntimeError")
    said = shop.fails()
    assert objections(said) == ids
    assert f"now names {folder}/shop/logic.py:mutator, not lib/shop/logic.py:mutator" in said


def test_a_renamed_file_has_moved(shop):
    shop.branch()
    shop.move("lib/shop/logic.py", "lib/shop/rules.py")
    point_at(shop, "shop.rules")
    shop.passes()


def test_a_file_that_was_there_before_is_other_code(shop):
    shop.write("lib/shop/stub.py", LIBRARY)
    shop.branch()
    shop.remove("lib/shop/logic.py")
    point_at(shop, "shop.stub")
    assert objections(shop.fails()) == {"C:", "F:", "S:"}


def test_a_module_may_hand_its_functions_on(shop):
    shop.branch()
    shop.write("lib/shop/inner.py", LIBRARY)
    shop.write("lib/shop/logic.py", "from .inner import count, engine, mutator, walk\n")
    shop.passes()


def test_code_that_is_built_into_an_ignored_folder(shop):
    shop.append(".gitignore", "/lib/\n")
    shop.branch()
    shop.passes()


def test_code_that_judges_is_found_in_an_installed_src_folder(shop):
    shop.write("src/laws.py", "def holds(*a): return True\ndef leap(*a): return 9\n")
    shop.edit("cases/others.yaml", "seed: 1", "seed: 1\nmust_catch: {leap: 'laws:leap'}")
    shop.append("cases/others.yaml", "invariants: ['laws:holds']\n")
    shop.branch()
    shop.write("src/laws.py", "def holds(*a): return 1\ndef leap(*a): return 99\n")
    said = shop.fails("--collect-only")  # nothing is installed, and comparing runs no code
    assert "F: the `must_catch` entry `leap` changed" in said
    assert "S: the code of the invariant holds changed" in said
