import json
import subprocess
import sys
import time

import pytest
from territory import dataset, validation
from territory.engine import apply_move

INCIDENT_RUN = [
    *("generate", "--num-games", "10", "--num-players", "2", "--board-type", "square8"),
    *("--engine-mode", "mixed", "--max-moves", "200", "--seed", "42"),
]


@pytest.fixture
def territory(project):
    def territory(*args, **options):
        words = [sys.executable, "examples/territory", *args]
        return subprocess.run(words, capture_output=True, text=True, timeout=120, **options)

    return territory


def test_the_incidents_run_gives_a_valid_reproducible_file(territory, pytester):
    ran = territory(*INCIDENT_RUN, "--output", "logs/data.jsonl")
    assert (ran.returncode, ran.stderr) == (0, "")
    assert territory("validate", "logs/data.jsonl").returncode == 0
    again = dataset.generate(
        apply_move, games=10, board="square8", mode="mixed", max_moves=200, seed=42
    )
    dataset.write_whole(again, pytester.path / "again.jsonl")
    content = (pytester.path / "logs/data.jsonl").read_bytes()
    assert content == (pytester.path / "again.jsonl").read_bytes()
    assert {json.loads(line)["game"] for line in content.splitlines()} == set(range(1, 11))


def test_a_divergence_leaves_the_old_file_alone(territory, project, pytester):
    project("examples/territory/mutators.py", "(cells, move.player)", "(cells, 1)")
    output = pytester.mkdir("logs") / "data.jsonl"
    output.write_text("old")
    ran = territory(*INCIDENT_RUN, f"--output={output}")
    assert ran.returncode == 1
    assert "apply_mutator diverged from apply_move on board.collapsed" in ran.stderr
    assert (list(output.parent.iterdir()), output.read_text()) == ([output], "old")


@pytest.mark.skipif(sys.platform == "win32", reason="a process cannot catch its end there")
@pytest.mark.usefixtures("project")
def test_a_terminated_run_leaves_no_file(pytester):
    folder = pytester.mkdir("logs")
    words = ["examples/territory", "generate", "--num-games=100", f"--output={folder / 'x.jsonl'}"]
    with subprocess.Popen([sys.executable, *words]) as process:
        while process.poll() is None and not any(folder.iterdir()):
            time.sleep(0.02)
        process.terminate()
    assert (process.returncode, list(folder.iterdir())) == (130, [])


@pytest.mark.parametrize(
    "words",
    [
        ["generate", "--num-players=3", "--output=x"],
        ["generate", "--num-games=0", "--output=x"],
        ["generate", "--output=cases"],
        ["validate", "gone.jsonl"],
    ],
)
def test_bad_usage_is_refused_without_a_traceback(territory, words):
    ran = territory(*words)
    assert ran.returncode == 2
    assert "Traceback" not in ran.stderr


def test_a_person_can_play_to_the_end(territory):
    ran = territory("play", "--seed=1", input="what?\n" + "1\n" * 300)
    assert " won by " in ran.stdout.splitlines()[-1]


def game(**changes):
    """Both players' rows for a game of one move. The changes are to player 1's."""
    shared = {"game": 1, "game_length": 1, "board_size": 5, "rings": 6, "winner": 1}
    shared |= {"total_collapsed": 15, "total_eliminated": 6, "victory": "territory"}
    return [
        {
            **shared,
            "move_number": number,
            "player": player,
            "territory_margin": 11 * sign,
            "elim_margin": -2 * sign,
            "target": 9 * sign,
            **(changes if player == 1 else {}),
        }
        for number in (0, 1)
        for player, sign in ((1, 1), (2, -1))
    ]


def problems(rows):
    return "\n".join(validation.problems(map(json.dumps, rows)))


def test_opposite_signs_are_legal():
    assert problems(game()) == ""


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (game(territory_margin=17), "territory_margin 17 is beyond total_collapsed 15"),
        (game(elim_margin=-8), "elim_margin -8 is beyond total_eliminated 6"),
        (game(total_collapsed=27), "more than the 25 that exist"),
        (game(total_eliminated=14), "more than the 12 that exist"),
        (game(territory_margin=10), "differ in parity"),
        (game(elim_margin=1), "differ in parity"),
        (game(elim_margin=2, target=13), "not the negative of the opponent's"),
        (game()[:2] + game(territory_margin=13)[2:], "territory_margin varies within the game"),
        (game(territory_margin=-1), "the winner by territory has territory_margin -1"),
        (game(target=0), "not the sum"),
        (game(target="9"), "target must be a whole number"),
        (game()[:3], "not exactly one row"),
        (game() * 2, "not exactly one row"),
        ([[]], "not a JSON object"),
        ([], "there are no rows"),
    ],
)
def test_the_validator_finds_each_impossibility(rows, words):
    assert words in problems(rows)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_validator_reads_a_file_saved_on_windows(territory, pytester, encoding):
    text = "\r\n".join(map(json.dumps, game()))
    (pytester.path / "data.jsonl").write_bytes(text.encode(encoding))
    assert territory("validate", "data.jsonl").stdout == "data.jsonl: valid\n"
