"""A failure that shows only that the code could not run is no catch."""

import sys

import pytest

EXACT = "check('exact', solve(10, 10), 1)\ncheck('again', solve(5, 5), 1)\n"
ACCIDENTS = {
    "typo": ("return totl // size", "NameError"),
    "typo in a method": ("return total.bit_lenght()", "AttributeError"),
    "typo in a module": ("import math; return math.cel(total)", "AttributeError"),
    "missing library": ("import no_such_library", "ImportError"),
    "missing name": ("from math import cel", "builtins.ImportError"),
    "passed on": (
        "try: totl\n    except Exception as e: raise ValueError(total) from e",
        "NameError",
    ),
    "relative path": ("open('rates.csv')", "FileNotFoundError"),
    "typo in a keyword": ("return round(total / size, digits=0)", "TypeError"),
    "a helper's parameters": ("return (lambda a, b: a // b)(total)", "TypeError"),
    "a module for its function": ("import pprint; pprint(total)", "TypeError"),
    "missing C library": ("import ctypes; ctypes.CDLL('libnosuch.so')", "OSError"),
    "stub": ("raise NotImplementedError", "NotImplementedError"),
    "swallowed typo": ("try: return totl\n    except Exception: return 0", "NameError"),
    "swallowed twice": ("try: return totl\n    except: return [][0]", "NameError"),
    "suppressed typo": (
        "import contextlib\n    with contextlib.suppress(Exception): return total.bit_lenght()",
        "AttributeError",
    ),
    "swallowed import": ("try: import no_such\n    except Exception: return 0", "ImportError"),
    "handled path": ("try: open('rates.csv')\n    except OSError: return 0", "FileNotFoundError"),
    "typo after a missing file": (
        "for _ in (1, 2):\n        try: open('nowhere.csv')\n        except OSError: pass\n"
        "    try: totl\n    except Exception: return 0",
        "NameError",
    ),
    "optional module": (
        "try: import no_such as np\n    except ImportError: np = None\n    return np.ceil(total)",
        "AttributeError",
    ),
    "optional function": (
        "try: from no_such import up\n    except ImportError: up = None\n    return up(total)",
        "TypeError",
    ),
    "method of a set": ("seen = []\n    seen.add(total)", "AttributeError"),
    "method on a literal": ("return {}.append(total)", "AttributeError"),
    "method on a field": ("solve.seen: set = set()\n    solve.seen.append(1)", "AttributeError"),
    "input": ("input()", "EOFError"),
}
if sys.version_info >= (3, 11):
    ACCIDENTS["in a group"] = ("raise ExceptionGroup('tasks', [NameError('totl')])", "NameError")
BUGS = {
    "after another signature": "try: divmod(total)\n    except TypeError: return [][0]",
    "a swallowed bug": "try: return [][0]\n    except Exception: return 0",
    "a name that it tests for": "try: unicode\n    except NameError: return 0",
    "a missing file that it expects": "try: open('nowhere.csv')\n    except OSError: return 0",
    "a suppressed bug": "import contextlib\n    with contextlib.suppress(KeyError): return [][0]",
    "None beside an optional module": "try: import no_such as np\n"
    "    except ImportError: np = None\n    return np.ceil(total) if np else {}.get(1).strip()",
    "a type that depends on the input": "seen = set()\n    if total: seen = []\n    seen.add(1)",
    "a default of another type": "if size is None: size = 1\n    size.strip()",
    "wrong value": "return 0",
    "division": "return total // (size - total)",
    "None": "return None.strip()",
    "wrong type": "return total.strip()",
    "unset variable": "if total > 99: pages = 1\n    return pages",
    "TypeError": "return total + 'a'",
    "own PermissionError": "raise PermissionError('not an admin')",
    "a file that is nowhere": "open('nowhere.csv')",
    "after a fallback": "try: import fast\n    except ImportError: return [][0]",
    "a typo beside a bug": "return totl if total == 10 else 0",
    "crash": "import os; os.abort()",
}


def solve(body):
    return f"def solve(total, size):\n    {body}\n"


def judge(cases, broken, settings=None, **fields):
    """The names that were caught, and the warnings."""
    cases.write("rates.csv", "")
    path = cases.short(**{"broken": broken, "attempt": None, "checks": EXACT, **fields})
    results = cases.judge(path, **(settings or {})).values()
    assert [result.message for result in results if result.outcome == "failed"] == []
    return {r.caught for r in results} - {""}, {r.warning for r in results} - {""}


@pytest.mark.parametrize("name", ACCIDENTS)
def test_an_accident_warns_unless_the_case_lists_it(cases, name):
    body, listed = ACCIDENTS[name]
    caught, [warning] = judge(cases, solve(body))
    assert not caught
    assert warning.startswith("broken fails only through ")
    assert judge(cases, solve(body), fails_with=[listed]) == ({"broken"}, set())


@pytest.mark.parametrize("name", BUGS)
def test_a_bug_is_caught(cases, name):
    assert judge(cases, solve(BUGS[name])) == ({"broken"}, set())


@pytest.mark.parametrize(
    "broken",
    [
        "import functools\n@functools.cache\ndef solve(self, total, size):\n    return 0\n",
        "class solve:\n    pass\n",
    ],
    ids=["decorated", "class"],
)
def test_parameters_that_do_not_fit_another_callable(cases, broken):
    caught, [warning] = judge(cases, broken)
    assert not caught
    assert "parameters that do not fit" in warning


