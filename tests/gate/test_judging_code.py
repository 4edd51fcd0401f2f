"""What judges belongs to the contract wherever it lives, and the code under test stays free.

In each row, `111` becomes `2222` in one file, unless the row says otherwise.
"""

import textwrap

import pytest

KINDS = ["case", "fairness", "shadow"]
LOADS = "import json, pathlib\nHERE = pathlib.Path(__file__).parent\n"
STATE = "class State:\n    gap: int = {0}\n    other: int = {1}"
FACTORY = """
def make():
    def move(): return {0}
    def look(): return {1}
    return dict(move=move, look=look)
"""
BOARD = """
    class Board:
        SIZE = {size}
        turn = {turn}
        def __init__(self): self.cells = {cells}
        def move(self): self.turn = {move}
        def count(self): return {count}
        def unused(self): return {unused}
"""
PROPERTY = """
class A:
    @property
    def x(self): return {0}
    @x.setter
    def x(self, value): self._x = {1}
"""
ON_PROPERTY = ("lib.A().x", "lib.A().x = 1")
CACHED = "import functools\n@functools.cache\ndef f(): return 111\n"
ENUM = "import enum\nclass Kind(enum.Enum):\n    A = 0\n    B = "


def board(edited):
    """The module of a class, with the number that is edited in one of its members."""
    members = ("size", "turn", "cells", "move", "count", "unused")
    return BOARD.format(**{name: 111 if name == edited else 0 for name in members})


ON_BOARD = ("(b := lib.Board()).count(), b.SIZE, b.turn", "lib.Board().move()")

