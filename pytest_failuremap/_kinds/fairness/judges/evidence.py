"""Writes a run's `transitions.csv` and `summary.json`, or compares them with the stored ones."""

from __future__ import annotations

import itertools
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from pytest_failuremap._files.access import replacing, unreadable
from pytest_failuremap._git.current_commit import current_commit
from pytest_failuremap._kinds.fairness.engine.observation import Measurement
from pytest_failuremap._kinds.fairness.runs import FairnessRuns
from pytest_failuremap._model.result import Result
from pytest_failuremap._model.text import clip, command, plural

from .evidence_summary import differing_fields, encode, stored_commit, summarise
from .messages import fault_result

CSV = "transitions.csv"
SUMMARY = "summary.json"

_WIDTH = 200
# A stored line is read only to this many bytes more than the fresh one has, however long it is.
_LONGEST_SURPLUS = 1 << 16
_CELL = re.compile(r'("(?:[^"]|"")*"\s*|[^,]*),')


def write_evidence(runs: FairnessRuns, folder: Path) -> Measurement:
    """Make the fixture's run, write its two files to `folder`, and return its measurement.

    Nothing is written if the run has a fault, since it then ended early.
    """
    spec = runs.spec
    if spec.subject.is_trace and spec.subject.reference.file == folder / CSV:
        problem = f"its evidence would overwrite the trace, {runs.context.show(folder / CSV)}"
        raise spec.document.error(problem, "Choose another folder.", at=spec.subject.at)
    with _fresh_run(runs, keep_csv=True) as (measured, csv):
        if not measured["fault"]:
            summary = encode(summarise(spec, measured, current_commit(spec.document.path.parent)))
            # Nested, so that neither file is replaced unless both could be written.
            with replacing(folder / SUMMARY) as summary_file, replacing(folder / CSV) as csv_file:
                summary_file.write(summary)
                with open(csv, "rb") as stream:
                    shutil.copyfileobj(stream, csv_file)
    return measured


def judge_evidence(runs: FairnessRuns, folder: Path) -> Result:
    """Check that the stored evidence is that of a fresh run."""
    result, _ = check_evidence(runs, folder)
    return result


def check_evidence(runs: FairnessRuns, folder: Path) -> tuple[Result, Measurement | None]:
    """Compare the stored files with a fresh run. Return the result, and that run if it was whole.

    The summary holds the CSV's digest, so the CSV itself is compared only if it is there.
    """
    show = runs.context.show
    stored = runs.context.read_bytes(folder / SUMMARY)
    if stored is None:
        return _stale(runs, folder, f"there is no {show(folder / SUMMARY)}", []), None
    has_csv = os.path.lexists(folder / CSV)
    with _fresh_run(runs, keep_csv=has_csv) as (measured, csv):
        if measured["fault"]:
            return fault_result(measured["fault"]), None
        try:
            in_csv = _csv_difference(folder / CSV, csv) if has_csv else None
        except OSError as error:
            raise unreadable(show(folder / CSV), error) from None
    in_summary = _summary_difference(stored, runs, measured)
    for name, difference in ((CSV, in_csv), (SUMMARY, in_summary)):
        if difference:
            message = f"{show(folder / name)} differs {difference.where}"
            return _stale(runs, folder, message, difference.details), measured
    files = f"{SUMMARY} and {CSV} match" if has_csv else f"{SUMMARY} matches"
    transitions = plural(measured["counts"]["transitions"], "transition")
    return Result("passed", f"{files} a fresh run of {transitions}"), measured


@contextmanager
def _fresh_run(runs: FairnessRuns, *, keep_csv: bool) -> Iterator[tuple[Measurement, Path]]:
    """Make the fixture's run, and yield it with the path of its CSV in a temporary folder.

    Without `keep_csv`, the CSV is written to the null device, for the sake of its digest.
    """
    with tempfile.TemporaryDirectory(prefix="failuremap-evidence-") as scratch:
        csv = Path(scratch, CSV) if keep_csv else Path(os.devnull)
        yield runs.observe(runs.spec.subject, runs.spec.fixture, csv=csv), csv


