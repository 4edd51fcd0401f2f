import json

import pytest

HEALTHY = {"passed": 4, "xfailed": 3, "skipped": 3}


@pytest.fixture
def run(pytester):
    return lambda *args: pytester.runpytest("--failuremap", *args)


def collected(result):
    return [line for line in result.outlines if "::" in line]


def test_without_the_flag_nothing_is_collected_or_imported(cases, pytester):
    cases.short()
    cases.write("broken.json", "{")
    pytester.makepyfile(
        """
        import sys
        def test_imports():
            assert not {"yaml", "jsonschema", "pytest_failuremap._model"} & set(sys.modules)
        """
    )
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


def test_the_flag_leaves_its_path_to_pytest(cases, run, pytester):
    pytester.makeini("[pytest]\ntestpaths = tests")
    cases.write("tests/test_other.py", "def test_other(): pass")
    cases.write("cases/conftest.py", "def pytest_report_header(): return 'seen early'")
    cases.short()
    result = run("cases/")
    result.assert_outcomes(**HEALTHY)
    result.stdout.fnmatch_lines(["seen early"])


def test_ini_keys(cases, pytester):
    pytester.makepyprojecttoml(
        """
        [tool.pytest.ini_options]
        testpaths = ["tests"]
        failuremap_paths = ["cases"]
        failuremap_timeout = 7.5
        failuremap_expect_pass = ["PG-001"]
        """
    )
    cases.write("tests/test_other.py", "def test_other(): pass")
    cases.write("tests/fixture.json", "{")
    cases.short()
    cases.repair(cases.BROKEN)
    result = pytester.runpytest()
    result.assert_outcomes(passed=7, xfailed=3, failed=1)
    result.stdout.fnmatch_lines(["*7.5 s a check*"])
    pytester.runpytest("tests").assert_outcomes(passed=1)


def test_python_files_and_doctests_run_beside_cases(cases, run):
    cases.short()
    cases.write("cases/test_mine.py", "def test_mine(): pass")
    cases.write("guide.txt", ">>> 1 + 1\n2\n")
    run("cases", "guide.txt").assert_outcomes(**{**HEALTHY, "passed": 6})


def test_a_case_with_a_doctest_in_it_is_still_judged(cases, run):
    text = cases.short(broken=cases.BROKEN, fixed=cases.BROKEN).read_text()
    cases.write("PG-001.txt", text + "description: |\n  >>> 1 + 1\n  2\n\n")
    assert run("PG-001.txt").parseoutcomes()["failed"] == 1


@pytest.mark.parametrize("name", ["cases/failuremap.YAML", "failuremap.YML"])
def test_a_ledger_with_an_upper_case_suffix_holds(cases, run, name):
    cases.short()
    cases.repair(cases.BROKEN)
    cases.write(name, "expect_pass: [PG-001]")
    run("cases").assert_outcomes(passed=6, xfailed=3, failed=1)


@pytest.mark.parametrize("name", ["failure-map.yaml", ".failuremap.yaml", "marks.json"])
def test_a_ledger_under_another_name_fails(cases, run, name):
    cases.short()
    cases.write(f"cases/{name}", '{"expect_pass": ["PG-001"]}')
    cases.write("cases/not-ours.yaml", "{expect_pass: true, command: make}")
    result = run("cases")
    result.assert_outcomes(**HEALTHY, failed=1)
    result.stdout.fnmatch_lines(["*Move them to failuremap.yaml, or*"])


@pytest.mark.parametrize("given", ["cases/paging", "cases/paging/PG-001.yaml", "."])
@pytest.mark.parametrize(
    "name",
    [
        "Failuremap.yaml",
        "cases/failure-map.yml",
        "cases/paging/.failuremap.yaml",
        "cases/paging/failuremap.yaml.txt",
        "cases/faliuremap (1).yaml",
        "cases/failuremap.ymal",
        "pytest-failuremap.yaml",
        "failuremap.ledger.yaml",
    ],
)
def test_a_misnamed_ledger_fails_once_whatever_is_collected(cases, run, name, given):
    cases.short(folder="cases/paging")
    cases.write(name, "repairs: {PG-001: paging.py}")
    result = run(given)
    result.assert_outcomes(**HEALTHY, failed=1)
    result.stdout.fnmatch_lines(["*Move them to failuremap.yaml, or*"])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Failuremap.yaml", "expect_pass:\n\t- PG-001"),
        ("failuremap.json", '{"expect_pass": ["PG-001",]}'),
        ("cases/failure-map.yaml", "expect_pass: [PG-001]\ntimeout: 10"),
    ],
)
def test_a_misnamed_ledger_fails_even_with_other_faults(cases, run, name, text):
    cases.short()
    cases.write(name, text)
    run("cases").assert_outcomes(**HEALTHY, failed=1)


