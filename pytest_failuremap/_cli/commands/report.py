"""Merge the JSON reports of a run's shards, or render one again, without running anything."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from pytest_failuremap._contracts.workspace import Workspace
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.text import one_line
from pytest_failuremap._reports.formats import check_suffix, write_report
from pytest_failuremap._reports.github import add_step_summary, on_github
from pytest_failuremap._reports.json_report import read_reports
from pytest_failuremap._reports.merge import merge
from pytest_failuremap._reports.phrases import check_counts, contract_counts, verdict_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "reports",
        nargs="+",
        type=Path,
        metavar="REPORT",
        help="a JSON report: of a whole run, or one for each shard",
    )
    parser.add_argument(
        "--output",
        action="append",
        default=[],
        type=Path,
        metavar="PATH",
        help="write a .json, .md or .html report; repeatable",
    )


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    for path in args.output:
        check_suffix(path, "--output")
    report = merge(read_reports(args.reports))
    for path in args.output:
        write_report(report, path)
        print(one_line(f"wrote {path}"))
    if on_github():
        try:
            add_step_summary(report)
        except InputError as error:
            print(one_line(f"warning: {error}"), file=sys.stderr)
    for line in (contract_counts(report), check_counts(report), verdict_line(report)):
        print(one_line(line))
    return 0 if report.status == "passed" else 1
