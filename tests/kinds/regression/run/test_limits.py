"""Bugs that hang, eat memory or end the process. Each stops by itself if our limit fails."""

import sys

import pytest

from pytest_failuremap._kinds.regression.run import caps

SLOW = b"import time\ndef double(n):\n    time.sleep(20)\n    return n * 2\n"
GREEDY = b"""
def double(n):
    hoard = [bytes(1 << 20) for _ in range(900)]
    return n * 2
"""


@pytest.fixture
def short_limits(monkeypatch):
    monkeypatch.setattr(caps, "_SPARE_TEST_SECONDS", 1.0)


def test_a_hang_in_the_body_is_a_catch_and_the_other_tests_still_run(project, short_limits):
    project.tests("""
        def test_double(): assert double(3) == 6
        def test_other(): pass
    """)
    evidence = project.trial({"src/shop/sums.py": SLOW})
    assert evidence["test_double"].word == "catches"
    assert evidence["test_double"].failure.word == "timeout"
    assert evidence["test_other"].word == "passes-either-way"


@pytest.mark.parametrize(
    "source",
    [
        "@pytest.fixture\ndef six(): return double(3)\ndef test_it(six): pass",
        "class Test(unittest.TestCase):\n def setUp(self): double(3)\n def test_it(self): pass",
        "class Test(unittest.TestCase):\n def tearDown(self): double(3)\n def test_it(self): pass",
        "class Test(unittest.IsolatedAsyncioTestCase):\n"
        " async def asyncSetUp(self): double(3)\n async def test_it(self): pass",
    ],
    ids=["fixture", "setUp", "tearDown", "asyncSetUp"],
)
def test_a_hang_outside_the_body_is_no_evidence(project, short_limits, source):
    project.tests(source)
    assert list(project.words({"src/shop/sums.py": SLOW}).values()) == ["no-evidence"]


def test_a_hang_in_a_unittest_method_is_a_catch(project, short_limits):
    project.tests("class Test(unittest.TestCase):\n def test_it(self): double(3)")
    assert project.words({"src/shop/sums.py": SLOW}) == {"Test::test_it": "catches"}


def test_a_timeout_that_does_not_repeat_is_no_evidence(project, tmp_path, short_limits):
    slow_once = f"""
import os, time
def double(n):
    if not os.path.exists({str(tmp_path / "slept")!r}):
        os.mkdir({str(tmp_path / "slept")!r})
        time.sleep(20)
    return n * 2
"""
    [found] = project.trial({"src/shop/sums.py": slow_once.encode()}).values()
    assert (found.word, found.reason) == ("no-evidence", "it gave two answers in two runs")


def test_a_slow_test_gets_the_time_that_it_needs(project, monkeypatch):
    monkeypatch.setattr(caps, "_SPARE_TEST_SECONDS", 0.1)
    project.tests("import time\ndef test_slow(): time.sleep(0.5)")
    assert project.words() == {"test_slow": "passes-either-way"}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps memory")
def test_a_bug_that_eats_memory_is_stopped(project):
    project.tests("""
        def test_double(): assert double(3) == 6
        def test_other(): pass
    """)
    evidence = project.trial({"src/shop/sums.py": GREEDY})
    assert (evidence["test_double"].word, evidence["test_double"].failure.word) == (
        "catches",
        "memory",
    )
    assert evidence["test_other"].word == "passes-either-way"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps memory")
def test_a_test_gets_the_memory_that_it_needs(project):
    project.tests("def test_large(): assert len(bytes(700 << 20))")
    assert project.words() == {"test_large": "passes-either-way"}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps memory")
def test_a_subprocess_may_reserve_memory_that_it_never_uses(project):
    project.tests("""
        def test_double():
            reserve = "import mmap; mmap.mmap(-1, 700 << 20, mmap.MAP_PRIVATE)"
            subprocess.run([sys.executable, "-c", reserve], check=True)
            assert double(3) == 6
    """)
    assert project.words() == {"test_double": "catches"}


@pytest.mark.parametrize("ending", ["os._exit(0)", "os.kill(os.getpid(), 9)"])
def test_a_crash_in_the_body_is_a_catch(project, ending):
    crashing = f"import os\ndef double(n):\n    {ending}\n".encode()
    [found] = project.trial({"src/shop/sums.py": crashing}).values()
    assert (found.word, found.failure.word) == ("catches", "crash")


def test_a_crash_on_import_is_no_evidence(project):
    crashing = {"src/shop/sums.py": b"import os\nos._exit(1)\n"}
    assert project.words(crashing) == {"test_double": "no-evidence"}


def test_a_test_that_ends_the_session_has_not_passed(project):
    project.tests("""
        def test_leaves(): pytest.exit("enough", returncode=0)
        def test_double(): assert double(3) == 6
    """)
    assert project.words() == {"test_leaves": "fails-with-fix", "test_double": "catches"}
