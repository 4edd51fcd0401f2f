"""Records of many shapes. Plain Python makes each one's observations, so it is the oracle."""

import pytest

DOUBLE = {
    "broken": "def solve(x):\n    return x + 2\n",
    "fixed": "def solve(x):\n    return x * 2\n",
}
TOLERANT = """
def check(label, actual, expected, tolerance=1e-6):
    passed = math.isclose(actual, expected, abs_tol=tolerance)
    observations.append({"check": label, "actual": actual, "expected": expected, "passed": passed})
"""
SHAPES = {
    "loop": {"checks": "for x in range(4):\n    check(f'x={x}', solve(x), 2 * x)\n"},
    "helper": {"checks": "def both(x):\n    check('a', solve(x), 2 * x)\nboth(2)\nboth(3)\n"},
    "main guard": {
        "checks": """
        def main():
            check('two', solve(2), 4)
            check('three', solve(3), 6)
        if __name__ == '__main__':
            main()
        """
    },
    "comprehension": {"checks": "[check(str(x), solve(x), x + x) for x in (1, 2)]\n"},
    "one line": {"checks": "check('a', solve(2), 4); check('b', solve(3), 6)\n"},
    "odd labels": {
        "checks": "for label in ['', 'same', 'same', 'größe 日本', '[a]::b', 7]:\n"
        "    check(label, solve(3), 6)\n"
    },
    "keywords": {"checks": "check(expected=6, actual=solve(x=3), label='named')\n"},
    "above solve": {
        "above": "LIMIT = 5\ndef clamp(x):\n    return min(x, LIMIT * N)\n",
        "broken": "def solve(x):\n    return x\n",
        "fixed": "def solve(x):\n    return clamp(x)\n",
        "checks": "check('over', solve(9), LIMIT)\ncheck('under', solve(1), 1)\n",
    },
    "helper below solve": {
        "broken": "def solve(x):\n    return twice(x) + 1\ndef twice(x):\n    return 2 * x\n",
        "fixed": "def solve(x):\n    return twice(x)\n",
        "checks": "check('a', solve(1), 2)\n",
    },
    "callback": {
        "broken": "def solve(items, key):\n    return sorted(items)\n",
        "fixed": "def solve(items, key):\n    return sorted(items, key=key)\n",
        "checks": "check('down', solve([1, 2], key=lambda x: -x), [2, 1])\n",
    },
    "in place": {
        "broken": "def solve(items):\n    items = sorted(items)\n",
        "fixed": "def solve(items):\n    items.sort()\n",
        "checks": "data = [2, 1]\nsolve(data)\ncheck('sorted', data, [1, 2])\n",
    },
    "changed after its check": {
        "broken": "def solve(items):\n    items.append(0)\n    return items\n",
        "fixed": "def solve(items):\n    return [*items, 0]\n",
        "checks": "d = []\ncheck('a', solve(d), [0])\ncheck('b', solve(d), [0])\n",
    },
    "identity": {
        "broken": "def solve(items):\n    return list(items)\n",
        "fixed": "def solve(items):\n    return items\n",
        "checks": "d = [1]\ncheck('same list', solve(d) is d, True)\n",
    },
    "expects an exception": {
        "broken": "def solve(x):\n    return x\n",
        "fixed": "def solve(x):\n    raise ValueError(x)\n",
        "checks": """
        try:
            solve(-1)
        except ValueError:
            check('refused', True, True)
        else:
            check('refused', False, True)
        """,
    },
    "second way to log": {
        "checks": """
        def check_even(label, value):
            observations.append(dict(check=label, actual=value, expected=0, passed=value % 2 == 0))
        check('two', solve(2), 4)
        check_even('even', solve(3))
        """
    },
    "check that calls": {
        "check": """
        def check(label, thunk, expected):
            actual = thunk()
            observations.append(
                dict(check=label, actual=actual, expected=expected, passed=actual == expected))
        """,
        "checks": "check('late', lambda: solve(3), 6)\n",
    },
    "tolerance": {
        "check": TOLERANT,
        "checks": "check('a', solve(2), 4.0000001)\ncheck('b', solve(3), 6.2, tolerance=0.5)\n",
    },
    "tuple is not list": {
        "broken": "def solve(x):\n    return [x, x]\n",
        "fixed": "def solve(x):\n    return (x, float(x))\n",
        "checks": "check('pair', solve(1), (1, 1))\n",
    },
    "integer keys": {
        "broken": "def solve(x):\n    return {str(x): None, True: 1, 0.5: 2}\n",
        "fixed": "def solve(x):\n    return {x: None, True: 1, 0.5: 2}\n",
        "checks": "check('keys', solve(3), {3: None, True: 1, 0.5: 2})\n",
    },
    "infinities": {
        "broken": "def solve(x):\n    return [math.nan, math.inf]\n",
        "fixed": "def solve(x):\n    return [-math.inf, math.inf]\n",
        "checks": "check('ends', solve(1), [-math.inf, math.inf])\n",
    },
    "beyond JSON": {
        "above": "from decimal import Decimal\nfrom datetime import date\n",
        "broken": "def solve(x):\n    return [Decimal(x), date(2026, 1, 1), {'a', 'b'}]\n",
        "fixed": "def solve(x):\n    return [Decimal('0.5'), date(2026, 1, 1), {'a', 'b'}]\n",
        "checks": "check('mix', solve(1), [Decimal('.5'), date(2026, 1, 1), {'b', 'a'}])\n",
    },
    "order matters": {
        "above": "from collections import OrderedDict\n",
        "broken": "def solve():\n    return OrderedDict(b=1, a=2)\n",
        "fixed": "def solve():\n    return OrderedDict(a=2, b=1)\n",
        "checks": "check('order', solve(), OrderedDict(a=2, b=1))\n",
    },
    "deep recursion": {
        "broken": "def solve(n):\n    return 1 + solve(n - 1) if n else 1\n",
        "fixed": "def solve(n):\n    return 1 + solve(n - 1) if n else 0\n",
        "checks": "check('deep', solve(900), 900)\n",
    },
    "shared counter": {
        "above": "fetches = 0\n",
        "broken": "def solve():\n    global fetches\n    fetches += 2\n",
        "fixed": "def solve():\n    global fetches\n    fetches += 1\n",
        "checks": "solve()\ncheck('a', fetches, 1)\nfetches = 0\nsolve()\ncheck('b', fetches, 1)\n",
    },
    "shared class and log": {
        "above": "LOG = []\nclass Bad(Exception):\n    pass\n",
        "broken": "def solve():\n    LOG.append(1)\n    raise Bad\n",
        "fixed": "def solve():\n    raise Bad\n",
        "checks": "try:\n    solve()\nexcept Bad:\n    check('quiet', LOG, [])\n",
    },
    "a setting that the checks change": {
        "broken": "def solve(x):\n    return x + K\n",
        "fixed": "def solve(x):\n    return x * K\n",
        "checks": "K = 3\ncheck('a', solve(2), 6)\nK = 4\ncheck('b', solve(2), 8)\n",
    },
    "decorated": {
        "above": "import functools\n",
        "broken": "@functools.cache\ndef solve(x):\n    return x\n",
        "fixed": "@functools.cache\ndef solve(x):\n    return -x\n",
        "checks": "solve.cache_clear()\ncheck('sign', solve(1), -1)\n",
    },
}


