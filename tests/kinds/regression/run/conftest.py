import tempfile
import textwrap

import pytest

from pytest_failuremap._kinds.regression.run.prover import Prover

FIXED = "def double(n):\n    return n * 2\n"
BROKEN = "def double(n):\n    return n + 2\n"


class Project:
    """A project in `src` layout, whose `double` is right and has one test."""

    def __init__(self, root):
        self.root = root
        self.write("pytest.ini", "[pytest]\npythonpath = src\n")
        self.write("src/shop/__init__.py", "")
        self.write("src/shop/sums.py", FIXED)
        self.tests("def test_double():\n    assert double(3) == 6\n")
        self.broken = {"src/shop/sums.py": BROKEN.encode()}

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(textwrap.dedent(text).encode())
        return path

    def tests(self, source):
        head = "import os, subprocess, sys, unittest, pytest\nfrom shop.sums import double\n"
        self.write("tests/test_sums.py", head + textwrap.dedent(source))

    def trial(self, files=None, selectors=("tests/test_sums.py",), **options):
        """Evidence by the name of the test."""
        with Prover(self.root) as prover:
            trial = prover.without_fix(selectors, files or self.broken, **options)
        return {node.partition("::")[2]: found for node, found in trial.evidence.items()}

    def words(self, *args, **options):
        return {name: found.word for name, found in self.trial(*args, **options).items()}

    def snapshot(self):
        files = (path for path in self.root.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # halves the child's start
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    return Project(tmp_path / "project")
