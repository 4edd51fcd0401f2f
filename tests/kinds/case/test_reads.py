"""Results name the files that `setup` and `checks` themselves read, and no others."""

import os

import pytest

GOLDEN = "shop/golden.json"
OPEN = "import shop\nopen(shop.__path__[0] + '/{}').close()\n"


@pytest.fixture
def reads(cases):
    cases.write("shop/__init__.py", "")
    cases.write(GOLDEN, "[]")
    cases.write("shop/loader.py", "def load(path):\n    open(path).close()\n")
    cases.repair()

    def reads(path=None, reports_reads=True, isolation="auto", **fields):
        path = path or cases.short(**fields)
        results = cases.judge(path, reports_reads=reports_reads, isolation=isolation).values()
        assert [result.message for result in results if result.outcome == "failed"] == []
        opened = {each for result in results for each in result.reads}
        return opened, {each for result in results for each in result.imports}

    return reads


@pytest.mark.parametrize(
    ("setup", "opened"),
    [
        (OPEN.format("golden.json"), {GOLDEN}),
        ("import pkgutil\npkgutil.get_data('shop', 'golden.json')\n", {GOLDEN}),
        ("import shop, os\nos.listdir(shop.__path__[0])\n", {"shop/"}),
        (
            "import shop\ntry:\n    open(shop.__path__[0] + '/gone')\nexcept OSError:\n    pass\n",
            {"shop/gone"},
        ),
        ("import shop.loader\nshop.loader.load(shop.__path__[0] + '/golden.json')\n", {GOLDEN}),
        ("import json, decimal\nopen('own', 'w').close()\nopen('own').close()\n", set()),
    ],
    ids=["open", "pkgutil", "folder", "missing", "through a helper", "scratch"],
)
def test_what_setup_opens(reads, setup, opened):
    assert reads(setup=setup) == (opened, set())


def test_nothing_is_watched_unless_it_is_wanted(reads):
    assert reads(setup=OPEN.format("golden.json"), reports_reads=False) == (set(), set())


def test_what_the_code_under_test_reads_is_free(cases, reads):
    reading = OPEN.format("golden.json")
    inside = "def solve(total, size):\n    open(shop.__path__[0] + '/golden.json').close()\n"
    cases.write("cases/repairs/neighbour.py", reading)
    cases.repair(f"import neighbour\n{reading}{inside}    return -(-total // size)\n")
    assert reads(broken=f"{reading}{inside}    return 0\n") == (set(), set())


def test_a_repair_beside_the_cases_is_free(cases, reads):
    cases.write("cases/paging.py", cases.FIXED)
    cases.write("cases/failuremap.yaml", "repairs:\n  PG-001: cases.paging:solve\n")
    assert reads(setup="import cases.paging\n") == (set(), set())


def test_in_a_published_script_all_but_solve_is_the_checks(cases, reads):
    solve = "def solve(total, size):\n    open(shop.__path__[0] + '/loader.py').close()\n"
    source = cases.script(solve, above=OPEN.format("golden.json"))
    path = cases.save({"id": "PG-001", "implementations": {"broken": {"source": source}}})
    assert reads(path) == ({GOLDEN}, set())


@pytest.mark.parametrize(
    ("code", "opened"),
    [
        ("os.chdir(SHOP)\nopen('golden.json').close()", {GOLDEN}),
        ("os.chdir(SHOP)\nos.listdir()", {"shop/"}),
        ("os.path.exists(SHOP / 'gone')", {"shop/gone"}),
        ("os.access(SHOP / 'gone', os.R_OK)", {"shop/gone"}),
        ("os.access(SHOP / 'loader.py', os.X_OK)", set()),
        ("(SHOP / 'gone').is_file()", {"shop/gone"}),
        ("os.path.lexists(SHOP / 'gone')", {"shop/gone"}),
        ("os.path.exists(SHOP / 'loader.py')", set()),
        (
            "from concurrent.futures import ThreadPoolExecutor\n"
            "ThreadPoolExecutor().submit((SHOP / 'golden.json').read_text).result()",
            {GOLDEN},
        ),
        (
            "import sqlite3\n"
            "sqlite3.connect((SHOP / 'golden.json').as_uri() + '?mode=ro', uri=True)",
            {GOLDEN},
        ),
        (
            "import sqlite3\n"
            "sqlite3.connect((SHOP / 'golden.json').as_uri().encode() + b'?mode=ro', uri=True)",
            {GOLDEN},
        ),
    ],
    ids=[
        "chdir",
        "own folder",
        "exists",
        "access",
        "no access",
        "pathlib",
        "lexists",
        "is there",
        "thread",
        "URI",
        "URI as bytes",
    ],
)
def test_less_direct_reads(reads, code, opened):
    setup = f"import os, pathlib, shop\nSHOP = pathlib.Path(shop.__path__[0])\n{code}\n"
    assert reads(setup=setup) == (opened, set())


def test_a_helper_that_is_missed_counts(reads):
    setup = "try:\n    import cases.more\nexcept ImportError:\n    pass\n"
    assert reads(setup=setup) == (set(), {"cases/more.py", "cases/more/__init__.py"})


@pytest.mark.skipif(os.name != "posix", reason="uses a POSIX shell")
@pytest.mark.parametrize(
    ("code", "is_read"),
    [
        ("subprocess.run(['cat', CASES / 'my table.csv'])", True),
        ("subprocess.run(['cat', 'my table.csv', 'gone.csv'], cwd=CASES)", True),
        ("subprocess.run(['true', f'--data={CASES}/my table.csv'])", True),
        ("subprocess.run(f'cat \"{CASES}/my table.csv\"', shell=True)", True),
        ("os.system(f'cat \"{CASES}/my table.csv\"')", True),
        ("os.system(f'cat \"{CASES}/my table.csv\"|head -1')", True),
        ("os.system(f'cd {CASES} && cat <\"my table.csv\"')", True),
        ("subprocess.run(['cat', CASES.parent / 'shop/loader.py'])", False),
    ],
    ids=["argument", "folder", "option", "shell", "system", "pipe", "cd", "production code"],
)
@pytest.mark.parametrize("is_gone", [False, True], ids=["there", "gone"])
def test_a_file_of_the_cases_that_is_given_to_a_program(cases, reads, code, is_read, is_gone):
    table = cases.write("cases/my table.csv", "")
    cases.write("cases/other.csv", "")
    if is_gone:
        table.unlink()
    setup = f"import os, pathlib, subprocess\nCASES = pathlib.Path({str(table.parent)!r})\n{code}\n"
    opened, _ = reads(setup=setup, isolation="process")
    assert ("cases/my table.csv" in opened) == is_read
    assert not {"cases/other.csv", "shop/loader.py"} & opened
