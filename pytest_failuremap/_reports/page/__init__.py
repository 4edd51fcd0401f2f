"""The HTML report: one file, which loads nothing.

The verdict and the map are markup, and can be read without scripts. Each contract is a block of
inert JSON that the scripts draw when it is opened, so a map of thousands opens quickly.
"""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

from markupsafe import Markup

from pytest_failuremap._model.verdict import STATE_WORDS, Verdict
from pytest_failuremap._reports import phrases
from pytest_failuremap._reports.json_report import contract_to_json
from pytest_failuremap._reports.report import Report

from .template import render_page, report_asset

_STYLES = ("base.css", "map.css", "code.css", "contract.css", "phone.css")
_SCRIPTS = (
    "dom.js",
    "command.js",
    "prose.js",
    "plot.js",
    "exhibits.js",
    "results.js",
    "stages.js",
    "contract.js",
    "filters.js",
    "page.js",
)
# With more contracts than this, the map's tiles are drawn small.
_MOST_ROOMY_TILES = 200
# A longer list of warnings or good news starts folded.
_OPEN_FINDINGS = 5


class _Tile(NamedTuple):
    """One contract on the map."""

    key: str
    """Names the contract in the page's address."""
    verdict: Verdict


def render(report: Report) -> Iterator[str]:
    """Yield the page in pieces."""
    tiles = [_Tile(_key(verdict), verdict) for verdict in report.verdicts]
    # An input that could not be read has no kind, and no id that a finding could link to.
    keys_by_id = {tile.verdict.info.id: tile.key for tile in tiles if tile.verdict.info.kind}
    # A generator, so that only one contract's JSON is held at a time.
    blocks = ((tile.key, _inert(contract_to_json(tile.verdict))) for tile in tiles)
    styles = [report_asset(name) for name in _STYLES]
    scripts = [report_asset(name) for name in _SCRIPTS]
    warned_ids = {finding.id for finding in report.warnings}
    return render_page(
        report_asset("page.html.jinja"),
        styles,
        scripts,
        report=report,
        wording=phrases,
        state_words=STATE_WORDS,
        categories=_categories(tiles, report),
        warned=warned_ids,
        keys=keys_by_id,
        is_dense=len(tiles) > _MOST_ROOMY_TILES,
        open_findings=_OPEN_FINDINGS,
        blocks=blocks,
    )


def _key(verdict: Verdict) -> str:
    """Name a contract for the page's address, as in `/PG-001`."""
    info = verdict.info
    name = info.id if info.kind else f"{info.path}::{info.id}"
    return "/" + quote(name, safe="", errors="backslashreplace")


def _categories(tiles: list[_Tile], report: Report) -> list[tuple[str, list[_Tile]]]:
    """Group the tiles by category. Failures come first, and so do the categories that have one."""

    def is_sound(tile: _Tile) -> bool:
        return report.shown_state(tile.verdict) != "failing"

    groups: defaultdict[str, list[_Tile]] = defaultdict(list)
    for tile in sorted(tiles, key=lambda tile: (is_sound(tile), _natural(tile.verdict.info.id))):
        info = tile.verdict.info
        fallback = "Other" if info.kind else "Invalid input"
        groups[info.category or fallback].append(tile)
    names = sorted(groups, key=lambda name: (is_sound(groups[name][0]), name.casefold(), name))
    return [(name, groups[name]) for name in names]


def _natural(id_: str) -> str:
    """Pad the numbers in an id, so that A-9 sorts before A-10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), id_)


def _inert(data: Any) -> Markup:
    """Write JSON for a script element. Without a `<`, nothing can end it or open a comment."""
    return Markup(json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"))
