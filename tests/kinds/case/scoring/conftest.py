import json
from contextlib import ExitStack
from pathlib import Path

import pytest

from pytest_failuremap import Scorer
from pytest_failuremap._isolation.levels import choose_isolation

DOUBLE = {
    "failuremap": "case",
    "id": "D-1",
    "category": "sums",
    "family": "double",
    "variants": [1, 2],
    "broken": "def solve(x):\n    return x * x\n",
    "checks": "check('two', solve(2), 4)\ncheck('three', solve(N + 2), 2 * N + 4)\n",
}


@pytest.fixture(scope="session")
def sandbox():
    if choose_isolation("auto").level != "sandbox":
        pytest.skip("needs the sandbox")


@pytest.fixture
def write_case(pytester):
    """Write `cases/<id>.json`: a case whose right answer is `2 * x`, unless told otherwise."""

    def write_case(**fields):
        case = {**DOUBLE, **fields}
        path = pytester.path / "cases" / f"{case['id']}.json"
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(case))
        return path

    return write_case


@pytest.fixture
def judge(write_case, sandbox):
    """Make a function from a sample to its score, for a case with these fields."""
    with ExitStack() as stack:

        def judge(options=None, **fields):
            scorer = stack.enter_context(Scorer(write_case(**fields), **(options or {})))
            return lambda source: scorer.score("D-1", source)

        yield judge


@pytest.fixture
def write_samples(pytester):
    """Write `samples.jsonl`. A text stands for a sample of D-1."""

    def write_samples(samples):
        rows = ({"task_id": "D-1", "solution": s} if isinstance(s, str) else s for s in samples)
        Path("samples.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

    return write_samples


@pytest.fixture
def score(cli, sandbox):
    return lambda *more: cli("score", "cases", "samples.jsonl", "--output=results.jsonl", *more)


@pytest.fixture
def results(pytester):
    return lambda: [*map(json.loads, Path("results.jsonl").read_text().splitlines())]
