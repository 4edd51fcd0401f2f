"""Only a whole run in which nothing failed reads as passed, whatever the format."""

from dataclasses import replace

import pytest

from pytest_failuremap._model.gate_result import Finding, GateVerdict
from pytest_failuremap._project.shard import Shard
from pytest_failuremap._reports.formats import write_report
from pytest_failuremap._reports.report import Report

HEADLINES = {"passed": "Passed", "partial": "Partial run", "failed": "Failed"}


def gate(effect):
    return GateVerdict("main", "abc", [Finding(effect, "A", "it changed", "why")])


@pytest.mark.parametrize(
    ("outcomes", "changes", "status", "words"),
    [
        (["passed", "xfailed", "skipped"], {}, "passed", "No check failed in 1 contract"),
        (["passed"], {"gate": gate("good")}, "passed", "the gate passed"),
        (["passed"], {"gate": gate("waived")}, "passed", "1 change waived"),
        (["passed"], {"gate": gate("fails")}, "failed", "The gate failed for 1 reason"),
        (["passed", "failed"], {}, "failed", "1 check failed in 1 contract"),
        (["passed"], {"faults": ["the run was interrupted"]}, "failed", "interrupted"),
        (["passed"], {"other_failures": ["test_a.py::test"]}, "failed", "1 other test failed"),
        (["passed"], {"verdicts": []}, "failed", "Nothing was judged"),
        (["skipped", None], {}, "failed", "Nothing was judged"),
        (["passed", None], {}, "partial", "1 contract did not run in full"),
        (["passed"], {"omissions": ["some were left out"]}, "partial", "Some were left out"),
        (["passed"], {"shard": Shard(2, 3)}, "partial", "only shard 2 of 3"),
        (["passed"], {"shard": Shard(2, 3), "verdicts": []}, "partial", "only shard 2 of 3"),
    ],
)
def test_every_format_gives_the_status(verdict, tmp_path, outcomes, changes, status, words):
    report = replace(Report([verdict("A", *outcomes)]), **changes)
    texts = {}
    for suffix in ("json", "md", "html"):
        write_report(report, tmp_path / f"r.{suffix}")
        texts[suffix] = (tmp_path / f"r.{suffix}").read_text("utf-8")
    assert f'"status": "{status}"' in texts["json"]
    assert texts["md"].splitlines()[0].endswith(f"Failure map: {HEADLINES[status].lower()}")
    assert f">{HEADLINES[status]}</h1>" in texts["html"]
    assert words in texts["md"]
    assert words in texts["html"]
