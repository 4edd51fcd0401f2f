import json
import subprocess
import sys

import pytest

FIXED = "def solve(total):\n    return -(-total // 10)\n"
AWKWARD = {
    "entry_point": "mean",
    "variants": [2, 3],
    "setup": "from fractions import Fraction\n",
    "broken": "def size(xs):\n    return len(xs)\ndef mean(xs):\n    print('é', end='')\n"
    "    return Fraction(sum(xs), size(xs))\n",
    "attempt": "def mean(xs):\n    return Fraction(sum(xs), len(xs) + 1)\n",
    "fixed": "def mean(xs):\n    return Fraction(sum(xs), len(xs) or 1)\n",
    "checks": "# It raises here.\ncheck('none', mean([]), 0)\n"
    "for n in range(N):\n    check(f'of {n}', mean([n]), n)\n"
    "check('odd', {(1, 2): {'b', 'a'}, 3: (mean([1, 2]), -1e999)},\n"
    "      {(1, 2): {'a', 'b'}, 3: (1.5, -1e999)})\n",
}


def load(path):
    return json.loads(path.read_text("utf-8"))


def test_yaml_to_json_to_yaml_keeps_every_outcome(cli, project):
    before = project.outcomes(project.case(**AWKWARD), variants=True)
    assert set(before.values()) == {"passed", "xfailed"}
    assert cli("record", "cases", "--output=out").out == "Wrote 2 records to out.\n"
    assert project.outcomes("out/C-1.json", variants=True) == before
    project.write("again/C-1.yaml", cli("show", "C-1", "--cases=out", "--yaml").out)
    assert project.outcomes("again", variants=True) == before

    record = load(project.root / "out/C-1-n3.json")
    assert (record["id"], record["variant"], record["family"]) == ("C-1-n3", 3, "C-1")
    assert "def size" not in record["implementations"]["fixed"]["source"]
    for name, stage in record["implementations"].items():
        script = project.write("script.py", stage["source"])
        ran = subprocess.run([sys.executable, "-I", "-Xutf8", script], capture_output=True)
        run = record["verification"][name]
        assert json.loads(ran.stdout.decode().lstrip("é"))["observations"] == run["observations"]
        assert ran.returncode == run["exit_code"] == int(name != "fixed")


def test_a_published_record_keeps_its_scripts_and_observations(cli, project, shared):
    assert cli("record", shared / "sources/FA-98406-page.txt", "--output=out").code == 0
    ours, theirs = (
        load(project.root / "out/FA-98406.json"),
        load(shared / "published/FA-98406.json"),
    )
    assert ours["implementations"] == theirs["implementations"]
    assert ours["verification"] == theirs["verification"]
    assert "sha256" not in ours


def test_a_published_record_as_yaml_keeps_every_outcome(cli, project, shared):
    path = shared / "published/FA-98381.json"
    project.write("c.yaml", cli("show", "FA-98381", f"--cases={path}", "--yaml").out)
    assert project.outcomes("c.yaml", variants=True) == project.outcomes(path, variants=True)


def test_recording_again_changes_only_the_provenance(cli, project):
    project.case(variants=[1, 2], fixed=FIXED)
    cli("record", "cases", "--output=one")
    assert cli("record", "one", "--output=two").out == "Wrote 2 records to two.\n"
    for name in ("C-1.json", "C-1-n2.json"):
        one, two = (load(project.root / folder / name) for folder in ("one", "two"))
        assert {**one, "provenance": None} == {**two, "provenance": None}
        assert str(project.root) not in json.dumps(one)


