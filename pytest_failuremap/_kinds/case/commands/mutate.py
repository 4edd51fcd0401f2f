"""Make small mistakes in passing repairs, and show those that the checks miss."""

from __future__ import annotations

import argparse
import re
from fractions import Fraction

from pytest_failuremap._contracts.workspace import (
    Workspace,
    add_cases_option,
    add_limit_options,
    add_repairs_option,
)
from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._kinds.case.mutation.assessment import assess, total_kills
from pytest_failuremap._kinds.case.mutation.terminal import case_lines, summary_lines
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.text import one_line

_SCORE = re.compile(r"(?P<number>[0-9]{1,9}\.?[0-9]{0,20}|\.[0-9]{1,20})(?P<percent>%?)")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", nargs="?", help="default: every case")
    parser.add_argument(
        "--min-score", metavar="SCORE", help="exit 1 below this share of kills: 90%% or 0.9"
    )
    add_cases_option(parser)
    add_repairs_option(parser)
    add_limit_options(parser)
    parser.add_argument("--variants", action="store_true", help="run mutants at each other N too")


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    minimum = Fraction(0) if args.min_score is None else _parse_share(args.min_score)
    if args.id is None:
        cases = [contract for contract in workspace.contracts() if isinstance(contract, Case)]
    else:
        cases = [workspace.find(args.id, Case)]

    assessments = []
    failing_ids = []
    for case in cases:
        assessment = assess(case)
        print(*case_lines(case.id, assessment), sep="\n", flush=True)
        assessments.append(assessment)
        if assessment.fails_under_pytest:
            failing_ids.append(case.id)

    print(*summary_lines(assessments), sep="\n")
    if failing_ids:
        print(one_line(f"Must pass, and does not: {', '.join(failing_ids)}"))
    killed, judged = total_kills(assessments)
    is_low = killed < minimum * judged
    if is_low:
        print(f"That is below the minimum of {float(minimum * 100):g}%.")
    return 1 if failing_ids or is_low or not judged else 0


def _parse_share(text: str) -> Fraction:
    """Read `90%`, `90` or `0.9` as a share. A bare `1` asks for every mutant, not for 1%."""
    match = _SCORE.fullmatch(text.strip())
    if match:
        number = Fraction(match["number"])
        is_percentage = bool(match["percent"]) or number > 1
        share = number / 100 if is_percentage else number
        if share <= 1:
            return share
    raise InputError(f"`{text}` is not a score", "Give 0% to 100%, or 0 to 1.", place="--min-score")
