"""The tests must run against the code that the diff changed, however they come by it."""

import compileall
import os
import py_compile
import shutil
import sys
import sysconfig
import venv
from pathlib import Path

import iniconfig
import pytest

from pytest_failuremap._kinds.regression.run.outcomes import CannotTell

CAUGHT = {"test_double": "catches"}

# What setuptools writes for an editable install whose folders cannot simply go on `sys.path`.
IMPORT_HOOK = """
import importlib.util, sys
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name == "shop":
            return importlib.util.spec_from_file_location(name, {init!r})
sys.meta_path.append(Finder)
"""


@pytest.fixture
def site_packages(project, monkeypatch):
    """A virtual environment in the project, which now needs an install to be imported."""
    project.write("pytest.ini", "[pytest]\n")
    home = project.root / ".venv"
    venv.create(home, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("nt" if os.name == "nt" else "posix_prefix", {"base": str(home)})
    folder = Path(paths["purelib"])
    (folder / "with-pytest.pth").write_text(str(Path(pytest.__file__).parent.parent))
    monkeypatch.delenv("PYTEST_PLUGINS")
    monkeypatch.setattr(sys, "executable", shutil.which("python", path=paths["scripts"]))
    return folder


def test_an_editable_install_by_path(project, site_packages):
    (site_packages / "shop.pth").write_text(str(project.root / "src"))
    assert project.words() == CAUGHT


def test_an_editable_install_by_import_hook(project, site_packages):
    hook = IMPORT_HOOK.format(init=str(project.root / "src/shop/__init__.py"))
    (site_packages / "shop_finder.py").write_text(hook)
    (site_packages / "shop.pth").write_text("import shop_finder")
    assert project.words() == CAUGHT


def test_an_editable_install_by_link(project, site_packages):
    (site_packages / "shop").symlink_to(project.root / "src/shop")
    assert project.words() == CAUGHT


def test_an_editable_namespace_package(project, site_packages):
    (project.root / "src/shop/__init__.py").unlink()
    (site_packages / "shop.pth").write_text(str(project.root / "src"))
    assert project.words() == CAUGHT


@pytest.mark.parametrize("has_the_fix", [True, False])
@pytest.mark.parametrize("is_namespace", [True, False])
def test_a_stale_install_cannot_tell(project, site_packages, has_the_fix, is_namespace):
    if is_namespace:
        (project.root / "src/shop/__init__.py").unlink()
    shutil.copytree(project.root / "src/shop", site_packages / "shop")
    if not has_the_fix:
        (site_packages / "shop/sums.py").write_bytes(project.broken["src/shop/sums.py"])
    with pytest.raises(
        CannotTell, match=r"loaded .*site-packages.*not the project's src/shop/sums"
    ):
        project.trial()


def test_a_stale_install_that_only_a_subprocess_uses_cannot_tell(project, site_packages):
    project.write("pytest.ini", "[pytest]\npythonpath = src\n")
    shutil.copytree(project.root / "src/shop", site_packages / "shop")
    project.tests("""
        def test_double():
            subprocess.run([sys.executable, "-c", "from shop.sums import *; assert double(3) == 6"],
                           check=True)
    """)
    with pytest.raises(CannotTell, match="site-packages"):
        project.trial()


def test_code_that_python_imports_as_it_starts_cannot_tell(project, site_packages):
    (site_packages / "shop.pth").write_text(f"{project.root / 'src'}\nimport shop.sums\n")
    with pytest.raises(CannotTell, match=r"src/shop/sums\.py from the working tree"):
        project.trial()


def test_a_package_that_pytest_itself_imports(project, site_packages):
    shutil.copytree(Path(iniconfig.__file__).parent, project.root / "src/iniconfig")
    (site_packages / "iniconfig.pth").write_text(str(project.root / "src"))
    source = Path(iniconfig.__file__).read_text()
    project.write("src/iniconfig/__init__.py", f"{source}\nANSWER = 6\n")
    project.tests("def test_double():\n    import iniconfig\n    assert iniconfig.ANSWER == 6\n")
    broken = {"src/iniconfig/__init__.py": f"{source}\nANSWER = 5\n".encode()}
    harmless = {"src/iniconfig/__init__.py": f"{source}\nANSWER = 2 * 3\n".encode()}
    assert project.words_for_each(broken, harmless, broken) == [
        "catches",
        "passes-either-way",
        "catches",
    ]


@pytest.mark.parametrize("importer", ["conftest", "plugin"])
def test_code_that_is_imported_before_the_tests_are_collected(project, importer):
    project.write("src/shop/other.py", "")
    if importer == "conftest":
        project.write("tests/conftest.py", "import shop.sums\n")
    else:
        project.write("pytest.ini", "[pytest]\npythonpath = src\naddopts = -p shop.sums\n")
    harmless = {"src/shop/other.py": b"# nothing\n"}
    assert project.words_for_each(project.broken, harmless, project.broken) == [
        "catches",
        "passes-either-way",
        "catches",
    ]


def test_an_absolute_path_to_the_working_tree_leads_to_the_copy(project):
    project.write("pytest.ini", "[pytest]\n")
    source = f"import sys\nsys.path.insert(0, {str(project.root / 'src')!r})\n"
    project.write("conftest.py", source)
    assert project.words() == CAUGHT


def test_an_ignored_generated_file_is_there_with_and_without_the_fix(project):
    project.write(".gitignore", "_version.py\n")
    project.write("src/shop/_version.py", "VERSION = '1.0'\n")
    project.write("src/shop/__init__.py", "from ._version import VERSION\n")
    project.commit()
    assert project.words() == CAUGHT


@pytest.mark.parametrize("mode", ["TIMESTAMP", "UNCHECKED_HASH"])
def test_bytecode_of_the_same_size_and_time_is_not_used(project, monkeypatch, mode):
    """The two versions of `double` differ in one character, and here they share one time."""
    mode = getattr(py_compile.PycInvalidationMode, mode)
    compileall.compile_dir(project.root / "src", quiet=2, invalidation_mode=mode)
    source = project.root / "src/shop/sums.py"
    assert len(project.broken["src/shop/sums.py"]) == source.stat().st_size
    times = (source.stat().st_atime_ns, source.stat().st_mtime_ns)
    write_bytes = Path.write_bytes

    def write_at_the_same_time(path, content):
        write_bytes(path, content)
        os.utime(path, ns=times)

    monkeypatch.setattr(Path, "write_bytes", write_at_the_same_time)
    before = project.snapshot()
    harmless = {"src/shop/sums.py": b"def double(n):\n    return n + n\n"}
    assert project.words_for_each(project.broken, harmless) == ["catches", "passes-either-way"]
    assert project.snapshot() == before


def test_a_python_subprocess_gets_the_bug_too(project, site_packages):
    (site_packages / "shop.pth").write_text(str(project.root / "src"))
    project.write("check.py", "from shop.sums import double\nassert double(3) == 6\n")
    project.tests("""
        import multiprocessing
        CHECK = os.path.abspath("check.py")
        def test_plain(): subprocess.run([sys.executable, CHECK], check=True)
        def test_elsewhere(tmp_path):
            subprocess.run([sys.executable, CHECK], check=True, cwd=tmp_path)
        def test_own_environment():
            subprocess.run([sys.executable, CHECK], check=True, env={"PYTHONPATH": "."})
        def test_changed_environment(monkeypatch):
            monkeypatch.setenv("PYTHONPATH", "")
            subprocess.run([sys.executable, CHECK], check=True)
        def test_shell(): assert os.system(f'"{sys.executable}" check.py') == 0
        def test_shell_with_own_environment():
            subprocess.run(f'"{sys.executable}" check.py', shell=True, check=True, env={})
        def test_pool():
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                assert pool.apply(double, [3]) == 6
        def test_isolated(): subprocess.run([sys.executable, "-I", "-B", CHECK], check=True)
    """)
    before = project.snapshot()
    words = project.words()
    assert words.pop("test_isolated") == "no-evidence"
    assert words == dict.fromkeys(words, "catches")
    assert len(words) == 7
    assert project.snapshot() == before


def test_templates_and_data_files(project, site_packages):
    (site_packages / "shop.pth").write_text(str(project.root / "src"))
    project.write("src/shop/page.html", "<b>")
    project.tests("""
        import importlib.resources, pathlib, shop
        def test_resource():
            assert (importlib.resources.files("shop") / "page.html").read_text() == "<b>"
        def test_beside_the_module():
            assert pathlib.Path(shop.__file__).with_name("page.html").read_text() == "<b>"
        def test_from_the_rootdir(request):
            assert (request.config.rootpath / "src/shop/page.html").read_text() == "<b>"
        def test_relative(): assert pathlib.Path("src/shop/page.html").read_text() == "<b>"
    """)
    assert list(project.words({"src/shop/page.html": b"<i>"}).values()) == ["catches"] * 4


def test_a_data_file_read_from_the_working_tree_cannot_tell(project):
    page = project.write("page.html", "<b>")
    project.tests(f"def test_page(): assert open({str(page)!r}).read() == '<b>'")
    with pytest.raises(CannotTell, match=r"read page\.html from the working tree"):
        project.trial({"page.html": b"<i>"})
