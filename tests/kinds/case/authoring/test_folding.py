"""YAML can join the lines of code, after which a comment swallows the checks below it."""

import pytest
import yaml

HEAD = "failuremap: case\nid: C-1\nbroken: |\n  def solve(n): return 0\n"
LINES = '  check("a", solve(1), 1)# one\n  check("b", solve(2), 2)'
LONG = 'check("a", solve(1), 1) # ' + "and so on " * 20


@pytest.mark.parametrize(
    "checks",
    [
        f"checks: >\n{LINES}",
        f"checks: >-\n{LINES}",
        f"checks:\n{LINES}",
        f"checks: '\n{LINES}'",
        f"method: &code >\n{LINES}\nchecks: *code",
        f"<<:\n checks: >\n{LINES}",
    ],
)
def test_folded_checks_are_refused(cli, project, checks):
    project.write("cases/c.yaml", f"{HEAD}{checks}\n")
    ran = cli("list")
    assert ran.code == 2
    assert "checks: YAML joins the lines" in ran.err
    assert "Write `checks: |`" in ran.err


def test_a_folded_published_script_is_refused(cli, project):
    project.write("cases/c.yaml", "id: R\nimplementations:\n broken:\n  source: >\n   pass\n")
    assert "c.yaml:4: implementations.broken.source: YAML joins" in cli("list").err


@pytest.mark.parametrize(
    "checks",
    [
        f"contract: >\n  Prose may\n  be folded.\nchecks: |\n{LINES}",
        'checks: check("a", solve(1), 1); check("b", solve(2), 2)',
        yaml.safe_dump({"checks": f'{LONG}\n# check("old", 1, 1)\ncheck("b", solve(2), 2)\n'}),
    ],
)
def test_sound_spellings_keep_every_check(project, checks):
    [case] = project.read(project.write("c.yaml", f"{HEAD}{checks}\n"))
    assert case.stage_runner.labels == ["a", "b"]


def test_show_never_folds_code(cli, project):
    project.case(checks=f'check("a", solve(1), 1 {"+ 0 " * 40})')
    [case] = project.read(project.write("c.yaml", cli("show", "C-1", "--yaml").out))
    assert case.stage_runner.labels == ["a"]
