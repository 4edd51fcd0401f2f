"""Turns differences and verdicts into findings, each failing one with its remedy."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from .._files.access import relative
from .._model.check_id import CheckId
from .._model.gate_result import Finding
from .._model.text import clip, command, plural
from .._model.verdict import Verdict
from .comparison import ContractDifference
from .revisions import BaseAndHead
from .snapshot import ContractSnapshot, Invalid
from .waivers import Waivers

_COLLECT_IT = (
    "Collect it again: look at --ignore, collect_ignore, norecursedirs, --lf and the paths."
)
_RUN_IT_ALL = (
    "Run every check: no -k, -m, --deselect, --lf, -x or skip marker. "
    "To split a run, use --failuremap-shard."
)


def findings_of_changes(
    differences: Iterable[ContractDifference],
    revisions: BaseAndHead,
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
        info, results = verdict.info, verdict.results
        finding = partial(Finding, "fails", path=info.path, line=info.line)
        failed = [s for s in info.check_ids if s in results and results[s].outcome == "failed"]
        if failed and not info.kind:
            result = results[failed[0]]
            yield finding("", result.message, dict(result.details).get("remedy", "Correct it."))
        elif failed:
            message = results[failed[0]].message or results[failed[0]].status or "failed"
            text = f"{plural(len(failed), 'check')} failed, first {_name(failed[0])}: {message}"
            yield finding(info.id, text, "Make it pass. A failing check cannot be waived.")
        if missing := verdict.missing:
            some = f"{len(missing):,} of {plural(len(info.check_ids), 'check')}"
            text = f"{some} gave no result, first {_name(missing[0])}"
            yield finding(info.id, text if results else "no check gave a result", _RUN_IT_ALL)


def _name(check_id: CheckId) -> str:
    return f'{check_id.group} "{clip(check_id.label, 60) or check_id.name}"'


def _remedy(difference: ContractDifference, waive: str, has_other_waiver: bool) -> str:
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
    difference: ContractDifference,
    revisions: BaseAndHead,
    paths: Sequence[Path],
    usual_paths: Sequence[Path],
) -> str:
    path, id_ = difference.latest.path, difference.latest.id
    options = [f"--base={revisions.base.ref}"]
    if set(paths) != set(usual_paths):
        home = next((p for p in paths if path.is_relative_to(p)), paths[0])
        options.append(f"--cases={revisions.after.show(home)}")
    if isinstance(difference.after, ContractSnapshot):
        source = Path(inspect.getfile(difference.after.kind.checks))
        if source.name == "conftest.py":  # the command finds only installed plugins by itself
            options.append(f"--plugin={revisions.after.show(source)}")
    options.append("--reason=TEXT")
    words = [*options, "--", id_] if id_.startswith("-") else [id_, *options]
    return command("failuremap", "waive", *words)
