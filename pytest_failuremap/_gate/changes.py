"""Says how one contract differs between the base and the working tree."""

from __future__ import annotations

import inspect
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pytest_failuremap._contracts.contract import Change, Contract
from pytest_failuremap._files.access import relative
from pytest_failuremap._model.check_id import Standing
from pytest_failuremap._model.text import command
from pytest_failuremap._usage.judges import CodeEdit, NamesJudges

from .difference import ABSENT, Difference
from .revisions import BaseAndHead
from .snapshot import ContractSnapshot, InvalidContract, digest_of, parse_error

Version = ContractSnapshot | InvalidContract
"""A contract as one revision has it."""

_COLLECT_IT = (
    "Collect it again: look at --ignore, collect_ignore, norecursedirs, --lf and the paths."
)


def difference_between(
    revisions: BaseAndHead, before: Version | None, after: Version
) -> Difference | None:
    """Compare a contract of this run with the base's of the same id. None if nothing differs."""
    difference = Difference(after.id, after.kind, relative(after.path, revisions.root), after.line)
    if isinstance(after, InvalidContract):
        change = Change(f"it cannot be compared with the base: {after.error.headline}")
        remedy = after.error.remedy or "Correct it."
        return replace(difference, changes=[change], remedy=remedy, is_waivable=False)
    if before is None:
        return _of_new_contract(revisions, after, difference)

    if before.path != after.path:
        difference = replace(difference, old_path=relative(before.path, revisions.root))
    if isinstance(before, InvalidContract):
        return replace(
            difference,
            changes=[_change_from_invalid(revisions, before, after)],
            is_new=True,
            before=[_digest_at_base(revisions, before.path)],
            after=after.digest,
        )
    changes = _changes_between(before, after)
    if changes:
        return replace(
            difference,
            changes=changes,
            before=[before.digest],
            after=after.digest,
            new_words=sorted(_words(after) - _words(before)),
            code_edits=_code_edits(before.contract, after.contract, changes),
        )
    return difference if difference.old_path else None


def absence(
    revisions: BaseAndHead, before: Version, left_at: Contract | InvalidContract | None
) -> Difference:
    """Describe a contract of the base that is not in this run.

    `left_at` is the contract of that id in the working tree, or None if there is none.
    """
    show = revisions.after.show
    remedy = ""
    if revisions.tree.is_left_out(before.path):
        text = f"this sparse checkout leaves out {show(before.path)}, so it was not run"
        add = command("git", "sparse-checkout", "add", show(before.path.parent))
        remedy = f"Name only folders that are checked out, or add it: {add}"
    elif left_at is None:
        text = f"it is gone from {show(before.path)}"
    elif isinstance(left_at, InvalidContract):
        text = f"it does not load, so it is not in this run: {left_at.error.headline}"
        remedy = left_at.error.remedy or "Correct it."
    elif left_at.path == before.path:
        text = f"{show(left_at.path)} still has it, but this run did not collect it"
        remedy = _COLLECT_IT
    else:
        text = f"it moved to {show(left_at.path)}, which this run did not collect"

    # Where its kind is not loaded a contract has no terms, and its file stands for them.
    digests = [_digest_at_base(revisions, before.path)]
    if isinstance(before, ContractSnapshot):
        digests.insert(0, before.digest)
    return Difference(
        before.id,
        before.kind,
        relative(before.path, revisions.root),
        before.line,
        [Change(text)],
        before=digests,
        after=ABSENT,
        remedy=remedy,
        is_waivable=remedy in ("", _COLLECT_IT),
    )


def source_of(kind: type[Contract]) -> Path:
    """Return the file that defines a kind."""
    return Path(inspect.getfile(kind.checks))


def _of_new_contract(
    revisions: BaseAndHead, after: ContractSnapshot, difference: Difference
) -> Difference:
    """Describe a contract that was not found at the base.

    That is free, unless the base has its file and cannot parse it: the contract may be in there.
    """
    error = None
    if revisions.tree.is_file(after.path):
        error = parse_error(revisions.before, after.path)
    if error:
        text = f"it may not be new, since the base's file cannot be read: {error.problem}"
        before = [_digest_at_base(revisions, after.path)]
        return replace(
            difference, changes=[Change(text)], is_new=True, before=before, after=after.digest
        )
    marked = ", marked expected-pass" if after.standing == "expected-pass" else ""
    change = Change(f"a new {after.kind} contract{marked}", weakens=False)
    return replace(difference, changes=[change], is_new=True)


def _change_from_invalid(
    revisions: BaseAndHead, before: InvalidContract, after: ContractSnapshot
) -> Change:
    """Describe a contract that loads now, and does not at the base.

    That is free, unless its kind has changed, or the file that defines its kind has.
    """
    if before.kind not in ("", after.kind):
        return Change(f"its kind changed from {before.kind} to {after.kind}")
    problem = before.error.problem
    source = source_of(type(after.contract))
    if revisions.tree.is_file(source) and not revisions.tree.would_be_stored_unchanged(source):
        # The base's contract may have been valid for the base's plugin.
        return Change(f"the base's does not load with today's {source.name}: {problem}")
    text = f"mended, and counted as new, since the base's does not load: {problem}"
    return Change(text, weakens=False)


def _changes_between(before: ContractSnapshot, after: ContractSnapshot) -> list[Change]:
    """List the changes to a contract's kind, its standing and its terms, without repeats."""
    if before.kind != after.kind:
        return [Change(f"its kind changed from {before.kind} to {after.kind}")]
    if before.digest == after.digest:
        return []
    changes = list(_standing_changes(before.standing, after.standing))
    changes += after.contract.changes_since(before.terms)
    return list(dict.fromkeys(changes))


def _code_edits(before: Contract, after: Contract, changes: list[Change]) -> list[str]:
    """List the texts of the edits to a judge's file. Empty if a judge was dropped or replaced."""
    edits = [change.text for change in changes if isinstance(change, CodeEdit)]
    if not (edits and isinstance(before, NamesJudges) and isinstance(after, NamesJudges)):
        return []
    has_kept_its_judges = before.judge_sites().items() <= after.judge_sites().items()
    return edits if has_kept_its_judges else []


def _standing_changes(before: Standing | None, after: Standing | None) -> Iterator[Change]:
    """Yield the changes to whether a contract has a repair, and whether that is marked."""
    if before == after:
        return
    if before == "expected-pass":
        yield Change("its mark is gone")
    if before in ("draft", "expected-pass") and after in ("open", None):
        yield Change("its repair is gone")
    if after == "expected-pass":
        yield Change("newly marked expected-pass", weakens=False)


def _words(snapshot: ContractSnapshot) -> Counter[str]:
    """Count the words in a contract's terms."""
    return Counter(re.findall(r"\w+", json.dumps(snapshot.terms, ensure_ascii=False)))


def _digest_at_base(revisions: BaseAndHead, path: Path) -> str:
    """Digest the bytes that the base has for a file."""
    with revisions.tree.open(path) as stream:
        return digest_of(stream.read())
