"""The command finds the contracts that pytest collects."""

import json

import pytest


@pytest.mark.parametrize(
    ("ini", "ids"),
    [
        ("", {"top", "old", "deep"}),
        ("norecursedirs = .git", {"top", "old", "deep", "built"}),
        ("norecursedirs = ol?", {"top", "built"}),
        ("norecursedirs = old/deep build", {"top", "old"}),
        ("addopts = -q --ignore=cases/old", {"top"}),
        ("addopts = --ignore cases/old/old.yaml", {"top", "deep"}),
        ("addopts = --ignore-glob=*/de*", {"top", "old"}),
    ],
)
def test_the_command_lists_what_pytest_collects(cases, cli, pytester, ini, ids):
    pytester.makeini(f"[pytest]\n{ini}")
    cases.short("top")
    cases.short("old", "cases/old")
    cases.short("deep", "cases/old/deep")
    cases.short("built", "cases/build")
    assert {row["id"] for row in json.loads(cli("list", "--json").out)} == ids
    items, _ = pytester.inline_genitems("--failuremap", "cases")
    assert {item.nodeid.split("::")[1] for item in items} == ids


def test_a_ledger_is_audited_in_a_folder_that_only_the_default_skips(cases, pytester):
    pytester.makeini("[pytest]\nnorecursedirs = .git")
    cases.write("cases/build/failuremap.yaml", "expect_pass: [gone]")
    pytester.runpytest("--failuremap", "cases").assert_outcomes(failed=1)


def test_an_unclosed_quote_in_the_configuration_is_an_error(cli, pytester):
    pytester.makeini("[pytest]\naddopts = -k 'a")
    ran = cli("list")
    assert (ran.code, ran.err.partition(": No")[0]) == (2, "error: addopts: does not parse")
