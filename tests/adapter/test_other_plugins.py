"""Runs beside pytest's own options and other plugins."""

import pytest


def test_without_the_debugging_plugin(cases, pytester):
    cases.short()
    result = pytester.runpytest("--failuremap", "-p", "no:debugging")
    assert result.ret == pytest.ExitCode.OK
    result.stdout.fnmatch_lines(["2 known bugs caught*"])


def test_a_hook_may_look_for_an_items_fixtures(cases, pytester):
    cases.short()
    pytester.makeconftest(
        """
        def pytest_runtest_makereport(item):
            assert "browser" not in [*item.funcargs, *item.fixturenames]
        """
    )
    assert pytester.runpytest("--failuremap").ret == pytest.ExitCode.OK


def test_another_plugin_may_have_an_option_with_our_prefix(pytester):
    pytester.makeconftest(
        """
        def pytest_addoption(parser):
            parser.addoption("--failuremap-mine", default="on")
        """
    )
    pytester.makepyfile("def test_nothing(): pass")
    pytester.runpytest().assert_outcomes(passed=1)


def test_pytest_timeout_blames_the_repair_that_is_slow(cases, pytester):
    cases.short(checks='check("partial page", solve(11, 10), 2)', attempt=None)
    cases.repair("import time\ndef solve(total, size):\n    time.sleep(60)\n")
    options = ["--timeout=4", "--failuremap-timeout=50", "--failuremap-expect-pass=all"]
    result = pytester.runpytest_subprocess("--failuremap", "-rf", *options)
    failed = [line.split()[1] for line in result.outlines if line.startswith("FAILED")]
    assert failed == ["cases/PG-001.yaml::PG-001::fixed::partial-page"]
