"""Turns the definitions that differ into a contract's changes, and digests for its waiver."""

from __future__ import annotations

from itertools import groupby
from pathlib import Path

from pytest_failuremap._files.access import relative
from pytest_failuremap._gate.changed_reads import ChangedReads
from pytest_failuremap._gate.definitions import JudgingCodeComparison
from pytest_failuremap._gate.difference import Difference
from pytest_failuremap._gate.snapshot import digest_of_data
from pytest_failuremap._usage.modules import DefinitionId
from pytest_failuremap._usage.outlines.outline import DEFAULT_EXPORT


def add_code_changes(
    comparison: JudgingCodeComparison, difference: Difference, root: Path, changed: ChangedReads
) -> None:
    """Add to `changed` a change for each file in which the code that judges differs.

    The terms report an edit near a judge before it is known whose code that is. If the run shows
    that no judge is affected, this also lists those edits in `changed.harmless_edits`.
    """
    code = comparison.code
    differing = comparison.differing
    differing_in_terms = differing & code.in_terms
    has_harmless_set_up = all(comparison.has_harmless_set_up(file) for file in code.files_in_terms)
    if not differing_in_terms and has_harmless_set_up and code.has_found_its_judges:
        changed.harmless_edits = difference.code_edits
    if any(text not in changed.harmless_edits for text in difference.weakenings):
        # A weakening of the terms is reported already, and their digest covers these definitions.
        # So a waiver is bound to them, and they need not be reported a second time.
        differing = differing - differing_in_terms

    for file, group in groupby(sorted(differing), lambda id_: id_.file):
        ids = list(group)
        name = relative(comparison.source_of(file), root)
        parts = ", ".join(id_.name.removeprefix(f"{DEFAULT_EXPORT}.") for id_ in ids)
        before, after = _waiver_digests(comparison, file, ids)
        changed.add(name, f"what it judges by in {name} changed: {parts}", before, after)
    if comparison.untraced:
        _add_edits_behind_a_bundle(comparison, root, changed)


def _add_edits_behind_a_bundle(
    comparison: JudgingCodeComparison, root: Path, changed: ChangedReads
) -> None:
    """Count every edited source file, since any may hold the function that cannot be traced."""
    bundle, function = comparison.untraced[0]
    for file in comparison.edited_javascript:
        name = relative(file, root)
        text = (
            f"could not tell whether the edit to {name} changes what it judges by: "
            f"`{function}` in {relative(bundle, root)} is in no source file. "
            "Have the contract load the source, or a build that keeps its names"
        )
        before, after = comparison.module_digests(file)
        changed.add(name, text, before, after)


def _waiver_digests(
    comparison: JudgingCodeComparison, file: Path, ids: list[DefinitionId]
) -> tuple[str, str]:
    """Return the digests, at the base and now, that bind a waiver to the changes in one file.

    They cover all of a Python module in which the code under test does not run, and otherwise
    only the definitions `ids`.
    """
    holds_tested_code = any(id_.file == file for id_ in comparison.code.tested.ran)
    if file.suffix == ".py" and not holds_tested_code:
        return comparison.module_digests(file)
    before = {}
    after = {}
    for id_ in ids:
        before[id_.name], after[id_.name] = comparison.digests(id_)
    return digest_of_data(before), digest_of_data(after)
