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
from pytest_failuremap._kinds.case.mutation.assessment import assess
from pytest_failuremap._kinds.case.mutation.terminal import case_lines, summary_lines
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.text import one_line

_SCORE = re.compile(r"([0-9]{1,9}\.?[0-9]{0,20}|\.[0-9]{1,20})(%?)")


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
    minimum = Fraction(0) if args.min_score is None else _share(args.min_score)
    if args.id is None:
        cases = [contract for contract in workspace.contracts() if isinstance(contract, Case)]
    else:
        cases = [workspace.find(args.id, Case)]
    assessments = []
    for case in cases:
        assessments.append(assess(case))
        print(*case_lines(case.id, assessments[-1]), sep="\n", flush=True)
    print(*summary_lines(assessments), sep="\n")
    broken = [case.id for case, one in zip(cases, assessments, strict=True) if one.is_broken]
    if broken:
        print(one_line(f"Must pass, and does not: {', '.join(broken)}"))
    killed, judged = sum(a.killed for a in assessments), sum(a.judged for a in assessments)
    is_low = killed < minimum * judged
    if is_low:
        print(f"That is below the minimum of {float(minimum * 100):g}%.")
    return 1 if broken or is_low or not judged else 0


def _share(text: str) -> Fraction:
    """Parse a score. A bare number up to 1 is a share, so `1` asks for every mutant, not 1%."""
    if match := _SCORE.fullmatch(text.strip()):
        number = Fraction(match[1])
        if number <= 100:
            return number / 100 if match[2] or number > 1 else number
    raise InputError(f"`{text}` is not a score", "Give 0% to 100%, or 0 to 1.", place="--min-score")