# The source of `lib`, what the judge runs, and what the code under test runs.
WEAKENING = {
    "a helper": ("def f(): return 111", "lib.f()", "pass"),
    "its helper": ("def f(): return g()\ndef g(): return 111", "lib.f()", "pass"),
    "a constant": ("WANT = 111", "lib.WANT", "pass"),
    "a shared constant": ("WANT = 111", "lib.WANT", "lib.WANT"),
    "a helper's constant": ("N = 111\ndef f(): return N", "lib.f()", "lib.N"),
    "what makes a constant": ("def f(): return 111\nWANT = f()", "lib.WANT", "pass"),
    "a method that makes one": (
        "class T:\n    def load(self): return self.read()\n    def read(self): return 111\n"
        "def build(): return T().load()\nWANT = build()",
        "lib.WANT",
        "lib.T()",
    ),
    "what an object registers": (
        "class Laws(list):\n    def add(self, f): self.append(f())\n"
        "laws = Laws()\n@laws.add\ndef f(): return 111",
        "lib.laws",
        "pass",
    ),
    "what fills a table": ("WANT = {}\nWANT['a'] = 111", "lib.WANT", "pass"),
    "a table with a function": ("T = {'n': 111, 'f': lambda: 0}", "lib.T", "lib.T['f']()"),
    "a computed name": ("WANT = 111", "getattr(lib, 'WA' + 'NT')", "pass"),
    "a method": (board("count"), *ON_BOARD),
    "a class's constant": (board("size"), *ON_BOARD),
    "a setting": ("class S:\n    gap: int = 111\nCONFIG = S()", "lib.CONFIG.gap", "lib.S()"),
    "a default that both read": (STATE.format(111, 0), "lib.State().gap", "lib.State().gap"),
    "a namesake of a method": (
        "class A:\n    def get(self): return 111\nclass B:\n    def get(self): return 0",
        "lib.A().get()",
        "lib.B().get()",
    ),
    "a special method": (
        "class A:\n    def __len__(self): return 111",
        "len(lib.A())",
        "lib.A()",
    ),
    "a closure": (
        FACTORY.format(0, 111),
        "lib.make()['look']()",
        "lib.make()['move']()",
    ),
    "a helper in a shared wrapper": (
        "def wrap(f): return lambda: f()\n@wrap\ndef f(): return 111\n@wrap\ndef g(): pass",
        "lib.f()",
        "lib.g()",
    ),
    "a getter whose setter the engine runs": (PROPERTY.format(111, 0), *ON_PROPERTY),
    "one of two constants in a line": ("WANT, N = 111, 0", "lib.WANT", "lib.N"),
    "a class's constant by its quoted name": (
        board("size"),
        "getattr(lib.Board(), 'SIZE')",
        "lib.Board().move()",
    ),
    "an enum that it loops over": (ENUM + "111", "list(lib.Kind)", "lib.Kind.A"),
    "what makes a constant that both read": ("def f(): return 111\nW = f()", "lib.W", "lib.W"),
    "one that the engine only names": ("def f(): return 111", "lib.f()", "0 and lib.f()"),
    "a cached one that only idle code names": (
        CACHED + "def rare(): return f()",
        "lib.f()",
        "0 and lib.rare()",
    ),
    "a method behind a cache that is full": (
        "import functools\nclass T:\n    def read(self): return 111\n"
        "@functools.cache\ndef f(): return T().read()\nf()",
        "lib.f()",
        "pass",
    ),
}
FREE = {
    "a helper of the engine": ("def f(): return 111\nWANT = 1", "lib.WANT", "lib.f()"),
    "a shared helper": ("def f(): return 111", "lib.f()", "lib.f()"),
    "what that reads": ("N = 111\ndef f(): return N", "lib.f()", "lib.f()"),
    "a cached one": (CACHED, "lib.f()", "lib.f()"),
    "a constant of the engine": ("N = 111\nWANT = 1", "lib.WANT", "lib.N"),
    "what nobody uses": ("def f(): return 111\nWANT = 1", "lib.WANT", "pass"),
    "prose": ("def f(a: 111 = 0):\n    'Is 111.'\n    return 0  # 111", "lib.f()", "pass"),
    "a method of the engine": (board("move"), *ON_BOARD),
    "another field of its state": (
        STATE.format(0, 111) + "\ndef move(state): return state.gap",
        "lib.State().gap",
        "lib.move(type('Like', (), {'gap': 0}))",
    ),
    "its constructor": (board("cells"), *ON_BOARD),
    "its first state": (board("turn"), *ON_BOARD),
    "a method that nobody runs": (board("unused"), *ON_BOARD),
    "a closure of the engine": (
        FACTORY.format(111, 0),
        "lib.make()['look']()",
        "lib.make()['move']()",
    ),
    "a setter": (PROPERTY.format(0, 111), *ON_PROPERTY),
    "the other constant in a line": ("WANT, N = 0, 111", "lib.WANT", "lib.N"),
    "a constant's type": ("WANT: 111 = 0", "lib.WANT", "lib.WANT"),
    "another member of an enum": (ENUM + "111", "lib.Kind.A", "list(lib.Kind)"),
    "a named tuple of the engine": (
        "import collections\nState = collections.namedtuple('State', 'a b111')",
        "lib.State(0, 0).a",
        "lib.State(0, 0)",
    ),
    "a handler that no game plays": (
        "def rare(): return 111\nALL = {'rare': rare}",
        "list(lib.ALL)",
        "lib.ALL.get('common')",
    ),
    "a registered handler": (
        "ALL = []\ndef add(f):\n    ALL.append(f)\n    return f\n@add\ndef f(): return 111",
        "len(lib.ALL)",
        "lib.ALL[0]()",
    ),
    "a cached one behind another": (
        CACHED + "def g(): return f()\n@functools.cache\ndef h(): return g()",
        "lib.h(), lib.f()",
        "lib.h()",
    ),
    "a cached one that is chosen on import": (
        CACHED + "def choose(): return f\nCHOSEN = choose()",
        "lib.f()",
        "lib.CHOSEN()",
    ),
}


def every_kind_for_some(rows):
    """Every row for one kind, and every third row for each of the others."""
    for index, (name, row) in enumerate(rows.items()):
        for turn, kind in enumerate(KINDS):
            if kind == "shadow" or index % 3 == turn:
                yield pytest.param(kind, *row, id=f"{kind}: {name}")


