"""Runs a case's own code under watch, to see which of the project's files it uses."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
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
    """The files that `broken`, and the code that runs before it, opened."""
    digest: str = ""
    """Of all that any of the case's code used. Empty if that is nothing."""


def project_use(
    task: ScoringTask, preamble: str, context: Context, access: SealedAccess
) -> ProjectUse:
    """Watch the bug, and then code that is right, with which the checks may read more."""
    of_the_bug: set[str] = set()
    of_the_case: set[str] = set()
    watching = RunMode(watches_files=True)
    for group in task.groups:
        client = ScriptClient(task, group, context, preamble)
        # As a sample, so that a bug which hangs is not waited for at every check.
        bug = client.run(Submission(code=group.wrong[0], role="sample"), watching)
        of_the_bug |= client.opened["sample"]
        if bug.run.faults:
            # An exception cuts off the rest of a statement, such as the reading of its answer.
            client.run(_known(group.wrong[0]), RunMode(watches_files=True, labels_only=True))
        if task.known:
            client.run(_known(task.known.as_sample), watching)
        of_the_case |= client.opened["sample"] | client.opened["checks"]
    if task.inputs:
        of_inputs = InputsClient(task.entry, task.inputs, context, preamble)
        of_inputs.run(_known(task.inputs.prelude), watching)
        of_inputs.watch_canonical()
        of_the_bug |= of_inputs.opened["sample"]
        of_the_case |= of_the_bug | of_inputs.opened["checks"]

    return _use_of(of_the_bug, of_the_case, access)


def preamble_use(preamble: str, context: Context, access: SealedAccess) -> ProjectUse:
    """Watch the preamble alone. That is all there is to watch for a case that uses no files."""
    client = InputsClient("solve", _NO_INPUTS, context, preamble)
    client.run(_known(""), RunMode(watches_files=True))
    return _use_of(client.opened["sample"], client.opened["sample"], access)


def _use_of(for_samples: set[str], in_all: set[str], access: SealedAccess) -> ProjectUse:
    used = {_source_of(path) for path in in_all if not access.is_library(path)}
    return ProjectUse(_shared(for_samples, access), _digest(sorted(filter(os.path.exists, used))))


def _known(code: str) -> Submission:
    return Submission(code=code, role="known")


def _shared(opened: set[str], access: SealedAccess) -> tuple[str, ...]:
    """Those of the project's files that samples may have."""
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
    """The module that a file of `__pycache__` was compiled from. Any other path is its own."""
    try:
        return source_from_cache(path)
    except ValueError:
        return path


def _digest(paths: list[str]) -> str:
    if not paths:
        return ""
    parts = [(os.path.basename(path), _content_digest(path)) for path in paths]
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _content_digest(path: str) -> str:
    digest = hashlib.sha256()
    try:
        for chunk in _content(path):
            digest.update(chunk)
    except OSError:
        return "unreadable"
    return digest.hexdigest()


def _content(path: str) -> Iterable[bytes]:
    """A file's bytes, or the names in a folder. A device or a pipe has none."""
    if os.path.isdir(path):
        yield ascii(sorted(set(os.listdir(path)) - {"__pycache__"})).encode()
    elif os.path.isfile(path):
        with open(path, "rb") as stream:
            while chunk := stream.read(_CHUNK):
                yield chunk
