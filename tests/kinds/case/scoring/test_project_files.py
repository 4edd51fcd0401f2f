"""A sealed sample reads only what its case uses of the project, and `--resume` follows that."""

import compileall
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

CANARY = "made-up-canary"
RIGHT = "def solve(x):\n    return 2 * x\n"
TWICE = "def twice(x):\n    return 2 * x\n"


@pytest.fixture
def write(pytester):
    def write(files):
        for name, text in files.items():
            path = pytester.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

    return write


def copying(name):
    """A sample that puts a file's text into its own error message."""
    return f"def solve(x): raise Exception(open({str(Path(name).absolute())!r}).read())"


def verdicts(results):
    return [result["passed"] for result in results()]


@pytest.mark.parametrize("setup", ["", "import app"])
def test_no_file_reaches_the_results(write, write_case, write_samples, score, results, setup):
    names = ["local_settings.py", "app/secrets.json", "app/keys.py", "app/deep/.env", "conftest.py"]
    names += ["tests/test_app.py", "cases/repairs/D-1.py", "other/repairs/D-1.py"]
    write({"app/__init__.py": "", **dict.fromkeys(names, f"KEY = {CANARY!r}\n")})
    write_case(setup=setup)
    names += ["cases/D-1.json", "samples.jsonl", "results.jsonl"]
    write_samples(map(copying, names))
    assert score().code == 0
    assert CANARY not in Path("results.jsonl").read_text()
    assert ["PermissionError" in each["message"] for each in results()] == [True] * len(names)


def listing(name):
    """A sample that puts the names in a folder into its own error message."""
    return f"import os\ndef solve(x): raise Exception(os.listdir({str(Path(name).absolute())!r}))"


@pytest.mark.parametrize("setup", ["", "import app"])
def test_no_folder_can_be_listed(write, judge, setup):
    write({"app/__init__.py": "", "app/keys.py": "", "notes/plan.txt": ""})
    score = judge(setup=setup)
    for folder in (".", "app", "notes", "cases"):
        assert "PermissionError" in score(listing(folder)).feedback


def test_a_folder_that_the_setup_lists_can_be_listed_but_not_read(write, judge):
    write({"app/__init__.py": "", "app/data/a.txt": CANARY})
    score = judge(setup=f"import os\nos.listdir({str(Path('app/data').absolute())!r})")
    assert "a.txt" in score(listing("app/data")).feedback
    assert "PermissionError" in score(copying("app/data/a.txt")).feedback
    assert "PermissionError" in score(listing("app")).feedback


@pytest.mark.parametrize("module", ["space.sums", "space.package", "twin"])
def test_each_kind_of_module_is_found_without_listing(write, judge, module):
    write(dict.fromkeys(["space/sums.py", "space/package/__init__.py", "twin.py"], TWICE))
    write({"space/package.py": "", "twin/data.txt": ""})
    assert judge(setup=f"import {module}")(f"from {module} import twice as solve").passed is True


def test_cases_inside_a_package_stay_closed(write, write_case, write_samples, score, results):
    write({"cases/__init__.py": ""})
    write_case(setup="import cases")
    write_samples([copying("cases/D-1.json"), RIGHT])
    score()
    assert "PermissionError" in results()[0]["message"]
    assert verdicts(results) == [False, True]


@pytest.mark.parametrize("repair", ["cases/repairs/D-1.py", "shop.py"])
def test_the_repairs_helper_is_closed(write, write_case, write_samples, score, results, repair):
    through_helper = "from sums import twice\ndef solve(x): return twice(x)\n"
    ledger = "expect_pass: [D-1]\n" + "repairs: {D-1: 'shop:solve'}" * (repair == "shop.py")
    write({"sums.py": TWICE, repair: through_helper, "cases/failuremap.yaml": ledger})
    write_case()
    write_samples([through_helper, RIGHT])
    ran = score()
    assert verdicts(results) == [False, True]
    assert "import or read it in the case's `setup`" in results()[0]["message"]
    assert "1 sample failed on something that the seal withholds: sums.py" in ran.out


@pytest.mark.parametrize("is_compiled", [False, True])
@pytest.mark.parametrize(
    "fields",
    [
        {"setup": "import app.sums"},
        {"broken": "def solve(x):\n    import app.sums\n    return x * x\n"},
        {
            "broken": "def solve(x):\n    import app.sums\n    return x * x\n",
            "checks": "import app.sums\ncheck('three', solve(3), 6)",
        },
    ],
    ids=["setup", "within the bug", "by the checks first"],
)
def test_what_the_bug_uses_is_open(write, judge, fields, is_compiled):
    reads_data = "import pathlib\nBY = int(pathlib.Path(__file__).with_name('by.txt').read_text())"
    write({"app/__init__.py": "", "app/by.txt": "2", "app/sums.py": reads_data})
    if is_compiled:
        compileall.compile_dir("app", quiet=1)
    assert judge(**fields)("from app.sums import BY\ndef solve(x): return BY * x").passed is True