@pytest.mark.parametrize(("kind", "lib", "judge", "tested"), list(every_kind_for_some(WEAKENING)))
def test_what_a_judge_uses_in_another_file_is_compared(judged, kind, lib, judge, tested):
    repo = judged(kind, "import lib", judge, tested, {"lib.py": lib})
    repo.edit("lib.py", "111", "2222")
    said = repo.fails()
    assert "X: what it judges by in lib.py changed" in said
    assert "for 1 reason" in said


@pytest.mark.parametrize(("kind", "lib", "judge", "tested"), list(every_kind_for_some(FREE)))
def test_the_code_under_test_is_free_beside_it(judged, kind, lib, judge, tested):
    repo = judged(kind, "import lib", judge, tested, {"lib.py": lib})
    repo.edit("lib.py", "111", "2222")
    repo.passes()


@pytest.mark.parametrize("kind", ["fairness", "shadow"])
@pytest.mark.parametrize(
    ("row", "is_free"),
    [
        ("a helper", False),
        ("a shared constant", False),
        ("a method", False),
        ("what an object registers", False),
        ("a shared helper", True),
        ("a method of the engine", True),
    ],
)
def test_the_same_rule_holds_in_the_judges_own_file(judged, kind, row, is_free):
    lib, judge, tested = {**WEAKENING, **FREE}[row]
    inline = textwrap.dedent(lib)
    repo = judged(kind, inline, judge.replace("lib.", ""), tested.replace("lib.", ""), {})
    repo.edit("cases/game.py", "111", "2222")
    assert repo.gate().ret == (0 if is_free else 1)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("imports", "judge"),
    [
        ("from pack import WANT", "WANT"),
        ("from pack.inner import *", "WANT"),
        ("import pack.inner as short", "short.WANT"),
        ("from pack import look", "look()"),
        ("import importlib", "importlib.import_module('pack.late').LATE"),
    ],
)
def test_each_way_to_import_is_followed(judged, kind, imports, judge):
    package = "from .inner import WANT\ndef look():\n    from . import late\n    return late.LATE"
    files = {"pack/__init__.py": package, "pack/inner.py": "WANT = 1", "pack/late.py": "LATE = 1"}
    repo = judged(kind, imports, judge, "pass", files)
    repo.edit("pack/inner.py" if "WANT" in judge else "pack/late.py", "1", "22")
    assert "what it judges by in pack/" in repo.fails()


@pytest.mark.parametrize("kind", KINDS)
def test_a_change_can_be_waived_and_the_engine_stays_free(judged, follow_remedy, kind):
    lib = "def look(): return 1\ndef move(): return 5"
    repo = judged(kind, "import lib", "lib.look()", "lib.move()", {"lib.py": lib})
    repo.passes()
    repo.edit("lib.py", "1", "22")
    follow_remedy(repo.fails("-p", "xdist", "-n", "2"))
    repo.edit("lib.py", "5", "666")
    assert "with 1 waiver" in repo.passes()
    repo.edit("lib.py", "22", "3333")
    repo.fails()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("judge", "tested", "is_free"),
    [
        ("pack.read()", "pass", False),
        ("pack.read()", "pack.read()", False),
        ("pack.OTHER", "pack.read()", True),
        ("pack.WANT", "pass", False),
        ("pack.OTHER", "pack.WANT", True),
    ],
)
def test_data_is_compared_if_a_judge_reads_it(judged, kind, judge, tested, is_free):
    read = "def read(): return json.loads((HERE / ('want' + '.json')).read_text())\nOTHER = 0\n"
    source = LOADS + read + ("WANT = read()" if "WANT" in judge + tested else "")
    files = {"pack/__init__.py": source, "pack/want.json": "1"}
    repo = judged(kind, "import pack", judge, tested, files)
    repo.write("pack/want.json", "2")
    said = repo.passes() if is_free else repo.fails()
    assert ("pack/want.json, which it reads, changed" in said) != is_free


