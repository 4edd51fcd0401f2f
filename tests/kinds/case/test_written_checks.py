"""A written check that judges nothing fails integrity, and a sound case does not."""

import textwrap

import pytest

PARTIAL = "check('partial', solve(11, 10), 2)\n"
EXACT = "check('exact', solve(10, 10), 1)"
NEVER_RUN = {
    "never called": f"def exact():\n    {EXACT}  # here",
    "named in a comment": f"# exact\ndef exact():\n    {EXACT}  # here\nexact",
    "in a class": f"class TestIt:\n    def test_exact(self):\n        {EXACT}  # here",
    "with a parameter": "def test_it(n):\n    assert solve(n, n) == 1  # here",
    "unittest": "import unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n"
    "        self.assertEqual(solve(10, 10), 1)  # here",
    "not awaited": f"async def main():\n    {EXACT}  # here\nmain()",
    "generator": "(check('n', solve(n, n), 1) for n in range(N))  # here",
    "lambda": f"later = lambda: {EXACT}  # here",
    "empty loop": f"for n in range(3, 1):\n    {EXACT}  # here",
    "used up": f"rows = iter([1])\nlist(rows)\nfor n in rows:\n    {EXACT}  # here",
    "false": "if False:\n    check('never', 1, 2)  # here",
    "misspelt guard": f"if __name__ == '__mian__':\n    {EXACT}  # here",
    "after return": f"def main():\n    return\n    {EXACT}  # here\nmain()",
    "after exit": f"raise SystemExit(0)\n{EXACT}  # here",
    "swallowed typo": "try:\n    check('exact', slove(10, 10), 1)  # here\n"
    "except Exception:\n    pass",
    "never raised": "try:\n    solve(1, -1)\nexcept ValueError:\n    check('no', 1, 1)  # here",
    "through a helper": "def expect(n):\n    check('n', solve(n, 1), n)\nexpect(1)\n"
    "def test_more():\n    expect(2)  # here",
    "N in a dead function": f"def test_it():\n    for n in range(N):\n        {EXACT}  # here",
    "dead in a loop over N": f"for n in range(N):\n    if None:\n        {EXACT}  # here",
    "beside a crash": f"check('zero', solve(1, 0), 0)\ndef exact():\n    {EXACT}  # here",
    "raises by hand": "def exact():\n    if solve(10, 10) != 1:  # here\n"
    "        raise AssertionError",
    "fails by hand": "import pytest\ndef exact():\n    if solve(10, 10) != 1:  # here\n"
    "        pytest.fail()",
    "a test that returns": "def test_it():\n    return solve(10, 10) == 1  # here",
}
HELPER = "def exact(n=1):\n    assert solve(n, n) == 1\n"
POOL = f"from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor()\n{HELPER}"
SUITE = "import unittest\nsuite = unittest.FunctionTestCase(exact)\n"
THROWN_AWAY = {
    "printed": "print('exact', solve(10, 10) == 1)  # here",
    "asserted generator": "assert (solve(n, n) == 1 for n in (1, 2))  # here",
    "asserted list": "assert [solve(n, n) == 1 for n in (1, 2)]  # here",
    "comma": "assert solve(10, 10), 1  # here",
    "overwritten": "ok = solve(1, 1) == 1  # here\nok = solve(2, 2) == 1\nassert ok",
    "last turn only": "for n in (1, 2):\n    ok = solve(n, n) == 1  # here\nassert ok",
    "swallowed helper": HELPER + "try:\n    exact()  # here\nexcept AssertionError as e:\n"
    "    print(e)\nelse:\n    print('ok')",
    "swallowed loop": "try:\n    for n in (1, 2):\n        assert solve(n, n) == 1  # here\n"
    "except Exception as e:\n    print(e)",
    "suppressed": "import contextlib\nwith contextlib.suppress(Exception):\n"
    "    assert solve(1, 1) == 1  # here",
    "thread": HELPER + "import threading\nt = threading.Thread(target=exact)  # here\n"
    "t.start()\nt.join()",
    "future": POOL + "pool.submit(exact)  # here\npool.shutdown()",
    "futures": POOL + "pool.map(exact, [1])  # here\npool.shutdown()",
    "unittest.main": "import unittest\nunittest.main(argv=['x'], exit=False)  # here",
    "test runner": HELPER + SUITE + "unittest.TextTestRunner().run(suite)  # here",
    "named runner": HELPER + SUITE + "r = unittest.TextTestRunner()\nr.run(suite)  # here",
    "doctest": "import doctest\ndoctest.testmod()  # here",
    "complains": "if solve(10, 10) != 1:  # here\n    print('wrong')",
    "collected": "wrong = []\nfor n in (1, 2):\n    if solve(n, n) != 1:  # here\n"
    "        wrong.append(n)\nif wrong:\n    print(len(wrong), 'failed')",
    "complains of a variable": "got = solve(1, 1)\nif got != 1:  # here\n    print('wrong', got)",
    "variable used before": "got = solve(1, 1)\nassert got\ngot = solve(2, 2)\n"
    "if got != 1:  # here\n    print('wrong')",
    "variable used again": "got = solve(1, 1)\nif got != 1:  # here\n    print('wrong')\n"
    "got = solve(2, 2)\nassert got",
    "variable collected": "wrong = []\nfor n in (1, 2):\n    got = solve(n, n)\n"
    "    if got != 1:  # here\n        wrong.append((n, got))\nprint(wrong)",
    "variable in a test": "def test_it():\n    assert solve(1, 1)\n    got = solve(2, 2)\n"
    "    if got != 1:  # here\n        print('wrong')\ntest_it()",
    "complains if not close": "import math\nif not math.isclose(solve(1, 1), 1):  # here\n"
    "    print('wrong')",
    "complains if true": "if solve(0, 1):  # here\n    print('wrong')",
    "counted": "bad = 0\nif solve(1, 1) != 1:  # here\n    bad += 1\nelse:\n    print('ok')",
    "flagged": "ok = True\nif solve(1, 1) != 1:  # here\n    ok = False",
    "listed": "results = []\nresults.append(solve(1, 1) == 1)  # here\nprint(results)",
    "by name": "results = {}\nresults['one'] = solve(1, 1) == 1  # here",
    "bare": "solve(10, 10) == 1  # here",
    "with a message": "solve(10, 10) == 1, 'exact'  # here",
    "in a loop": "for n in (1, 2):\n    solve(n, n) in (1,)  # here",
    "two": "solve(10, 10) > 0 and solve(10, 10) < 2  # here",
    "all": "all(solve(n, n) == 1 for n in (1, 2))  # here",
    "isclose": "import math\nmath.isclose(solve(10, 10), 1)  # here",
    "tuple": "assert (solve(10, 10) == 1, 'exact')  # here",
    "unread": "ok = solve(10, 10) == 1  # here",
    "returned": "def test_it():\n    return solve(10, 10) == 1\ntest_it()  # here",
    "collected by a helper, unread": "wrong = []\ndef expect(a, b):\n    if a != b:\n"
    "        wrong.append(a)\n    return a == b\nexpect(solve(1, 1), 1)  # here",
    "a helper's own list": "def same():\n    got = []\n    got.append(solve(1, 1))\n"
    "    return got == [1]\nsame()  # here",
    "swallowed": "try:\n    assert solve(10, 10) == 1  # here\nexcept Exception:\n    pass",
}
SOUND = {
    "called test by hand": "def test_it():\n    if solve(1, 1) > 5:\n        raise AssertionError\n"
    "test_it()",
    "read in each turn": "for n in (1, 2):\n    ok = solve(n, n) > 0\n    check('n', ok, True)",
    "read by a helper": "def held():\n    assert ok\nok = solve(1, 1) > 0\nheld()\n"
    "ok = solve(2, 2) > 0\nheld()",
    "searching loop": "for n in (1, 2):\n    ok = solve(n, n) > 0\n    if n:\n        break\n"
    "assert ok",
    "noted in a flag": HELPER + "ok = False\ntry:\n    exact()\n    ok = True\n"
    "except AssertionError:\n    pass\ncheck('ok', ok, True)",
    "future's result": POOL + "pool.submit(exact).result()",
    "runner's result": HELPER
    + SUITE
    + "assert unittest.TextTestRunner().run(suite).wasSuccessful()",
    "if and else": f"if solve(1, 1) is None:\n    check('a', solve(1, 1), 1)\nelse:\n    {EXACT}",
    "elif": f"if solve(1, 1):\n    {EXACT}\nelif solve(2, 2):\n    {EXACT}\nelse:\n    {EXACT}",
    "handler": f"try:\n    {EXACT}\nexcept Exception as e:\n    check('exact', repr(e), 1)",
    "try's else": "try:\n    r = solve(1, 0)\nexcept ZeroDivisionError:\n    check('no', 1, 1)\n"
    "else:\n    check('no', r, None)",
    "expected exception": "try:\n    check('no', solve(1, 0), None)\n"
    "except ZeroDivisionError:\n    pass",
    "early return": "def refused():\n    try:\n        r = solve(1, 0)\n    except Exception:\n"
    "        return check('no', 1, 1)\n    check('no', r, None)\nrefused()",
    "helper in an arm": f"def other():\n    {EXACT}\nif solve(1, 1):\n    {EXACT}\n"
    "else:\n    other()",
    "match": f"match solve(1, 1):\n    case None:\n        {EXACT}\n    case _:\n        {EXACT}",
    "expression": f"{EXACT} if solve(1, 1) else {EXACT}",
    "alarm": "if solve(0, 1) > 5:\n    assert False, 'too many'",
    "callback": "def never(x):\n    assert False\nhandlers = [never]",
    "guarded by N": f"if N > 7:\n    {EXACT}",
    "loop over N": f"for n in range(N - 1):\n    {EXACT}",
    "from N": f"is_big = N > 7\ndef more():\n    {EXACT}\nif is_big:\n    more()",
    "return on N": f"def more():\n    if N < 7:\n        return\n    {EXACT}\nmore()",
    "cut off": f"for n in (0, 1):\n    r = solve(1, n)\n    {EXACT}",
    "not filled": f"rows = []\nrows.append(solve(1, 0))\nfor row in rows:\n    {EXACT}",
    "only the attempt": "if solve(11, 10) == 2:\n    assert solve(0, 1) < 2",
    "found by name": f"def test_it():\n    'Doc.'\n    {EXACT}\nglobals()['test_' + 'it']()",
    "in a thread": f"import threading\nt = threading.Thread(target=lambda: {EXACT})\n"
    "t.start()\nt.join()",
    "compared to raise": "try:\n    solve(1, 1) < 'a'\nexcept TypeError:\n    check('no', 1, 1)",
    "collected and read": "wrong = []\nif solve(1, 1) < 1:\n    wrong.append(1)\nassert not wrong",
    "collected under two names": "wrong = []\nalso = wrong\nif solve(1, 1) < 1:\n"
    "    also.append(1)\nassert not wrong",
    "counted and raised": "bad = 0\nif solve(1, 1) < 1:\n    bad += 1\n"
    "if bad:\n    raise ValueError",
    "left out of a loop": "for n in (0, 1):\n    if solve(n, 1) == 0:\n        continue\n"
    "    assert solve(n, 1)",
    "printed and checked": "got = solve(1, 1)\nif got != 1:\n    print(got)\nassert got",
    "checked after the loop": "for n in (1, 2):\n    got = solve(n, n)\n    if got:\n"
    "        print(got)\nassert got",
    "checked in the next turn": "got = 1\nfor n in (1, 2):\n    assert got\n    got = solve(n, n)\n"
    "    if got:\n        print(got)",
    "checked by a helper": "def held():\n    assert got\ngot = solve(1, 1)\nif got:\n"
    "    print(got)\nheld()",
    "fed back": "got = solve(1, 1)\nif got:\n    print(got)\ngot = solve(got, 1)\nassert got",
    "collected by a helper": "wrong = []\ndef expect(a, b):\n    if a != b:\n"
    "        wrong.append(a)\n    return a == b\nexpect(solve(1, 1), 1)\nassert not wrong",
    "counted by a helper": "bad = 0\ndef expect(a, b):\n    global bad\n    bad += a != b\n"
    "    return a == b\nexpect(solve(1, 1), 1)\nassert not bad",
    "read later": "ok = solve(10, 10) == 1\nassert ok",
}


