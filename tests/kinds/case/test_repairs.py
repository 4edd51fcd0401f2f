import json
import sys

import pytest

PASSES = ["passed"] * 3


def answering(value):
    return f"def solve(total, size):\n    return {value!r}\n"


def test_the_order_of_lookup(cases):
    path = cases.short(folder="cases/deep", family="paging/rows", fixed=answering("record"))
    cases.write("elsewhere.py", answering("ledger"))
    places = {
        "option": cases.write("first/PG-001.py", answering("option")),
        "ledger": cases.write("failuremap.yaml", "repairs: {PG-001: elsewhere.py}"),
        "id": cases.repair(answering("id")),
        "family": cases.repair(answering("family"), id="paging-rows"),
        "record": path,
    }
    for name, file in places.items():
        assert cases.judge(path, repairs=cases.root / "first")["fixed::exact-fit"].actual == repr(
            name
        )
        file.unlink()


@pytest.mark.parametrize("reference", ["gone.py", "gone.module:f", "json:gone", "cases/repairs"])
def test_a_ledger_repair_that_cannot_be_found_fails_even_as_a_draft(cases, reference):
    cases.repair()
    cases.write("failuremap.yaml", f"repairs:\n  PG-001: {reference}\n")
    result = cases.judge(cases.short())["fixed::exact-fit"]
    assert (result.outcome, result.status) == ("failed", "no-solve")


@pytest.mark.parametrize("isolation", ["auto", "process"])
@pytest.mark.parametrize("package_marker", ["__init__.py", "other.py"])
def test_production_code_imports_its_package_and_numpy(cases, isolation, package_marker):
    cases.write(f"src/shop/{package_marker}", "")
    cases.write("src/shop/maths.py", "import numpy\nceil = numpy.ceil\n")
    code = "from .maths import ceil\ndef page_count(t, s):\n    return ceil(t / s).astype(int)\n"
    cases.write("src/shop/paging.py", code)
    cases.write("cases/failuremap.yaml", "repairs: {PG-001: 'shop.paging:page_count'}")
    settings = {"pythonpath": (cases.root / "src",), "isolation": isolation, "timeout": 60}
    assert cases.statuses(cases.short(), **settings) == PASSES


def test_a_repair_imports_its_neighbours(cases):
    cases.repair(cases.FIXED, id="common")
    cases.repair("from common import solve\n")
    assert cases.statuses(cases.short()) == PASSES


def test_a_repair_may_use_the_standard_library_in_the_sandbox(cases):
    cases.repair(
        """
        import asyncio, concurrent.futures, decimal, hashlib, random, sqlite3, uuid
        async def pages(total, size):
            return -(-total // size)
        def solve(total, size):
            sqlite3.connect(uuid.uuid4().hex).execute("create table rows(n)")
            with concurrent.futures.ThreadPoolExecutor() as pool:
                return pool.submit(asyncio.run, pages(total, size)).result()
        """
    )
    assert cases.statuses(cases.short(), timeout=60) == PASSES