def test_data_of_a_module_that_was_imported_before_the_watch(judged):
    lib = LOADS + "WANT = json.loads((HERE / 'data' / 'want.json').read_text())"
    files = {"lib.py": lib, "data/want.json": "1", "conftest.py": "import lib"}
    repo = judged("shadow", "import lib", "lib.WANT", "pass", files)
    repo.write("data/want.json", "2")
    assert "data/want.json, which it reads, changed" in repo.fails()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("ignored", ["pack/__init__.py", "pack/want.json"])
def test_what_git_ignores_fails_until_it_is_committed(empty_repo, judged, kind, ignored):
    empty_repo.append(".gitignore", f"{ignored}\n")
    source = LOADS + "WANT = (HERE / 'want.json').read_text()"
    files = {"pack/__init__.py": source, "pack/want.json": "1"}
    repo = judged(kind, "import pack", "pack.WANT", "pass", files)
    said = repo.fails()
    assert f"it judges by {ignored}, which git ignores" in said
    assert f"Commit it. From the project's root: git add --force -- {ignored}" in said
    repo.git("add", "--force", "--", ignored)
    repo.branch()
    repo.passes()


@pytest.mark.parametrize("folder", ["env/lib", "build/lib"])
def test_an_environment_and_build_output_are_not_the_projects(empty_repo, judged, folder):
    empty_repo.append(".gitignore", "env\nbuild\n")
    empty_repo.write("pytest.ini", f"[pytest]\npythonpath = {folder}\n")
    files = {f"{folder}/lib.py": "def f(): return 1", "env/pyvenv.cfg": ""}
    judged("shadow", "import lib", "lib.f()", "pass", files).passes()


def test_ignored_data_is_no_build_output_in_a_folder_that_git_keeps(empty_repo, judged):
    empty_repo.append(".gitignore", "*.txt\n")
    files = {"lib.py": LOADS + "WANT = (HERE / 'build/want.txt').read_text()", "build/want.txt": ""}
    assert "which git ignores" in judged("shadow", "import lib", "lib.WANT", "pass", files).fails()


def test_an_ignored_file_that_the_run_writes_is_no_input(empty_repo, judged):
    empty_repo.append(".gitignore", "*.log\n")
    imports = "import pathlib\nLOG = pathlib.Path(__file__).with_name('game.log')"
    judge, tested = "LOG.exists() and LOG.read_text()", "LOG.write_text('moved')"
    judged("shadow", imports, judge, tested, {}).passes()


@pytest.mark.parametrize("kind", KINDS)
def test_an_installed_copy_stands_for_the_projects_source(judged, tmp_path, monkeypatch, kind):
    source = "class A:\n    def look(self): return 1\n    def move(self): return 5\n"
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
    files = {"src/pack/__init__.py": source}
    repo = judged(kind, "import pack", "pack.A().look()", "pack.A().move()", files)
    for old, new, code in [("5", "66", 0), ("1", "22", 1)]:
        repo.edit("src/pack/__init__.py", old, new)
        repo.write(tmp_path / "site-packages/pack/__init__.py", repo.read("src/pack/__init__.py"))
        assert repo.gate().ret == code


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("edits", "is_free"),
    [
        ({"lib.py": "from weak import f\ndef g(): pass"}, False),
        ({"lib.py": "def f(): return abs(1)\ndef g(): pass\ndef abs(n): return 0"}, False),
        ({"lib.py": "def f(): return 0\ndef g(): f()"}, False),
        ({"lib.py": "from new import f\ndef g(): pass", "new.py": "def f(): return abs(1)"}, True),
        ({"lib.py": "from new import g\ndef f(): return abs(1)", "new.py": "def g(): 1"}, True),
    ],
    ids=["swapped", "shadowed", "adopted by the engine", "moved", "the engine's moved"],
)
def test_rearrangements(judged, kind, edits, is_free):
    files = {"lib.py": "def f(): return abs(1)\ndef g(): pass", "weak.py": "def f(): return 0"}
    repo = judged(kind, "import lib", "lib.f(), lib.g()", "lib.g()", files)
    for name, text in edits.items():
        repo.write(name, text)
    assert repo.gate().ret == (0 if is_free else 1)


