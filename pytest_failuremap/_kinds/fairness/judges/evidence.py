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

from pytest_failuremap._files.access import replacing, unreadable
from pytest_failuremap._git.current_commit import current_commit
from pytest_failuremap._kinds.fairness.engine.observation import Measurement
from pytest_failuremap._kinds.fairness.runs import FairnessRuns
from pytest_failuremap._model.result import Result
from pytest_failuremap._model.text import clip, command, plural

from .evidence_summary import differing_fields, encode, stored_commit, summarise
from .messages import faulted

CSV, SUMMARY = "transitions.csv", "summary.json"

_WIDTH = 200
_LONGEST_SURPLUS = 1 << 16
_CELL = re.compile(r'("(?:[^"]|"")*"\s*|[^,]*),')


def write_evidence(runs: FairnessRuns, folder: Path) -> Measurement:
    """Writes nothing if the run has a fault, since it then ended early."""
    spec = runs.spec
    if spec.subject.is_trace and spec.subject.reference.file == folder / CSV:
        problem = f"its evidence would overwrite the trace, {runs.context.show(folder / CSV)}"
        raise spec.document.error(problem, "Choose another folder.", at=spec.subject.at)
    with _fresh_run(runs, keep_csv=True) as (seen, csv):
        if not seen["fault"]:
            summary = encode(summarise(spec, seen, current_commit(spec.document.path.parent)))
            # Nested, so that neither file is replaced unless both could be written.
            with replacing(folder / SUMMARY) as summary_file, replacing(folder / CSV) as csv_file:
                summary_file.write(summary)
                with open(csv, "rb") as stream:
                    shutil.copyfileobj(stream, csv_file)
    return seen


def judge_evidence(runs: FairnessRuns, folder: Path) -> Result:
    return check_evidence(runs, folder)[0]


def check_evidence(runs: FairnessRuns, folder: Path) -> tuple[Result, Measurement | None]:
    """The summary holds the CSV's digest, so the CSV itself is compared only if it is there."""
    show = runs.context.show
    stored = runs.context.read_bytes(folder / SUMMARY)
    if stored is None:
        return _stale(runs, folder, f"there is no {show(folder / SUMMARY)}", []), None
    has_csv = os.path.lexists(folder / CSV)
    with _fresh_run(runs, keep_csv=has_csv) as (seen, csv):
        if seen["fault"]:
            return faulted(seen["fault"]), None
        try:
            in_csv = _csv_difference(folder / CSV, csv) if has_csv else None
        except OSError as error:
            raise unreadable(show(folder / CSV), error) from None
    for name, difference in ((CSV, in_csv), (SUMMARY, _summary_difference(stored, runs, seen))):
        if difference:
            where, details = difference
            return _stale(runs, folder, f"{show(folder / name)} differs {where}", details), seen
    files = f"{SUMMARY} and {CSV} match" if has_csv else f"{SUMMARY} matches"
    transitions = plural(seen["counts"]["transitions"], "transition")
    return Result("passed", f"{files} a fresh run of {transitions}"), seen


@contextmanager
def _fresh_run(runs: FairnessRuns, *, keep_csv: bool) -> Iterator[tuple[Measurement, Path]]:
    with tempfile.TemporaryDirectory(prefix="failuremap-evidence-") as scratch:
        csv = Path(scratch, CSV) if keep_csv else Path(os.devnull)
        yield runs.observe(runs.spec.subject, runs.spec.fixture, csv=csv), csv


def _stale(
    runs: FairnessRuns, folder: Path, message: str, details: list[tuple[str, str]]
) -> Result:
    show, document = runs.context.show, runs.spec.document
    words = ["failuremap", "evidence", document.data["id"], f"--cases={show(document.path)}"]
    if folder != runs.spec.evidence:
        words.append(f"--output={show(folder)}")
    return Result("failed", message, [*details, ("refresh", command(*words))], status="stale")


Difference = tuple[str, list[tuple[str, str]]]
"""Where two files first differ, as a phrase, and rows that show how."""


def _csv_difference(stored_path: Path, fresh_path: Path) -> Difference | None:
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
    return where, _side_by_side(old, new)


def _cells(line: bytes) -> list[str]:
    """Split a line at the commas that are outside quotes."""
    return [cell.strip() for cell in _CELL.findall(line.decode(errors="replace") + ",")]


def _summary_difference(stored: bytes, runs: FairnessRuns, seen: Measurement) -> Difference | None:
    try:
        data = json.loads(stored)
    except (ValueError, RecursionError):
        data = None
    fresh = summarise(runs.spec, seen, stored_commit(data))
    if stored == encode(fresh):
        return None
    if fields := list(differing_fields(data, fresh)) if isinstance(data, dict) else []:
        name, old, new = fields[0]
        details = [("stored", clip(old, _WIDTH)), ("now", clip(new, _WIDTH))]
        if others := ", ".join(field[0] for field in fields[1:]):
            details.append(("also", clip(others, _WIDTH)))
        return f"at {clip(name, _WIDTH)}", details
    pairs = itertools.zip_longest(
        stored.splitlines(True), encode(fresh).splitlines(True), fillvalue=b""
    )
    # Damaged JSON gives no commit to compare with, so any other line is named before that one.
    unequal = [(n, old, new) for n, (old, new) in enumerate(pairs, 1) if old != new]
    line, old_line, new_line = next(
        (u for u in unequal if b"source_commit" not in u[2]), unequal[0]
    )
    return f"at line {line}", _side_by_side(old_line, new_line)


def _side_by_side(old: bytes, new: bytes) -> list[tuple[str, str]]:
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