@pytest.mark.parametrize("name", ["failuremap-example.yaml", "cases/failuremap-example.yaml"])
def test_a_misnamed_ledger_can_be_ignored(cases, run, name):
    cases.short()
    cases.write(name, "expect_pass: [PG-001]")
    run("cases", f"--ignore={name}").assert_outcomes(**HEALTHY)
    cases.write("conftest.py", f"collect_ignore = [{name!r}]")
    run("cases").assert_outcomes(**HEALTHY)


def test_what_only_resembles_a_ledger_is_left_alone(cases, run):
    cases.short()
    cases.write("failuremap.yaml.orig", "expect_pass: [PG-001]")
    cases.write("other/Failuremap.yaml", "expect_pass: [PG-001]")
    cases.write("failuremap.txt", "notes: [")
    cases.write("failure-map.yaml", "version: 1")
    cases.write("cases/other-tool.yaml", "expect_pass: [lint]")
    cases.write("cases/shipyard.yaml", "repairs: {hull: 3}")
    for _ in range(2):
        run("cases", "--failuremap-report=failuremap.json").assert_outcomes(**HEALTHY)


def test_a_report_over_the_limit_for_a_document_is_passed_over(cases, run):
    cases.short()
    run("cases", "--failuremap-report=cases/report.json")
    report = cases.root / "cases/report.json"
    report.write_text(report.read_text().replace("Count the pages.", "x" * 17 * 2**20))
    assert report.stat().st_size > 16 * 2**20
    run("cases").assert_outcomes(**HEALTHY)
    run("cases/report.json").assert_outcomes(failed=1)


def test_a_line_that_looks_like_a_report_hides_no_contract_after_it(cases, run):
    lines = [{"format": "pytest-failuremap-report", "x": "x" * 2**21}, cases.record()]
    cases.write("cases/all.jsonl", "\n".join(map(json.dumps, lines)).encode())
    run("cases").assert_outcomes(**HEALTHY, failed=1)


def test_a_blank_title_is_no_title_and_a_quoted_version_is_explained(cases, run):
    path = cases.short()
    path.write_text(path.read_text() + "title:\n")
    run("cases").assert_outcomes(**HEALTHY)
    path.write_text(path.read_text() + "version: '1'\n")
    run("cases").stdout.fnmatch_lines(["*must be 1, not the text `1`*", "*Remove the quotes*"])


@pytest.mark.parametrize(
    ("wrap", "place"),
    [
        (lambda record: {"records": [record]}, "records[0]"),
        (lambda record: {"data": {"rows": [{}, {"row": record}]}}, "data.rows[1].row"),
        (lambda record: {record.pop("id"): record}, "PG-002"),
        (lambda record: [[record]], "[0]"),
        (lambda record: {"rows": [*[{"a": {}}] * 6000, record]}, "rows[6000]"),
        (lambda record: {"cases": [{"id": "A", "broken": "", "checks": ""}]}, "cases[0]"),
        (lambda record: {"failuremap": {"id": 1, "broken": "", "checks": ""}}, "failuremap"),
        (lambda record: {"noise": [[0]] * 20_000, "z": {"a": {"failuremap": "shadow"}}}, "z.a"),
    ],
)
def test_contracts_inside_another_document_fail(cases, run, wrap, place):
    cases.short()
    cases.write("cases/archive.json", json.dumps(wrap(cases.record())).encode())
    cases.write("cases/not-ours.json", '{"records": [{"implementations": 3}]}')
    result = run("cases")
    result.assert_outcomes(**HEALTHY, failed=1)
    assert f"archive.json:1: {place}: a contract is not read from inside" in result.stdout.str()


def test_our_own_schemas_hold_no_contract(cases, run, cli):
    cases.short()
    for name in ("case", "record", "ledger", "fairness", "shadow"):
        cases.write(f"cases/{name}.schema.json", cli("schema", name).out.encode())
    run("cases").assert_outcomes(**HEALTHY)


