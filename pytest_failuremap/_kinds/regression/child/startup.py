"""Called by the `sitecustomize` module that the parent puts first on `PYTHONPATH`."""

import os
import sys
from importlib import import_module

from .file_audit import FileAudit
from .journal import Journal
from .redirect import ImportRedirect

journals: list[Journal] = []
"""The journal of this process, once it has started. Audit hooks last as long as the process."""


def start(*, root: str, copy: str, protected: str, journal_path: str) -> None:
    """Make this process use the copy and report what it reads. Without a copy, it may not write."""
    journals.append(Journal(journal_path))
    FileAudit(journals[0], protected, read_only=copy == root).install()
    if copy != root:
        ImportRedirect(root, copy).install()
    _run_hidden_sitecustomize()


def _run_hidden_sitecustomize() -> None:
    """Ours hides any other module of that name, and the project's environment may rely on one."""
    our_folder = os.path.dirname(os.path.dirname(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != our_folder]
    ours = sys.modules.pop("sitecustomize")
    try:
        import_module("sitecustomize")
    except ModuleNotFoundError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)