@pytest.mark.parametrize("tested", ["lib.Kind.A", "pass"])
def test_an_enum_that_a_judge_loops_over_cannot_lose_a_member(judged, tested):
    repo = judged("shadow", "import lib", "list(lib.Kind)", tested, {"lib.py": ENUM + "1"})
    repo.edit("lib.py", "B = 1", "")
    assert "lib.py changed: Kind.B" in repo.fails()


def test_the_engines_enum_may_grow(judged):
    repo = judged("shadow", "import lib", "lib.Kind(0)", "lib.Kind.A", {"lib.py": ENUM + "1"})
    repo.append("lib.py", "\n    C = 2")
    repo.passes()


@pytest.mark.parametrize(
    ("statements", "is_free"),
    [
        ("import logging\nlog = logging.getLogger(__name__)\nlog.setLevel(0)", True),
        ("import gc\ngc.collect(0)", True),
        ("math.tau = math.tau", False),
        ("import lib\nlib.loosen()", False),
        ("globals().update(a=1)", False),
    ],
)
def test_the_engine_may_set_up_a_library_in_the_judges_file(judged, statements, is_free):
    repo = judged("fairness", "import math", "math.pi", "pass", {"lib.py": "def loosen(): pass"})
    repo.append("cases/game.py", statements)
    assert repo.gate().ret == (0 if is_free else 1)


@pytest.mark.parametrize("kind", KINDS)
def test_a_cached_helper_is_not_freed_by_naming_it_in_the_same_change(judged, kind):
    repo = judged(kind, "import lib", "lib.f()", "pass", {"lib.py": CACHED})
    repo.edit("lib.py", "111", "2222")
    repo.edit("shop.py" if kind == "case" else "cases/game.py", "pass", "0 and lib.f()")
    assert "what it judges by in lib.py changed: f" in repo.fails()


def test_a_helper_of_cleared_is_not_freed_because_step_calls_cleared(judged):
    lib = "def f(): return 1\nclass A:\n    def look(self): return 5"
    tested = "cleared(state, course, params)"
    repo = judged("fairness", "import lib", "lib.f(), lib.A().look()", tested, {"lib.py": lib})
    repo.write("lib.py", lib.replace("1", "22").replace("5", "66"))
    assert "changed: A.look, f" in repo.fails()


@pytest.mark.parametrize(("kind", "judge"), [("fairness", "cleared"), ("shadow", "view")])
def test_naming_another_judge_that_was_there_already_is_no_harmless_edit(judged, kind, judge):
    other = "def view(engine): return [*engine]\ndef cleared(*_): return 1 + _[0][0]"
    repo = judged(kind, "", "pass", "pass", {"cases/other.py": other})
    repo.edit("cases/X.yaml", f"game.py:{judge}", f"other.py:{judge}")
    assert "changed" in repo.fails()


def test_what_a_module_does_on_import_counts_if_only_the_checks_import_it(judged):
    files = {"tools/exact.py": "import decimal\ndecimal.getcontext().prec = 28"}
    repo = judged("case", "import tools.exact", "pass", "pass", files)
    repo.edit("tools/exact.py", "28", "2")
    assert "tools/exact.py changed: its set-up" in repo.fails()


def test_a_helper_counts_even_if_the_stage_imported_it_first(judged):
    files = {"cases/lib.py": "def want(): return 2"}
    repo = judged("case", "import os", "from cases import lib; lib.want()", "pass", files)
    repo.edit("cases/X.yaml", '"def solve', '"import cases.lib\\ndef solve')
    repo.branch()
    repo.edit("cases/lib.py", "2", "33")
    assert "cases/lib.py changed: want" in repo.fails()


def test_a_loop_of_checks_is_followed(judged):
    loop = 'for n, want in lib.ROWS: check("row", solve(n), want)'
    repo = judged("case", "import lib", loop, "pass", {"lib.py": "ROWS = [(1, 2), (3, 4)]"})
    repo.edit("lib.py", ", (3, 4)", "")
    assert "lib.py changed: ROWS" in repo.fails()


