"""Generators that keep state, call the language's own random functions, and yield records."""

import pytest

from pytest_failuremap._kinds.fairness.engine.lcg import INCREMENT, MODULUS, MULTIPLIER

ANY = {"any": {"holds": "x >= 0"}}
FIRST_DRAW = (MULTIPLIER * 7 + INCREMENT) % MODULUS / MODULUS


def first(game, body, holds, language="py"):
    sequence = game.sequence(body, language)
    rules = {"rule": {"holds": holds}}
    return game.records("rule", sequence=sequence, seed=7, transitions=1, rules=rules)["rule"]


@pytest.mark.parametrize(
    ("draw", "value"),
    [
        ("draw()", FIRST_DRAW),
        ("random.random()", FIRST_DRAW),
        ("random.seed(1) or random.random()", FIRST_DRAW),
        ("random.randrange(1000)", int(FIRST_DRAW * 1000)),
        ("random.choice(range(1000))", int(FIRST_DRAW * 1000)),
        ("random.Random(0).randrange(1000)", 864),  # an instance is left alone
    ],
)
def test_pythons_own_random_functions_draw_from_the_seed(game, draw, value):
    assert first(game, f"yield {{'x': {draw}}}", f"x == {value!r}").outcome == "passed"


def test_math_random_draws_from_the_seed(game, node):
    result = first(game, "yield { x: Math.random() };", f"x == {FIRST_DRAW!r}", "mjs")
    assert result.outcome == "passed"


@pytest.mark.parametrize("draw", ["getrandbits(32) % 2", "randint(0, 2**40 - 1) % 2"])
def test_the_low_bits_of_whole_numbers_vary(game, draw):
    sequence = game.sequence(f"while True: yield {{'x': random.{draw}}}")
    rules = {"even": {"uniform": "x", "by": "index % 2"}}
    assert game.records("even", sequence=sequence, rules=rules)["even"].outcome == "passed"


@pytest.mark.parametrize(
    "record",
    [
        "{'x': 3}",
        "dataclasses.make_dataclass('Pipe', ['x'])(3)",
        "__import__('types').SimpleNamespace(x=3)",
        "__import__('collections').namedtuple('Pipe', 'x')(3)",
    ],
)
def test_the_forms_of_a_record(game, record):
    assert first(game, f"yield {record}", "x == 3").outcome == "passed"
    assert first(game, f"yield {record}", "x == 4").outcome == "failed"


@pytest.mark.parametrize(
    "third",
    [
        {"py": "{'y': 1}", "mjs": "{ y: 1 }"},
        {"py": "{'x': float('nan')}", "mjs": "{ x: NaN }"},
        {"py": "{'x': [1]}", "mjs": "{ x: [1] }"},
        {"py": "{'x': 'text'}", "mjs": "{ x: 'text' }"},
    ],
    ids=["missing", "nan", "list", "text"],
)
def test_a_bad_record_names_the_transition_and_the_field(game, language, third):
    body = f'yield {{"x": 1}}; yield {{"x": 2}}; yield {third[language]};'
    results = game.records("any", sequence=game.sequence(body, language), transitions=3, rules=ANY)
    assert results["any"].outcome == "failed"
    assert "transition 3" in results["any"].message
    assert "x" in results["any"].message.replace("text", "")


def test_a_sequence_that_ends_early_fails(game, language):
    sequence = game.sequence('yield {"x": 1};', language)
    result = game.records("any", sequence=sequence, transitions=2, rules=ANY)["any"]
    assert (result.outcome, result.status) == ("failed", "ended-early")


def test_one_object_may_be_changed_and_yielded_again(game, language):
    body = {
        "py": "pipe = {'x': 0}\nwhile True: pipe['x'] += 1; yield pipe",
        "mjs": "const pipe = { x: 0 }; while (true) { pipe.x++; yield pipe; }",
    }[language]
    rules = {"rises": {"holds": "x == prev.x + 1"}}
    results = game.records("rises", sequence=game.sequence(body, language), rules=rules)
    assert results["rises"].outcome == "passed"


def test_extremes_finds_a_rare_fault_behind_state(game, language):
    body = {
        "py": """
            was_low = False
            while True:
                value = random.random()
                yield {'x': -1 if was_low and value > 0.999999 else 1}
                was_low = value < 0.5
        """,
        "mjs": """
            let wasLow = false;
            while (true) {
              const value = Math.random();
              yield { x: wasLow && value > 0.999999 ? -1 : 1 };
              wasLow = value < 0.5;
            }
        """,
    }[language]
    sequence = game.sequence(body, language)
    results = game.records(sequence=sequence, transitions=200, rules=ANY, extremes=True)
    assert {name: result.outcome for name, result in results.items()} == {
        "any": "passed",
        "determinism": "passed",
        "extremes": "failed",
    }


def test_randomness_of_its_own_fails_determinism(game):
    sequence = game.sequence("own = random.Random()\nwhile True: yield {'x': own.random()}")
    results = game.records("determinism", sequence=sequence, transitions=50, rules=ANY)
    assert results["determinism"].outcome == "failed"


def test_a_seed_sweep_over_a_sequence_that_draws_nothing_fails(game):
    sequence = game.sequence("while True: yield {'x': 1}")
    results = game.records(sequence=sequence, transitions=50, rules=ANY, sweep={"seed": [1, 2]})
    assert "failed" in {result.outcome for result in results.values()}


def test_extremes_says_when_it_had_nothing_to_search(game):
    sequence = game.sequence("while True: yield {'x': 1}")
    results = game.records("extremes", sequence=sequence, transitions=50, rules=ANY, extremes=True)
    assert results["extremes"].status == "nothing-to-search"
