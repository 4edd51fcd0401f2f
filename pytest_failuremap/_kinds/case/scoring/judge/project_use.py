"""Runs a case's own code while noting what it opens, to find the project's files that it uses."""

from __future__ import annotations

import hashlib
import os
from importlib.util import source_from_cache
from typing import NamedTuple

from pytest_failuremap._kinds.case.scoring.child.inputs.packing import pack_calls
from pytest_failuremap._kinds.case.scoring.child.payloads import PackedInputs, Submission
from pytest_failuremap._kinds.case.scoring.task import ScoringTask, TaskInputs
from pytest_failuremap._project.context import Context

from .client import RunMode
from .inputs_client import InputsClient
from .read_rules import SealedAccess
from .script_client import ScriptClient

_CHUNK = 1 << 20
_NO_CALLS = PackedInputs(calls=pack_calls([]), canonical="", rule="value", atol=0)
_NO_INPUTS = TaskInputs(_NO_CALLS, base_count=0, plus_count=0, prelude="", time_limit=None)


class ProjectUse(NamedTuple):
    """What a case uses of its project."""

    for_samples: tuple[str, ...] = ()
    """The files that `broken` and the code before it opened, and the folders that they listed."""
    digest: str = ""
    """A digest of the files that any of the case's code used, for `--resume`. Empty if none."""


def project_use(
    task: ScoringTask, preamble: str, context: Context, access: SealedAccess
) -> ProjectUse:
    """Run a case's own code, and return which of the project's files it opened.

    Samples may read only those that `broken` opened. The known repair runs too, for the digest,
    since the checks may read more when they pass.
    """
    used_by_bug: set[str] = set()
    used_by_case: set[str] = set()
    watching = RunMode(watches_files=True)
    for group in task.groups:
        client = ScriptClient(task, group, context, preamble)
        # As a sample, so that a bug which hangs is not waited for at every check.
        bug = client.run(Submission(code=group.wrong[0], role="sample"), watching)
        used_by_bug |= client.opened["sample"]
        if bug.run.faults:
            # The bug's exception cut a statement short, perhaps before it read a file of expected
            # values. With `labels_only`, a mock replaces `solve`, so the statement goes on.
            client.run(_as_known(group.wrong[0]), RunMode(watches_files=True, labels_only=True))
        if task.known:
            client.run(_as_known(task.known.as_sample), watching)
        used_by_case |= client.opened["sample"] | client.opened["checks"]
    if task.inputs:
        inputs_client = InputsClient(task.entry, task.inputs, context, preamble)
        inputs_client.run(_as_known(task.inputs.prelude), watching)
        inputs_client.watch_canonical()
        used_by_bug |= inputs_client.opened["sample"]
        used_by_case |= used_by_bug | inputs_client.opened["checks"]

    return _summarised(used_by_bug, used_by_case, access)


def preamble_use(preamble: str, context: Context, access: SealedAccess) -> ProjectUse:
    """Run only the preamble, and return the files that it opened.

    This serves every case whose own code opens none.
    """
    # A task with no inputs and an empty sample: nothing runs but the preamble.
    client = InputsClient("solve", _NO_INPUTS, context, preamble)
    client.run(_as_known(""), RunMode(watches_files=True))
    return _summarised(client.opened["sample"], client.opened["sample"], access)


def _summarised(used_by_bug: set[str], used_by_case: set[str], access: SealedAccess) -> ProjectUse:
    """Make a ProjectUse of the paths that were opened, leaving out the libraries."""
    sources = {_source_of(path) for path in used_by_case if not access.is_library(path)}
    existing = sorted(path for path in sources if os.path.exists(path))
    return ProjectUse(_paths_for_samples(used_by_bug, access), _digest_of_paths(existing))


def _as_known(code: str) -> Submission:
    return Submission(code=code, role="known")


def _paths_for_samples(opened: set[str], access: SealedAccess) -> tuple[str, ...]:
    """Return those of the opened paths that are the project's, and that samples may have."""
    shared = []
    for path in sorted(opened):
        source = _source_of(path)
        if access.is_library(source) or not access.may_share(source):
            continue
        shared.append(source)
        # If the source was opened too, its bytecode was out of date, and may hold older code.
        if source not in opened and access.may_share(path):
            shared.append(path)
    return tuple(shared)


def _source_of(path: str) -> str:
    """Return the module that a file of `__pycache__` was compiled from, or any other path as is."""
    try:
        return source_from_cache(path)
    except ValueError:
        return path


def _digest_of_paths(paths: list[str]) -> str:
    if not paths:
        return ""
    parts = [(os.path.basename(path), _content_digest(path)) for path in paths]
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _content_digest(path: str) -> str:
    """Digest a file's bytes, or the names in a folder. A device or a pipe is not read."""
    digest = hashlib.sha256()
    try:
        if os.path.isdir(path):
            names = sorted(set(os.listdir(path)) - {"__pycache__"})
            digest.update(ascii(names).encode())
        elif os.path.isfile(path):
            with open(path, "rb") as stream:
                while chunk := stream.read(_CHUNK):
                    digest.update(chunk)
    except OSError:
        return "unreadable"
    return digest.hexdigest()
