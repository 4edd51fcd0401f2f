"""Every `sh` block of the docs runs, in order, in a fresh copy of the project."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from pytest_failuremap._cli.main import command_modules

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES += sorted((ROOT / "examples").glob("*/README.md"))
SHELL_BLOCK = re.compile(r"^```sh\n(.*?)^```$", re.M | re.S)


def commands_of(page):
    """But not those that make a virtual environment: `.ci/run` and the packaging tests do that."""
    blocks = SHELL_BLOCK.findall(page.read_text("utf-8"))
    return "".join(block for block in blocks if "-m venv" not in block)


@pytest.mark.parametrize("page", [*filter(commands_of, PAGES)], ids=lambda page: page.name)
def test_documented_commands(page, tmp_path, require, request):
    script = commands_of(page)
    require(shutil.which("bash") and shutil.which("git"), "bash and git")
    if "typescript" in script or "examples/lru" in script:
        node = require(shutil.which("node"), "Node")
        strips = subprocess.check_output([node, "-p", "!!process.features.typescript"])
        require(strips.strip() == b"true", "a Node that strips types")
    if "failuremap score" in script:
        request.getfixturevalue("needs_sandbox")
    for folder in ("cases", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    environment = {
        **os.environ,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        **dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "Test"),
        **dict.fromkeys(("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), "test@example.invalid"),
    }
    ran = subprocess.run(
        ["bash", "-exc", script],
        cwd=tmp_path,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
        check=False,
    )
    assert ran.returncode == 0, ran.stdout[-6000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_reference_names_every_option_command_and_public_name(pytester):
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    names = set(re.findall(r"--failuremap[\w-]*", pytester.runpytest("--help").stdout.str()))
    names |= set(import_module("pytest_failuremap").__all__)
    for name, module in command_modules().items():
        parser = argparse.ArgumentParser(add_help=False)
        import_module(module).add_arguments(parser)
        names |= {name, *re.findall(r"--[\w-]+", parser.format_usage())}
    assert [name for name in sorted(names) if f"`{name}" not in reference] == []


def test_ci_runs_the_readmes_test_command():
    lines = (ROOT / "README.md").read_text("utf-8").splitlines()
    [command] = [line for line in lines if "-m venv" in line and "[test]" in line]
    assert command in (ROOT / ".ci/run").read_text("utf-8").splitlines()
