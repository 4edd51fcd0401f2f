import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from pytest_failuremap._cli import main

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