def write(cases, checks, **fields):
    """A case with `|` blocks, whose lines can be pointed at."""
    attempt = "import math\n\n" + cases.ATTEMPT
    fields = {"broken": cases.BROKEN, "attempt": attempt, **fields, "checks": checks}
    blocks = "".join(f"{k}: |\n{textwrap.indent(v.rstrip(), '  ')}\n" for k, v in fields.items())
    return cases.write("cases/A.yaml", f"failuremap: case\nid: A\n{blocks}".encode())


def integrity(cases, path):
    return cases.judge(path)["record::integrity"]


@pytest.mark.parametrize("name", [*NEVER_RUN, *THROWN_AWAY])
def test_a_check_that_judges_nothing_is_named_by_its_line(cases, name):
    path = write(cases, PARTIAL + {**NEVER_RUN, **THROWN_AWAY}[name])
    line = path.read_text().partition("# here")[0].count("\n") + 1
    result = integrity(cases, path)
    assert result.outcome == "failed"
    assert result.message.startswith(f"cases/A.yaml:{line}: ")
    assert ("is never run" if name in NEVER_RUN else "is thrown away") in result.message


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_case_passes(cases, name):
    result = integrity(cases, write(cases, f"{PARTIAL}{EXACT}\n{SOUND[name]}"))
    assert (result.outcome, result.message) == ("passed", "")


