"""Regression contracts that version 0.2.0 saved still hold, and its report of them still opens."""

import re
import shutil


def test_they_keep_their_node_ids_and_pass_the_gate_as_they_are(regression_project, data):
    project = regression_project
    pinned = (data / "regression/outcomes.txt").read_text("utf-8").splitlines()
    ran = project.pytest("cases", "--verbose", "--failuremap-gate=main")
    assert (ran.returncode, len(pinned)) == (0, 9)
    assert re.findall(r"^cases/\S+ [A-Z]+", ran.stdout, re.MULTILINE) == pinned
    assert "3 held already" in project.failuremap("refresh").stdout


def test_their_report_opens(regression_project, data):
    shutil.copy(data / "regression/report.json", regression_project.root)
    ran = regression_project.failuremap("report", "report.json", "--output=report.md")
    assert ran.returncode == 0
    assert "5 known bugs caught" in (regression_project.root / "report.md").read_text("utf-8")
