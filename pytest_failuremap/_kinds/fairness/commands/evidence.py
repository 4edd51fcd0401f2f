"""Write a fairness contract's transitions.csv and summary.json, or check the stored ones."""

from __future__ import annotations

import argparse
import os

from pytest_failuremap._contracts.workspace import Workspace, add_cases_option
from pytest_failuremap._files.access import absolute
from pytest_failuremap._kinds.fairness.contract import Fairness
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.result import Result
from pytest_failuremap._model.text import labelled_rows, one_line, plural


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("spec", metavar="SPEC", help="the contract's file, or its id")
    parser.add_argument("--output", metavar="DIR", help="default: the contract's `evidence` folder")
    parser.add_argument("--check", action="store_true", help="compare, and write nothing")
    parser.add_argument("--timeout", metavar="SECONDS", help="without progress (default: 5)")
    add_cases_option(parser)


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    """Find the contract by its file or its id, and write or check its evidence."""
    if not args.cases and (os.path.exists(args.spec) or _looks_like_a_file(args.spec)):
        with workspace.at(args.spec) as beside:
            return _write_or_check(args, _only_contract(beside, args.spec))
    return _write_or_check(args, workspace.find(args.spec, Fairness))


def _write_or_check(args: argparse.Namespace, contract: Fairness) -> int:
    """Write or check one contract's evidence, print what came of it, and return the exit code."""
    from pytest_failuremap._kinds.fairness.engine.observation import Measurement, violations
    from pytest_failuremap._kinds.fairness.judges.evidence import (
        CSV,
        SUMMARY,
        check_evidence,
        write_evidence,
    )
    from pytest_failuremap._kinds.fairness.judges.messages import fault_result, violation_result

    folder = absolute(args.output) if args.output else contract.spec.evidence
    if folder is None:
        remedy = "Give --output=DIR, or add `evidence: DIR` to it."
        raise contract.document.error(f"{contract.id} names no folder for its evidence", remedy)
    measured: Measurement | None
    if args.check:
        result, measured = check_evidence(contract.runs, folder)
    else:
        measured = write_evidence(contract.runs, folder)
        if measured["fault"]:
            result = fault_result(measured["fault"])
        else:
            count = plural(measured["counts"]["transitions"], "transition")
            place = contract.context.show(folder)
            result = Result("passed", f"wrote {CSV} ({count}) and {SUMMARY} in {place}")
    _print_result(contract.id, result)
    broken = []
    if measured:
        broken = list(violations(measured))
        for name in broken:
            _print_result(
                f'{contract.id} fixture "{name}"', violation_result(measured["rules"][name])
            )
    if result.status == "invalid":
        return 2
    return 0 if result.outcome == "passed" and not broken else 1


def _looks_like_a_file(spec: str) -> bool:
    return spec.lower().endswith((".yaml", ".yml", ".json"))


def _only_contract(workspace: Workspace, path: str) -> Fairness:
    """Return the one fairness contract at a path. Raises InputError if it has none or several."""
    contracts = [contract for contract in workspace.contracts() if isinstance(contract, Fairness)]
    if not contracts:
        raise InputError("holds no fairness contract", "Name one's file or its id.", place=path)
    if len(contracts) > 1:
        problem = f"holds several fairness contracts: {', '.join(c.id for c in contracts)}"
        raise InputError(problem, f"Name one by its id, with --cases={path}.", place=path)
    return contracts[0]


def _print_result(name: str, result: Result) -> None:
    print(one_line(f"{name}: {result.message}"), *labelled_rows(result.details), sep="\n")
