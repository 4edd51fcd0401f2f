import json
import os
import subprocess
import tempfile
import textwrap

import pytest
import yaml


class Shop:
    """A git repository whose `cost` wrongly charges an order of exactly 50."""

    CODE = "shop/shipping.py"
    TESTS = "tests/test_shipping.py"
    THRESHOLD = f"{TESTS}::test_threshold"

    def __init__(self, root, cli):
        self.root = root
        self.cli = cli
        self.git("init", "--quiet", "--initial-branch=main")
        self.write(".gitignore", "__pycache__/\n")
        self.write("pytest.ini", "[pytest]\npythonpath = .\n")
        self.write("shop/__init__.py", "")
        self.write(
            self.CODE,
            """\
            def cost(total):
                return 0 if total > 50 else 5


            def banner():
                return "Free over 50"
            """,
        )
        self.write(
            self.TESTS,
            """\
            import pytest

            from shop import shipping
            from shop.shipping import cost


            def test_large_order():
                assert cost(80) == 0
            """,
        )
        self.commit("Charge for shipping")

    def git(self, *words):
        done = subprocess.run(["git", *words], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, subject="Change something"):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", subject)
        return self.git("rev-parse", "HEAD")

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new).encode())

    def append(self, name, text):
        self.write(name, f"{self.read(name)}\n\n{textwrap.dedent(text).strip()}\n".encode())

    def fix(self):
        self.edit(self.CODE, "total > 50", "total >= 50")

    def fix_with_test(self):
        self.fix()
        self.append(self.TESTS, "def test_threshold():\n    assert cost(50) == 0")

    def fix_banner(self):
        self.edit(self.CODE, "Free over 50", "Free from 50")

    def prove(self, *options):
        """What is not committed, unless the options name another change."""
        names_a_change = any(option.startswith(("--base", "--commit")) for option in options)
        return self.cli("prove", *([] if names_a_change else ["--base=HEAD"]), *options)

    def answer(self, *options):
        """The JSON, with the exit code, and the words by the name of the test."""
        ran = self.prove("--json", *options)
        answer = json.loads(ran.out)
        words = {node.partition("::")[2]: word for node, word in answer["tests"].items()}
        return {**answer, "exit": ran.code, "words": words}

    def contract(self, name):
        return yaml.safe_load(self.read(f"cases/{name}.yaml"))


@pytest.fixture
def shop(pytester, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # halves the child's start
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    root = pytester.mkdir("project")
    monkeypatch.chdir(root)
    return Shop(root, cli)
