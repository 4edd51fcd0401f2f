"""What GitHub Actions shows of a run: the step summary, and annotations on files."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pytest_failuremap._files.access import relative
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.gate_result import Finding
from pytest_failuremap._model.text import clip, one_line, printable

from . import markdown
from .phrases import verdict_line
from .report import Report

# GitHub drops a step's summary whole past 1 MiB, drops its annotations of one level past the
# tenth, and cuts their text at 4,096 characters.
_SUMMARY_BYTES = 1024 * 1024
_LEAST_SUMMARY_BYTES = 16_000
_ANNOTATIONS = 10
_MESSAGE_WIDTH = 4000
_TITLE_WIDTH = 200


class Annotation(NamedTuple):
    """A message on a line of a file, or on the whole job if `path` is empty."""

    id: str
    """The contract that it is about, if any."""
    path: str
    line: int
    title: str
    texts: list[str]


def on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def add_step_summary(report: Report) -> None:
    """Add the report to the summary of this step of a GitHub Actions job."""
    append_to_step_summary(lambda room: markdown.render(report, room))


def append_to_step_summary(render: Callable[[int], Iterable[str]]) -> None:
    """Add Markdown to the step's summary, if there is one. `render` is told how many bytes fit.

    Other commands may have written to the file already.
    """
    name = os.environ.get("GITHUB_STEP_SUMMARY")
    if not name:
        return
    try:
        with open(name, "ab") as stream:
            room = min(_SUMMARY_BYTES - stream.tell() - 1, markdown.MOST_BYTES)
            if room < _LEAST_SUMMARY_BYTES:
                raise OSError("it is close to GitHub's limit of 1 MiB")
            gap = "\n" if stream.tell() else ""
            stream.write("".join([gap, *render(room)]).encode())
    except OSError as error:
        problem = f"cannot be written: {error.strerror or error}"
        raise InputError(problem, place="GITHUB_STEP_SUMMARY") from None


def lines_that_fit(room: int, lines: Iterable[str]) -> Iterator[str]:
    """Yield as many lines of a step summary as fit in `room` bytes."""
    cut = "\nThe rest is in the step's log.\n"
    for line in lines:
        room -= len(line.encode())
        if room < len(cut):
            yield cut
            return
        yield line


def annotation_lines(report: Report, root: Path) -> list[str]:
    """Write the lines that make GitHub annotate files, such as `::error file=...::text`.

    `root` is the project's root, at which the report's paths start.
    """
    errors = [_of_finding(finding, "Gate") for finding in report.findings("fails")]
    for verdict in report.verdicts:
        failed = markdown.failed_checks(verdict)
        if failed:
            info = verdict.info
            title = f"{info.id}: {info.title}" if info.title else info.id
            about = info.id if info.kind else ""
            errors.append(Annotation(about, info.path, info.line, title, failed))
    if report.status == "failed" and (report.faults or report.other_failures or not errors):
        texts = [verdict_line(report), *report.other_failures]
        errors.append(Annotation("", "", 1, "Failure map", texts))
    warnings = [_of_finding(finding, "Waived") for finding in report.findings("waived")]
    warnings += [_of_finding(finding, "Warning") for finding in report.warnings]
    return [
        *workflow_commands("error", errors, root),
        *workflow_commands("warning", warnings, root),
    ]


def _of_finding(finding: Finding, label: str) -> Annotation:
    """Make an annotation of a finding. `label` begins its title."""
    title = f"{label}: {finding.id}" if finding.id else label
    return Annotation(finding.id, finding.path, finding.line, title, [finding.text, finding.remedy])


def _one_for_each_subject(notes: list[Annotation]) -> list[Annotation]:
    """Join the annotations on one contract and line, since GitHub shows so few."""
    joined: dict[tuple[str, str, int], Annotation] = {}
    for note in notes:
        subject = (note.id, note.path, note.line)
        if subject not in joined:
            joined[subject] = note._replace(texts=[])
        texts = joined[subject].texts
        for text in note.texts:
            if text and text not in texts:
                texts.append(text)
    return list(joined.values())


def workflow_commands(level: str, notes: list[Annotation], root: Path) -> Iterator[str]:
    """Yield a command for each annotation that GitHub will show. The last one lists the rest."""
    notes = _one_for_each_subject(notes)
    if len(notes) > _ANNOTATIONS:
        rest = notes[_ANNOTATIONS - 1 :]
        notes = notes[: _ANNOTATIONS - 1]
        notes.append(Annotation("", "", 1, f"{len(rest):,} more", [note.title for note in rest]))
    for note in notes:
        yield f"::{level} {_properties(note, root)}::{_message(note)}"


def _properties(note: Annotation, root: Path) -> str:
    """Write the part of a command that gives an annotation's place and title."""
    properties = {}
    if note.path not in ("", "."):
        file = _in_workspace(root, note.path)
        if file:
            properties["file"] = printable(file)
            properties["line"] = str(note.line)
    properties["title"] = clip(one_line(note.title), _TITLE_WIDTH)
    return ",".join(f"{name}={_escape_property(value)}" for name, value in properties.items())


def _message(note: Annotation) -> str:
    """Write the part of a command that gives an annotation's text."""
    text = "\n".join(note.texts)[: _MESSAGE_WIDTH + 1]  # one more, so that `clip` marks the cut
    safe_text = "\n".join(one_line(line) for line in text.split("\n"))
    return _escape_data(clip(safe_text, _MESSAGE_WIDTH))


def _in_workspace(root: Path, path: str) -> str | None:
    """Spell a path from the top of the checkout. None if it lies outside."""
    workspace = Path(os.environ.get("GITHUB_WORKSPACE") or Path.cwd())
    # Either folder may be named through a symbolic link.
    for start, top in ((root, workspace), (root.resolve(), workspace.resolve())):
        shown = relative(start / path, top)
        if not shown.startswith("../") and not os.path.isabs(shown):
            return shown
    return None


def _escape_data(text: str) -> str:
    return text.replace("%", "%25").replace("\n", "%0A")


def _escape_property(text: str) -> str:
    return _escape_data(text).replace(":", "%3A").replace(",", "%2C")