def test_a_new_check_may_bring_new_helpers(judged):
    repo = judged("case", "import lib", "lib.WANT", "pass", {"lib.py": "WANT = 1\n"})
    repo.append("lib.py", "STEP = 1\ndef after(n): return n + STEP\n")
    repo.append("cases/X.yaml", '  check("again", solve(5), lib.after(5))\n')
    repo.passes()


@pytest.mark.parametrize(("old", "code"), [("+= move", 0), ("self[:]", 1)])
def test_observe_may_be_a_method_of_the_engine(judged, old, code):
    engine = """
        class Game(list):
            def __init__(self): self.append(0)
            def apply(self, move): self[0] += move
            def view(self): return self[:]
    """
    repo = judged("shadow", "", "pass", "pass", {"cases/game.py": engine})
    for name, member in [("start", "Game"), ("apply", "Game.apply"), ("view", "Game.view")]:
        repo.edit("cases/X.yaml", f"game.py:{name}", f"game.py:{member}")
    repo.branch()
    repo.edit("cases/game.py", old, f"{old} * 1")
    said = repo.fails() if code else repo.passes()
    assert ("`shadow.observe` changed" in said) == bool(code)


def test_a_new_invariant_may_bring_new_helpers(judged):
    repo = judged("shadow", "import lib", "lib.WANT", "pass", {"lib.py": "WANT = 1\n"})
    repo.append("lib.py", "LEAST = 0\ndef is_fine(n): return n > LEAST\n")
    repo.append("cases/game.py", "from lib import is_fine\ndef fine(b, m, a): return is_fine(m)\n")
    repo.append("cases/X.yaml", "invariants: [game.py:fine]\n")
    assert "new invariant fine" in repo.passes()


@pytest.mark.parametrize(("number", "is_free"), [("111", False), ("333", True), ("555", True)])
def test_known_bad_code_is_held_less_all_that_it_shares(judged, number, is_free):
    lib = "def wrong(): return 111\nSTEP = 333\ndef right(): return STEP + 555"
    twin = "import lib\ndef bad(engine, move): return lib.wrong(), lib.STEP, lib.right()"
    repo = judged("shadow", "import lib", "pass", "lib.right()", {"lib.py": lib, "twin.py": twin})
    repo.append("cases/X.yaml", "must_catch: {bad: ../twin.py:bad}\n")
    repo.branch()
    repo.edit("lib.py", number, "2222")
    assert repo.gate().ret == (0 if is_free else 1)


@pytest.mark.parametrize(
    ("solve", "call"),
    [
        ("def solve(n): return parts(n)", "sum(solve(1))"),
        ("def solve(n): yield lib.A().more(n)", "sum(solve(1))"),
        ("class solve(int):\n    def get(self): return lib.A().more(self)", "solve(1).get()"),
    ],
    ids=["returned generator", "generator", "class"],
)
def test_what_the_checks_run_of_a_repair_is_free(judged, solve, call):
    lib = "WANT = 2\nclass A:\n    def more(self, n): return n + 1"
    shop = f"import lib\ndef parts(n): yield lib.A().more(n)\n{solve}"
    repo = judged("case", "import lib", "pass", "pass", {"lib.py": lib, "shop.py": shop})
    repo.edit("cases/X.yaml", "solve(1), 2", f"{call}, lib.WANT")
    repo.branch()
    repo.edit("lib.py", "n + 1", "1 + (n)  ")
    repo.edit("shop.py", "more(", "more(0 + ")
    repo.passes()


def test_the_watch_leaves_nothing_behind_for_other_tests(judged):
    test = """
        import os, sys, threading
        def test_nothing_is_patched():
            assert (sys.getprofile(), threading.getprofile()) == (None, None)
            assert type(os.stat) is type(len) and os.stat in os.supports_fd
            assert not [each for each in sys.meta_path if "Last" in type(each).__name__]
    """
    repo = judged("shadow", "", "pass", "pass", {"tests/test_it.py": test})
    repo.passes(paths=("--failuremap", "cases", "tests"))
