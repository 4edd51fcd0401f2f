import json
import re
import textwrap

import pytest

from pytest_failuremap._isolation.runner import JobRunner
from pytest_failuremap._model.errors import HarnessError

ADULT = "def solve(age):\n    return age >= 18\n"
WEAK = ['check("child", solve(5), False)', 'check("adult", solve(40), True)']
STRONG = [*WEAK, 'check("17", solve(17), False)', 'check("18", solve(18), True)']


@pytest.fixture
def write(pytester):
    pytester.makeini("[pytest]")

    def write(name, text):
        path = pytester.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return path

    return write


@pytest.fixture
def case(write):
    def case(checks, repair=ADULT, id="A", **more):
        broken = "def solve(*args):\n    return None\n"
        data = {"failuremap": "case", "id": id, "broken": broken, "checks": "\n".join(checks)}
        write(f"cases/{id}.json", json.dumps({**data, **more}))
        if repair:
            write(f"cases/repairs/{id}.py", repair)

    return case


def suggestions(ran):
    return [line.strip() for line in ran.out.splitlines() if line.startswith("  check(")]


def test_strong_checks_kill_everything(cli, case):
    case(STRONG)
    ran = cli("mutate", "A", "--min-score=100%")
    assert ran.code == 0
    assert ran.out == (
        "A: killed 4 of 4 mutants in cases/repairs/A.py\n"
        "Score: 100% (killed 4 of 4 mutants; 1 case)\n"
    )


def test_survivors_are_diffs_with_checks_that_kill_them(cli, case):
    case(WEAK)
    ran = cli("mutate")
    assert ran.code == 0
    assert (
        "survivor at cases/repairs/A.py:2 (boundary)\n"
        "-    return age >= 18\n"
        "+    return age > 18\n"
        "This check would kill it:\n"
        '  check("near child", solve(18), True)\n'
    ) in ran.out
    assert "3 survivors: 3 told apart from the repair, 0 possibly equivalent." in ran.out
    case(WEAK + suggestions(ran))
    assert cli("mutate", "--min-score=1").code == 0


@pytest.mark.parametrize(
    ("minimum", "code"), [("25%", 0), ("0.25", 0), ("25", 0), ("25.1%", 1), ("1", 1), ("1%", 0)]
)
def test_the_minimum_score(cli, case, minimum, code):
    case(WEAK)
    ran = cli("mutate", f"--min-score={minimum}")
    assert ran.code == code
    assert ("below the minimum" in ran.out) == bool(code)


@pytest.mark.parametrize("minimum", ["", "high", "101", "-1", "nan", "1e9999"])
def test_a_minimum_that_is_no_score(cli, minimum):
    ran = cli("mutate", f"--min-score={minimum}")
    assert ran.code == 2
    assert "--min-score" in ran.err


def test_an_equivalent_mutant_is_reported_and_is_no_kill(cli, case):
    repair = "def solve(rows):\n    if not rows:\n        return []\n    return [*rows]\n"
    case(['check("none", solve([]), [])', 'check("one", solve([1]), [1])'], repair)
    ran = cli("mutate", "--min-score=100%")
    assert ran.code == 1
    assert re.search(r"\+    if False:\nNo check found: .* on \d+ varied calls", ran.out)
    assert "Score: 66.6% (killed 2 of 3" in ran.out


def test_an_unchecked_refusal_is_told_apart(cli, case):
    repair = "def solve(n):\n    if n == 0:\n        raise ValueError(n)\n    return n\n"
    case(['check("two", solve(2), 2)'], repair)
    assert "The repair raised ValueError for solve(0), and the mutant did not" in cli("mutate").out


def test_arguments_that_cannot_be_varied(cli, case):
    case(['check("child", solve(lambda: 5), False)'], "def solve(age):\n    return age() >= 18\n")
    ran = cli("mutate")
    assert "cannot be varied" in ran.out
    assert "It may be equivalent" not in ran.out


