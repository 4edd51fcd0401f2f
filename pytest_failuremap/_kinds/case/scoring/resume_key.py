"""A digest of all that a result depends on, so that `--resume` reuses only what still holds."""

from __future__ import annotations

import hashlib
import json
import sys
from functools import cache
from importlib.metadata import version

from .engine import ScoringConfig, level_for_scoring
from .samples import Sample
from .task import ScoringTask


@cache
def versions() -> str:
    python = f"{sys.implementation.name} {sys.version_info.major}.{sys.version_info.minor}"
    return f"pytest-failuremap {version('pytest-failuremap')} on {python}"


class Fingerprints:
    def __init__(self, terms: ScoringConfig) -> None:
        settings = terms.settings
        limits = [settings.timeout, settings.memory, level_for_scoring(settings), terms.seal]
        self._shared = json.dumps([versions(), sys.version_info.micro, limits])

    def of(self, sample: Sample, subject: ScoringTask) -> str:
        text = f"{self._shared}{subject.digest}{json.dumps(sample.fields)}"
        return hashlib.sha256(text.encode()).hexdigest()[:32]