@pytest.mark.parametrize("options", [[], ["-n", "1"]])
def test_an_empty_shard_passes_unless_all_are_empty(cases, run, options):
    def exit_codes(*args):
        return [run("cases", f"--failuremap-shard={n}/2", *options, *args).ret for n in (1, 2)]

    path = cases.short()
    assert exit_codes() == [0, 0]
    assert pytest.ExitCode.NO_TESTS_COLLECTED in exit_codes("-k", "misspelt")
    path.unlink()
    assert exit_codes() == [pytest.ExitCode.NO_TESTS_COLLECTED] * 2


def test_a_named_file_that_is_not_ours_fails(cases, run):
    cases.write("notes.txt", "hello")
    run("notes.txt").assert_outcomes(failed=1)


def test_collection_runs_no_code_when_labels_are_written_or_recorded(cases, run):
    trap = f"open({str(cases.root / 'ran')!r}, 'w')\n"
    cases.short(setup=trap)
    record = cases.record(broken=cases.script(cases.BROKEN, "for n in 'a': check(n, 1, 2)\n"))
    record["implementations"]["broken"]["source"] = trap
    cases.save(record)
    result = run("cases", "--collect-only", "-q", "--failuremap-isolation=process")
    assert len(collected(result)) == 13
    assert "cases/PG-001.yaml::PG-001::broken::partial-page" in result.outlines
    assert not (cases.root / "ran").exists()


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("cases/cut.json", '{"id": "X", "implem', "cases/cut.json:1: the JSON is cut off"),
        (
            "cases/twin.yaml",
            "COPY",
            "cases/twin.yaml:2: id: duplicate id PG-001: cases/PG-001.yaml*",
        ),
        (
            "cases/failuremap.yaml",
            "expect_pass: [PG-01]",
            "*no contract in this folder has the id*",
        ),
        ("cases/failuremap.yaml", "repairs: {X: x.py}", "*repairs.X: no contract in this folder*"),
        ("failuremap.yaml", "expect_pas: []", "failuremap.yaml:1: expect_pas: *not a known key"),
    ],
)
def test_a_bad_input_is_one_failing_item_however_it_is_run(cases, run, name, text, words):
    original = cases.short().read_text()
    cases.write(name, original if text == "COPY" else text)
    result = run("cases")
    result.assert_outcomes(**HEALTHY, failed=1)
    result.stdout.fnmatch_lines([words, "  remedy *"])
    assert "Traceback" not in result.stdout.str()
    for options in (["--lf"], ["-m", "expected_pass"], ["--failuremap-items=contract"]):
        assert run("cases", *options).parseoutcomes()["failed"] == 1


def test_a_ledger_at_fault_cannot_be_deselected(cases, run):
    cases.short()
    cases.repair(cases.BROKEN)
    cases.write("cases/failuremap.yaml", "expect_pass: [PG-001")
    assert run("cases", "-k", "PG-001").parseoutcomes()["failed"] == 1


def test_a_run_of_all_the_ini_paths_audits_the_ledger_above_them(cases, pytester):
    pytester.makeini("[pytest]\ntestpaths = cases\nfailuremap_paths = cases")
    cases.short()
    cases.write("failuremap.yaml", "expect_pass: [deleted]")
    pytester.runpytest().assert_outcomes(**HEALTHY, failed=1)


def test_a_mark_on_the_command_line_for_no_contract(cases, run):
    cases.short()
    result = run("cases", "--failuremap-expect-pass=PG-01")
    result.assert_outcomes(**HEALTHY, failed=1)
    result.stdout.fnmatch_lines(["*no contract has the id PG-01", "*Did you mean `PG-001`?"])


def test_marks_of_cases_outside_the_run_are_not_unknown(cases, run):
    cases.short()
    cases.short("B", fixed=cases.FIXED)
    cases.write("cases/failuremap.yaml", "expect_pass: [B]")
    run("cases/PG-001.yaml").assert_outcomes(**HEALTHY)
    run("cases", "--ignore=cases/B.yaml").assert_outcomes(**HEALTHY)


def test_the_ledger_is_found_from_a_subfolder_of_a_repository_with_no_configuration(
    cases, run, monkeypatch
):
    (cases.root / ".git").mkdir()
    path = cases.short(folder="cases/deep")
    cases.repair(cases.BROKEN)
    cases.write("cases/failuremap.yaml", "expect_pass: [PG-001]")
    monkeypatch.chdir(path.parent)
    run(".").assert_outcomes(passed=6, xfailed=3, failed=1)


