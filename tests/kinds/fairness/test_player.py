"""`reachable` and `recovery`, on courses that can be solved on paper."""

import itertools
import json
import random

import pytest

# A lift moves by its input each tick. Every `apart` ticks it must be within a wall's gap.
PHYSICS = {
    "py": """
        def start(params):
            return {"tick": 0, "y": 0}

        def step(lift, move, course, params):
            tick, y = lift["tick"] + 1, lift["y"] + move
            if tick % params["apart"] == 0:
                wall = course[cleared(lift, course, params)]
                if not wall["low"] <= y <= wall["high"]:
                    return None
            return {"tick": tick, "y": y}

        def cleared(lift, course, params):
            return int(lift["tick"] // params["apart"])

        def seen(lift, course, params):
            return cleared(lift, course, params) + 1
    """,
    "mjs": """
        export const start = () => ({ tick: 0, y: 0 });

        export function step(lift, move, course, params) {
          const [tick, y] = [lift.tick + 1, lift.y + move];
          if (tick % params.apart === 0) {
            const wall = course[cleared(lift, course, params)];
            if (y < wall.low || y > wall.high) return null;
          }
          return { tick, y };
        }

        export const cleared = (lift, course, params) => Math.floor(lift.tick / params.apart);
        export const seen = (lift, course, params) => cleared(lift, course, params) + 1;
    """,
}


@pytest.fixture
def play(game, language):
    """Judge one check of a player on these gaps. `edit` replaces some text in the physics."""

    def play(gaps, check="reachable", apart=10, reaction=None, edit=("", ""), more=(), **player):
        file = f"lift.{language}"
        assert edit[0] in PHYSICS[language]
        game.write(file, PHYSICS[language].replace(*edit, 1))
        walls = [{"low": low, "high": high} for low, high in gaps]
        functions = {role: f"{file}:{role}" for role in ("start", "step", "cleared")}
        if reaction is not None:
            player["reaction"] = {"ticks": reaction, "seen": f"{file}:seen"}
        return game.records(
            check,
            sequence=game.sequence(f"yield from {json.dumps(walls)}"),
            transitions=len(gaps),
            params={"apart": apart},
            player={**functions, "inputs": [0, 1, -1], **player},
            **dict(more),
        )[check]

    return play


@pytest.mark.parametrize(
    ("limits", "highest"),
    [
        ({}, 10),
        ({"hold": 4}, 10),
        ({"reaction": 3}, 7),
        ({"reaction": 3, "hold": 4}, 6),  # it may first move at tick 4
        ({"reaction": 4, "hold": 4}, 6),
        ({"reaction": 5, "hold": 4}, 2),
    ],
)
def test_reachable_passes_at_the_limit_and_fails_one_step_past_it(play, limits, highest):
    assert play([(highest, 99)], **limits).outcome == "passed"
    result = play([(highest + 1, 99)], **limits)
    assert (result.outcome, result.status) == ("failed", "violation")
    assert result.message == "no run of inputs clears obstacle 1 of 1"


def test_a_held_input_cannot_stop_between_its_ticks(play):
    assert play([(9, 9)]).outcome == "passed"
    assert play([(9, 9)], hold=2).status == "violation"


def test_the_player_reacts_to_each_obstacle_anew(play):
    assert play([(7, 7), (14, 14)], reaction=3).outcome == "passed"
    assert play([(7, 7), (15, 15)], reaction=3).message.endswith("obstacle 2 of 2")


def test_the_search_plans_past_the_next_obstacle(play):
    assert play([(-10, 10), (-20, 20), (30, 30)]).measurements["ticks"] == 30


def test_a_failure_shows_the_course_and_plots_the_states(play):
    result = play([(0, 0), (2, 3), (77, 88)])
    assert result.message == "no run of inputs clears obstacle 3 of 3"
    rows = [line.split() for line in dict(result.details)["course"].splitlines()]
    assert rows[1:] == [["1", "0", "0"], ["2", "2", "3"], ["3", "77", "88"]]
    [plot] = [plot for plot in result.exhibits if plot.y_label == "y"]
    heights = [y for series in plot.series if "reach" in series.label for _, y in series.points]
    assert max(heights) == 12  # nine ticks up from 3


def test_too_few_states_could_not_tell(play):
    for check in ("reachable", "recovery"):
        result = play([(10, 10)], check, max_states=5, recovery=0.1)
        assert (result.outcome, result.status) == ("failed", "could-not-tell")
        assert result.message.startswith("could not tell")


