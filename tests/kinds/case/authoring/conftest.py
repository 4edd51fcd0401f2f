import json
import textwrap

import pytest

from pytest_failuremap._contracts.catalog import read_contracts
from pytest_failuremap._contracts.plan import plan, run_check
from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._project.context import Context
from pytest_failuremap._project.settings import Settings


class Project:
    """pytester's folder, with cases read and judged without the cost of starting pytest."""

    def __init__(self, root):
        self.root = root
        self.contexts = []

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), "utf-8")
        return path

    def case(self, name="cases/C-1.json", **fields):
        """A case in the short form, whose bug drops the last partial page."""
        fields = {
            "failuremap": "case",
            "id": "C-1",
            "broken": "def solve(total):\n    return total // 10\n",
            "checks": 'check("partial", solve(10 * N + 1), N + 1)\ncheck("none", solve(0), 0)\n',
            **fields,
        }
        return self.write(name, json.dumps(fields))

    def read(self, path, **settings):
        self.contexts.append(Context(Settings(self.root, **settings)))
        return list(read_contracts(self.root / path, [Case], self.contexts[-1]))

    def results(self, path, **settings):
        [case] = self.read(path, **settings)
        return {
            f"{check_id.group}::{check_id.name}": run_check(check)
            for check_id, check in plan(case).items()
        }

    def outcomes(self, path, **settings):
        return {name: result.outcome for name, result in self.results(path, **settings).items()}


@pytest.fixture
def project(pytester):
    pytester.makefile(".ini", pytest="[pytest]")
    project = Project(pytester.path)
    yield project
    for context in project.contexts:
        context.close()
