"""No kind passes on an installed copy that differs from the project's source."""

import subprocess

import pytest

GOOD = """
def solve(n): return n + 1
def gaps(random, params):
    while True:
        yield {"gap": 30}
def start(params=None): return 0
def step(state, given, course, params): return state + 1
def cleared(state, course, params): return state
def moves(state): return [1]
def engine(state, move): return state + move
def quick(state, move): return move + state
"""
GLUE = """
from arena import cleared, engine, gaps, moves, start, step
"""
LAZY = """
def gaps(random, params):
    import arena
    return arena.gaps(random, params)
def start(): return 0
def moves(state): return [1]
def engine(state, move): return state + move
def quick(state, move):
    import arena
    return arena.quick(state, move)
"""
PLAYOUTS = "playouts: {start: start, moves: moves, games: 1, max_moves: 2}"
RULES = "transitions: 5\nrules: {room: {holds: gap > 20}}"
CONTRACTS = {
    "case": "failuremap: case\nbroken: 'def solve(n): return n'\nchecks: check('a', solve(1), 2)",
    "sequence": f"failuremap: fairness\nsequence: arena:gaps\n{RULES}",
    "sequence through a file": f"failuremap: fairness\nsequence: glue.py:gaps\n{RULES}",
    "sequence that imports late": f"failuremap: fairness\nsequence: lazy.py:gaps\n{RULES}",
    "player": "failuremap: fairness\ntrace: run.csv\n"
    "player: {start: 'arena:start', step: 'arena:step', cleared: 'arena:cleared', inputs: [0]}",
    "shadow": f"failuremap: shadow\nmodule: arena\ncanonical: engine\nshadow: quick\n{PLAYOUTS}",
    "shadow that imports late": "failuremap: shadow\nmodule: lazy.py\n"
    f"canonical: engine\nshadow: quick\n{PLAYOUTS}",
    "regression": """\
failuremap: regression
tests: [tests/test_solve.py::test_one_more]
broken: |
  --- a/src/arena/__init__.py
  +++ b/src/arena/__init__.py
  @@ -2,1 +2,1 @@
  -def solve(n): return n + 1
  +def solve(n): return n
""",
}


@pytest.mark.parametrize("name", CONTRACTS)
def test_every_kind_refuses_a_stale_install(cases, pytester, tmp_path, monkeypatch, name):
    cases.write("pytest.ini", "[pytest]\n")
    cases.write("src/arena/__init__.py", GOOD)
    test = "from arena import solve\ndef test_one_more(): assert solve(1) == 2\n"
    cases.write("tests/test_solve.py", test)
    cases.write("cases/glue.py", GLUE)
    cases.write("cases/lazy.py", LAZY)
    cases.write("cases/run.csv", "previous_y,next_y\n0,1\n")
    cases.write("cases/X.yaml", f"id: X\n{CONTRACTS[name]}\n")
    if name == "case":
        cases.write("cases/failuremap.yaml", "expect_pass: [X]\nrepairs: {X: 'arena:solve'}\n")
    subprocess.run(["git", "init", "--quiet"], check=True)
    cases.write(tmp_path / "installed/arena/__init__.py", f"{GOOD}\nVERSION = 0\n")

    monkeypatch.setenv("PYTHONPATH", str(cases.root / "src"))
    assert pytester.runpytest_subprocess("--failuremap", "cases").ret == 0
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "installed"))
    result = pytester.runpytest_subprocess("--failuremap", "cases")
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*installed?arena?__init__.py*"])
