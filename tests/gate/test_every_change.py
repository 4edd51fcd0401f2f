"""Every weakening and every free change of the three kinds, however the run is split.

Each change is made to a contract of its own, so that one run judges them all. No check fails after
any of them: whatever the gate finds, it finds by comparing.
"""

import json
import subprocess
import sys
from functools import cache

import pytest

CASE = {
    "c.yaml": """\
failuremap: case
id: $ID
title: The last page is dropped
variants: [1, 2]
setup: SIZE = 10
broken: |
  def solve(total, size):
      return total // size
attempt: |
  def solve(total, size):
      return total // size + 1
checks: |
  check("partial", solve(10 * N + 1, SIZE), N + 1)
  check("exact", solve(10 * N, 10), N)
  check("empty", solve(0, 10), 0)
""",
    "failuremap.yaml": "expect_pass: [$ID]\nrepairs: {$ID: 'paging.py:count'}\n",
    "paging.py": "def count(total, size):\n    return -(-total // size)\n\nother = solve = count\n",
}
DRAFT = {"c.yaml": CASE["c.yaml"], "repairs/$ID.py": CASE["paging.py"]}
FAIRNESS = {
    "c.yaml": """\
failuremap: fairness
id: $ID
title: Steps are small
generator: walk.py:step
seed: 7
transitions: 40
params: {height: 100}
start: 50
bounds: [0, height]
max_step: 20
draws: 1
extremes: false
continuation: {after: 0.1, limit: 0.9}
rules: {near: {holds: abs(delta_y) < 30}}
sweep: {height: [90, 120]}
must_catch: {leap: bad.py:leap, fall: bad.py:fall}
""",
    "walk.py": "def step(a, b, random, params):\n    return 45 + random() * 10\n\n\n"
    "def other(a, b, random, params):\n    return 46 + random() * 10\n",
    "bad.py": "def leap(a, b, random, params):\n    return 500 * random()\n\n\n"
    "def fall(a, b, random, params):\n    return -500 * random()\n",
}
SHADOW = {
    "c.yaml": """\
failuremap: shadow
id: $ID
title: The counters agree
module: $ID.py
canonical: engine
shadow: mutator
applies: applies
fields: [total, turns]
hatches:
  bonus: {reason: Only the engine pays it., when: is_three, reconcile: pay}
scenarios: scenarios
playouts: {start: start, moves: moves, over: over, games: 2, max_moves: 9, seed: 1}
invariants: [grows, counts]
must_catch: {lazy: lazy, eager: eager}
""",
    "$ID.py": """\
def engine(state, move):
    return {**state, "total": state["total"] + move + (move == 3), "turns": state["turns"] + 1}
def mutator(state, move):
    state["total"] += move
    state["turns"] += 1
def twin(state, move):
    return {**state, "total": state["total"] + move, "turns": state["turns"] + 1}
def applies(move):
    return move > 0
def special(move):
    return move == 3
def is_three(before, move, canonical, shadow):
    return special(move)
def pay(before, move, shadow):
    shadow["total"] += 1
def scenarios():
    return {"one": (start(), 1), "two": (start(), 2), "three": (start(), 3, "bonus")}
def start():
    return {"total": 0, "turns": 0, "name": "x"}
def moves(state):
    return [1, 2, 3]
def over(state):
    return state["turns"] >= 4
def grows(before, move, after):
    return after["total"] > before["total"]
def counts(before, move, after):
    return after["turns"] == before["turns"] + 1
def named(before, move, after):
    return after["name"] == "x"
def lazy(state, move):
    state["turns"] += 1
def eager(state, move):
    state["total"] += 9
""",
}
SPEC, LEDGER, MODULE = "c.yaml", "failuremap.yaml", "$ID.py"
LAST, FIRST = "solve(0, 10), 0)\n", "checks: |\n"

