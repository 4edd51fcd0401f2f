"""The TypeScript engine in lockstep with the Python one."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

CONTRACT = "examples/territory/parity.yaml"

pytestmark = pytest.mark.usefixtures("project")


@pytest.fixture(autouse=True)
def _needs_typescript(require):
    node = require(shutil.which("node"), "Node")
    strips = subprocess.check_output([node, "-p", "!!process.features.typescript"])
    require(strips.strip() == b"true", "a Node that strips types")


def test_the_engines_agree_and_the_games_reach_what_matters(pytester):
    result = pytester.runpytest_subprocess("--failuremap", "-v", CONTRACT)
    result.assert_outcomes(passed=16)
    for name in ("capture", "region", "forced-elimination"):
        result.stdout.fnmatch_lines([f"*::cover::{name} PASSED*"])


def test_a_fault_in_forced_elimination_is_found_shrunk_and_replayed(project, pytester):
    whole_cap = "const rings = capOf(game.stacks.get(cell)!);"
    project("examples/territory/typescript/engine.ts", whole_cap, "const rings = 1;")
    project(CONTRACT, "seed: 45", "seed: 45, shrink: 1000")
    game = f"{CONTRACT}::territory-typescript::playout::game-1"
    output = pytester.runpytest_subprocess("--failuremap", game).stdout.str()
    found_at, shrunk_to = map(int, re.search(r"move (\d+).*shrunk to (\d+)", output).groups())
    assert shrunk_to < found_at
    words = shlex.split(re.search(r"replay +failuremap (.*)", output)[1])
    replayed = pytester.run(sys.executable, "-m", "pytest_failuremap", *words)
    assert replayed.ret == 1
    replayed.stdout.fnmatch_lines([f"{shrunk_to}. *", "  FAILED *on result[[]0].rings*"])