@pytest.mark.parametrize(
    ("above", "body", "is_caught"),
    [
        ("try: import no_such as np\nexcept ImportError: np = None", "np.ceil(total)", False),
        ("try: import no_such as np\nexcept Exception: np = None", "return 0", True),
        ("try: RATE = open('rates.csv')\nexcept OSError: RATE = 0", "return RATE", False),
        ("try: RATE = rats[0]\nexcept Exception: RATE = 0", "return RATE", False),
    ],
    ids=["optional import used", "optional import unused", "relative path", "typo"],
)
def test_what_is_swallowed_while_the_code_loads(cases, above, body, is_caught):
    caught, warnings = judge(cases, f"{above}\n{solve(body)}")
    assert (bool(caught), bool(warnings)) == (is_caught, not is_caught)


def test_a_swallowed_typo_bears_only_on_its_own_check(cases):
    body = "try: return totl if total == 10 else 0\n    except Exception: return 0"
    assert judge(cases, solve(body)) == ({"broken"}, set())


def test_a_refusal_by_the_sandbox_that_sqlite_reports(cases, tmp_path, needs_sandbox):
    body = f"import sqlite3; sqlite3.connect({str(tmp_path / 'new.db')!r})"
    caught, [warning] = judge(cases, solve(body))
    assert not caught
    assert "a refusal by the sandbox" in warning


def test_a_bug_that_never_ends_is_caught(cases):
    found = judge(cases, solve("while total == 10: pass\n    return 1"), {"timeout": 0.3})
    assert found == ({"broken"}, set())


def test_parameters_that_do_not_fit(cases):
    _, [warning] = judge(cases, "def solve(total):\n    return 1\n")
    assert "parameters that do not fit the call" in warning


def test_a_refusal_by_the_sandbox(cases, needs_sandbox):
    _, [warning] = judge(cases, solve(f"open({str(cases.root / 'rates.csv')!r})"))
    assert "a refusal by the sandbox" in warning


@pytest.mark.parametrize(
    "checks",
    [
        "try:\n    r = solve(1, 1)\nexcept Exception:\n    r = None\ncheck('a', r, 1)\n",
        "rows = []\nsolve(rows, 1)\ncheck('a', rows, [1])\ncheck('b', len(rows), 1)\n",
    ],
    ids=["caught by the checks", "left undone"],
)
def test_a_wrong_value_that_follows_from_a_typo(cases, checks):
    caught, [warning] = judge(cases, solve("totl.append(size)"), checks=checks)
    assert (caught, "NameError" in warning) == (set(), True)


def test_the_attempt_is_held_to_the_same_rule(cases):
    caught, [warning] = judge(cases, solve("return 0"), attempt=solve("return totl"))
    assert (caught, warning.startswith("attempt fails only")) == ({"broken"}, True)


def test_broken_must_fail_as_listed(cases):
    assert judge(cases, solve("return 0"), fails_with=["AssertionError"]) == ({"broken"}, set())
    result = cases.judge(cases.short(fails_with=["KeyError", "timeout"]))["record::integrity"]
    message = "broken fails with AssertionError, but `fails_with` says KeyError, timeout"
    assert (result.outcome, result.message) == ("failed", message)


def test_mark_refuses_an_accident_and_shows_a_catch(cases, cli):
    cases.repair()
    cases.short(broken=solve("return totl // size"))
    refused = cli("mark", "PG-001")
    assert (refused.code, "name 'totl' is not defined" in refused.out) == (1, True)
    cases.short()
    marked = cli("mark", "PG-001")
    assert (marked.code, "broken is caught: expected 2, got 1" in marked.out) == (0, True)


@pytest.mark.parametrize(
    "guarded",
    ["try:\n    {}\nexcept Exception:\n    pass", "with contextlib.suppress(Exception):\n    {}"],
    ids=["try", "suppress"],
)
def test_a_call_that_only_another_system_has_voids_no_catch(cases, guarded):
    above = "import contextlib, os\n" + guarded.format("os.only_elsewhere('libs')")
    assert judge(cases, f"{above}\n{solve('return 0')}") == ({"broken"}, set())


@pytest.mark.parametrize("mark", ["ledger", "fixed", "option"])
def test_a_marked_case_fails_if_broken_fails_only_by_accident(cases, mark):
    fields = {"broken": "def solve(total, size): return totl", "attempt": None, "checks": EXACT}
    settings = {"expect_pass": frozenset({"all"})} if mark == "option" else {}
    if mark == "fixed":
        fields["fixed"] = cases.FIXED
    else:
        cases.repair()
    if mark == "ledger":
        cases.write("cases/failuremap.yaml", "expect_pass: [PG-001]\n")
    integrity = cases.judge(cases.short(**fields), **settings)["record::integrity"]
    assert integrity.outcome == "failed"
    assert "list NameError under `fails_with`" in dict(integrity.details)["remedy"]
    results = cases.judge(cases.short(**fields), **settings)
    first_of_repair = next(result for name, result in results.items() if name.startswith("fixed"))
    assert first_of_repair == integrity  # which is all that `-m expected_pass` selects
    listed = cases.short(**fields, fails_with=["NameError"])
    assert cases.judge(listed, **settings)["record::integrity"].outcome == "passed"
