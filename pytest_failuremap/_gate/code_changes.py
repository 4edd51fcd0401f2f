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
    """Add a change for each file in which what judges differs, and say which edits are harmless."""
    code, differing = comparison.code, comparison.differing
    in_terms = differing & code.in_terms
    has_harmless_set_up = all(map(comparison.has_harmless_set_up, code.files_in_terms))
    if not in_terms and has_harmless_set_up and code.has_found_its_judges:
        changed.harmless_edits = difference.code_edits
    if any(text not in changed.harmless_edits for text in difference.weakenings):
        differing = differing - in_terms  # the terms have told of those, and bind a waiver
    for file, group in groupby(sorted(differing), lambda id_: id_.file):
        ids = list(group)
        name = relative(comparison.source_of(file), root)
        parts = ", ".join(id_.name.removeprefix(f"{DEFAULT_EXPORT}.") for id_ in ids)
        text = f"what it judges by in {name} changed: {parts}"
        changed.add(name, text, *_digests(comparison, file, ids))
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
        changed.add(name, text, *comparison.module_digests(file))


def _digests(
    comparison: JudgingCodeComparison, file: Path, ids: list[DefinitionId]
) -> tuple[str, str]:
    """A waiver is bound to all of a Python module, unless the code under test runs in it too."""
    if file.suffix == ".py" and all(id_.file != file for id_ in comparison.code.tested.ran):
        return comparison.module_digests(file)
    before, after = {}, {}
    for id_ in ids:
        before[id_.name], after[id_.name] = comparison.digests(id_)
    return digest_of_data(before), digest_of_data(after)