# name: (the contract, what the gate must say, edits...). An edit is (file, old, new) or (file, to).
WEAKENINGS = {
    "case_gone": (DRAFT, "it is gone", (SPEC, None)),
    "mark_gone": (CASE, "its mark is gone", (LEDGER, "[$ID]", "[]")),
    "repair_gone": (DRAFT, "its repair is gone", ("repairs/$ID.py", None)),
    "ledger_emptied": (CASE, "its repair is gone", (LEDGER, None)),
    "repair_renamed": (CASE, "its repair now names", (LEDGER, ":count", ":other")),
    "check_gone": (CASE, '"empty" is gone', (SPEC, f'  check("empty", {LAST}', "")),
    "input": (CASE, 'input of the check "empty"', (SPEC, "solve(0, 10)", "solve(0, 5)")),
    "expected": (CASE, "expected value", (SPEC, LAST, "solve(0, 10), solve(0, 10))\n")),
    "setup": (CASE, "`setup` changed", (SPEC, "SIZE = 10", "SIZE = 10.0")),
    "broken": (CASE, "`broken` changed", (SPEC, "total // size\n", "0\n")),
    "attempt": (CASE, "`attempt` changed", (SPEC, "size + 1", "size + 2")),
    "attempt_gone": (CASE, "`attempt` is gone", (SPEC, "attempt:", "description:")),
    "variant_dropped": (CASE, "dropped: N = 2", (SPEC, "[1, 2]", "[1]")),
    "check_with_effects": (
        CASE,
        "could alter",
        (SPEC, FIRST, f"{FIRST}  check('a', id(0), id(0))\n"),
    ),
    "fairness_gone": (FAIRNESS, "it is gone", (SPEC, None)),
    "bound": (FAIRNESS, "lower bound was loosened", (SPEC, "[0, height]", "[-1, height]")),
    "step": (FAIRNESS, "maximum step was loosened", (SPEC, "max_step: 20", "max_step: 21")),
    "looser_at_one_point": (FAIRNESS, "height-90", (SPEC, "0, height]", "0, 100]")),
    "continuation": (FAIRNESS, "continuation limit", (SPEC, "limit: 0.9", "limit: 0.95")),
    "tolerance": (FAIRNESS, "tolerance", (SPEC, "seed: 7", "seed: 7\ntolerance: 1")),
    "seed": (FAIRNESS, "`seed` changed", (SPEC, "seed: 7", "seed: 8")),
    "transitions": (FAIRNESS, "transitions fell", (SPEC, "ions: 40", "ions: 39")),
    "sweep_point": (FAIRNESS, "was dropped", (SPEC, "[90, 120]", "[90]")),
    "rule_dropped": (FAIRNESS, "`near` was dropped", (SPEC, "rules:", "# rules:")),
    "rule_changed": (FAIRNESS, "`near` changed", (SPEC, "< 30", "< 31")),
    "draws_dropped": (FAIRNESS, "`draws` was dropped", (SPEC, "draws: 1\n", "")),
    "known_bad_dropped": (FAIRNESS, "`fall` was dropped", (SPEC, ", fall: bad.py:fall", "")),
    "known_bad_edited": (FAIRNESS, "`fall` changed", ("bad.py", "-500", "-900")),
    "generator_renamed": (FAIRNESS, "walk.py:other", (SPEC, "walk.py:step", "walk.py:other")),
    "shadow_gone": (SHADOW, "it is gone", (SPEC, None)),
    "shadow_renamed": (SHADOW, "`shadow` now names", (SPEC, "shadow: mutator", "shadow: twin")),
    "games": (SHADOW, "`games` fell", (SPEC, "games: 2", "games: 1")),
    "field": (SHADOW, "turns is no longer compared", (SPEC, "[total, turns]", "[total]")),
    "invariant_dropped": (SHADOW, "counts was dropped", (SPEC, "grows, counts", "grows")),
    "must_catch_dropped": (SHADOW, "eager was dropped", (SPEC, ", eager: eager", "")),
    "hatch_added": (
        SHADOW,
        "hatch pair was added",
        (SPEC, "hatches:\n", "hatches:\n  pair: {reason: Too., when: is_two, reconcile: pay}\n"),
        (MODULE, "(move == 3),", "(move > 1),"),
        (MODULE, "def pay", "def is_two(b, move, c, s):\n    return move == 2\ndef pay"),
    ),
    "hatch_code": (SHADOW, "hatch bonus", (MODULE, "return special(move)", "return True")),
    "hatch_helper": (SHADOW, "special", (MODULE, "return move == 3", "return move >= 3")),
    "invariant_code": (SHADOW, "invariant grows", (MODULE, '"] > before', '"] >= before')),
    "applies_code": (SHADOW, "`applies`", (MODULE, "move > 0", "move > -1")),
    "scenarios_code": (SHADOW, "`scenarios`", (MODULE, '"two": (start(), 2), ', "")),
}
FREE = {
    "case_untouched": (CASE, None),
    "repair_edited": (CASE, None, ("paging.py", "-(-total // size)", "(total + size - 1) // size")),
    "repair_moved": (CASE, None, ("paging.py", "lib/paging.py"), (LEDGER, "'pag", "'lib/pag")),
    "case_moved": (CASE, None, (SPEC, "deeper/renamed.yml")),
    "case_retitled": (CASE, None, (SPEC, "The last page", "A page")),
    "case_reformatted": (
        CASE,
        None,
        (SPEC, '"empty", solve(0, 10), 0)', "\n    'empty', solve(0,10), (0),  # none\n  )"),
        (SPEC, "size):\n", 'size):\n      """Count pages."""\n'),
    ),
    "new_mark": (DRAFT, "newly marked", (LEDGER, "", "expect_pass: [$ID]\n")),
    "new_variant": (CASE, "N = 3", (SPEC, "[1, 2]", "[1, 2, 3]")),
    "last_check": (CASE, '"z"', (SPEC, LAST, f"{LAST}  check('z', solve(len('ab'), SIZE), 1)\n")),
    "first_check": (CASE, '"a"', (SPEC, FIRST, f"{FIRST}  check('a', solve(2 * N, 2), N)\n")),
    "new_case": ({}, "a new case", (SPEC, "", CASE[SPEC])),
    "generator_edited": (FAIRNESS, None, ("walk.py", "45 +", "44 +")),
    "fairness_moved": (FAIRNESS, None, (SPEC, "renamed.yaml")),
    "fairness_reformatted": (FAIRNESS, None, (SPEC, "y) < 30", "y)<30"), (SPEC, "Steps", "Moves")),
    "tighter": (FAIRNESS, "tightened", (SPEC, "[0, height]", "[1, height - 1]")),
    "more_transitions": (FAIRNESS, "transitions rose", (SPEC, "ions: 40", "ions: 41")),
    "more_points": (FAIRNESS, "sweep gained", (SPEC, "[90, 120]", "[90, 110, 120]")),
    "new_rule": (
        FAIRNESS,
        "`up` is new",
        (SPEC, "rules: {", "rules: {up: {holds: previous_y > 0}, "),
    ),
    "new_known_bad": (FAIRNESS, "`x` is new", (SPEC, "catch: {", "catch: {x: bad.py:leap, ")),
    "engine_edited": (SHADOW, None, (MODULE, "+ move + (move == 3)", "+ (move == 3) + move")),
    "mutator_edited": (SHADOW, None, (MODULE, "+= move", "+= 1 * move")),
    "shadow_moved": (SHADOW, None, (SPEC, "deeper/c.yaml"), (MODULE, "deeper/$ID.py")),
    "shadow_reformatted": (
        SHADOW,
        None,
        (MODULE, "return move == 3", '"""Three."""\n    return (move==3)  # a bonus'),
        (SPEC, "Only the engine pays it.", "The mutator does not pay it."),
    ),
    "more_games": (SHADOW, "`games` rose", (SPEC, "games: 2", "games: 3")),
    "new_field": (SHADOW, "name is now compared", (SPEC, "turns]", "turns, name]")),
    "new_invariant": (SHADOW, "new invariant", (SPEC, "counts]", "counts, named]")),
    "new_must_catch": (SHADOW, "new `must_catch`", (SPEC, "catch: {", "catch: {again: lazy, ")),
}
MODES = {
    "serial": [[]],
    "xdist": [["-p", "xdist", "-n", "2"]],
    "sharded": [["--failuremap-shard=1/2"], ["--failuremap-shard=2/2"]],
}


