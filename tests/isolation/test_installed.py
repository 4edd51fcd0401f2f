"""The sandbox lets code import what the interpreter can, however that was installed."""

import os
import shutil
import site
import subprocess
import venv

import pytest

REPAIR = "import tool\ndef solve(total, size):\n    return -(-total // size)\n"


@pytest.fixture
def environment(tmp_path, cases, pytester, needs_sandbox):
    """Its site folder. As under `uv run --with`, a `.pth` file adds the folder that has pytest."""
    venv.create(tmp_path / "env", symlinks=True)
    [folder] = tmp_path.glob("env/lib/*/site-packages")
    add_site(folder, site.getsitepackages()[0])
    cases.short()
    cases.repair(REPAIR)
    return folder


@pytest.fixture
def run(environment, tmp_path):
    def run(**variables):
        command = ["-m", "pytest", "--failuremap", "cases", "--failuremap-expect-pass=all"]
        return subprocess.run(
            [tmp_path / "env/bin/python", *command, "--failuremap-isolation=sandbox"],
            env={**os.environ, **variables},
            capture_output=True,
            text=True,
        )

    return run


def add_site(folder, other):
    with open(folder / "more.pth", "a") as file:
        print(f"import site; site.addsitedir({str(other)!r})", file=file)


def write_wheel(folder):
    """An unpacked package that reads a data file as it is imported."""
    files = {
        "tool/__init__.py": "open(__file__.replace('__init__.py', 'table.txt')).close()",
        "tool/table.txt": "",
        "tool-1.dist-info/METADATA": "Name: tool\nVersion: 1\n",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize("name", ["site-packages", "vendor"])
def test_a_folder_that_a_pth_file_adds_by_code(environment, run, tmp_path, name):
    add_site(environment, write_wheel(tmp_path / "other" / name))
    assert run().returncode == 0


def test_files_that_are_linked_from_a_cache(environment, run, tmp_path):
    wheel = write_wheel(tmp_path / "cache")
    shutil.copytree(wheel, environment, copy_function=os.symlink, dirs_exist_ok=True)
    assert run().returncode == 0


def test_a_linked_package(environment, run, tmp_path):
    (environment / "tool").symlink_to(write_wheel(tmp_path / "work") / "tool")
    assert run().returncode == 0


def test_the_folders_of_ld_library_path_are_open_but_never_a_project(
    environment, run, tmp_path, pytester
):
    for folder, is_open in [(tmp_path / "lib", True), (pytester.path, False)]:
        folder.mkdir(exist_ok=True)
        (folder / "libtool.so.1").touch()
        (environment / "tool.py").write_text(f"open({str(folder / 'libtool.so.1')!r}).close()")
        done = run(LD_LIBRARY_PATH=str(folder))
        assert (done.returncode == 0) == is_open
    assert "The sandbox refused this" in done.stdout
    assert "--failuremap-isolation=process" in done.stdout
