"""Which word each test gets."""

import pytest

from pytest_failuremap._kinds.regression.diffs.files import Variant
from pytest_failuremap._kinds.regression.run.outcomes import CannotTell
from pytest_failuremap._kinds.regression.run.prover import Prover


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_each_kind_of_test_gets_its_word(project, monkeypatch, start):
    monkeypatch.setenv("FAILUREMAP_START_METHOD", start)
    project.tests("""
        @pytest.mark.parametrize("n", [2, 3])
        def test_double(n): assert double(n) == 2 * n
        def test_wrong(): assert double(1) == 7
        @pytest.mark.skip(reason="later")
        def test_skipped(): assert double(3) == 6
        @pytest.mark.xfail
        def test_xfailed(): assert double(3) == 6
        def test_skips_itself():
            if double(3) != 6: pytest.skip()
        @pytest.fixture
        def six(): assert double(3) == 6
        def test_set_up(six): pass
        @pytest.fixture
        def six_later():
            yield
            assert double(3) == 6
        def test_teardown(six_later): pass
        def test_raises():
            with pytest.raises(TypeError): double(3) == 6 and double(None)
    """)
    before = project.snapshot()
    evidence = project.trial()
    assert {name: found.word for name, found in evidence.items()} == {
        "test_double[2]": "passes-either-way",
        "test_double[3]": "catches",
        "test_wrong": "fails-with-fix",
        "test_skipped": "no-evidence",
        "test_xfailed": "no-evidence",
        "test_skips_itself": "no-evidence",
        "test_set_up": "no-evidence",
        "test_teardown": "no-evidence",
        "test_raises": "catches",
    }
    failure = evidence["test_double[3]"].failure
    assert failure.headline == "AssertionError: assert 5 == (2 * 3)"
    assert failure.where == "tests/test_sums.py:5"
    assert evidence["test_skipped"].reason == "it was skipped (later)"
    assert project.snapshot() == before


def test_unittest_classes_catch_only_in_the_body(project):
    project.tests("""
        class TestBody(unittest.TestCase):
            def test_plain(self): self.assertEqual(double(3), 6)
            def test_subtests(self):
                for n in (3, 2):
                    with self.subTest(n): self.assertEqual(double(n), 2 * n)
            @unittest.expectedFailure
            def test_expected(self): self.assertEqual(double(3), 5)
        class TestSetUp(unittest.TestCase):
            def setUp(self): self.assertEqual(double(3), 6)
            def test_it(self): pass
        class TestTearDown(unittest.TestCase):
            def tearDown(self): self.assertEqual(double(3), 6)
            def test_it(self): pass
        class TestAsync(unittest.IsolatedAsyncioTestCase):
            async def test_it(self): self.assertEqual(double(3), 6)
        class TestAsyncSetUp(unittest.IsolatedAsyncioTestCase):
            async def asyncSetUp(self): self.assertEqual(double(3), 6)
            async def test_it(self): pass
    """)
    assert project.words() == {
        "TestBody::test_plain": "catches",
        "TestBody::test_subtests": "catches",
        "TestBody::test_expected": "no-evidence",
        "TestSetUp::test_it": "no-evidence",
        "TestTearDown::test_it": "no-evidence",
        "TestAsync::test_it": "catches",
        "TestAsyncSetUp::test_it": "no-evidence",
    }


@pytest.mark.parametrize("importer", ["tests/test_sums.py", "tests/conftest.py"])
def test_a_test_that_does_not_load_is_no_evidence(project, importer):
    if importer.endswith("conftest.py"):
        project.write(importer, "from shop.sums import double\n")
    [found] = project.trial({"src/shop/sums.py": b""}).values()
    assert (found.word, found.reason) == ("no-evidence", "without the fix it did not load")
    assert (found.failure.word, found.failure.where[: len(importer)]) == ("ImportError", importer)


def test_a_doubted_failure_is_no_evidence(project):
    [found] = project.trial(doubt=lambda node_id, failure: f"only {failure.word}").values()
    assert (found.word, found.reason) == ("no-evidence", "only AssertionError")


def test_a_test_that_gives_two_answers_is_no_evidence(project, tmp_path):
    project.tests(f"""
        def run_number(name):
            with open({str(tmp_path)!r} + "/" + name, "a") as file:
                file.write("x")
                return file.tell()
        def test_alternates(): assert run_number("a") % 2
        def test_passes_once(): assert run_number("b") == 1
        def test_double(): assert double(3) == 6
    """)
    found = project.trial().values()
    assert [each.reason for each in found] == ["it gave two answers in two runs"] * 2 + [""]


def test_a_file_left_by_one_run_does_not_fail_the_next(project):
    project.tests("""
        def test_first_time():
            os.mkdir("made")
            os.remove("data.txt")
            with open("log.txt", "a") as log: assert log.tell() == 0; log.write("x")
    """)
    project.write("data.txt", "")
    project.write("log.txt", "")
    before = project.snapshot()
    assert project.words() == {"test_first_time": "passes-either-way"}
    assert project.snapshot() == before


def test_a_test_that_needs_another_before_it_is_not_taken_for_a_catch(project):
    project.tests("""
        seen = []
        def test_first(): seen.append(1)
        def test_second(): assert seen
    """)
    with Prover(project.root) as prover:
        together = prover.with_fix(["tests"])
        selectors = ["tests/test_sums.py::test_second"]
        with pytest.raises(CannotTell, match="test_second does not pass in the control run"):
            prover.without_fix(selectors, Variant(project.broken), passing=together)


def test_a_test_that_passes_only_in_the_working_tree_cannot_tell(project):
    project.tests(f"def test_place(): assert os.getcwd() == {str(project.root)!r}")
    with pytest.raises(CannotTell, match="passes in the working tree, but not in a copy"):
        project.trial()


def test_a_failing_test_cannot_write_in_the_working_tree(project):
    project.tests("def test_writes(): open('junk', 'w').close(); assert False")
    before = project.snapshot()
    assert project.words() == {"test_writes": "fails-with-fix"}
    assert project.snapshot() == before


def test_selectors_that_name_nothing_are_reported_and_stop_nothing(project):
    project.write("tests/test_other.py", "import pytest\npytest.importorskip('absent')\n")
    gone = ["tests/test_gone.py::test_a", "tests/test_sums.py::test_doub"]
    selectors = [*gone, "tests/test_sums.py::test_double", "tests/test_other.py::test_b"]
    with Prover(project.root) as prover:
        run = prover.with_fix(selectors)
        collected = prover.collect([]).tests["tests/test_sums.py::test_double"]
    assert run.missing(selectors) == gone
    assert [outcome.status for outcome in run.tests.values()] == ["passed", "skipped"]
    assert {"src/shop/sums.py", "pytest.ini"} <= run.read
    assert (collected.status, collected.function, collected.line) == ("not-run", "test_double", 3)