def test_a_result_that_depends_on_earlier_calls_is_not_suggested(cli, case):
    """Its third call is the one that a pasted check would make, and only that may be suggested."""
    repair = "seen = []\ndef solve(age):\n    seen.append(age)\n    return age >= 18, len(seen)\n"
    checks = ['check("child", solve(5), (False, 1))', 'check("adult", solve(40), (True, 2))']
    case(checks, repair)
    ran = cli("mutate")
    assert "3 survivors: 0 told apart" in ran.out
    assert suggestions(ran) == []

    checks = ['check("child", solve(5), (False, True))', 'check("adult", solve(40), (True, True))']
    case(checks, repair.replace("len(seen)", "bool(seen)"))
    assert len(suggestions(cli("mutate"))) == 3


@pytest.mark.parametrize(
    "filling",
    [
        "FEES['member'] = 3",
        "FEES.update(member=3)",
        "for kind in ['member']:\n    FEES[kind] = 3",
        "def fill():\n    FEES['member'] = 3\nfill()",
        "def fill(table):\n    table['member'] = 3\nfill(FEES)",
        "def fee(f):\n    FEES[f.__name__] = f()\n@fee\ndef member():\n    return 3",
    ],
)
def test_a_table_filled_on_import_is_mutated(cli, case, filling):
    repair = f"FEES = dict(plain=10)\n{filling}\ndef solve(kind):\n    return FEES[kind]\n"
    checks = ['check("plain", solve("plain"), 10)', 'check("member", solve("member"), 3)']
    case(checks[:1], repair)
    assert cli("mutate", "--min-score=100%").code == 1
    case(checks, repair)
    assert cli("mutate", "--min-score=100%").code == 0


def test_what_changes_no_data_on_import_is_left_alone(cli, case):
    repair = (
        "import sys\nsys.setrecursionlimit(5000)\nAGES = [18]\n"
        "def solve(age):\n    return sys and age >= AGES[0]\n"
        "if __name__ == '__main__':\n    AGES.append(21)\n"
    )
    case(STRONG, repair)
    assert not re.search("5000|21", cli("mutate").out.replace("of 21", ""))


@pytest.mark.parametrize(
    ("repair", "reason"),
    [
        ("", "it has no repair"),
        ("def solve(age):\n    return age > 40\n", 'its repair does not pass fixed "adult"'),
        ("def solve(age:\n", "does not compile"),
    ],
)
def test_no_passing_repair_is_no_score(cli, case, repair, reason):
    case(WEAK, repair)
    ran = cli("mutate", "A")
    assert ran.code == 1
    assert reason in ran.out
    assert "No score" in ran.out


def test_no_mutants_is_no_score(cli, case):
    case(['check("same", solve(1), 1)'], "def solve(a):\n    return a\n")
    ran = cli("mutate", "--min-score=0")
    assert (ran.code, "%" in ran.out) == (1, False)
    assert "nothing to mutate" in ran.out


def test_among_many_cases_only_a_marked_one_must_pass(cli, case, write):
    case(STRONG)
    case(STRONG, "def solve(age):\n    return True\n", id="B")
    case(STRONG, "", id="C")
    ran = cli("mutate")
    assert (ran.code, ran.out.endswith("1 case, 2 not scored)\n")) == (0, True)
    write("cases/failuremap.yaml", "expect_pass: [B, C]")
    ran = cli("mutate")
    assert (ran.code, ran.out.endswith("Must pass, and does not: B, C\n")) == (1, True)


def test_a_mutant_that_never_ends_is_stopped_early_and_once(cli, case):
    repair = """\
    def solve(rows):
        while rows:
            try:
                rows.pop()
            except BaseException:
                pass
        return rows
    """
    case([f'check("{n}", solve([1] * {n}), [])' for n in range(1, 9)], repair)
    sent, run = [], JobRunner.run

    def counting(runner, job):
        output = run(runner, job)
        sent.append((job.timeout, output.ending))
        return output

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(JobRunner, "run", counting)
        ran = cli("mutate")
    assert "killed 1 of 1 mutant in cases/repairs/A.py (1 by timeout)" in ran.out
    [limit] = [limit for limit, ending in sent if ending == "timeout"]
    assert limit is not None


def test_a_repair_that_waits_does_not_make_its_mutants_time_out(cli, case):
    repair = """\
    from time import sleep
    def solve(a):
        assert sleep(0.6) is None
        return -a
    """
    case(['check("zero", solve(0), 0)'], repair)
    assert "killed 0 of 1 mutant" in cli("mutate").out