def test_recovery_is_the_share_of_states_that_can_go_on(play):
    # Past the first wall the lift is at -2 to 2. Only from 1 and 2 can it reach 3.
    gaps = [(-2, 2), (3, 9)]
    assert play(gaps, "recovery", apart=2, recovery=0.4).measurements["lowest_share"] == 0.4
    assert play(gaps, "recovery", apart=2, recovery=0.4).outcome == "passed"
    result = play(gaps, "recovery", apart=2, recovery=0.41)
    assert result.status == "violation"
    assert result.message.startswith("2 of 5 states can clear obstacle 2")


def shares_by_enumeration(gaps, apart):
    climbs = {sum(moves) for moves in itertools.product([0, 1, -1], repeat=apart)}
    heights, shares = {0}, []
    for low, high in gaps:
        exits = {y: {y + climb for climb in climbs if low <= y + climb <= high} for y in heights}
        shares.append(sum(map(bool, exits.values())) / len(heights))
        heights = set().union(*exits.values())
        if not heights:
            break
    return shares


@pytest.mark.parametrize("seed", range(6))
def test_both_checks_agree_with_enumeration(play, seed):
    draw = random.Random(seed).randint
    gaps = [(low, low + draw(0, 4)) for low in (draw(-5, 2) for _ in range(4))]
    lowest = min(shares_by_enumeration(gaps, 3))
    assert (play(gaps, apart=3).outcome == "passed") == (lowest > 0)
    result = play(gaps, "recovery", apart=3, recovery=0.001)
    assert result.measurements["lowest_share"] == lowest


def test_physics_with_hidden_state_fail_when_the_way_is_played_again(play, language):
    edit = {
        "py": (
            'return {"tick": 0, "y": 0}',
            'start.y = getattr(start, "y", -1) + 1; return {"tick": 0, "y": start.y}',
        ),
        "mjs": (
            "export const start = () => ({ tick: 0, y: 0 });",
            "let y = 0; export const start = () => ({ tick: 0, y: y++ });",
        ),
    }[language]
    assert play([(0, 9)], edit=edit).status == "nondeterministic"


def test_a_state_that_is_not_plain_names_its_field(play, language):
    edit = {
        "py": ('"y": y}', '"y": float("nan")}'),
        "mjs": ("return { tick, y }", "return { tick, y: NaN }"),
    }[language]
    result = play([(0, 9)], edit=edit)
    assert result.status == "not-a-state"
    assert "before transition 1" in result.message
    assert "`y`" in result.message


def test_a_player_who_starts_past_the_course_has_shown_nothing(play, language):
    edit = {"py": ('"tick": 0', '"tick": 99'), "mjs": ("tick: 0", "tick: 99")}[language]
    for check in ("reachable", "recovery"):
        assert play([(50, 50)], check, edit=edit, recovery=0.5).status == "never-applied"


def test_a_known_bad_course_is_caught_only_by_a_search_that_ended(play, game):
    game.write("bad.py", "def steep(draw, params):\n    yield {'low': 11, 'high': 11}\n")
    more = {"must_catch": {"steep": "bad.py:steep"}}
    assert play([(0, 0)], "must-catch::steep", more=more).outcome == "passed"
    assert play([(0, 0)], "must-catch::steep", more=more, max_states=20).outcome == "failed"


def test_the_whole_run_is_played_unless_obstacles_is_set(play):
    gaps = [(0, 0)] * 250 + [(50, 50)]
    result = play(gaps, apart=2)
    assert result.message == "no run of inputs clears obstacle 251 of 251"
    assert "set `obstacles`" in dict(result.details)["remedy"]
    assert play(gaps, apart=2, obstacles=250).outcome == "passed"


def test_the_whole_of_a_trace_is_played(game):
    game.write("lift.py", PHYSICS["py"])
    player = {role: f"lift.py:{role}" for role in ("start", "step", "cleared")}
    rows = "previous_y,next_y,low,high\n" + "0,0,0,0\n" * 250 + "0,0,50,50\n"
    failures = game.trace(rows, params={"apart": 2}, player={**player, "inputs": [0, 1]})
    assert failures["reachable"].message == "no run of inputs clears obstacle 251 of 251"


def test_a_player_sees_the_getters_of_a_record_with_private_fields(game, node):
    game.write("lift.mjs", PHYSICS["mjs"])
    wall = "class Wall { #at = 50; get low() { return this.#at; } get high() { return this.#at; } }"
    sequence = game.sequence(f"{wall}\nwhile (true) yield new Wall();", "mjs")
    player = {role: f"lift.mjs:{role}" for role in ("start", "step", "cleared")}
    contract = {"transitions": 3, "params": {"apart": 2}, "player": {**player, "inputs": [0, 1]}}
    result = game.records("reachable", sequence=sequence, **contract)["reachable"]
    assert result.message == "no run of inputs clears obstacle 1 of 3"