def test_a_check_may_run_only_with_the_repair(cases):
    checks = f"{PARTIAL}{EXACT}\nif solve(11, 10) > solve(10, 10):\n    assert solve(0, 1) == 0"
    assert integrity(cases, write(cases, checks)).outcome == "failed"
    assert integrity(cases, write(cases, checks, fixed=cases.FIXED)).outcome == "passed"


def test_a_check_may_run_only_at_another_n(cases):
    checks = f"{PARTIAL}if solve(N, 1) > 2:\n    {EXACT}\n"
    assert integrity(cases, cases.short(checks=checks, attempt=None)).outcome == "failed"
    path = cases.short(checks=checks, attempt=None, variants=[1, 3])
    assert integrity(cases, path).outcome == "passed"


def test_a_passing_repair_shows_what_no_failure_cut_off(cases):
    checks = "def main():\n    check('zero', solve(1, 0), 0)\n    for n in ():\n"
    checks += f"        {EXACT}\nmain()"
    assert integrity(cases, write(cases, checks)).outcome == "passed"
    fixed = "def solve(total, size):\n    return 0\n"
    assert "is never run" in integrity(cases, write(cases, checks, fixed=fixed)).message


def test_setup_may_have_helpers_to_spare_but_no_tests(cases):
    checks = PARTIAL + EXACT
    spare = "def close(a, b):\n    assert abs(a - b) < 1\n"
    assert integrity(cases, write(cases, checks, setup=spare)).outcome == "passed"
    forgotten = f"def more():\n    {EXACT}\n"
    assert "nothing runs `more`" in integrity(cases, write(cases, checks, setup=forgotten)).message


@pytest.mark.parametrize(
    ("name", "outcome"),
    [("never called", "failed"), ("in a class", "failed"), ("false", "passed"), ("bare", "passed")],
)
def test_a_published_record_fails_only_for_a_forgotten_test(cases, name, outcome):
    script = cases.script(cases.BROKEN, PARTIAL + {**NEVER_RUN, **THROWN_AWAY}[name] + "\n")
    assert integrity(cases, cases.save(cases.record(broken=script))).outcome == outcome
