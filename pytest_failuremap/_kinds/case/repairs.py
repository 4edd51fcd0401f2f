"""Finding a case's repair."""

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
    """A file, a module, or source that has no file."""

    origin: Literal["folder", "ledger", "record", "given"]
    name: str
    """The function that takes the place of `solve`."""
    file: Path | None = None
    module: str = ""
    source: str = ""
    is_production: bool = False
    """It must work without what the case's script imports and defines."""

    def text(self, context: Context) -> str | None:
        """None if it is missing, or is a module from outside the project."""
        file = context.module_file(self.module) if self.module else self.file
        if file is None:
            return None if self.module else self.source
        content = context.read_bytes(file)
        return None if content is None else _python_text(content, context.show(file))

    def readable_text(self, context: Context) -> str:
        """For showing: empty if there is none to be had."""
        try:
            return self.text(context) or ""
        except InputError:
            return ""

    def payload(self, context: Context) -> RepairCode | None:
        """What the worker needs, or None if the file is missing."""
        if self.module:
            return {"name": self.name, "module": self.module}
        source = self.text(context)
        if source is None:
            return None
        if package := self._package(context):
            assert self.file is not None
            parts = self.file.relative_to(package.parent).with_suffix("").parts
            return {"name": self.name, "module": ".".join(parts).removesuffix(".__init__")}
        code = RepairCode(name=self.name, source=source, filename=str(self.file or FIXED_FILE))
        if self.is_production:
            code["stands_alone"] = True
        return code

    def import_roots(self, context: Context) -> tuple[str, ...]:
        """The project's, and where this repair's neighbours are."""
        roots = context.import_roots
        if package := self._package(context):
            roots = (str(package.parent), *roots)
        elif self.file:
            roots = (*roots, str(self.file.parent))
        return tuple(dict.fromkeys(roots))

    def _package(self, context: Context) -> Path | None:
        """The outermost package around a file that the ledger names."""
        package = None
        for folder in self.file.parents if self.file and self.origin == "ledger" else ():
            if not (folder.name.isidentifier() and context.tree.is_file(folder / "__init__.py")):
                break
            package = folder
        return package


def find_repair(case: Contract, entry: str, ledger: Ledger | None) -> Repair | None:
    """Look in the folder that the settings name, then in the ledger, then in `repairs/`."""
    context, folder = case.context, case.path.parent
    if found := _in_folder(case, entry, context.settings.repairs):
        return found
    if ledger and (text := ledger.repairs.get(slug(case.id))):
        reference = Reference.parse(text, ledger.path.parent)
        name = reference.name or entry
        is_production = bool(reference.name) and name != "solve"
        return Repair("ledger", name, reference.file, reference.module, is_production=is_production)
    return _in_folder(case, entry, context.nearest(folder, REPAIRS_FOLDER))


def file_name(name: str) -> str:
    return f"{slug(name)}.py"


def _in_folder(case: Contract, entry: str, folder: Path | None) -> Repair | None:
    for name in filter(slug, (case.id, case.family)) if folder else ():
        assert folder is not None
        for path in (folder / file_name(name), folder / f"{slug(name)}.PY"):
            if case.context.tree.is_file(path):
                return Repair("folder", entry, path)
    return None


def _python_text(content: bytes, place: str) -> str:
    try:
        return decode(content, place)
    except InputError as error:
        try:  # it may declare an encoding of its own
            encoding = tokenize.detect_encoding(io.BytesIO(content).readline)[0]
            return decode(content.decode(encoding).encode(), place)
        except (SyntaxError, UnicodeError, LookupError):
            raise error from None
