"""Digests all that a result depends on, so that `--resume` reuses only what still holds."""

from __future__ import annotations

import hashlib
import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from importlib.metadata import version

from pytest_failuremap._kinds.case.scoring.config import ScoringConfig
from pytest_failuremap._kinds.case.scoring.task import ScoringTask


@cache
def versions() -> str:
    """Name the versions of this package and of Python, which all of a run's machines must share."""
    python = f"{sys.implementation.name} {sys.version_info.major}.{sys.version_info.minor}"
    return f"pytest-failuremap {version('pytest-failuremap')} on {python}"


class Fingerprints:
    """Digests each sample together with its case, the options, the limits and the versions.

    The digest is stored in the sample's result, which `--resume` reuses only if it is the same.
    """

    def __init__(self, config: ScoringConfig, project_digest: Callable[[ScoringTask], str]) -> None:
        """`project_digest` digests the project's files that a case uses, by running the case."""
        self._has_preamble = bool(config.options.preamble)
        self._find_project_digest = project_digest
        self._project_digests: dict[str, str] = {}
        """By the case's id."""
        settings = config.settings
        limits = [settings.timeout, settings.memory, config.isolation_level]
        run = [versions(), sys.version_info.micro, limits, asdict(config.options)]
        self._run_digest = _digest(json.dumps(run))

    def of(self, fields: str, task: ScoringTask) -> str:
        """Return the fingerprint of one sample. `fields` is the sample as JSON."""
        may_use_project = task.may_use_project or self._has_preamble
        if may_use_project and task.id not in self._project_digests:
            self._project_digests[task.id] = self._find_project_digest(task)
        project_digest = self._project_digests.get(task.id, "")
        return _digest(self._run_digest + task.digest + project_digest + fields)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
