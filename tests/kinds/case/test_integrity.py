import platform

import pytest


def failures(cases, path, **settings):
    results = cases.judge(path, **settings)
    return {name: r.message for name, r in results.items() if r.outcome == "failed"}


def integrity(cases, path):
    return failures(cases, path)["record::integrity"]


def test_a_changed_source(cases):
    record = cases.record()
    record["implementations"]["attempt"]["source"] += "# edited\n"
    message = "the source of attempt does not match its recorded sha256"
    assert failures(cases, cases.save(record)) == {"record::integrity": message}


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("actual", 7, "drift: actual was recorded as 7, but is now 1"),
        ("actual", True, "drift: actual was recorded as True, but is now 1"),
        ("expected", 7, "drift: expected was recorded as 7, but is now 1"),
        ("passed", False, "drift: the record says that it failed, but now it passes"),
    ],
)
def test_a_changed_recorded_value(cases, field, value, message):
    record = cases.record()
    record["verification"]["broken"]["observations"][1][field] = value
    assert failures(cases, cases.save(record)) == {"broken::exact-fit": message}


@pytest.mark.parametrize("version", ["3.0.1", platform.python_version()])
def test_drift_names_both_pythons_where_they_differ(cases, version):
    record = {**cases.record(), "provenance": {"python": version}}
    record["verification"]["broken"]["observations"][1]["actual"] = 7
    details = dict(cases.judge(cases.save(record))["broken::exact-fit"].details)
    both = f"recorded with 3.0.1, run with {platform.python_version()}"
    assert details.get("python") == (both if version == "3.0.1" else None)


def test_a_wrong_count(cases):
    path = cases.save({**cases.record(), "checks": 4})
    assert integrity(cases, path) == "the record says 4 checks, but broken makes 3"


def test_a_check_dropped_from_the_observations_still_binds_the_repair(cases):
    record = cases.record()
    del record["verification"]["broken"]["observations"][-1]
    cases.repair("def solve(total, size):\n    return max(1, -(-total // size))\n", id="PG-002")
    path = cases.save(record)
    assert integrity(cases, path) == "broken has 2 recorded observations for 3 checks"
    assert cases.statuses(path) == ["passed", "mismatch"]


@pytest.mark.parametrize("stage", ["attempt", "fixed"])
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("10), 1)", "10), 5)", '"exact fit" expects 1 in broken, but 5'),
        ("exact", "snug", "check 2"),
    ],
)
def test_stages_with_other_checks(cases, stage, old, new, words):
    other = cases.script(cases.ATTEMPT, cases.CHECKS.replace(old, new))
    record = cases.record(broken=cases.script(cases.BROKEN), **{stage: other})
    assert words in integrity(cases, cases.save(record))


def test_no_checks(cases):
    path = cases.short(checks="pass\n")
    assert failures(cases, path) == {"record::integrity": "the case has no checks"}


@pytest.mark.parametrize("stage", ["broken", "attempt"])
def test_a_wrong_stage_that_passes_everything(cases, stage):
    message = f"{stage} passes every check, so they do not catch it"
    assert failures(cases, cases.short(**{stage: cases.FIXED})) == {"record::integrity": message}


@pytest.mark.parametrize(
    "source", ["def solve(:\n", "def slove(): pass\n", "import nowhere\ndef solve(a, b): pass\n"]
)
def test_code_that_does_not_load_is_never_a_catch(cases, source):
    results = cases.judge(cases.short(attempt=source))
    assert results["record::integrity"].outcome == "failed"
    assert results["attempt::exact-fit"].message == results["record::integrity"].message
    assert {r.outcome for name, r in results.items() if name.startswith("attempt")} == {"failed"}


def test_a_misspelt_name_in_the_checks_is_never_a_catch(cases):
    path = cases.short(broken=cases.FIXED, checks="check('a', slove(1, 1), 1)\n")
    assert "NameError" in integrity(cases, path)


def test_a_bug_that_a_repair_could_keep_unseen(cases):
    path = cases.short(
        setup="import enum\nSize = enum.Enum('Size', {'SMALL': 1})\n",
        broken="def solve():\n    return Size.SMALL\n",
        attempt=None,
        checks="check('a number', solve(), 1)\n",
    )
    assert integrity(cases, path) == "no check would fail a repair that did what broken does"


def test_too_many_checks(cases):
    path = cases.short(
        checks="for n in range(10**9):\n    check('', solve(1, 2), 1)\n", attempt=None
    )
    results = cases.judge(path)
    assert list(results) == ["record::integrity"]
    assert "limit of 10,000 checks" in results["record::integrity"].message


def test_a_machine_that_fails_the_probe_gives_no_verdicts(cases):
    cases.repair()
    results = cases.judge(cases.short(), memory=1)
    assert {(r.outcome, r.status) for r in results.values()} == {("failed", "harness-error")}
    assert "known-good probe" in results["broken::partial-page"].message


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"checks": "check('a', solve(1, 10) == 1)"}, "calls `check` wrongly"),
        (
            {"checks": "check('a', solve(1, 9), 1)\ndef test_b():\n    check('b', 1, 2)"},
            "never run",
        ),
        ({"setup": "def check(label, a, b):\n    print(a == b)"}, "passes whatever value"),
        ({"checks": "N = 2\ncheck('a' solve)"}, "checks: does not compile"),
    ],
)
def test_checks_that_do_not_work(cases, fields, words):
    assert words in integrity(cases, cases.short(**fields))


def test_a_check_that_asserts_keeps_its_own_meaning(cases):
    setup = "def check(label, actual, expected):\n    assert abs(actual - expected) < 0.5\n"
    fixed = "def solve(total, size):\n    return -(-total // size) + 0.1\n"
    assert failures(cases, cases.short(setup=setup, fixed=fixed)) == {}
