"""Which of pytest's items `prove` tries, and how it knows them again."""

import pytest

TESTS = "tests/test_more.py"
HEAD = "import os, pathlib, uuid, pytest\nfrom shop.shipping import cost\n"
FILE_ITEMS = """
    import pytest
    from shop.shipping import cost

    class Order(pytest.Item):
        def runtest(self):
            output = self.path.with_suffix(".order.out")
            wanted = int(output.read_text()) if output.exists() else 0
            assert cost(int(self.path.read_text())) == wanted

    class OrderFile(pytest.File):
        def collect(self):
            yield Order.from_parent(self, name="order")

    def pytest_collect_file(file_path, parent):
        if file_path.suffix == ".order":
            return OrderFile.from_parent(parent, path=file_path)
"""
SAMPLES = f"""{HEAD}
FOLDER = pathlib.Path(__file__).parent / "orders"
@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.iterdir()))
def test_order(name):
    with open(os.environ["LOG"], "a") as log: print(name, file=log)
    assert cost(int(next(FOLDER.glob(f"{{name}}.*")).read_text())) == 0
"""


def fixed_with(shop, before, after, *options):
    shop.change(before, after)
    shop.fix()
    return shop.answer(*options)


@pytest.mark.parametrize("folder", ["tests/orders", "orders"])
def test_a_file_that_a_plugin_makes_a_test_of(shop, folder):
    before = {"conftest.py": FILE_ITEMS, f"{folder}/a.order": "60"}
    shop.change(before, {f"{folder}/b.order": "50"})
    shop.git("add", "--all")
    shop.fix()
    answer = shop.answer("--save")
    assert answer["tests"] == {f"{folder}/b.order::order": "catches"}
    assert shop.pytest().ret == 0


def test_the_expected_output_beside_such_a_file(shop):
    before = {"conftest.py": FILE_ITEMS, "tests/a.order": "50", "tests/a.order.out": "5"}
    answer = fixed_with(shop, before, {"tests/a.order.out": "0"})
    assert answer["tests"] == {"tests/a.order::order": "catches"}


@pytest.mark.parametrize("suffix", ["txt", "py"])
def test_one_new_sample_runs_none_of_the_others_and_is_saved_alone(
    shop, monkeypatch, tmp_path, suffix
):
    monkeypatch.setenv("LOG", str(tmp_path / "log"))
    before = {TESTS: SAMPLES, "tests/orders/big.txt": "60", "tests/orders/huge.txt": "90"}
    answer = fixed_with(shop, before, {f"tests/orders/edge.{suffix}": "50"}, "--save", "--id=R")
    assert answer["words"] == {"test_order[edge]": "catches"}
    assert set((tmp_path / "log").read_text().split()) == {"edge"}
    assert shop.contract("R")["tests"] == [f"{TESTS}::test_order[edge]"]


def test_a_new_row_of_a_table(shop):
    source = HEAD + "ROWS = [60]\n@pytest.mark.parametrize('n', ROWS)\n"
    source += "def test_it(n): assert not cost(n)\n"
    answer = fixed_with(shop, {TESTS: source}, {TESTS: source.replace("60", "60, 50")})
    assert answer["words"] == {"test_it[50]": "catches"}


@pytest.mark.parametrize(
    ("path", "helper", "test"),
    [
        (
            "tests/conftest.py",
            "@pytest.fixture\ndef total(): return 60",
            "def test_it(total): assert not cost(total)",
        ),
        (
            "tests/totals.py",
            "def total(): return 60",
            "from totals import total\ndef test_it(): assert not cost(total())",
        ),
        (
            "tests/total.txt",
            "60",
            "def test_it(): assert not cost(int(open('tests/tot' + 'al.txt').read()))",
        ),
        (
            "tests/total.txt",
            "60",
            "TOTAL = int(open('tests/total.txt').read())\ndef test_it(): assert not cost(TOTAL)",
        ),
    ],
    ids=["fixture", "helper", "data", "data-on-import"],
)
def test_the_users_of_what_changed_are_tried_if_nothing_else_catches(shop, path, helper, test):
    helper = HEAD + helper if path.endswith(".py") else helper
    shop.change({path: helper, TESTS: HEAD + test}, {path: helper.replace("60", "50")})
    shop.fix()
    assert shop.answer()["words"] == {"test_it": "catches"}

    shop.append(shop.TESTS, "def test_threshold():\n    assert cost(50) == 0")
    assert shop.answer()["words"] == {"test_threshold": "catches"}


