import os
import re
import shlex
import shutil
import subprocess
import textwrap
from importlib import import_module

import pytest

# pytester forgets what a run imports, and every run would load these again.
for _module in ("jsonschema", "yaml"):
    import_module(_module)
for _module in (
    *("_adapter.gate", "_kinds.case.gate", "_kinds.fairness.checks", "_kinds.fairness.terms"),
    *("_kinds.shadow.checks", "_usage.outlines.javascript"),
):
    import_module(f"pytest_failuremap.{_module}")

PAGES = """\
failuremap: case
id: PG-1
title: The last partial page is dropped
variants: [1, 2, 3]
broken: |
  def solve(total, size):
      return total // size
attempt: |
  def solve(total, size):
      return total // size + 1
checks: |
  size = 10
  check("partial page", solve(10 * N + 1, size), N + 1)
  check("exact fit", solve(10 * N, 10), N)
  check("empty", solve(0, 10), 0)
"""
REPAIR = "def solve(total, size):\n    return -(-total // size)\n"


class Repo:
    """A real git repository, with the project in its top folder."""

    def __init__(self, pytester, path):
        self.pytester = pytester
        self.path = path

    def git(self, *words, cwd=None):
        done = subprocess.run(["git", *words], cwd=cwd or self.path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())

    def read(self, name):
        return (self.path / name).read_text()

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def append(self, name, text):
        self.write(name, self.read(name) + text)

    def remove(self, name):
        (self.path / name).unlink()

    def move(self, old, new):
        os.renames(self.path / old, self.path / new)

    def case(self, name, id_):
        self.write(name, PAGES.replace("PG-1", id_))

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message=Work")

    def branch(self):
        """Commit what there is to main, and start a pull request from it."""
        self.git("checkout", "--quiet", "-B", "main")
        self.commit()
        self.git("checkout", "--quiet", "-B", "work")

    def gate(self, *options, paths=("--failuremap", "cases"), ref="main"):
        result = self.pytester.runpytest(*paths, f"--failuremap-gate={ref}", "-q", *options)
        result.text = "\n".join(result.outlines + result.errlines)
        result.gate = result.text.partition(" failuremap gate ")[2]
        return result

    def passes(self, *options, **where):
        result = self.gate(*options, **where)
        assert result.ret == 0, result.text
        assert "The gate passed" in result.gate
        return result.gate

    def fails(self, *options, **where):
        result = self.gate(*options, **where)
        assert result.ret == 1, result.text
        assert "The gate failed" in result.gate
        return result.gate

    def refuses(self, *options, **where):
        result = self.gate(*options, **where)
        assert result.ret == pytest.ExitCode.USAGE_ERROR, result.text
        assert "passed" not in result.text
        return result.text


@pytest.fixture(scope="module")
def start_repo(tmp_path_factory):
    def start_repo(path, pytester=None):
        repo = Repo(pytester, path)
        repo.git("init", "--quiet", "--initial-branch=main")
        repo.write("pytest.ini", "[pytest]\n")
        repo.write(".gitignore", "__pycache__\n/runpytest-*\n/stdout\n/stderr\n")
        return repo

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path_factory.getbasetemp()))
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "Test")
            patch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
        # Without other plugins, a run takes a fraction of the time.
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        patch.setenv("PYTEST_PLUGINS", "pytest_failuremap._plugin")
        for name in ("GITHUB_ACTIONS", "GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"):
            patch.delenv(name, raising=False)
        yield start_repo


@pytest.fixture
def empty_repo(pytester, start_repo):
    return start_repo(pytester.path, pytester)


@pytest.fixture
def repo(empty_repo):
    """On a branch from main, which has a marked case, PG-1, and an open one, PG-2."""
    empty_repo.case("cases/PG-1.yaml", "PG-1")
    empty_repo.case("cases/more/PG-2.yaml", "PG-2")
    empty_repo.write("cases/repairs/PG-1.py", REPAIR)
    empty_repo.write("cases/failuremap.yaml", "expect_pass: [PG-1]\n")
    empty_repo.branch()
    return empty_repo


@pytest.fixture
def follow_remedy(cli):
    """Run the `failuremap waive` command that the gate printed."""

    def follow_remedy(said):
        ran = cli(
            *shlex.split(re.search(r"failuremap (waive .*)", said)[1].replace("TEXT", "Meant"))
        )
        assert ran.code == 0, ran.err

    return follow_remedy


CONTRACTS = {
    "case": """\
failuremap: case
id: X
setup: |
{imports}
broken: "def solve(n): return n"
checks: |
  {judge}
  check("one more", solve(1), 2)
""",
    "shadow": """\
failuremap: shadow
id: X
canonical: {{start: model.py:start, apply: model.py:apply, observe: model.py:view}}
shadow: {{start: game.{suffix}:start, apply: game.{suffix}:apply, observe: game.{suffix}:view}}
playouts: {{moves: model.py:moves, games: 1, max_moves: 3}}
""",
    "fairness": """\
failuremap: fairness
id: X
sequence: model.py:course
transitions: 3
extremes: false
player:
  start: game.{suffix}:start
  step: game.{suffix}:step
  cleared: game.{suffix}:cleared
  inputs: [none]
""",
}
MODEL = """
def start(): return [0]
def apply(engine, move): engine[0] += move
def view(engine): return engine
def moves(engine): return [1]
def course(random, params):
    while True:
        yield {"x": 1}
"""
GAMES = {
    "py": """
{imports}
def start(params=None): return [0]
def apply(engine, move):
    {tested}
    engine[0] += move
def step(state, given, course, params):
    {tested}
    return [state[0] + 1]
def view(engine):
    {judge}
    return engine
def cleared(state, course, params):
    {judge}
    return state[0]
""",
    "mjs": """
{imports}
export const start = () => [0];
export function apply(engine, move) {{ {tested}; engine[0] += move; }}
export function step(state) {{ {tested}; return [state[0] + 1]; }}
export function view(engine) {{ {judge}; return engine; }}
export function cleared(state) {{ {judge}; return state[0]; }}
""",
    "cjs": """
{imports}
const start = () => [0];
function apply(engine, move) {{ {tested}; engine[0] += move; }}
function step(state) {{ {tested}; return [state[0] + 1]; }}
function view(engine) {{ {judge}; return engine; }}
module.exports = {{ start, apply, step, view, cleared(state) {{ {judge}; return state[0]; }} }};
""",
}


@pytest.fixture
def judged(empty_repo, require):
    """Commit a contract whose judge runs one statement, and whose code under test another."""

    def judged(kind, imports, judge, tested, files, suffix="py"):
        repo = empty_repo
        if suffix != "py":
            require(shutil.which("node"), "Node")
        code = {"imports": imports, "judge": judge, "tested": tested, "suffix": suffix}
        if kind == "case":
            repo.write("cases/failuremap.yaml", "expect_pass: [X]\nrepairs: {X: 'shop:solve'}\n")
            repo.write("shop.py", f"{imports}\ndef solve(n):\n    {tested}\n    return n + 1\n")
            code["imports"] = textwrap.indent(imports, "  ")
        else:
            repo.write("cases/model.py", MODEL)
            repo.write(f"cases/game.{suffix}", GAMES.get(suffix, GAMES["mjs"]).format(**code))
        repo.write("cases/X.yaml", CONTRACTS[kind].format(**code))
        for name, text in files.items():
            repo.write(name, textwrap.dedent(text))
        repo.branch()
        return repo

    return judged