def test_a_ledger_that_is_a_dead_link_fails(cases, run):
    cases.short()
    (cases.root / "cases/failuremap.yaml").symlink_to("nowhere")
    run("cases").assert_outcomes(**HEALTHY, failed=1)


@pytest.mark.parametrize("argument", ["cases", "cases/deep/PG-001.yaml"])
def test_a_mark_hidden_by_a_nearer_ledger_fails(cases, run, argument):
    cases.short(folder="cases/deep")
    cases.write("cases/failuremap.yaml", "expect_pass: [PG-001]")
    cases.write("cases/deep/failuremap.yaml", "")
    result = run(argument)
    result.assert_outcomes(**HEALTHY, failed=1)
    result.stdout.fnmatch_lines(["*PG-001 is governed by cases/deep/failuremap.yaml"])


def test_a_marked_case_with_no_checks_fails_among_the_marked(cases, run):
    cases.short(checks="pass", fixed=cases.FIXED)
    run("cases", "-m", "expected_pass").assert_outcomes(failed=1)


KIND = """
from pytest_failuremap import Check, Contract, Result
import pytest

class Mine(Contract):
    kind = "mine"
    schema = {{}}
    def checks(self):
        yield Check("group", "label", self.judge)
    def judge(self):
        {}

def pytest_failuremap_kinds():
    return [Mine]
"""


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        ("return Result('passed')", "passed"),
        ("return True", "failed"),
        ("raise KeyError('our bug')", "failed"),
        ("pytest.xfail('not a verdict')", "failed"),
        ("return Result('passed', tally={'n': object()})", "failed"),
    ],
)
def test_a_kind_from_a_nested_conftest(cases, run, body, outcome):
    cases.write("cases/deep/conftest.py", KIND.format(body))
    cases.write("cases/deep/a.yaml", "failuremap: mine\nid: a\n")
    run("cases").assert_outcomes(**{outcome: 1})


def test_a_skip_marker_from_outside(cases, run, pytester):
    cases.short()
    pytester.makeconftest(
        """
        def pytest_collection_modifyitems(items):
            for item in items:
                item.add_marker("skip")
        """
    )
    run("cases").assert_outcomes(skipped=10)


def test_an_item_for_each_contract(cases, run):
    cases.short("open")
    cases.short("marked", fixed=cases.FIXED)
    cases.short("wrong", fixed=cases.ATTEMPT)
    cases.short("draft")
    cases.repair(cases.BROKEN, id="draft")
    result = run("cases", "--failuremap-items=contract")
    result.assert_outcomes(passed=2, xfailed=1, failed=1)
    result.stdout.fnmatch_lines(['wrong fixed "exact fit"*', "*rerun *cases/wrong.yaml::wrong"])
    result = run("cases", "--failuremap-items=contract", "-m", "expected_pass")
    result.assert_outcomes(passed=1, failed=1, deselected=2)


def test_shards_cover_every_contract_once(cases, run):
    records = [{"id": f"id-{n}", "implementations": {"broken": {"source": ""}}} for n in range(30)]
    cases.write("cases/all.jsonl", "\n".join(map(json.dumps, records)))
    cases.write("cases/cut.json", "{")
    options = ["cases", "--collect-only", "-q", "--failuremap-items=contract"]
    shards = [collected(run(*options, f"--failuremap-shard={n}/3")) for n in (1, 2, 3)]
    assert all(shards)
    assert sorted(id for shard in shards for id in shard) == sorted(collected(run(*options)))


@pytest.mark.parametrize("unit", ["check", "contract"])
def test_shelved_contracts_give_the_same_results(cases, run, monkeypatch, unit):
    cases.short("A", fixed=cases.BROKEN)
    cases.short("B", checks="for n in (1, 10):\n    check(n, solve(n, 10), 1)\n")
    kept = run("cases", f"--failuremap-items={unit}").parseoutcomes()
    monkeypatch.setattr("pytest_failuremap._adapter.document_store._KEPT_IN_MEMORY", 0)
    assert run("cases", f"--failuremap-items={unit}").parseoutcomes() == kept
    assert kept["failed"] == 1
