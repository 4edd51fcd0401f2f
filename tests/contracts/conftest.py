import textwrap

import pytest

# A kind of a plugin's own. A quiz asks for a word, and its repair is a file that holds the word.
QUIZ = """
import sys
from pathlib import Path

from pytest_failuremap import Check, Contract, Result


def log(text):
    with open(Path(__file__).with_name("log.txt"), "a") as file:
        print(text, file=file)


class Quiz(Contract):
    kind = "quiz"
    schema = {"properties": {"word": {"type": "string"}}, "required": ["word"]}

    @property
    def standing(self):
        return "open" if self.answer() is None else "draft"

    def answer(self):
        return self.read_bytes(f"{self.id}.answer")

    def checks(self):
        yield Check("must-catch", "silence", self.catch)
        yield Check("fixed", "answer", self.judge, of_repair=True)

    def catch(self):
        return Result("passed", "it says nothing", caught="silence")

    def judge(self):
        if self.answer() is None:
            return Result("skipped", "no answer yet")
        is_right = self.answer() == self.data["word"].encode()
        return Result("passed" if is_right else "failed", f"got {self.answer()}")


def pytest_failuremap_kinds():
    return [Quiz]
"""


class Quizzes:
    def __init__(self, cases, pytester):
        self.write = cases.write
        self.root = cases.root
        self._pytester = pytester
        pytester.makeini("[pytest]\nfailuremap_plugins = conftest.py")
        self.plugin()
        self.add("Q")

    def plugin(self, more="", name="conftest.py"):
        """Write the plugin. `more` may define `Quiz` anew, on top of the old."""
        self.write(name, QUIZ + textwrap.dedent(more))

    def add(self, id, answer=None):
        self.write(f"cases/{id}.yaml", f"failuremap: quiz\nid: {id}\nword: right\n")
        if answer:
            self.write(f"cases/{id}.answer", answer)

    def run(self, *options):
        return self._pytester.runpytest("--failuremap", "cases", *options)

    @property
    def log(self):
        return (self.root / "log.txt").read_text().splitlines()


@pytest.fixture
def quiz(cases, pytester):
    return Quizzes(cases, pytester)
