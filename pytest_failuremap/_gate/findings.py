"""Turns differences and verdicts into findings, each failing one with its remedy."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from .._core.files import relative
from .._core.findings import Finding
from .._core.plan import Slot
from .._core.text import clip, command, plural
from .._core.verdict import Verdict
from .comparison import Difference
from .revisions import Revisions
from .version import Invalid, Version
from .waivers import Waivers

_COLLECT_IT = (
    "Collect it again: look at --ignore, collect_ignore, norecursedirs, --lf and the paths."
)
_RUN_IT_ALL = (
    "Run every check: no -k, -m, --deselect, --lf, -x or skip marker. "
    "To split a run, use --failuremap-shard."
)


def findings_of_changes(
    differences: Iterable[Difference],
    revisions: Revisions,
    paths: Sequence[Path],
    usual_paths: Sequence[Path],
) -> Iterator[Finding]:
    """`paths` were collected; `usual_paths` are where the command looks without `--cases`."""
    waivers, root = Waivers(revisions, paths), revisions.after.settings.root
    for difference in differences:
        latest = difference.latest
        finding = partial(Finding, id=latest.id, path=relative(latest.path, root), line=latest.line)
        if weakenings := difference.weakenings:
            if waiver := waivers.excusing(difference):
                yield from (finding("waived", text=t, remedy=waiver.reason) for t in weakenings)
            else:
                waive = _waive_command(difference, revisions, paths, usual_paths)
                remedy = _remedy(difference, waive, bool(waivers.of(difference)))
                yield from (finding("fails", text=t, remedy=remedy) for t in weakenings)
        yield from (finding("good", text=c.text) for c in difference.changes if not c.weakens)


def findings_of_run(verdicts: Iterable[Verdict]) -> Iterator[Finding]:
    for verdict in verdicts:
        heading, results = verdict.heading, verdict.results
        finding = partial(Finding, "fails", path=heading.path, line=heading.line)
        failed = [s for s in heading.slots if s in results and results[s].outcome == "failed"]
        if failed and not heading.kind:
            result = results[failed[0]]
            yield finding("", result.message, dict(result.details).get("remedy", "Correct it."))
        elif failed:
            message = results[failed[0]].message or results[failed[0]].status or "failed"
            text = f"{plural(len(failed), 'check')} failed, first {_name(failed[0])}: {message}"
            yield finding(heading.id, text, "Make it pass. A failing check cannot be waived.")
        if missing := verdict.missing:
            some = f"{len(missing):,} of {plural(len(heading.slots), 'check')}"
            text = f"{some} gave no result, first {_name(missing[0])}"
            yield finding(heading.id, text if results else "no check gave a result", _RUN_IT_ALL)


def _name(slot: Slot) -> str:
    return f'{slot.group} "{clip(slot.label, 60) or slot.name}"'


def _remedy(difference: Difference, waive: str, has_other_waiver: bool) -> str:
    left_at = difference.left_at
    for version in (difference.after, left_at):
        if isinstance(version, Invalid):
            return version.error.remedy or "Correct it."
    if left_at and left_at.path == difference.latest.path:
        return _COLLECT_IT
    note = "Its waiver is for another change. " if has_other_waiver else ""
    undo = "Undo this" if difference.after else "Bring it back"
    return f"{note}{undo}, or if it is meant: {waive}"


def _waive_command(
    difference: Difference,
    revisions: Revisions,
    paths: Sequence[Path],
    usual_paths: Sequence[Path],
) -> str:
    path, id_ = difference.latest.path, difference.latest.id
    options = [f"--base={revisions.base.ref}"]
    if set(paths) != set(usual_paths):
        home = next((p for p in paths if path.is_relative_to(p)), paths[0])
        options.append(f"--cases={revisions.after.show(home)}")
    if isinstance(difference.after, Version):
        source = Path(inspect.getfile(difference.after.kind.checks))
        if source.name == "conftest.py":  # the command finds only installed plugins by itself
            options.append(f"--plugin={revisions.after.show(source)}")
    options.append("--reason=TEXT")
    words = [*options, "--", id_] if id_.startswith("-") else [id_, *options]
    return command("failuremap", "waive", *words)
