"""The child pytest has the project's configuration, but none that would hide a result."""

import pytest

THREE_TESTS = """
    def test_first(): assert double(3) == 6
    def test_second(): assert double(4) == 8
    def test_third(): assert double(2) == 4
"""
WORDS = {"test_first": "catches", "test_second": "catches", "test_third": "passes-either-way"}


def configure(project, addopts):
    project.write("pytest.ini", f"[pytest]\npythonpath = src\naddopts = {addopts}\n")


@pytest.mark.parametrize(
    "addopts",
    [
        "-x",
        "--maxfail=1 --lf --sw --pdb",
        "-p xdist.plugin -n 2 --dist=loadfile",
        "-p pytest_cov.plugin --cov=shop --cov-fail-under=100 --junitxml=out.xml",
        "-p no:cacheprovider -p no:terminal --import-mode=importlib",
    ],
)
def test_addopts_hides_no_result(project, addopts):
    configure(project, addopts)
    project.tests(THREE_TESTS)
    before = project.snapshot()
    assert project.words() == WORDS
    assert project.snapshot() == before


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_our_own_options_are_off(project, monkeypatch, tmp_path, start):
    monkeypatch.setenv("FAILUREMAP_START_METHOD", start)
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    project.contract()
    project.tests(THREE_TESTS)
    ours = f"--failuremap --failuremap-gate=main --failuremap-report={tmp_path.as_posix()}/map.json"
    configure(project, f"{ours} cases/double.yaml")
    assert project.words() == WORDS
    assert not (tmp_path / "map.json").exists()
    assert not (tmp_path / "summary.md").exists()


def test_the_projects_settings_and_environment_apply(project, monkeypatch):
    monkeypatch.setenv("SHOP_SIZE", "3")
    settings = "pythonpath = src\npython_functions = check_*\nfilterwarnings = error"
    project.write("pytest.ini", f"[pytest]\n{settings}\n")
    project.tests("def check_quiet(): double(int(os.environ['SHOP_SIZE']))")
    warning = b"import warnings\ndef double(n):\n    warnings.warn('old')\n"
    [found] = project.trial({"src/shop/sums.py": warning}).values()
    assert (found.word, found.failure.word) == ("catches", "UserWarning")


def test_a_test_that_the_configuration_deselects_is_no_evidence(project):
    configure(project, "-k 'not double'")
    [found] = project.trial().values()
    assert found.word == "no-evidence"
    assert "deselects it" in found.reason


def test_a_failure_that_a_plugin_reports_without_an_exception_is_a_failure(project):
    project.write(
        "conftest.py",
        """
        import pytest
        @pytest.hookimpl(wrapper=True)
        def pytest_runtest_makereport(item, call):
            report = yield
            if call.when == "call" and item.user_properties:
                report.outcome, report.longrepr = "failed", "a soft check failed"
            return report
        """,
    )
    project.tests("""
        def test_always(record_property): record_property("soft", 1)
        def test_double(record_property): double(3) == 6 or record_property("soft", 1)
        @pytest.mark.xfail(strict=True)
        def test_strict(): pass
    """)
    assert project.words() == {
        "test_always": "fails-with-fix",
        "test_double": "catches",
        "test_strict": "no-evidence",
    }


def test_what_a_conftest_opens_is_not_shared_between_runs(project):
    project.write("tests/data.txt", "3")
    project.write("tests/conftest.py", "import builtins\nbuiltins.DATA = open('tests/data.txt')\n")
    project.tests("def test_reads(): assert DATA.read() == '3'")
    assert project.words() == {"test_reads": "passes-either-way"}


def test_the_outcome_is_the_one_that_pytest_reports_after_reruns(project):
    configure(project, "-p pytest_rerunfailures")
    project.tests("""
        tries = []
        @pytest.mark.flaky(reruns=1)
        def test_lucky(): tries.append(1); assert double(3) == 6 or len(tries) > 1
        @pytest.mark.flaky(reruns=1)
        def test_double(): assert double(3) == 6
    """)
    assert project.words() == {"test_lucky": "passes-either-way", "test_double": "catches"}


@pytest.mark.skipif(pytest.version_tuple < (9,), reason="needs the subtests fixture")
def test_an_xfailed_subtest_hides_no_other(project):
    project.tests("""
        def test_double(subtests):
            with subtests.test(): pytest.xfail("later")
            with subtests.test(): assert double(3) == 6
    """)
    assert project.words() == {"test_double": "catches"}


@pytest.mark.parametrize(
    ("addopts", "source"),
    [
        ("-p pyfakefs.pytest_plugin", "def test_double(fs): assert double(3) == 6"),
        (
            "-p pytest_cov.plugin --cov",
            "@pytest.mark.no_cover\ndef test_double(): assert double(3) == 6",
        ),
    ],
    ids=["fake-file-system", "no-cover"],
)
def test_other_plugins(project, addopts, source):
    configure(project, addopts)
    project.tests(source)
    assert project.words() == {"test_double": "catches"}


def test_options_that_carry_state_from_an_earlier_run_are_off(project):
    options = ["--testmon", "--reuse-db"]
    adding = "".join(f"    parser.addoption({each!r}, action='store_true')\n" for each in options)
    project.write("conftest.py", f"def pytest_addoption(parser):\n{adding}")
    configure(project, " ".join(options))
    project.tests(
        "def test_off(pytestconfig): \n"
        "    assert not (pytestconfig.option.testmon or pytestconfig.option.reuse_db)"
    )
    assert project.words() == {"test_off": "passes-either-way"}


def test_a_coverage_run_of_the_parent_does_not_reach_the_child(project, monkeypatch):
    monkeypatch.setenv("COV_CORE_DATAFILE", str(project.root / ".coverage"))
    project.tests("def test_plain(): assert 'COV_CORE_DATAFILE' not in os.environ")
    assert project.words() == {"test_plain": "passes-either-way"}
