import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

from pytest_failuremap._contracts.plan import run_check
from pytest_failuremap._documents.validation import Validator, with_common_keys
from pytest_failuremap._kinds.fairness.contract import Fairness
from pytest_failuremap._model.document import Document
from pytest_failuremap._project.context import Context
from pytest_failuremap._project.settings import Settings

ROOT = Path(__file__).parents[3]
VALIDATOR = Validator(with_common_keys("fairness", Fairness.schema))

FIXTURE = {
    "failuremap": "fairness",
    "id": "demo",
    "generator": "obstacle_path.py:next_center",
    "seed": 20260726,
    "transitions": 2000,
    "params": {
        "height": 700,
        "scale": "clamp(height / 680, 0.8, 1.08)",
        "gap": "174 * scale",
        "low": "gap / 2 + 40",
        "high": "height - low",
        "step": "150 * scale",
    },
    "start": "height * 0.48",
    "bounds": ["low", "high"],
    "max_step": "step",
    "draws": 2,
    "continuation": {"after": 0.78, "limit": 0.55},
    "extremes": False,
}
BARE = {key: None for key in FIXTURE if key not in ("failuremap", "id", "extremes")}


class Game:
    """A folder with the shipped generator and its twins, and contracts to put to them."""

    def __init__(self, folder, context):
        self.folder = folder
        self.context = context
        for name in ("obstacle_path.py", "unfair.py"):
            shutil.copy(ROOT / "cases" / "obstacle-fairness" / name, folder)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(textwrap.dedent(text).encode())

    def twin(self, body, above=""):
        """A generator with this body, in which `fair` is the shipped one."""
        self.write(
            "twin.py",
            f"import math, os, sys, time\nfrom obstacle_path import next_center as fair\n{above}\n"
            "def twin(before, y, random, params):\n"
            + textwrap.indent(textwrap.dedent(body), "    "),
        )
        return "twin.py:twin"

    def contract(self, context=None, at="contract.yaml", **changes):
        """The fixture with these changes. None drops a key."""
        data = {key: value for key, value in {**FIXTURE, **changes}.items() if value is not None}
        document = VALIDATOR.validate(Document(data, self.folder / at, at))
        return Fairness(document, context or self.context)

    def judge(self, *only, timeout=None, **changes):
        """Results by `group::label`, or by label alone in the fixture."""
        with Context(Settings(self.folder, timeout=timeout or 5)) as hurried:
            checks = self.contract(hurried if timeout else None, **changes).checks()
            named = {f"{c.group}::{c.label}".removeprefix("fixture::"): c for c in checks}
            return {name: run_check(named[name]) for name in only or named}

    def failures(self, *only, **changes):
        results = self.judge(*only, **changes)
        return {name: result for name, result in results.items() if result.outcome == "failed"}

    def bare_contract(self, **data):
        return self.contract(**{**BARE, **data})

    def records(self, *only, **changes):
        """Results of a contract that has nothing of the fixture."""
        return self.judge(*only, **{**BARE, **changes})

    def sequence(self, body, language="py"):
        """A sequence with this body. In Python, `random` is the module and `draw` the argument."""
        body = textwrap.indent(textwrap.dedent(body), "    ")
        if language == "py":
            head = "import dataclasses, itertools, random\ndef course(draw, params):\n"
            self.write("course.py", head + body)
        else:
            self.write("course.mjs", f"export function* course(draw, params) {{\n{body}\n}}")
        return f"course.{language}:course"

    def trace(self, text, **changes):
        """Failures of a trace that may go from 0 to 1000 in steps of 100."""
        self.write("trace.csv", text)
        unset = dict.fromkeys(("generator", "seed", "transitions", "params", "start", "draws"))
        limits = {"bounds": [0, 1000], "max_step": 100, "continuation": None}
        return self.failures(**{**unset, **limits, "trace": "trace.csv", **changes})


@pytest.fixture(scope="session")
def _context(tmp_path_factory):
    """Shared, so that its fork servers start once."""
    with Context(Settings(tmp_path_factory.mktemp("root"), timeout=30)) as context:
        yield context


@pytest.fixture
def game(tmp_path, _context):
    return Game(tmp_path, _context)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def node(require):
    return require(shutil.which("node"), "Node")


@pytest.fixture(params=["py", "mjs"])
def language(request):
    if request.param == "mjs":
        request.getfixturevalue("node")
    return request.param


@pytest.fixture(scope="session")
def typescript(node, require):
    feature = subprocess.check_output([node, "-p", "process.features.typescript"], text=True)
    require(feature.strip() in ("strip", "transform"), "a Node that runs TypeScript")
