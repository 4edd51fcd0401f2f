"""The rules of the source tree that import-linter cannot state."""

import ast
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

PACKAGE = Path(__file__).parent.parent / "pytest_failuremap"
MODULES = [path for path in PACKAGE.rglob("*.py") if path.name != "__init__.py"]


def test_no_class_name_has_two_meanings():
    homes = defaultdict(list)
    for path in MODULES:
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(path.relative_to(PACKAGE).as_posix())
    assert homes["Contract"] == ["_contracts/contract.py"]
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_no_folder_holds_more_than_twenty_modules():
    folder, count = Counter(path.parent for path in MODULES).most_common(1)[0]
    assert count <= 20, folder


def test_the_server_of_cases_does_not_import_threading():
    """Its hook would run in every child that the server forks."""
    modules = "_isolation.child.server", "_kinds.case.child.run_script"
    imports = "".join(f"import pytest_failuremap.{module}\n" for module in modules)
    script = f"{imports}import sys\nprint('threading' in sys.modules)"
    ran = subprocess.run(
        [sys.executable, "-S", "-c", script], cwd=PACKAGE.parent, capture_output=True
    )
    assert ran.stdout.split() == [b"False"], ran.stderr