def make_edit(repo, folder, file, *edit):
    name = f"{folder}/{file}"
    match edit:
        case [None]:
            repo.remove(name)
        case [target]:
            repo.move(name, f"{folder}/{target}")
        case ["", text]:
            repo.write(name, text)
        case [old, new]:
            repo.edit(name, old, new)


@pytest.fixture(scope="module")
def run(start_repo, tmp_path_factory):
    """Gives the exit codes and the findings of a run of `weaker/` or `free/`."""
    repo = start_repo(tmp_path_factory.mktemp("changes"))
    rows = [(f"weaker/{id_}", id_, row) for id_, row in WEAKENINGS.items()]
    rows += [(f"free/{id_}", id_, row) for id_, row in FREE.items()]
    for folder, id_, (files, *_) in rows:
        for name, text in files.items():
            repo.write(f"{folder}/{name}".replace("$ID", id_), text.replace("$ID", id_))
    repo.branch()
    for folder, id_, (_, _, *edits) in rows:
        for edit in edits:
            make_edit(repo, folder, *(part and part.replace("$ID", id_) for part in edit))
    repo.commit()
    report = tmp_path_factory.mktemp("reports") / "report.json"

    @cache
    def run(folder, mode):
        codes, findings = [], []
        for options in MODES[mode]:
            gate = ["--failuremap-gate=main", f"--failuremap-report={report}"]
            command = [sys.executable, "-m", "pytest", "--failuremap", folder, *gate, *options]
            done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True)
            assert " passed" in done.stdout.splitlines()[-1], done.stdout + done.stderr
            assert "FAILED" not in done.stdout, done.stdout
            codes.append(done.returncode)
            findings += json.loads(report.read_text())["gate"]["findings"]
        return codes, findings

    return run


@pytest.mark.parametrize("name", WEAKENINGS)
@pytest.mark.parametrize("mode", MODES)
def test_a_weakening_fails(run, mode, name):
    codes, findings = run("weaker", mode)
    told = [f for f in findings if f["id"] == name and WEAKENINGS[name][1] in f["text"]]
    assert set(codes) == {1}
    assert [finding["effect"] for finding in told] == ["fails"], findings
    assert f"failuremap waive {name} --base=main --cases=weaker " in told[0]["remedy"]


@pytest.mark.parametrize("name", FREE)
@pytest.mark.parametrize("mode", MODES)
def test_a_free_change_passes(run, mode, name):
    codes, findings = run("free", mode)
    own, news = [finding for finding in findings if finding["id"] == name], FREE[name][1]
    assert {finding["effect"] for finding in own} <= {"good"}, own
    assert any(news in finding["text"] for finding in own) if news else not own, own
    assert set(codes) == {0}
