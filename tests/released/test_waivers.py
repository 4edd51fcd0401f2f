"""The release's waivers still excuse the changes that they were written for."""

import json

import yaml

WAIVED = {"CL-001", "GONE-001", "PG-001", "clock-time", "counter", "retry-backoff"}


def run_gate(project):
    ran = project.pytest("cases", "--failuremap-gate=main", "--failuremap-report=report.json")
    findings = json.loads((project.root / "report.json").read_bytes())["gate"]["findings"]
    return ran, findings


def ids_with(effect, findings):
    return {finding["id"] for finding in findings if finding["effect"] == effect}


def test_a_waiver_of_each_kind_still_holds(project):
    ran, findings = run_gate(project)
    assert ran.returncode == 0, ran.stdout
    assert ids_with("waived", findings) == WAIVED


def test_without_the_waivers_each_change_fails(project):
    ledger = project.root / "cases/failuremap.yaml"
    marks = yaml.safe_load(ledger.read_bytes())["expect_pass"]
    ledger.write_text(yaml.safe_dump({"expect_pass": marks}))
    ran, findings = run_gate(project)
    assert ran.returncode == 1
    assert ids_with("fails", findings) == WAIVED