@pytest.mark.parametrize(
    "checks",
    ["check('mine', 1, 2)\n", "def main():\n    check('mine', solve(1, 0), 2)\nmain()\n", ""],
)
def test_an_edited_copy_of_the_whole_script(cases, checks):
    path = cases.save(cases.record())
    cases.repair(cases.script(cases.FIXED, checks), id="PG-002")
    assert cases.statuses(path) == PASSES
    cases.repair(cases.script(cases.BROKEN, "check('easy', 1, 1)\n"), id="PG-002")
    assert cases.statuses(path) == ["mismatch", "passed", "passed"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_a_repair_file_as_editors_save_it(cases, encoding):
    text = f"# coding: latin-1\n# é\n{cases.FIXED}".replace("\n", "\r\n")
    cases.repair(text.encode(encoding))
    assert cases.statuses(cases.short()) == PASSES


@pytest.mark.parametrize(
    ("standing", "repair", "outcome"),
    [
        ("", None, "skipped"),
        ("all", None, "skipped"),
        ("PG-001", None, "failed"),
        ("", "BROKEN", "xfailed"),
        ("", "FIXED", "passed"),
        ("all", "BROKEN", "failed"),
        ("PG-001", "BROKEN", "failed"),
        ("PG-001", "FIXED", "passed"),
    ],
)
def test_outcomes(cases, standing, repair, outcome):
    if repair:
        cases.repair(getattr(cases, repair))
    results = cases.judge(cases.short(), expect_pass=frozenset(standing.split()))
    assert results["fixed::partial-page"].outcome == outcome


def test_a_large_value_shows_where_it_first_differs(cases):
    path = cases.short(
        broken="def solve():\n    return {}\n",
        attempt=None,
        checks="check('big', solve(), {'rows': [{'n': n} for n in range(99)]})\n",
    )
    cases.repair("def solve():\n    return {'rows': [{'n': n % 70} for n in range(99)]}\n")
    assert cases.judge(path)["fixed::big"].message == "at ['rows'][70]['n']: expected 70, got 0"


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_the_awkward_repairs(cases, shared, monkeypatch, start_method):
    monkeypatch.setenv("FAILUREMAP_START_METHOD", start_method)
    record = shared / "published/FA-98381.json"
    wrong = {}
    for line in (shared / "inputs/repairs.jsonl").read_text().splitlines():
        sample = json.loads(line)
        folder = cases.repair(sample["solution"].encode(), id="FA-98381").parent
        statuses = cases.statuses(record, repairs=folder, timeout=2)
        first = next((status for status in statuses if status != "passed"), "passed")
        if (statuses.count("passed"), first) != (sample["want"], sample["want_status"] or first):
            wrong[sample["name"]] = statuses
    assert wrong == {}


def test_production_code_in_a_file_borrows_nothing_from_the_case(cases):
    path = cases.short(setup="import math\n")
    forgetful = "def pages(total, size):\n    return math.ceil(total / size)\n"
    cases.write("tools.py", forgetful)
    cases.write("failuremap.yaml", "repairs: {PG-001: 'tools.py:pages'}")
    assert cases.statuses(path) == ["exception"] * 3
    cases.write("src/shop/__init__.py", "import math\n")
    cases.write("src/shop/paging.py", f"from . import math\n{forgetful}")
    cases.write("failuremap.yaml", "repairs: {PG-001: 'src/shop/paging.py:pages'}")
    assert cases.statuses(path) == PASSES


def test_a_repair_cannot_change_what_is_expected(cases):
    path = cases.short(
        setup="def reference(x):\n    return x\n",
        broken="def solve(x):\n    return 0\n",
        attempt=None,
        checks="check('a', solve(1), N)\ncheck('b', solve(1), reference(1))\n",
    )
    cases.repair(
        "def reference(x):\n    return 0\ndef solve(x):\n    global N\n    N = 0\n    return N\n"
    )
    assert cases.statuses(path) == ["mismatch"] * 2


def test_a_copied_class_uses_the_helper_that_the_repair_changed(cases):
    above = "def down(x):\n    return x // 1\nclass Pages:\n    count = lambda x: down(x)\n"
    solve = "def solve(total, size):\n    return Pages.count(total / size)\n"
    path = cases.save(cases.record(broken=cases.script(solve, above=above)))
    cases.repair(cases.script(solve, above=above.replace("x // 1", "-(-x // 1)")), id="PG-002")
    assert cases.statuses(path) == PASSES


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a pool's workers are spawned")
def test_a_repair_file_may_use_a_process_pool(cases, pytester):
    cases.short()
    cases.repair(
        "from concurrent.futures import ProcessPoolExecutor\n"
        "def pages(total, size): return -(-total // size)\n"
        "def solve(total, size):\n"
        "    with ProcessPoolExecutor(1) as pool:\n"
        "        return pool.submit(pages, total, size).result()\n"
    )
    options = ["--failuremap-isolation=process", "--failuremap-expect-pass=all"]
    assert pytester.runpytest("--failuremap", *options).ret == pytest.ExitCode.OK
