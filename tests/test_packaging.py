"""Each way to install gives a whole product, away from the checkout."""

import shutil
import site
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SHIPPED = ("pytest_failuremap", "examples", "pyproject.toml", "README.md")


def run(*command, cwd):
    ran = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout[-3000:] + ran.stderr[-3000:]
    return ran.stdout


def copy(names, folder):
    folder.mkdir()
    for name in names:
        if (ROOT / name).is_dir():
            shutil.copytree(
                ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
            )
        else:
            shutil.copy(ROOT / name, folder)
    return folder


def distribution(form, source):
    if form == "git":
        git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Source"]):
            run(*git, *words, cwd=source)
        return f"git+{source.as_uri()}"
    run(sys.executable, "-m", "hatchling", "build", f"--target={form}", cwd=source)
    [built] = (source / "dist").iterdir()
    return built


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX virtual environment")
@pytest.mark.parametrize("form", ["wheel", "sdist", "git"])
def test_an_install_runs_the_main_job(form, tmp_path, require):
    require(shutil.which("git"), "git")
    source, home = copy(SHIPPED, tmp_path / "source"), tmp_path / "env"
    run(sys.executable, "-m", "venv", "--without-pip", home, cwd=tmp_path)
    packages = Path(sysconfig.get_path("purelib", vars={"base": home}))
    # The dependencies are borrowed, so that the test needs no network.
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    python = home / "bin/python"
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(python, "-m", "pip", "install", *options, distribution(form, source), cwd=tmp_path)
    shipped = [p.relative_to(source) for p in (source / SHIPPED[0]).rglob("*") if p.is_file()]
    assert [path for path in shipped if not (packages / path).exists()] == []
    shutil.rmtree(source)

    project = copy(["cases"], tmp_path / "my project é")
    where = run(python, "-c", "import pytest_failuremap as p; print(p.__file__)", cwd=project)
    assert where.startswith(str(packages))
    args = ["--failuremap", "cases", "--failuremap-report=map.html"]
    assert "1 open, 0 draft" in run(python, "-m", "pytest", *args, cwd=project)
    assert "PG-001" in (project / "map.html").read_text("utf-8")
    assert '"checks"' in run(home / "bin/failuremap", "schema", "case", cwd=project)