@pytest.mark.parametrize("is_recorded", [True, False], ids=["recorded", "bare"])
@pytest.mark.parametrize("shape", SHAPES)
def test_verdicts_are_pythons(cases, shape, is_recorded):
    parts = {**DOUBLE, **SHAPES[shape]}
    broken, fixed = parts.pop("broken"), parts.pop("fixed")
    record = cases.record(broken=cases.script(broken, **parts))
    verdicts = [seen["passed"] for seen in record["verification"]["broken"]["observations"]]
    if not is_recorded:
        del record["verification"]
    path = cases.save(record)
    cases.repair(fixed, id="PG-002")

    outcomes = [result.outcome for result in cases.judge(path).values()]

    wrong = ["passed" if passed else "xfailed" for passed in verdicts]
    assert outcomes == ["passed", *wrong, *["passed"] * len(verdicts)]
    # The bug is no better as a repair, and a whole script is no different from its `solve`.
    for source in (broken, cases.script(broken, **parts)):
        cases.repair(source, id="PG-002")
        assert [status == "passed" for status in cases.statuses(path)] == verdicts
    cases.repair(cases.script(fixed, **parts), id="PG-002")
    assert set(cases.statuses(path)) == {"passed"}


def test_node_names(cases):
    checks = SHAPES["odd labels"]["checks"]
    path = cases.short(broken=DOUBLE["broken"], attempt=None, checks=checks)
    names = [name.removeprefix("broken::") for name in cases.judge(path) if "broken" in name]
    assert names == ["check-1", "same", "same-2", "größe-日本", "a-b", "7"]


def test_expected_values_may_come_from_solve(cases):
    checks = "check('symmetric', solve(1, 2), solve(2, 1))\n"
    record = cases.record(
        broken=cases.script("def solve(a, b):\n    return a\n", checks),
        attempt=cases.script("def solve(a, b):\n    return b\n", checks),
    )
    assert cases.judge(cases.save(record))["record::integrity"].outcome == "passed"


def test_members_record_is_marked_by_its_own_fixed(cases):
    scripts = {n: cases.script(getattr(cases, n.upper())) for n in ("broken", "attempt", "fixed")}
    record = {**cases.record(**scripts), "harness": [1], "repair": {"any": "shape"}}
    path = cases.save(record)
    assert cases.statuses(path) == ["passed"] * 3
    assert cases.judge(path)["record::integrity"].outcome == "passed"
    cases.repair(cases.BROKEN, id="PG-002")
    assert cases.judge(path)["fixed::partial-page"].outcome == "failed"


def test_short_form_takes_setup_and_an_entry_point(cases):
    path = cases.short(
        setup="from __future__ import annotations\nimport math\n",
        entry_point="pages",
        variants=[3, 4],
        broken="def pages(total: Unknown):\n    return total // 10\n",
        attempt=None,
        fixed="def pages(total):\n    return math.ceil(total / 10)\n",
        checks="check('partial', pages(10 * N + 1), 4)\n",
    )
    assert [r.outcome for r in cases.judge(path).values()] == ["passed", "xfailed", "passed"]
