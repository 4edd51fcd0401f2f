"""Waivers: each excuses one change, from one content to another, in one pull request."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from pytest_failuremap._ledger.model import Waiver
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug
from pytest_failuremap._project.context import Context

from .difference import Difference


def stored_waivers(context: Context, folders: Iterable[Path]) -> list[Waiver]:
    """List the waivers in the ledgers that govern these folders, at one revision."""
    ledger_paths = set()
    for folder in folders:
        path = context.ledger_path(folder)
        if path is not None:
            ledger_paths.add(path)
    waivers: list[Waiver] = []
    for path in sorted(ledger_paths):
        with suppress(InputError):  # the run reports it
            ledger = context.ledger(path.parent)
            if ledger:
                waivers += ledger.waivers
    return waivers


def make_waiver(difference: Difference, reason: str) -> Waiver:
    """Make the waiver that excuses exactly this difference."""
    return Waiver(difference.id, reason, difference.before[0], difference.after)


def waivers_of(difference: Difference, waivers: Sequence[Waiver]) -> list[Waiver]:
    """Pick the waivers that name this contract, whichever change they are for."""
    return [waiver for waiver in waivers if slug(waiver.id) == slug(difference.id)]


def excusing(difference: Difference, waivers: Sequence[Waiver]) -> Waiver | None:
    """Find the latest waiver for exactly this difference. None if nothing excuses it."""
    if difference.is_waivable:
        for waiver in reversed(waivers_of(difference, waivers)):
            if waiver.before in difference.before and waiver.after == difference.after:
                return waiver
    return None
