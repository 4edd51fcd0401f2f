import textwrap

import pytest

from pytest_failuremap._kinds.regression.diffs.files import DiskFiles
from pytest_failuremap._kinds.regression.suite.fingerprint import Fingerprinter
from pytest_failuremap._kinds.regression.suite.layout import SuiteLayout

FILES = {
    "shop/lists.py": "def join(items):\n    return 'product'\n",
    "conftest.py": """
        import pytest
        pytest_plugins = ["tests.plugin"]
        @pytest.fixture
        def basket(price):
            return ["outer basket"]
        @pytest.fixture(name="price")
        def _price():
            return "a price"
        @pytest.fixture(autouse=True)
        def clean():
            yield "automatic"
        @pytest.fixture
        def unused():
            return "unused fixture"
        def pytest_configure(config):
            config.note = "configure"
    """,
    "tests/plugin.py": """
        import pytest
        @pytest.fixture
        def clock():
            return "plugin fixture"
    """,
    "tests/helpers.py": """
        LIMIT = "a limit"
        def check(value):
            assert value != LIMIT
        def other():
            return "other helper"
        class Base:
            def setup_method(self):
                self.state = "base set-up"
            def test_inherited(self):
                assert "inherited test"
    """,
    "tests/data/empty.json": "named data",
    "tests/data/full.json": "other data",
    "tests/cases/one.txt": "listed data",
    "tests/test_lists.py": """
        import pytest
        from pathlib import Path
        from shop.lists import join
        from tests import helpers
        from .helpers import Base

        DATA = Path(__file__).parent / "data"
        CASES = ["first case"]
        CASES.append("appended case")

        @pytest.fixture
        def basket(basket):
            return [*basket, "inner basket"]

        class TestJoin(Base):
            fixtures = ["framework setting"]
            spare = "sibling attribute"

            def expected(self):
                return "method helper"

            @pytest.mark.usefixtures("clock")
            @pytest.mark.parametrize("case", CASES)
            def test_empty(self, basket, case):
                '''A docstring.'''
                helpers.check(join(basket))  # a comment
                assert (DATA / "empty.json").read_text() != self.expected(), "own body"
                assert list((DATA.parent / "cases").iterdir())

            def test_sibling(self):
                assert self.spare != "sibling test"
    """,
}
TEST = "tests/test_lists.py::TestJoin::test_empty"


def write(root, files, old="", new=""):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(textwrap.dedent(text).replace(old, new))
    return DiskFiles(root)


def digest(root, old="", new="", test=TEST):
    assert any(old in text for text in FILES.values())
    return Fingerprinter(write(root, FILES, old, new)).of(test)


@pytest.mark.parametrize(
    "text",
    [
        "own body",
        "first case",
        "appended case",
        "inner basket",
        "outer basket",
        "a price",
        "automatic",
        "plugin fixture",
        "a limit",
        "method helper",
        "base set-up",
        "framework setting",
        "named data",
        "listed data",
    ],
)
def test_what_the_test_is_made_of_counts(tmp_path, text):
    assert digest(tmp_path) != digest(tmp_path, text, "changed")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("A docstring", "Another"),
        ("# a comment", ""),
        ('"own body"', "(\n'own body'\n)"),
        ("self, basket, case)", "self, basket: list, case) -> None"),
        ("shop.lists", "shop.text"),
        *[
            (text, "changed")
            for text in (
                "product",
                "unused fixture",
                '"configure"',
                "other helper",
                "inherited test",
                "sibling test",
                "sibling attribute",
                "other data",
            )
        ],
    ],
)
def test_nothing_else_counts(tmp_path, old, new):
    assert digest(tmp_path) == digest(tmp_path, old, new)


def test_a_test_may_be_renamed(tmp_path):
    renamed = digest(tmp_path, "test_empty", "test_none", TEST.replace("empty", "none"))
    assert renamed == digest(tmp_path, test=f"{TEST}[first case]")


def test_importing_another_function_under_the_same_name_counts(tmp_path):
    assert digest(tmp_path) != digest(tmp_path, "import join", "import split as join")


def test_an_inherited_test_is_found_in_its_base(tmp_path):
    test = "tests/test_lists.py::TestJoin::test_inherited"
    assert digest(tmp_path, test=test) != digest(tmp_path, "inherited test", "changed", test)
    assert digest(tmp_path, test=test) == digest(tmp_path, "own body", "changed", test)


def test_a_generated_test_stands_for_its_whole_file(tmp_path):
    test = "tests/test_lists.py::test_generated_1"
    assert digest(tmp_path, test=test) != digest(tmp_path, "sibling test", "changed", test)
    assert digest(tmp_path, test="tests/test_gone.py::test_a") is None


@pytest.mark.parametrize(
    ("ini", "tests", "others"),
    [
        ("", ["tests/a.txt", "shop/tests/a.py", "shop/conftest.py"], ["shop/tests.py"]),
        ("", ["test/unit/test_a.py", "test/a.py"], ["shop/test/client.py"]),
        ("", ["shop/testing/tests/test_a.py"], ["shop/testing/a.py"]),
        ("", ["shop/a_test.py"], ["shop/a.py"]),
        ("python_files = tests.py", ["shop/tests.py"], ["shop/test_a.py"]),
        ("python_files = *.py", ["tests/a.py"], ["shop/a.py"]),
        ("testpaths = checks", ["checks/test_a.py", "checks/a.py"], []),
        ("testpaths = shop", ["shop/test_a.py"], ["shop/__init__.py", "shop/a.py"]),
        ("testpaths = src", ["src/test_a.py"], ["src/a.py"]),
    ],
)
def test_which_files_are_tests(tmp_path, ini, tests, others):
    files = dict.fromkeys([*tests, *others], "def test_a(): pass")
    layout = SuiteLayout(write(tmp_path, {**files, "pytest.ini": f"[pytest]\n{ini}"}))
    assert layout.files == sorted(tests)


def test_a_module_of_the_product_may_be_named_like_a_test(tmp_path):
    layout = SuiteLayout(write(tmp_path, {"shop/test_client.py": "class Client: pass"}))
    assert layout.files == []
