"""How long a report of many cases takes to write, to read back and to open in Chromium.

    python tests/benchmarks/page.py [--cases=5000] [--categories=40]

One case is really run. The rest are copies of its verdict, since only the report is measured.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import sync_playwright

from pytest_failuremap._reports.formats import write_report
from pytest_failuremap._reports.json_report import read_reports

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
# About the size of a published record: a whole script for each stage, and six checks.
SCRIPT = (
    "import json\nN = 1\nobservations = []\n"
    "def solve(total, size):\n    return {}\n"
    "def check(label, actual, expected):\n"
    "    observations.append(dict(check=label, actual=actual, expected=expected,"
    " passed=actual == expected))\n"
    + "".join(
        f"check('a listing of {rows} rows, ten to a page', solve({rows} * N, 10), {pages})\n"
        for rows, pages in [(0, 0), (1, 1), (9, 1), (10, 1), (11, 2), (40, 4)]
    )
    + "print(json.dumps(dict(observations=observations)))\n"
)
STAGES = {"broken": "total // size", "attempt": "total // size + 1", "fixed": "-(-total // size)"}


def one_real_report(folder):
    prose = "The count of pages is rounded down, so the rows of the last one are never shown. " * 2
    record = {
        "id": "PG-0",
        "title": "Paging: the last partial page is dropped from a listing",
        **dict.fromkeys(("root_cause", "failed_approach", "contract", "limitations"), prose),
        "implementations": {name: {"source": SCRIPT.format(e)} for name, e in STAGES.items()},
    }
    (folder / "case.json").write_text(json.dumps(record))
    options = ["--failuremap", "--failuremap-report=one.json", "case.json"]
    command = [sys.executable, "-m", "pytest", *options]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return read_reports([folder / "one.json"])[0][1]


def timed(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def visit(browser, path, cases):
    page = browser.new_page(viewport={"width": 1280, "height": 800})

    def until_painted(script, selector):
        start = time.perf_counter()
        page.goto(path.as_uri()) if script is None else page.evaluate(script)
        page.wait_for_function(f"() => document.querySelector({selector!r})")
        page.evaluate(PAINTED)
        return time.perf_counter() - start

    search = (
        "const box = document.querySelector('#search'); box.value = 'PG-12';"
        "box.dispatchEvent(new Event('input'))"
    )
    times = {
        "open the map": until_painted(None, "#filters:not([hidden])"),
        "search": until_painted(search, ".tile[hidden]"),
        "open a case": until_painted(f"location.hash = '/PG-{cases - 1}'", "#contract .grid"),
    }
    assert page.locator(".tile").count() == cases
    page.close()
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--cases", type=int, default=5000)
    parser.add_argument("--categories", type=int, default=40)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        report = one_real_report(folder)
        (verdict,) = report.verdicts
        headings = (
            replace(verdict.info, id=f"PG-{n}", category=f"Category {n % args.categories}")
            for n in range(args.cases)
        )
        report = replace(report, verdicts=[replace(verdict, info=h) for h in headings])
        print(f"{args.cases:,} cases, {sum(report.outcomes.values()):,} checks")
        for suffix in ("json", "md", "html"):
            path = folder / f"report.{suffix}"
            seconds = timed(write_report, report, path)
            print(f"{'write .' + suffix:<14}{seconds:6.2f} s  {path.stat().st_size / 1e6:6.2f} MB")
        print(f"{'read .json':<14}{timed(read_reports, [folder / 'report.json']):6.2f} s")
        with sync_playwright() as playwright:
            chromium = shutil.which("chromium")
            browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
            visits = [visit(browser, folder / "report.html", args.cases) for _ in range(3)]
        for step in visits[0]:
            print(f"{step:<14}{statistics.median(v[step] for v in visits):6.2f} s  median of 3")


if __name__ == "__main__":
    main()