def _stale(
    runs: FairnessRuns, folder: Path, message: str, details: list[tuple[str, str]]
) -> Result:
    """Return the failure of evidence that is out of date, with the command that refreshes it."""
    show, document = runs.context.show, runs.spec.document
    words = ["failuremap", "evidence", document.data["id"], f"--cases={show(document.path)}"]
    if folder != runs.spec.evidence:
        words.append(f"--output={show(folder)}")
    return Result("failed", message, [*details, ("refresh", command(*words))], status="stale")


class _FileDifference(NamedTuple):
    """The first place at which a stored file differs from the fresh one."""

    where: str
    """A phrase, such as `at line 3`."""
    details: list[tuple[str, str]]
    """Rows that show both sides."""


def _csv_difference(stored_path: Path, fresh_path: Path) -> _FileDifference | None:
    """Find the first row and column at which two CSV files differ. None if they are the same."""
    with open(stored_path, "rb") as stored, open(fresh_path, "rb") as fresh:
        header = _cells(fresh.readline())
        fresh.seek(0)
        transition = 0
        while True:
            new = fresh.readline()
            old = stored.readline(len(new) + _LONGEST_SURPLUS)
            if old != new:
                break
            if not new:
                return None
            transition += 1
    where = f"at row {transition + 1} "
    where += f"(transition {transition})" if transition else "(the header)"
    if old and new:
        for name, one, other in zip(header, _cells(old), _cells(new), strict=False):
            if one != other:
                where += f", column {name}"
                break
    return _FileDifference(where, _side_by_side(old, new))


def _cells(line: bytes) -> list[str]:
    """Split a line at the commas that are outside quotes."""
    return [cell.strip() for cell in _CELL.findall(line.decode(errors="replace") + ",")]


def _summary_difference(
    stored: bytes, runs: FairnessRuns, measured: Measurement
) -> _FileDifference | None:
    """Find the first field, or else line, at which the stored summary differs from the run's."""
    try:
        data = json.loads(stored)
    except (ValueError, RecursionError):
        data = None
    # Take the stored commit, or every new commit would make the evidence stale.
    fresh = summarise(runs.spec, measured, stored_commit(data))
    if stored == encode(fresh):
        return None
    fields = []
    if isinstance(data, dict):
        fields = list(differing_fields(data, fresh))
    if not fields:
        return _line_difference(stored, encode(fresh))
    first, *others = fields
    details = [("stored", clip(first.stored, _WIDTH)), ("now", clip(first.fresh, _WIDTH))]
    if others:
        details.append(("also", clip(", ".join(field.name for field in others), _WIDTH)))
    return _FileDifference(f"at {clip(first.name, _WIDTH)}", details)


def _line_difference(stored: bytes, fresh: bytes) -> _FileDifference:
    """Find the first line at which two unequal summaries differ."""
    pairs = itertools.zip_longest(
        stored.splitlines(keepends=True), fresh.splitlines(keepends=True), fillvalue=b""
    )
    at_commit = None
    for number, (old, new) in enumerate(pairs, 1):
        if old == new:
            continue
        difference = _FileDifference(f"at line {number}", _side_by_side(old, new))
        if b"source_commit" not in new:
            return difference
        # If the stored JSON is damaged, its commit cannot be read and the fresh one is null. That
        # line then differs as a side effect, so it is named only if no other does.
        at_commit = at_commit or difference
    assert at_commit is not None
    return at_commit


def _side_by_side(old: bytes, new: bytes) -> list[tuple[str, str]]:
    """Return rows that show a stored line and a fresh one. An empty line is past the file's end."""

    def shown(line: bytes) -> str:
        text = line.decode("ascii", "backslashreplace").removesuffix("\n")
        return clip(text, _WIDTH) if line else "(the file has ended)"

    rows = [("stored", shown(old)), ("now", shown(new))]
    if old and new and old.rstrip(b"\r\n") == new.rstrip(b"\r\n"):
        note = (
            "only the line ends differ; if git changed them, mark the file -text in .gitattributes"
        )
        rows.append(("note", note))
    return rows
