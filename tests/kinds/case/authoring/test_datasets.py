import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_failuremap._kinds.case.authoring.split import SplitRecord, linked_groups, split

RATIOS = {"train": 0.8, "test": 0.2}


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@given(st.lists(st.lists(st.sampled_from("abcdefghijkl"), max_size=2)), st.integers(), st.randoms())
def test_links_never_part_and_order_does_not_matter(links, seed, random):
    members = [SplitRecord(str(n), tuple(own), "") for n, own in enumerate(links)]
    parts = split(linked_groups(members), RATIOS, seed)
    assert sorted(parts["train"] + parts["test"]) == sorted(members)
    train, test = ({link for m in part for link in m.links} for part in parts.values())
    assert not train & test
    random.shuffle(members)
    assert split(linked_groups(members), dict(reversed(RATIOS.items())), seed) == parts


def test_shares_are_met_and_the_seed_decides():
    groups = linked_groups(SplitRecord(str(n), (str(n // 5),), "") for n in range(500))
    one, two = split(groups, RATIOS, 1), split(groups, RATIOS, 2)
    assert (len(one["train"]), len(one["test"])) == (400, 100)
    assert one != two


def test_split_follows_a_chain_of_families_and_groups(cli, project):
    project.case("cases/a.json", id="A", family="f")
    project.case("cases/b.json", id="B", family="f", evaluation_group="g")
    project.case("cases/c.json", id="C", family="h", evaluation_group="g")
    for name in "DEF":
        project.case(f"cases/{name}.json", id=name, family="g")
    assert cli("split", "cases", "--ratios=x=0.5,y=0.5", "--seed=3", "--output=out").code == 0
    parts = ["".join(case.id for case in project.read(f"out/{name}.jsonl")) for name in "xy"]
    assert sorted(parts) == ["ABC", "DEF"]


def test_split_writes_tasks_as_they_came(cli, project, shared):
    path = shared / "humanevalfix/python.jsonl"
    assert "test.jsonl: 33 cases (20%)" in cli("split", path, "--output=out").out
    written = lines(project.root / "out/train.jsonl") + lines(project.root / "out/test.jsonl")
    assert sorted(map(json.dumps, written)) == sorted(map(json.dumps, lines(path)))


def test_split_warns_of_an_empty_part(cli, project):
    project.case()
    assert "warning: test is empty" in cli("split", "cases", "--output=out").err


@pytest.mark.parametrize(
    "ratios", ["a=0.8,b=0.3", "a=0.5,A=0.5", "../a=1", "a=nan", "a", "a=2,b=-1"]
)
def test_bad_ratios_are_refused(cli, project, ratios):
    project.case()
    ran = cli("split", "cases", f"--ratios={ratios}", "--output=out")
    assert (ran.code, ran.err[:16]) == (2, "error: --ratios:")


def test_tasks_hold_no_checks_expected_values_or_repair(cli, project):
    project.case(
        contract="Count pages.",
        root_cause="SECRET",
        setup="SIZE = 10\ntotal = 'SECRET'\ndef oracle(): return 'SECRET'\n",
        broken="def solve(total, extra=0):\n    return total // SIZE\n",
        attempt="def solve(total): return 'SECRET'",
        fixed="def solve(total): return 'SECRET'",
        checks="SIZE = 'SECRET'\ncheck('SECRET', solve(1), 'SECRET')",
    )
    assert json.loads(cli("tasks", "cases").out) == {
        "task_id": "C-1",
        "contract": "Count pages.",
        "entry_point": "solve",
        "signature": "solve(total, extra=0)",
        "broken": "SIZE = 10\n\ndef solve(total, extra=0):\n    return total // SIZE\n",
    }


def test_tasks_from_published_scripts_hold_only_the_function(cli, project, shared):
    assert cli("tasks", shared / "published", "--output=t.jsonl").code == 0
    assert [task["broken"].count("\n") for task in lines(project.root / "t.jsonl")] == [3, 2]


def test_a_folder_without_cases_is_an_error(cli, project):
    project.write("cases/notes.json", "{}")
    assert "there is no case here" in cli("tasks", "cases").err


def test_tasks_leave_out_checks_that_go_through_a_helper(cli, project):
    script = (
        "RATES = {}\nobservations = []\ndef solve(key): return RATES.get(key)\n"
        "def check(*seen): observations.append(seen)\n"
        "def expect(rates, answer): check('a', solve('k'), answer)\n"
        "expect(RATES, 'SECRET')\n"
    )
    record = {"id": "R", "implementations": {"broken": {"source": script}}}
    project.write("r.json", json.dumps(record))
    broken = json.loads(cli("tasks", "r.json").out)["broken"]
    assert broken == "RATES = {}\n\ndef solve(key): return RATES.get(key)\n"
