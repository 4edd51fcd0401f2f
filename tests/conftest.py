import hashlib
import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

# pytester forgets the modules that an in-process run imports, and these cannot load twice.
import jsonschema  # noqa: F401
import numpy  # noqa: F401
import pytest
import yaml
from hypothesis import HealthCheck, settings

from pytest_failuremap._cli.main import main
from pytest_failuremap._contracts.catalog import only_contracts, read_contracts
from pytest_failuremap._contracts.plan import plan, run_check
from pytest_failuremap._isolation.levels import choose_isolation
from pytest_failuremap._kinds.registry import built_in_plugins, kinds_of
from pytest_failuremap._project.context import Context
from pytest_failuremap._project.settings import Settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def require():
    """Skip for want of something outside the project, but never on CI."""

    def require(found, what):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
        return found

    return require


@pytest.fixture(scope="session")
def shared(require):
    folder = Path(__file__).parent.parent.parent / "shared"
    require((folder / "published").is_dir(), "the published records in ../shared")
    return folder


@pytest.fixture(autouse=True)
def _not_on_github(monkeypatch):
    """The runs that tests start must not annotate the job that runs the tests."""
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)


@dataclass
class Ran:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(pytester, capsys):
    """Run the `failuremap` command in pytester's folder."""

    def cli(*args):
        capsys.readouterr()
        try:
            code = main([str(arg) for arg in args])
        except SystemExit as leaving:
            code = leaving.code
        return Ran(code, *capsys.readouterr())

    return cli


@pytest.fixture(scope="session")
def needs_sandbox(require):
    require(choose_isolation("auto").level == "sandbox", "Linux with Landlock and seccomp")


class Cases:
    """Writes cases into pytester's folder, and judges them without pytest."""

    BROKEN = "def solve(total, size):\n    return total // size\n"
    ATTEMPT = "def solve(total, size):\n    return total // size + 1\n"
    FIXED = "def solve(total, size):\n    return -(-total // size)\n"
    CHECKS = (
        'check("partial page", solve(11, 10), 2)\n'
        'check("exact fit", solve(10, 10), 1)\n'
        'check("one row a page", solve(0, 1), 0)\n'
    )
    CHECK = (
        "def check(label, actual, expected):\n"
        "    seen = dict(check=label, actual=actual, expected=expected)\n"
        "    observations.append(dict(seen, passed=actual == expected))\n"
    )
    CLOSING = (
        "print(json.dumps(dict(observations=observations), default=str))\n"
        "raise SystemExit(any(not seen['passed'] for seen in observations))\n"
    )

    def __init__(self, root):
        self.root = root

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return path

    def short(self, id="PG-001", folder="cases", **fields):
        """Ten items: 1 for integrity, 3 a stage. `broken` fails one check, `attempt` two."""
        case = {
            "failuremap": "case",
            "id": id,
            "contract": "Count the pages.",
            "broken": self.BROKEN,
            "attempt": self.ATTEMPT,
            "checks": self.CHECKS,
            **fields,
        }
        case = {k: textwrap.dedent(v) if type(v) is str else v for k, v in case.items() if v}
        return self.write(f"{folder}/{id}.yaml", yaml.safe_dump(case, sort_keys=False).encode())

    def script(self, solve, checks=CHECKS, check=CHECK, above=""):
        head = "import json\nimport math\nN = 1\nobservations = []\n"
        return "".join(map(textwrap.dedent, [head, above, solve, check, checks, self.CLOSING]))

    def record(self, id="PG-002", **scripts):
        """A published record, whose observations are what plain Python printed."""
        scripts = scripts or {
            n: self.script(getattr(self, n.upper())) for n in ("broken", "attempt")
        }
        record = {"id": id, "implementations": {}, "verification": {}}
        for name, source in scripts.items():
            digest = hashlib.sha256(source.encode()).hexdigest()
            command = [sys.executable, "-S", "-X", "utf8", "-c", source]
            ran = subprocess.run(command, capture_output=True, check=False)
            assert not ran.stderr, ran.stderr
            record["implementations"][name] = {"source": source, "sha256": digest}
            record["verification"][name] = json.loads(ran.stdout.splitlines()[-1])
        return {**record, "checks": len(record["verification"]["broken"]["observations"])}

    def save(self, record):
        return self.write(f"cases/{record['id']}.json", json.dumps(record).encode())

    def repair(self, source=FIXED, id="PG-001"):
        return self.write(f"cases/repairs/{id}.py", source)

    def judge(self, path, **settings):
        """Results by `group::name`."""
        with Context(Settings(self.root, **settings)) as context:
            [contract] = only_contracts(read_contracts(path, kinds_of(built_in_plugins()), context))
            return {f"{s.group}::{s.name}": run_check(check) for s, check in plan(contract).items()}

    def statuses(self, path, group="fixed", **settings):
        results = self.judge(path, **settings)
        return [result.status for name, result in results.items() if name.startswith(f"{group}::")]


@pytest.fixture
def cases(pytester):
    return Cases(pytester.path)
