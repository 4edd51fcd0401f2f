"""What the gate is told about each change to a sequence, its rules and its player."""

import json

import pytest

from pytest_failuremap._kinds.fairness.contract import Fairness
from pytest_failuremap._project.context import Context
from pytest_failuremap._project.settings import Settings

PHYSICS = {
    "py": """
def start(params): return 0
def step(state, given, course, params): return state + 1
def other_step(state, given, course, params): return state + 1
def cleared(state, course, params): return state // 10
def seen(state, course, params): return state // 5
""",
    "mjs": """
export const start = () => 0;
export const step = (state) => state + 1;
export const other_step = (state) => state + 1;
export const cleared = (state) => state / 10;
export const seen = (state) => state / 5;
""",
}
RULES = {
    "room": {"holds": "prev.gap >= 20"},
    "variety": {"window": 3, "holds": "distinct(kind) > 1"},
    "bags": {"chunk": 7, "holds": "distinct(kind) == 7"},
    "unbiased": {"uniform": "kind", "by": "index % 7"},
}


@pytest.fixture
def weakenings(game):
    """The changes that weaken. Those to `player` and `rules` are merged; None drops a key."""
    game.context = Context(Settings(game.folder))
    sequence = game.sequence("yield {}")

    def terms(file, player=(), rules=(), **changes):
        base = {role: f"{file}:{role}" for role in ("start", "step", "cleared")}
        base |= {"inputs": ["none", "flap"], "obstacles": 100, "hold": 4, "recovery": 0.5}
        base["reaction"] = {"ticks": 15, "seen": f"{file}:seen"}
        data = {"sequence": sequence, "rules": merged(RULES, rules), **changes}
        data["player"] = None if player is None else merged(base, player)
        return json.loads(json.dumps(game.bare_contract(**data).terms()))

    def weakenings(edit=("", ""), language="py", **changes):
        file = f"physics.{language}"
        game.write(file, PHYSICS[language])
        before = terms(file)
        assert edit[0] in PHYSICS[language]
        game.write(file, PHYSICS[language].replace(*edit, 1))
        found = Fairness.compare(before, terms(file, **changes))
        return [change.text for change in found if change.weakens]

    return weakenings


def merged(base, changes):
    return {key: value for key, value in {**base, **dict(changes)}.items() if value is not None}


@pytest.mark.parametrize(
    ("player", "words"),
    [
        (None, "the player was dropped"),
        ({"hold": 6}, "`hold` changed from 4 to 6"),
        ({"hold": 2}, "`hold` changed from 4 to 2"),
        ({"hold": None}, "`hold` changed from 4 to 1"),
        ({"reaction": {"ticks": 14, "seen": "physics.py:seen"}}, "`reaction` fell from 15 to 14"),
        ({"reaction": None}, "`reaction` was dropped"),
        ({"obstacles": 99}, "`obstacles` fell from 100 to 99"),
        ({"recovery": 0.4}, "`recovery` fell from 0.5 to 0.4"),
        ({"recovery": None}, "`recovery` was dropped"),
        ({"inputs": ["none", "flap", "dive"]}, 'the player has another input, "dive"'),
        ({"inputs": ["flap", "none"]}, 'doing nothing is now the input "flap", not "none"'),
        ({"cleared": "physics.py:seen"}, "the player's `cleared` changed"),
        ({"step": "physics.py:other_step"}, "the player's `step` is now `physics.py:other_step`"),
    ],
)
def test_an_easier_player_weakens(weakenings, player, words):
    [found] = weakenings(player=player)
    assert found.startswith(words)


@pytest.mark.parametrize(
    "player",
    [
        {},
        {"hold": 8},
        {"reaction": {"ticks": 16, "seen": "physics.py:seen"}},
        {"obstacles": 101},
        {"obstacles": None},
        {"recovery": 0.6},
        {"inputs": ["none"]},
        {"max_states": 10},
    ],
)
def test_a_harder_player_is_free(weakenings, player):
    assert weakenings(player=player) == []


@pytest.mark.parametrize("language", ["py", "mjs"])
def test_the_physics_are_free_but_what_counts_as_cleared_or_seen_is_held(weakenings, language):
    assert weakenings(("state + 1", "state + 2"), language) == []
    assert weakenings((" 0", " 1"), language) == []
    assert weakenings(("/ 10", "/ 9"), language) == ["the player's `cleared` changed"]
    assert weakenings(("/ 5", "/ 4"), language) == ["the player's `seen` changed"]


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("room", {"holds": "gap >= 20"}),
        ("variety", {"window": 4}),
        ("variety", {"window": None, "chunk": 3}),
        ("bags", {"chunk": 14}),
        ("unbiased", {"by": None}),
        ("unbiased", {"shares": {"I": 1, "O": 2}}),
        ("unbiased", {"by": "index % 2"}),
        ("unbiased", {"uniform": "colour"}),
        ("unbiased", {"when": "index < 100"}),
    ],
)
def test_any_change_to_a_rule_weakens(weakenings, name, changes):
    rules = {name: merged(RULES[name], changes)}
    assert weakenings(rules=rules) == [f"the rule `{name}` changed"]


def test_a_new_param_may_not_hide_a_field(weakenings):
    [found, *_] = weakenings(params={"kind": 1})
    assert "now reads the new param `kind`" in found


def test_another_sequence_weakens(weakenings):
    assert weakenings(sequence="course.py:other") == [
        "it now judges `course.py:other`, not `course.py:course`"
    ]