def test_production_code_becomes_a_standalone_repair_unless_open(cli, project):
    project.case()
    project.write("shop.py", "import yaml\nSIZE = 10\ndef pages(n):\n    return -(-n // SIZE)\n")
    project.write("cases/failuremap.yaml", "repairs: {C-1: 'shop:pages'}\n")
    assert cli("record", "cases", "--output=out", "--open").code == 0
    assert "SIZE" not in (project.root / "out/C-1.json").read_text()
    assert cli("record", "cases", "--output=out").code == 0
    (project.root / "shop.py").unlink()
    assert project.outcomes("out")["fixed::partial"] == "passed"


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"broken": FIXED}, "broken passes every check"),
        ({"attempt": FIXED}, "attempt passes every check"),
        (
            {"variants": [1, 2], "attempt": "def solve(t): return t and 3"},
            "at N = 2, attempt passes",
        ),
        ({"broken": "def solve("}, "broken does not load"),
        ({"fixed": "def solve(total): return 0"}, 'its repair fails "partial": expected 2, got 0'),
        ({"broken": "import random\ndef solve(t): return random.random()"}, "between two runs"),
        ({"broken": "def solve(t): return list(set('abcdefgh'))"}, 'two runs at "partial"'),
        ({"setup": "import yaml"}, "imports `yaml`, from outside the standard library"),
        ({"broken": "import os\ndef solve(t): os._exit(0)"}, "would print nothing"),
        ({"checks": "r = solve(None)\ncheck('a', r, 1)"}, "outside any check"),
        ({"checks": "for n in [0]:\n r = solve(None)\n check('a', r, 1)"}, "not reach its end"),
    ],
)
def test_what_cannot_be_recorded_faithfully_is_refused(cli, project, fields, words):
    project.case(**fields)
    ran = cli("record", "cases", "--output=out")
    assert ran.code == 1
    assert words in ran.out
    assert not (project.root / "out").exists()


def test_one_refusal_does_not_stop_the_others(cli, project):
    project.case(variants=[1, 2])
    project.case("cases/other.json", id="C-1-n2")
    ran = cli("record", "cases", "--output=out")
    assert "C-1-n2 needs the file C-1-n2.json too" in ran.out
    assert ran.out.endswith("Wrote 1 record to out, and refused 1 case.\n")


def test_the_input_is_never_replaced(cli, project):
    before = project.case().read_text()
    assert "would replace this file" in cli("record", "cases", "--output=cases").err
    assert (project.root / "cases/C-1.json").read_text() == before


@pytest.mark.parametrize("text", ["notes", '{"id": "C-1"}', '{"id": "X", "implementations": {}}'])
def test_only_an_earlier_record_of_the_case_is_replaced(cli, project, text):
    project.case()
    mine = project.write("out/C-1.json", text)
    ran = cli("record", "cases", "--output=out")
    assert (ran.code, mine.read_text()) == (1, text)
    assert "C-1.json holds something else" in ran.out


def test_recording_open_over_a_record_takes_its_repair_away(cli, project):
    project.case(fixed=FIXED)
    assert cli("record", "cases", "--output=out").code == 0
    assert cli("record", "cases", "--output=out", "--open").code == 0
    assert list(load(project.root / "out/C-1.json")["implementations"]) == ["broken"]


def test_a_repair_that_is_a_whole_script_is_recorded_at_each_n(cli, project):
    checks = 'check("partial", solve(10 * N + 1), 2)'
    project.case(variants=[1, 2], broken="def solve(t): return t // (10 * N)", checks=checks)
    repair = "N = 1\nobservations = []\ndef solve(t): return -(-t // (10 * N))\n"
    project.write("cases/repairs/C-1.py", f"{repair}def check(*a): observations.append(a)\n")
    assert cli("record", "cases", "--output=out").out == "Wrote 2 records to out.\n"


def test_a_repair_may_give_a_helper_a_builtin_s_name(cli, project):
    project.case(fixed="def all(a, b): return -(-a // b)\ndef solve(t): return all(t, 10)\n")
    assert cli("record", "cases", "--output=out").code == 0


def test_the_record_of_a_dropped_variant_is_named_and_kept(cli, project):
    project.case(variants=[1, 2, 3], fixed=FIXED)
    project.write("out/C-1-n9.json", "{}")
    assert "warning" not in cli("record", "cases", "--output=out").out
    project.case(variants=[1, 3], fixed=FIXED)
    warning, summary = cli("record", "cases", "--output=out", "--open").out.splitlines()
    assert warning.startswith("warning: out/C-1-n2.json is an earlier record of a variant that is")
    assert summary == "Wrote 2 records to out."
    assert (project.root / "out/C-1-n2.json").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        "'none', mean([]), expected=0",
        "'none', actual=mean([]), expected=0",
        "expected=0, label='none', actual=mean([])",
    ],
)
def test_a_raising_check_may_have_keyword_arguments(cli, project, arguments):
    project.case(**{**AWKWARD, "checks": f"check({arguments})\ncheck('one', mean([1]), 1)\n"})
    result = cli("record", "cases", "--output=out")
    assert result.code == 0, result
    seen = load(project.root / "out/C-1.json")["verification"]["broken"]["observations"][0]
    assert (seen["check"], seen["expected"]) == ("none", 0)
    assert seen["actual"] == "<raised ZeroDivisionError>"
