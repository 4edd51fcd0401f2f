"""Called by the `sitecustomize` module that the parent puts first on `PYTHONPATH`."""

import os
import sys
from importlib import import_module

from .file_audit import FileAudit
from .journal import Journal
from .redirect import ImportRedirect

FOLDER = os.path.dirname(os.path.dirname(__file__))
"""Holds our `sitecustomize`."""

audits: list[FileAudit] = []
"""The audit hook of this process, once it has started. It lasts as long as the process."""


def start(
    *,
    root: str,
    copy: str,
    environments: list[str],
    protected: list[str],
    writable: list[str],
    journal_path: str,
) -> None:
    """Make this process use the copy, report what it reads, and leave the working tree alone."""
    journal = Journal(journal_path)
    audits.append(FileAudit(journal, copy, protected, writable))
    audits[0].install()
    _note_modules_from(root, journal)
    if copy != root:
        ImportRedirect(root, copy, environments).install()
    _run_hidden_sitecustomize()


def _note_modules_from(root: str, journal: Journal) -> None:
    """A `.pth` file runs before we do, and may have imported the working tree's own code."""
    for module in list(sys.modules.values()):
        path = getattr(module, "__file__", None)
        if isinstance(path, str) and path.startswith(root + os.sep):
            journal.note_file(path)


def _run_hidden_sitecustomize() -> None:
    """Ours hides any other module of that name, and the project's environment may rely on one."""
    sys.path[:] = [entry for entry in sys.path if entry != FOLDER]
    ours = sys.modules.pop("sitecustomize")
    try:
        import_module("sitecustomize")
    except ModuleNotFoundError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)