@pytest.mark.parametrize("setup", ["", "import os"])
def test_what_the_preamble_uses_is_open_and_counts_for_resume(
    write, write_case, write_samples, score, results, setup
):
    write({"preamble.py": "from sums import twice"})
    write_case(setup=setup)
    write_samples(["def solve(x): return twice(x)"])
    for helper, passed in ((TWICE, True), ("def twice(x): return x", False)):
        write({"sums.py": helper})
        score("--preamble=preamble.py", "--resume")
        assert verdicts(results) == [passed]


def test_what_only_the_checks_or_the_attempt_use_is_closed(write, judge):
    write({"tables.py": "WANT = 6", "sums.py": TWICE})
    score = judge(
        checks="from tables import WANT\ncheck('three', solve(3), WANT)",
        attempt="from sums import twice\ndef solve(x): return twice(x) + 1",
    )
    assert score(RIGHT).passed is True
    assert score("import tables\ndef solve(x): return tables.WANT").passed is False
    assert score("from sums import twice as solve").passed is False


def test_what_the_case_asked_for_in_vain_is_closed(write, judge):
    write({".env": CANARY})
    setup = f"try:\n    open({str(Path('.env').absolute())!r})\nexcept OSError:\n    pass\n"
    assert "PermissionError" in judge(setup=setup)(copying(".env")).message


def test_one_cases_files_are_closed_to_another(write, write_case, write_samples, score, results):
    write({"sums.py": TWICE})
    write_case(setup="import sums")
    write_case(id="D-2")
    sample = "from sums import twice as solve"
    write_samples({"task_id": name, "solution": sample} for name in ("D-1", "D-2", "D-1"))
    score("--jobs=1")
    assert verdicts(results) == [True, False, True]


@pytest.mark.parametrize("package", ["", "namespace."], ids=["at the top", "in a namespace"])
def test_an_installed_copy_of_the_project_is_the_project(
    write, write_case, write_samples, results, sandbox, tmp_path, package
):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    [site] = tmp_path.glob("lib/*/site-packages")
    ours = sysconfig.get_path("purelib")
    (site / "ours.pth").write_text(f"import site; site.addsitedir({ours!r})")
    folder = package.replace(".", "/")
    write({f"src/{folder}sums.py": TWICE})
    write({site / f"{folder}sums.py": TWICE, site / f"{folder}library.py": TWICE})
    write_case()
    write_samples(f"from {package}{module} import twice as solve" for module in ("sums", "library"))
    command = ["score", "cases", "samples.jsonl", "--output=results.jsonl"]
    subprocess.run([tmp_path / "bin/python", "-m", "pytest_failuremap", *command], check=True)
    assert verdicts(results) == [False, True]


READS = "import app, pathlib\nDATA = pathlib.Path(app.__file__).with_name('data')\n"
EACH_FILE = "for n in sorted(DATA.iterdir()): check(n.name, solve(3), int(n.read_text()))"


@pytest.mark.parametrize(
    ("fields", "change"),
    [
        ({"checks": "from tables import WANT\ncheck('a', solve(3), WANT)"}, "tables.py"),
        ({"setup": "import outer", "checks": "check('a', solve(3), outer.WANT)"}, "tables.py"),
        ({"checks": READS + EACH_FILE}, "app/data/a"),
        ({"checks": READS + EACH_FILE}, "app/data/new"),
        (
            {
                "broken": "def solve(x): raise ValueError",
                "checks": READS + "check('a', solve(3), int((DATA / 'a').read_text()))",
            },
            "app/data/a",
        ),
    ],
    ids=["a module", "its import", "a data file", "a new one", "one that the bug never gets to"],
)
def test_resume_follows_what_the_case_uses(
    write, write_case, write_samples, score, results, fields, change
):
    write({"tables.py": "WANT = 6", "outer.py": "from tables import WANT"})
    write({"app/__init__.py": "", "app/data/a": "6"})
    write_case(**fields)
    write_samples([RIGHT])
    score()
    write({"unrelated.py": "", "app/other.py": ""})
    assert "1 of them reused" in score("--resume").out
    assert verdicts(results) == [True]
    write({change: "WANT = 77" if change.endswith(".py") else "77"})
    assert "0 of them reused" in score("--resume").out
    assert verdicts(results) == [False]
