import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


@pytest.fixture
def project(pytester):
    """A copy of the game and its contracts, with no pytest configuration. Gives an editor."""
    for folder in ("cases/territory", "examples/territory"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / folder, pytester.path / folder, ignore=ignore)

    def edit(name, old, new):
        path = pytester.path / name
        assert path.read_text().count(old) == 1
        path.write_text(path.read_text().replace(old, new))

    return edit
