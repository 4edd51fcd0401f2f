"""What a user sees: the `evidence` command, and the shipped contracts under pytest."""

import hashlib
import json
import shutil
import subprocess

import pytest
import yaml

from pytest_failuremap._kinds.fairness.judges.evidence import check_evidence, write_evidence

HEADER = (
    b"transition,previous_previous_y,previous_y,next_y,delta_y,"
    b"large_move,continuation_limit_applies,forbidden_continuation\n"
)


@pytest.fixture
def spec(pytester, game):
    def spec(**changes):
        for name in ("obstacle_path.py", "unfair.py", "twin.py"):
            if (game.folder / name).exists():
                shutil.copy(game.folder / name, pytester.path)
        data = game.contract(**{"transitions": 100, "evidence": "evidence", **changes}).data
        (pytester.path / "spec.yaml").write_text(yaml.safe_dump(data, sort_keys=False))
        return "spec.yaml"

    return spec


def test_the_files_and_their_check(pytester, cli, spec):
    assert cli("evidence", spec(), "--output=out").code == 0
    csv = (pytester.path / "out" / "transitions.csv").read_bytes()
    assert csv.startswith(HEADER + b"1,,336,272.4276248002973,-63.57237519970272,0,0,0\n2,336,")
    assert (csv.count(b"\n"), csv[-1:], b"\r" in csv) == (101, b"\n", False)
    summary = json.loads((pytester.path / "out" / "summary.json").read_text())
    assert summary["sha256"] == {
        "generator": hashlib.sha256((pytester.path / "obstacle_path.py").read_bytes()).hexdigest(),
        "csv": hashlib.sha256(csv).hexdigest(),
    }
    flags = [sum(int(row.split(b",")[column]) for row in csv.split()[1:]) for column in (5, 6)]
    assert [summary["counts"][n] for n in ("large_moves", "continuation_limit_applies")] == flags

    (pytester.path / "out" / "transitions.csv").unlink()
    ran = cli("evidence", "demo", "--cases=spec.yaml", "--output=out", "--check")
    assert (ran.code, ran.out) == (0, "demo: summary.json matches a fresh run of 100 transitions\n")
    assert [path.name for path in (pytester.path / "out").iterdir()] == ["summary.json"]


def test_the_commit_is_written_and_then_taken_from_the_summary(pytester, cli, spec, require):
    git = [require(shutil.which("git"), "git"), "-c", "user.name=T", "-c", "user.email=t@t.invalid"]
    commit = [*git, "commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--message=x"]
    subprocess.run([*git, "init", "--quiet"], check=True)
    subprocess.run(commit, check=True)
    cli("evidence", spec())
    head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    assert (
        json.loads((pytester.path / "evidence/summary.json").read_text())["source_commit"] == head
    )
    subprocess.run(commit, check=True)
    assert cli("evidence", "spec.yaml", "--check").code == 0


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        (
            "transitions.csv",
            b"\n2,336,",
            b"\n2,337,",
            "row 3 (transition 2), column previous_previ",
        ),
        ("transitions.csv", b"\n", b"\r\n", "differs at row 1 (the header)"),
        ("transitions.csv", b"\n100,", b"\n", "differs at row 101"),
        ("evidence/summary.json", b'"draws": 200', b'"draws": 201', "differs at counts.draws"),
        ("evidence/summary.json", b'  "id"', b' \t"id"', "differs at line 4"),
        ("evidence/summary.json", b'"counts": {', b'"counts": [', "differs at line"),
        ("obstacle_path.py", b"hard", b"Hard", "differs at sha256.generator"),
    ],
)
def test_one_changed_byte(game, name, old, new, words):
    contract, folder = game.contract(transitions=100), game.folder / "evidence"
    write_evidence(contract.runs, folder)
    path = (folder if name.endswith(".csv") else game.folder) / name
    path.write_bytes(path.read_bytes().replace(old, new))
    result, _ = check_evidence(contract.runs, folder)
    assert result.outcome == "failed"
    assert words in result.message


def test_a_generator_checked_out_with_crlf_has_the_same_evidence(game):
    write_evidence(game.contract().runs, game.folder / "evidence")
    path = game.folder / "obstacle_path.py"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert game.failures("evidence", evidence="evidence") == {}


def test_stale_evidence_fails_its_item_until_the_printed_command_is_run(pytester, cli, spec):
    assert cli("evidence", spec(), "--check").code == 1
    cli("evidence", spec(seed=1))
    result = pytester.runpytest("--failuremap", spec())
    result.assert_outcomes(passed=5, failed=1)
    result.stdout.fnmatch_lines(
        [
            'demo fixture "evidence": evidence/transitions.csv differs at row 2 *',
            "  refresh   failuremap evidence demo --cases=spec.yaml",
            "  rerun     pytest --failuremap spec.yaml::demo::fixture::evidence",
        ]
    )
    assert cli("evidence", "demo", "--cases=spec.yaml").code == 0
    result = pytester.runpytest("--failuremap", "spec.yaml::demo::fixture::evidence")
    result.assert_outcomes(passed=1)


def test_true_evidence_of_an_unfair_generator_does_not_hold(cli, spec):
    for options in ([], ["--check"]):
        ran = cli("evidence", spec(generator="unfair.py:no_guard"), *options)
        assert ran.code == 1
        assert 'demo fixture "continuation": transition 23' in ran.out


def test_a_run_that_ends_early_writes_nothing(pytester, game, cli, spec):
    ran = cli("evidence", spec(generator=game.twin("return math.nan")))
    assert ran.code == 1
    assert ran.out.startswith("demo: at transition 1 the generator returned NaN\n")
    assert not (pytester.path / "evidence").exists()


def test_bad_usage(pytester, cli, spec):
    pytester.makefile(".csv", transitions="previous_y,next_y\n300,310")
    for changes, words in [
        ({"evidence": None}, "--output=DIR"),
        ({"generator": "gone.py:f"}, "there is no file gone.py"),
        ({"generator": None, "trace": "transitions.csv", "evidence": "."}, "overwrite the trace"),
    ]:
        ran = cli("evidence", spec(**changes))
        assert (ran.code, words in ran.err) == (2, True)
    assert cli("evidence", "missing.yaml").code == 2


@pytest.mark.parametrize(
    ("folder", "passed"),
    [
        ("cases/obstacle-fairness", 43),
        ("examples/backoff", 13),
        ("examples/bag", 24),
        ("examples/runner", 11),
        ("examples/typescript", 15),
    ],
)
def test_the_shipped_contracts_hold(pytester, root, request, folder, passed):
    if "typescript" in folder:
        request.getfixturevalue("typescript")
    elif any((root / folder).glob("*.mjs")):
        request.getfixturevalue("node")
    shutil.copytree(root / folder, pytester.path / "cases")
    pytester.runpytest("--failuremap", "cases").assert_outcomes(passed=passed)
