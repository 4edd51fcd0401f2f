import json

import pytest

from pytest_failuremap import Code, Plot, Result, Series, Table, Text
from pytest_failuremap._model.check_id import CheckId
from pytest_failuremap._model.gate_result import Finding, GateVerdict
from pytest_failuremap._model.verdict import ContractInfo, Verdict
from pytest_failuremap._reports.report import Report, Scope

CASE = """\
failuremap: case
id: {id}
title: The last partial page is dropped
category: Paging
root_cause: The division rounds down.
contract: Return how many pages hold the rows.
limitations: Whole numbers only.
broken: |
  def solve(total, size):
      return total // size
attempt: |
  def solve(total, size):
      return total // size + 1
fixed: |
  def solve(total, size):
      return {repair}
checks: |
  check("partial page", solve(11, 10), 2)
  check("exact fit", solve(10, 10), 1)
"""


@pytest.fixture(scope="session")
def verdict():
    """Makes a verdict with a check for each outcome given. None stands for one that did not run."""

    def verdict(id_, *outcomes, standing=None, kind="toy", **info):
        check_ids = [
            CheckId("group", f"c{n}", f"check {n}", standing) for n in range(len(outcomes))
        ]
        results = {s: Result(o, f"it {o}") for s, o in zip(check_ids, outcomes, strict=True) if o}
        return Verdict(ContractInfo(id_, kind, f"cases/{id_}.yaml", 3, check_ids, **info), results)

    return verdict


@pytest.fixture(scope="session")
def report_of():
    """Makes a report that has the given text wherever a user's text can go."""

    def report_of(text):
        exhibits = [
            Text(text, text),
            *(Code(text, text, language) for language in ("python", "diff", "text")),
            Table(text, [text], [[text]]),
            Plot(text, text, text, [Series(text, [[0, 1], [1, 2]])]),
        ]
        result = Result(
            "failed", text, [(text, text)], text, text, text, {text: 1}, {text: text}, exhibits
        )
        check_ids = [CheckId(group, "name", text) for group in ("one", "two")]
        info = ContractInfo(text, text, text, 1, check_ids, text, text, text, exhibits)
        findings = [Finding(e, text, text, text, text) for e in ("fails", "waived", "good")]
        return Report(
            [Verdict(info, dict.fromkeys(check_ids, result))],
            GateVerdict(text, text, findings),
            Scope(text, text, (text,), (text,), text, (text,)),
            isolation=[text],
            faults=[text],
            other_failures=[text],
            started=text,
        )

    return report_of


@pytest.fixture(scope="session")
def hostile():
    return (
        "</script><script>alert(1)</script><!-- <img src=x onerror=alert(2)> \"'> a|b `c` ``` "
        "@name me@example.com #12 :tada: *d* _e_ [f](http://g.example) www.h.example $i$ &amp; "
        "%0A, {{ 7 * 7 }}\n::error::boo\r\n# j\n\n</pre>##[error]k \x1b[31m \x00 \u202e \ud800"
    )


@pytest.fixture
def add_case(pytester):
    def add_case(id_, *, holds=True):
        path = pytester.path / "cases" / f"{id_}.yaml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(CASE.format(id=id_, repair="-(-total // size)" if holds else "2"))
        return path

    return add_case


@pytest.fixture
def run(pytester):
    """Runs pytest over cases/. The result has the JSON report as `report`, if one was written."""

    def run(*args, to="out/report.json"):
        words = ["--failuremap", "cases", f"--failuremap-report={to}", *args]
        result = pytester.runpytest(*words, no_reraise_ctrlc=True)
        path = pytester.path / to
        result.report = json.loads(path.read_text()) if path.is_file() else None
        return result

    return run
