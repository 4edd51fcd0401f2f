"""What a contract names: a generator, a sequence, a trace or one of a player's functions."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pytest_failuremap._files.access import absolute
from pytest_failuremap._model.document import Document, FieldPath
from pytest_failuremap._node.lookup import needs_node
from pytest_failuremap._project.reference import Reference

Form = Literal["generator", "sequence", "trace", "player"]


@dataclass(frozen=True)
class CodeRef:
    """A function or a trace that a contract names."""

    text: str
    """The name as written, such as `path.py:next_center`."""
    at: FieldPath
    """The field of the contract in which it is written."""
    reference: Reference
    form: Form

    @property
    def is_trace(self) -> bool:
        return self.form == "trace"

    @property
    def needs_node(self) -> bool:
        return not self.is_trace and needs_node(self.reference.file)


def read_code_ref(document: Document, text: str, at: FieldPath, form: Form) -> CodeRef:
    """Read the name of a function or a trace. Raises InputError if code names no function."""
    if form == "trace":
        return CodeRef(text, at, Reference("", file=read_path(document, text)), form)
    code = CodeRef(text, at, Reference.parse(text, document.path.parent), form)
    file = code.reference.file
    is_python = file is None or file.suffix.lower() == ".py"
    if code.needs_node or (is_python and code.reference.name):
        return code
    remedy = "Write `file.py:name`, `pkg.module:name` or `file.ts:name`."
    if form != "player":
        remedy += " A CSV file is a `trace`."
    raise document.error(f"`{text}` does not name a function", remedy, at=at)


def read_path(document: Document, text: str) -> Path:
    """Make a path absolute. It starts at the contract's folder, and may have either slash."""
    return absolute(document.path.parent / text.strip().replace("\\", "/"))
