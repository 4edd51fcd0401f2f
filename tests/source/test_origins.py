"""The code that is judged is the project's own, or the run says whose it was."""

import os
import py_compile
import sys
import zipfile

import pytest

from pytest_failuremap import InputError

RIGHT = "def solve(total, size):\n    return -(-total // size)\n"
WRONG = "def solve(total, size):\n    return +(+total // size)\n"
LEVELS = ["auto", "none"]


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Writes files into a folder outside the project, from which imports are served."""
    folder = tmp_path / "installed"
    monkeypatch.setenv("PYTHONPATH", str(folder))

    def install(files):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)

    return install


def judged(cases, files, reference="shop:solve", **settings):
    """The result of the check that `WRONG` fails."""
    for name, text in files.items():
        cases.write(name, text)
    if reference:
        cases.write("cases/failuremap.yaml", f"repairs: {{PG-001: '{reference}'}}")
    return cases.judge(cases.short(), **settings)["fixed::partial-page"]


@pytest.mark.parametrize("isolation", LEVELS)
@pytest.mark.parametrize("folder", ["src", "backend", "packages/shop/src"])
def test_a_stale_install_is_refused(cases, installed, folder, isolation):
    installed({"shop.py": RIGHT})
    crlf = RIGHT.replace("\n", "\r\n").encode()
    assert judged(cases, {f"{folder}/shop.py": crlf}, isolation=isolation).outcome == "passed"
    result = judged(cases, {f"{folder}/shop.py": WRONG}, isolation=isolation)
    assert (result.outcome, result.status) == ("failed", "invalid")
    assert f"installed/shop.py, a copy that differs from {folder}/shop.py" in result.message
    assert f"Add {folder} to pytest's `pythonpath`" in dict(result.details)["remedy"]


PACKAGE = {
    "shop/__init__.py": "def solve(*args):\n    from .core import solve\n    return solve(*args)\n",
    "shop/core.py": RIGHT,
    "shop/rates.json": "[1]",
}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"shop/core.py": WRONG}, "differs from src/shop/core.py"),
        ({"shop/core.py": None}, "the project has no src/shop/core.py"),
        ({"shop/rates.json": "[2]"}, "differs from src/shop/rates.json"),
    ],
)
def test_any_stale_part_of_a_package_is_refused(cases, installed, change, words):
    installed(PACKAGE)
    files = {f"src/{name}": text for name, text in {**PACKAGE, **change}.items() if text}
    assert words in judged(cases, files).message


@pytest.mark.parametrize("change", [{}, {"shop/core.py": WRONG}, {"shop/data/a.txt": "2"}])
@pytest.mark.parametrize("archive", ["shop.zip", "shop-1.0.egg"])
def test_a_copy_in_an_archive_is_compared(cases, tmp_path, monkeypatch, archive, change):
    package = {**PACKAGE, "shop/data/a.txt": "1"}
    with zipfile.ZipFile(tmp_path / archive, "w") as zipped:
        for name, text in package.items():
            zipped.writestr(name, text)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / archive))
    result = judged(cases, {f"src/{name}": text for name, text in (package | change).items()})
    assert result.outcome == ("failed" if change else "passed")
    assert all(f"differs from src/{name}" in result.message for name in change)


def test_what_a_build_adds_is_not_stale(cases, installed):
    code = f"from . import _version\n{RIGHT}"
    installed({"shop/__init__.py": code, "shop/_version.py": "", "shop/built.txt": ""})
    assert judged(cases, {"src/shop/__init__.py": code}).outcome == "passed"


def distribution(name):
    info = f"{name}-1.dist-info"
    return {f"{info}/METADATA": f"Name: {name}\n", f"{info}/RECORD": "shop.py,,\n"}


@pytest.mark.parametrize(("name", "outcome"), [("my_shop", "failed"), ("my", "passed")])
def test_a_library_may_share_a_name_with_a_file_of_the_project(cases, installed, name, outcome):
    installed({"shop.py": RIGHT, **distribution(name)})
    cases.repair("from shop import solve\n")
    files = {"src/shop.py": WRONG, "pyproject.toml": "[project]\nname = 'My-Shop'\n"}
    assert judged(cases, files, reference=None).outcome == outcome


def test_what_the_checks_import_is_compared_too(cases, installed):
    installed({"shop.py": RIGHT})
    cases.write("src/shop.py", WRONG)
    results = cases.judge(cases.short(setup="import shop"))
    assert "differs from src/shop.py" in results["record::integrity"].message


def test_a_library_may_be_the_repair(cases, installed):
    installed({"shop.py": RIGHT})
    assert judged(cases, {}).outcome == "passed"


@pytest.mark.parametrize("copy", ["build/lib", "old", ".worktrees/other/src"])
def test_a_copy_inside_the_project_is_refused(cases, monkeypatch, copy):
    monkeypatch.setenv("PYTHONPATH", str(cases.root / copy))
    result = judged(cases, {f"{copy}/shop.py": RIGHT, "src/shop.py": WRONG})
    assert "differs from src/shop.py" in result.message


@pytest.mark.parametrize("name", ["math", "json"])
def test_a_module_that_python_had_loaded_does_not_stand_in(cases, name):
    function = {"math": "hypot", "json": "dumps"}[name]
    result = judged(cases, {f"{name}.py": WRONG}, reference=f"{name}:{function}")
    assert "Name the file by its path" in dict(result.details)["remedy"]


def test_bytecode_of_an_older_source_is_refused(cases):
    source = cases.write("shop.py", RIGHT)
    cache = py_compile.compile(source, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    then = source.stat().st_mtime_ns
    os.utime(cache, ns=(then, then))
    assert judged(cases, {}).outcome == "passed"
    source.write_text(WRONG)
    os.utime(source, ns=(then, then))
    assert judged(cases, {}).message == "`shop` ran from the bytecode of an older shop.py"


@pytest.mark.parametrize("second", [WRONG, None])
def test_each_project_of_a_monorepo_is_held_to_its_own_code(cases, pytester, second):
    for name, code in (("a", RIGHT), ("b", second)):
        cases.short(name, folder=f"{name}/cases")
        cases.write(f"{name}/pytest.ini", "[pytest]\n")
        cases.write(f"{name}/cases/failuremap.yaml", f"repairs: {{{name}: 'app:solve'}}")
        if code:
            cases.write(f"{name}/app.py", code)
    ran = pytester.runpytest("--failuremap", "a/cases", "b/cases")
    ran.assert_outcomes(passed=11, xfailed=6, failed=3)
    ran.stdout.fnmatch_lines(["*run this project alone: pytest --failuremap --rootdir=b b/cases"])


@pytest.mark.parametrize(
    ("module", "statuses"), [("util", {"mismatch", "passed"}), ("lib.util", {"invalid"})]
)
def test_neighbours_of_one_name_stay_apart_without_isolation(cases, module, statuses):
    paths = {}
    for name, code in (("a", RIGHT), ("b", WRONG)):
        paths[name] = cases.short(name, folder=name)
        cases.write(f"{name}/repairs/{module.replace('.', '/')}.py", code)
        cases.write(f"{name}/repairs/{name}.py", f"from {module} import solve\n")
    assert set(cases.statuses(paths["a"], isolation="none")) == {"passed"}
    assert set(cases.statuses(paths["b"], isolation="none")) == statuses
    assert set(cases.statuses(paths["a"], isolation="none")) == {"passed"}


def test_without_isolation_a_neighbour_that_is_gone_is_not_borrowed(cases):
    cases.write("a/repairs/util.py", RIGHT)
    for name, status in (("a", "passed"), ("b", "exception")):
        cases.write(f"{name}/repairs/{name}.py", "from util import solve\n")
        assert set(cases.statuses(cases.short(name, folder=name), isolation="none")) == {status}


def test_without_isolation_the_projects_modules_are_imported_once(cases):
    cases.write("shop.py", f"import sys\nsys.modules['count'].append(1)\n{RIGHT}")
    sys.modules["count"] = imports = []
    for _ in range(2):
        assert judged(cases, {}, isolation="none").outcome == "passed"
    assert imports == [1]


def test_a_shadow_contract_is_held_to_the_projects_code(cases, installed):
    engine = "def move(state, step):\n    return state + step\n"
    installed({"shop.py": engine})
    cases.write("cases/m.py", f"{engine}def scenarios():\n    return {{'one': (1, 1)}}\n")
    contract = "failuremap: shadow\nid: S\nmodule: m.py\ncanonical: move\nscenarios: scenarios\n"
    path = cases.write("cases/S.yaml", f"{contract}shadow: shop:move\n")
    cases.write("src/shop.py", engine)
    assert {result.outcome for result in cases.judge(path).values()} == {"passed"}
    cases.write("src/shop.py", engine.replace("+", "-"))
    with pytest.raises(InputError, match=r"differs from src/shop\.py"):
        cases.judge(path)


@pytest.mark.parametrize(("kind", "outcome"), [("worktrees", "failed"), ("modules", "passed")])
def test_a_worktree_inside_the_project_is_another_copy(cases, monkeypatch, kind, outcome):
    inner = cases.write("trees/old/lib/shop.py", RIGHT)
    monkeypatch.setenv("PYTHONPATH", str(inner.parent))
    files = {"lib/shop.py": WRONG, "trees/old/.git": f"gitdir: ../../.git/{kind}/old\n"}
    assert judged(cases, files).outcome == outcome


@pytest.mark.parametrize(("project", "outcome"), [("shop", "failed"), ("other", "passed")])
def test_an_install_does_not_stand_in_for_a_renamed_module(cases, installed, project, outcome):
    metadata = {"shop-1.dist-info/METADATA": "Name: shop\n", "shop-1.dist-info/RECORD": "shop.py,,"}
    installed({"shop.py": RIGHT, **metadata})
    files = {"src/store.py": WRONG, "pyproject.toml": f'[project]\nname = "{project}"\n'}
    assert judged(cases, files).outcome == outcome
