"""Prepares each Python process of a run: the child pytest, and those that its tests start.

The parent puts a `sitecustomize` module first on `PYTHONPATH`, and that calls `start`.
"""

from __future__ import annotations

import os
import sys
from importlib import import_module

from .file_audit import FileAudit
from .journal import Journal
from .redirect import ImportRedirect

TYPE_CHECKING = False  # every Python that a test starts loads this, so it spares them `typing`
if TYPE_CHECKING:
    from typing import TypedDict

    class StartupSettings(TypedDict):
        """What the parent writes into our `sitecustomize`. All paths are absolute."""

        root: str
        """The rootdir in the user's working tree."""
        copy: str
        """The rootdir in the scratch copy. It is `root` if the tests run in the working tree."""
        environments: list[str]
        """The Python environments inside the checkout, which are not copied."""
        protected: list[str]
        """The folders in which the tests may not write."""
        writable: list[str]
        """The folders within those in which they may."""
        journal_path: str


FOLDER = os.path.dirname(os.path.dirname(__file__))
"""The folder that holds our `sitecustomize`, and the copy of this package."""

audits: list[FileAudit] = []
"""The audit hook of this process, once it has started. It lasts as long as the process."""


def start(settings: StartupSettings) -> None:
    """Make this process use the copy, report what it reads, and leave the working tree alone."""
    root = settings["root"]
    copy = settings["copy"]
    journal = Journal(settings["journal_path"])
    audit = FileAudit(journal, copy, settings["protected"], settings["writable"])
    audits.append(audit)
    audit.install()
    _note_modules_from(root, journal)
    if copy != root:
        ImportRedirect(root, copy, settings["environments"]).install()
    _run_hidden_sitecustomize()


def _note_modules_from(root: str, journal: Journal) -> None:
    """Record the working tree's modules that are imported already, as a `.pth` file may do."""
    for module in list(sys.modules.values()):
        path = getattr(module, "__file__", None)
        if isinstance(path, str) and path.startswith(root + os.sep):
            journal.note_file(path)


def _run_hidden_sitecustomize() -> None:
    """Import the `sitecustomize` that ours hides, if any. The environment may rely on it."""
    sys.path[:] = [entry for entry in sys.path if entry != FOLDER]
    ours = sys.modules.pop("sitecustomize")
    try:
        import_module("sitecustomize")
    except ModuleNotFoundError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)
