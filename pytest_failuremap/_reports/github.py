"""What GitHub Actions shows of a run: the step summary, and annotations on files."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .._core.errors import InputError
from .._core.files import relative
from .._core.findings import Finding
from .._core.text import clip, one_line, printable
from . import markdown
from .report import Report
from .wording import verdict_line

# GitHub drops a step's summary whole past 1 MiB, drops its annotations of one level past the
# tenth, and cuts their text at 4,096 characters.
_SUMMARY_BYTES = 1024 * 1024
_LEAST_SUMMARY_BYTES = 16_000
_ANNOTATIONS = 10
_MESSAGE_WIDTH = 4000
_TITLE_WIDTH = 200


class _Note(NamedTuple):
    title: str
    message: str
    path: str = ""
    line: int = 1


def on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def add_step_summary(report: Report) -> None:
    """Appends, since the step's other commands share the file."""
    name = os.environ.get("GITHUB_STEP_SUMMARY")
    if not name:
        return
    try:
        with open(name, "ab") as stream:
            room = min(_SUMMARY_BYTES - stream.tell() - 1, markdown.MOST_BYTES)
            if room < _LEAST_SUMMARY_BYTES:
                raise OSError("it is close to GitHub's limit of 1 MiB")
            gap = "\n" if stream.tell() else ""
            stream.write("".join([gap, *markdown.render(report, room)]).encode())
    except OSError as error:
        problem = f"cannot be written: {error.strerror or error}"
        raise InputError(problem, place="GITHUB_STEP_SUMMARY") from None


def annotation_lines(report: Report, root: Path) -> list[str]:
    """Workflow commands, each to be printed as a line of its own. `root` is the project's."""
    errors = [_of_finding("Gate", finding) for finding in report.findings("fails")]
    for verdict in report.verdicts:
        if failed := markdown.failed_checks(verdict):
            heading = verdict.heading
            title = f"{heading.id}: {heading.title}" if heading.title else heading.id
            errors.append(_Note(title, "\n".join(failed), heading.path, heading.line))
    if report.status == "failed" and not errors:
        errors.append(
            _Note("Failure map", "\n".join([verdict_line(report), *report.other_failures]))
        )
    warnings = [_of_finding("Waived", finding) for finding in report.findings("waived")]
    return [*_commands("error", errors, root), *_commands("warning", warnings, root)]


def _of_finding(label: str, finding: Finding) -> _Note:
    title = f"{label}: {finding.id}" if finding.id else label
    return _Note(title, f"{finding.text}\n{finding.remedy}".strip(), finding.path, finding.line)


def _commands(level: str, notes: list[_Note], root: Path) -> Iterator[str]:
    if len(notes) > _ANNOTATIONS:
        notes, rest = notes[: _ANNOTATIONS - 1], notes[_ANNOTATIONS - 1 :]
        notes.append(_Note(f"{len(rest):,} more", "\n".join(note.title for note in rest)))
    for note in notes:
        properties = {"title": clip(one_line(note.title), _TITLE_WIDTH)}
        if note.path and (file := _in_workspace(root / note.path)):
            properties = {"file": printable(file), "line": str(note.line), **properties}
        spelt = ",".join(f"{name}={_property(value)}" for name, value in properties.items())
        message = "\n".join(map(one_line, note.message[: _MESSAGE_WIDTH + 1].split("\n")))
        yield f"::{level} {spelt}::{_data(clip(message, _MESSAGE_WIDTH))}"


def _in_workspace(path: Path) -> str | None:
    workspace = Path(os.environ.get("GITHUB_WORKSPACE") or Path.cwd())
    for shown in (relative(path, workspace), relative(path.resolve(), workspace.resolve())):
        if not shown.startswith("../") and not os.path.isabs(shown):
            return shown
    return None


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