@pytest.mark.parametrize("is_lazy", [False, True])
def test_a_mutant_that_does_not_load_is_no_kill(cli, case, write, is_lazy):
    table = "TABLE = [bool][0]\ndef convert(a):\n    return TABLE(a)\n"
    write("tables.py", table)
    lazy = "def solve(a):\n    import tables\n    return tables.convert(a)\n"
    case(['check("one", solve(1), True)'], lazy if is_lazy else table.replace("convert", "solve"))
    assert re.search(r"killed 0 of 1 mutant in \S+ \(1 more did not load\)", cli("mutate").out)


def test_a_harness_error_is_no_kill(cli, case, monkeypatch):
    case(STRONG)
    run = JobRunner.run

    def failing(runner, job):
        if "age > 18" in json.dumps(job.payload):
            raise HarnessError("the fork server stopped")
        return run(runner, job)

    monkeypatch.setattr(JobRunner, "run", failing)
    ran = cli("mutate")
    assert (ran.code, ran.out) == (2, "")
    assert "harness-error: the fork server stopped" in ran.err


def test_variants_count_only_when_asked_for(cli, case):
    case(['check("age", solve(16 + N), N > 1)'], variants=[1, 2])
    assert "killed 2 of 4" in cli("mutate").out
    assert "killed 4 of 4" in cli("mutate", "--variants").out


def test_a_repair_in_the_record(cli, case):
    case(WEAK, "", fixed=ADULT)
    ran = cli("mutate")
    assert "survivor at cases/A.json:fixed:2" in ran.out
    assert len(suggestions(ran)) == 3


def test_a_whole_script_keeps_its_checks_and_its_n(cli, write):
    def script(body):
        return {
            "source": "N = 1\nobservations = []\n"
            f"def solve(a):\n    return {body}\n"
            "def check(label, actual, expected):\n"
            "    observations.append({'check': label, 'passed': actual == expected})\n"
            "check('n', solve(5), 5 + N)\nprint(observations)\nraise SystemExit(0)\n"
        }

    stages = {"broken": script("a"), "fixed": script("a + N")}
    write("cases/A.json", json.dumps({"id": "A", "implementations": stages, "variants": [1, 2]}))
    assert "killed 1 of 1 mutant" in cli("mutate", "--variants").out


@pytest.mark.parametrize(
    ("reference", "isolation"),
    [
        ("shop.people:is_adult", "auto"),
        ("shop:is_adult", "process"),
        ("adapter.py:solve", "auto"),
        ("shop:is_adult", "none"),
    ],
)
def test_production_code_is_mutated_but_never_written(cli, case, write, reference, isolation):
    case(WEAK, "")
    write("cases/failuremap.yaml", f"repairs: {{A: '{reference}'}}")
    write("cases/adapter.py", "import shop\ndef solve(age):\n    return shop.is_adult(age)\n")
    write("shop/__init__.py", "from .people import is_adult\n")
    write("shop/law.py", "def majority():\n    return 18\n")
    people = "from . import law\ndef other(): return 1\ndef is_adult(age):\n"
    shop = write("shop/people.py", people + "    return age >= law.majority()\n").parent
    before = {path: path.stat().st_mtime_ns for path in shop.rglob("*")}

    ran = cli("mutate", f"--isolation={isolation}")

    assert "A: killed 1 of 4 mutants" in ran.out
    assert "survivor at shop/people.py:4" in ran.out
    assert "survivor at shop/law.py:2" in ran.out
    assert {path: path.stat().st_mtime_ns for path in shop.rglob("*.py")} == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_repair_saved_on_windows(cli, case, write, encoding):
    case(WEAK)
    clean = cli("mutate").out
    write("cases/repairs/A.py", ADULT.replace("\n", "\r\n").encode(encoding))
    assert cli("mutate").out == clean


def test_users_text_stays_text(cli, case):
    repair = "def solve(age):\n    return age >= 18  # \x1b[2J ##[error]\n"
    case(['check("\\x1b[2J\\n::error", solve(5), False)'], repair)
    out = cli("mutate").out
    assert "survivor" in out
    assert not re.search(r"\x1b|##\[|^\s*::", out, re.M)
