"""Finds a case's repair: the user's correct `solve`, which the same checks judge."""

from __future__ import annotations

import io
import tokenize
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pytest_failuremap._contracts.contract import Contract
from pytest_failuremap._files.access import decode
from pytest_failuremap._kinds.case.child.messages import RepairCode
from pytest_failuremap._ledger.model import Ledger
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug
from pytest_failuremap._project.context import Context
from pytest_failuremap._project.reference import Reference

REPAIRS_FOLDER = "repairs"
FIXED_FILE = "<fixed>"
"""The file name in tracebacks of a repair that has no file of its own."""


@dataclass(frozen=True)
class Repair:
    """Where a repair's code is: in a `file`, in a `module`, or in `source` that has no file."""

    origin: Literal["folder", "ledger", "record", "given"]
    """Who named it: a folder of repairs, the ledger, the case's own `fixed`, or a command."""
    name: str
    """The function that takes the place of `solve`."""
    file: Path | None = None
    module: str = ""
    source: str = ""
    is_production: bool = False
    """The ledger names a function that is not called `solve`. Such code sees none of the names
    that the case's script imports and defines."""

    def project_file(self, context: Context) -> Path | None:
        """Return its file. None for source, or for a module that is not in the project."""
        return context.module_file(self.module) if self.module else self.file

    def text(self, context: Context) -> str | None:
        """Return its source. None if it is missing, or is a module from outside the project."""
        file = self.project_file(context)
        if file is None:
            return None if self.module else self.source
        content = context.read_bytes(file)
        return None if content is None else _python_text(content, context.show(file))

    def readable_text(self, context: Context) -> str:
        """Return its source to show. Empty if it is missing, or cannot be read."""
        try:
            return self.text(context) or ""
        except InputError:
            return ""

    def payload(self, context: Context) -> RepairCode | None:
        """Return what a child needs in order to load it, or None if its file is missing."""
        if self.module:
            return {"name": self.name, "module": self.module}
        source = self.text(context)
        if source is None:
            return None
        package = self._package(context)
        if package:  # imported by name, so that its relative imports work
            assert self.file is not None
            parts = self.file.relative_to(package.parent).with_suffix("").parts
            return {"name": self.name, "module": ".".join(parts).removesuffix(".__init__")}
        code = RepairCode(name=self.name, source=source, filename=str(self.file or FIXED_FILE))
        if self.is_production:
            code["stands_alone"] = True
        return code

    def import_roots(self, context: Context) -> tuple[str, ...]:
        """Return the project's import roots, and the one that holds the repair's neighbours."""
        roots = context.import_roots
        package = self._package(context)
        if package:
            roots = (str(package.parent), *roots)
        elif self.file:
            roots = (*roots, str(self.file.parent))
        return tuple(dict.fromkeys(roots))

    def _package(self, context: Context) -> Path | None:
        """Return the outermost package around a file that the ledger names, if it is in one."""
        if self.file is None or self.origin != "ledger":
            return None
        package = None
        for folder in self.file.parents:
            if not (folder.name.isidentifier() and context.tree.is_file(folder / "__init__.py")):
                break
            package = folder
        return package


def find_repair(case: Contract, entry: str, ledger: Ledger | None) -> Repair | None:
    """Return a case's repair, or None if it has none outside its own record.

    Look in the folder that the settings name, then in the ledger, then in `repairs/`.
    """
    context = case.context
    repair = _in_folder(case, entry, context.settings.repairs)
    if repair is None and ledger:
        repair = _in_ledger(case, entry, ledger)
    if repair is None:
        repair = _in_folder(case, entry, context.nearest(case.path.parent, REPAIRS_FOLDER))
    return repair


def file_name(name: str) -> str:
    """Return the name of the file that repairs the case, or the family, with this name."""
    return f"{slug(name)}.py"


def _in_ledger(case: Contract, entry: str, ledger: Ledger) -> Repair | None:
    text = ledger.repairs.get(slug(case.id))
    if not text:
        return None
    reference = Reference.parse(text, ledger.path.parent)
    name = reference.name or entry
    is_production = bool(reference.name) and name != "solve"
    return Repair("ledger", name, reference.file, reference.module, is_production=is_production)


def _in_folder(case: Contract, entry: str, folder: Path | None) -> Repair | None:
    """Look for a file that is named after the case, or else after its family."""
    if folder is None:
        return None
    for name in (case.id, case.family):
        if not slug(name):
            continue
        for path in (folder / file_name(name), folder / f"{slug(name)}.PY"):
            if case.context.tree.is_file(path):
                return Repair("folder", entry, path)
    return None


def _python_text(content: bytes, place: str) -> str:
    """Decode a file as Python would. Raises InputError, which names `place`, if it cannot."""
    try:
        return decode(content, place)
    except InputError as error:
        try:  # it may declare an encoding of its own
            encoding = tokenize.detect_encoding(io.BytesIO(content).readline)[0]
            return decode(content.decode(encoding).encode(), place)
        except (SyntaxError, UnicodeError, LookupError):
            raise error from None
