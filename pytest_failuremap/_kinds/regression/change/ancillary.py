"""Recognises docs, changelogs and packaging files. They are in a fix only if a test reads them."""

from __future__ import annotations

import posixpath
import re

from pytest_failuremap._files.rooted import RootedTree
from pytest_failuremap._kinds.regression.diffs.files import is_python
from pytest_failuremap._kinds.regression.suite.layout import folders_above

# Top folders whose files are ancillary. For Python files, only those of the second list are.
_FOLDER = re.compile(
    r"docs?(_src)?|examples?|benchmarks?|requirements|ci"
    r"|(change(log)?s?|news(fragments)?|release-?notes)(\.d)?",
    re.I,
)
_FOLDER_OF_SCRIPTS = re.compile(r"docs?(_src)?|examples?|benchmarks?", re.I)
# The names of files that are ancillary wherever they lie.
_ANYWHERE = re.compile(
    r"(README|CHANGE(S|LOG)|HISTORY|NEWS|RELEASE\w*|AUTHORS|CONTRIBUT\w+|LICEN[CS]E\w*|NOTICE)"
    r"(\.(md|rst|txt))?|.*\.pyi|py\.typed|\.git\w+",
    re.I,
)
# The names of files that are ancillary unless a package holds them.
_OUTSIDE_PACKAGES = re.compile(
    r".*\.(md|rst|adoc|lock|cff)|.*(requirements|constraints).*\.(txt|in)|(setup|noxfile)\.py"
    r"|pyproject\.toml|setup\.cfg|(tox|pytest|mypy)\.(ini|toml)|ruff\.toml|(mkdocs|codecov)\.ya?ml"
    r"|MANIFEST\.in|Makefile|Dockerfile|Pipfile|justfile|VERSION(\.txt)?|failuremap\.(ya?ml|html)"
)
_CONTRACT = re.compile(rb"^failuremap:", re.M)
PYTEST_SETTINGS = re.compile(r"pyproject\.toml|setup\.cfg|tox\.ini|\.?pytest\.(ini|toml)")


def is_ancillary(path: str, project: RootedTree) -> bool:
    """Whether a file is about the project, like its docs and packaging, and is not its code.

    Contracts count too, as does a hidden file or folder at the top, with all that is in it.
    """
    name = posixpath.basename(path)
    steps = [step for step in path.split("/") if step != ".."]
    top = steps[0]
    if _ANYWHERE.fullmatch(name) or top.startswith(".") or _is_contract(path, project):
        return True
    # A package may well be called `news`, and a template may be in Markdown.
    folder_names = _FOLDER_OF_SCRIPTS if is_python(path) else _FOLDER
    if top != name and folder_names.fullmatch(top):
        return not _is_package(top, project)
    if "/templates/" in f"/{path}" or is_in_a_package(path, project):
        return False
    return bool(_OUTSIDE_PACKAGES.fullmatch(name))


def is_in_a_package(path: str, project: RootedTree) -> bool:
    """Whether a folder between the file and the rootdir has an `__init__.py`."""
    return any(_is_package(folder, project) for folder in folders_above(path) if folder)


def _is_package(folder: str, project: RootedTree) -> bool:
    return "__init__.py" in project.names(folder)


def _is_contract(path: str, project: RootedTree) -> bool:
    return path.endswith((".yaml", ".yml")) and bool(_CONTRACT.search(project.read(path) or b""))