BASE = "class Base:\n    def test_it(self): assert not cost(60)\n"
CATCH = "def test_it(): assert not cost(50)\n"
IGNORE = "collect_ignore = ['test_more.py']\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            {"tests/base.py": HEAD + BASE, TESTS: "from base import Base\nclass TestIt(Base): ..."},
            {"tests/base.py": HEAD + BASE.replace("60", "50")},
        ),
        ({TESTS: f"{HEAD}pytestmark = pytest.mark.xfail\n{CATCH}"}, {TESTS: HEAD + CATCH}),
        ({TESTS: HEAD + CATCH, "tests/conftest.py": IGNORE}, {"tests/conftest.py": None}),
    ],
    ids=["inherited", "unmarked", "no-longer-ignored"],
)
def test_a_test_that_changed_from_outside(shop, before, after):
    assert list(fixed_with(shop, before, after)["words"].values()) == ["catches"]


def test_an_id_that_changes_with_each_run(shop):
    source = "@pytest.mark.parametrize('key', [uuid.uuid4().hex, 'b'])\n"
    source += "def test_it(key): assert not cost(60 if key == 'b' else 50)"
    answer = fixed_with(shop, {}, {TESTS: HEAD + source}, "--save", "--id=R")
    assert list(answer["words"].values()) == ["catches", "passes-either-way"]
    assert shop.contract("R")["tests"] == [f"{TESTS}::test_it"]


def test_brackets_that_the_user_named_are_saved(shop):
    source = "@pytest.mark.parametrize('n', [50, 60])\ndef test_it(n): assert not cost(n)"
    fixed_with(shop, {}, {TESTS: HEAD + source}, f"--test={TESTS}::test_it[50]", "--save", "--id=R")
    assert shop.contract("R")["tests"] == [f"{TESTS}::test_it[50]"]


def test_a_doctest_catches_and_a_linters_item_does_not(shop):
    linter = """
        import pytest
        class Lint(pytest.Item):
            def runtest(self): assert ">=" in self.path.read_text()
        class LintFile(pytest.File):
            def collect(self): yield Lint.from_parent(self, name="lint")
        def pytest_collect_file(file_path, parent):
            if file_path.name == "shipping.py": return LintFile.from_parent(parent, path=file_path)
    """
    settings = "[pytest]\npythonpath = .\naddopts = --doctest-modules\n"
    shop.change({"conftest.py": linter, "pytest.ini": settings}, {})
    shop.fix()
    shop.edit(shop.CODE, "(total):\n", '(total):\n    """\n    >>> cost(50)\n    0\n    """\n')
    assert shop.answer()["words"] == {"shop.shipping.cost": "catches"}
    assert shop.answer(f"--test={shop.CODE}::lint")["words"] == {"lint": "no-evidence"}


def test_the_hash_seed_is_the_same_in_every_run_unless_the_user_sets_one(shop, monkeypatch):
    shop.fix_with_test()
    shop.append(
        shop.TESTS, "def test_seed():\n    assert __import__('os').environ['PYTHONHASHSEED'] == '0'"
    )
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    assert shop.answer()["words"]["test_seed"] == "passes-either-way"
    monkeypatch.setenv("PYTHONHASHSEED", "7")
    assert shop.answer()["words"]["test_seed"] == "fails-with-fix"
