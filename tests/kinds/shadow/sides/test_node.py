"""A side that runs in Node, and each way in which it can go wrong."""

import psutil
import pytest

ONE_GAME = {"games": 1}
NOTE_PID = """
    import { appendFileSync } from "node:fs";
    appendFileSync("pids", `${process.pid}\\n`);
"""


@pytest.fixture
def node(caches):
    return caches.use("mjs")


def pids(node):
    return [int(pid) for pid in (node.root / "pids").read_text().split()]


def odd(body):
    """An `apply` that does this on a full cache."""
    return f"""{NOTE_PID}
    export function odd(items, move) {{
      if (items.size === 2) {{ {body} }}
      return lru(items, move);
    }}
    """


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ("throw new TypeError('boom')", "exception", "threw TypeError: boom"),
        ("throw 'text'", "exception", "threw 'text'"),
        ("return Promise.reject(new Error('late'))", "exception", "threw Error: late"),
        ("for (const end = Date.now() + 20000; Date.now() < end; );", "timeout", "within 1 s"),
        ("return new Promise(() => {})", "timeout", "within 1 s"),
        ("process.exit(0)", "exited", "ended Node with code 0"),
        ("return NaN", "not-json", "cannot cross as JSON: NaN"),
        ("return { deep: [items] }", "not-json", "a value of type Map at deep.0"),
        ("return 1n", "not-json", "a value of type BigInt"),
        ("const loop = {}; loop.loop = loop; return loop", "not-json", "a circular reference"),
    ],
)
def test_a_fault_is_told_by_its_cause_and_leaves_no_process(node, body, status, words):
    failures = node.failures("", odd(body), apply="odd", playouts=ONE_GAME, timeout=1)
    game = failures["playout::game-1"]
    assert (game.status, words in game.message) == (status, True)
    assert "odd" in game.message
    assert {"move", "moves", "replay"} <= dict(game.details).keys()
    assert [pid for pid in pids(node) if psutil.pid_exists(pid)] == []


def test_a_throw_shows_its_own_stack(node):
    game = node.failures("", odd("null.x"), apply="odd")["playout::game-1"]
    (frame,) = dict(game.details)["raised"].splitlines()
    assert "odd" in frame
    assert "cases/cache.mjs:" in frame


def test_a_later_game_gets_a_new_node_after_an_exit(node):
    cache = odd("console.error('giving up'); process.exit(3)")
    failures = node.failures("", cache, apply="odd")
    assert [game.status for game in failures.values()] == ["exited", "exited"]
    assert dict(failures["playout::game-1"].details)["printed"] == "giving up"
    assert failures["playout::game-2"].tally["matched"] > 0


def test_printing_does_no_harm_and_one_process_serves_the_contract(node):
    cache = odd("console.log('{\"result\": 1}'); process.stdout.write('no line end')")
    assert not node.failures("", cache, apply="odd", must_catch={"fifo": "cache.mjs:fifo"})
    assert len(pids(node)) == 1


def test_what_a_failing_move_printed_is_shown(node):
    cache = odd("console.log('about to lie'); return 99")
    game = node.failures("", cache, apply="odd")["playout::game-1"]
    assert dict(game.details)["printed"] == "about to lie"


def test_values_are_compared_after_their_trip_as_json(node):
    model = "def seen(engine): return {1: (2.0, True)}"
    cache = """
        export const alike = () => ({ 1: [2, true], gone: undefined });
        export const unlike = () => ({ 1: [2, 1] });
    """

    def failures(name):
        sides = {"canonical": {"observe": "seen"}, "shadow": {"observe": f"cache.mjs:{name}"}}
        return node.failures(model, cache, **sides)

    assert not failures("alike")
    assert "canonical has True, shadow has 1" in failures("unlike")["playout::game-1"].message


def test_a_python_value_that_json_cannot_hold_is_named(node):
    game = node.failures("def view(pairs): return {'keys': set()}")["playout::game-1"]
    assert game.message == "what canonical view returned cannot cross as JSON: JSON has no set"


def test_the_canonical_side_and_all_that_judges_may_be_in_node(node):
    cache = """
        export function* moves(items) {
          for (const key of "abc") yield* [["get", key], ["put", key, 1]];
        }
        export const over = (items) => items.size > 2;
        export const kind = (move) => move[0];
        export const isSmall = (before, move, after) => Object.keys(after.state.items).length < 3;
        export const isHit = (before, move, after) => after.result !== null;
    """
    results = node.judge(
        "",
        cache,
        module="cache.mjs",
        canonical={"apply": "lru"},
        shadow={"start": "model.py:start", "apply": "model.py:apply", "observe": "model.py:view"},
        playouts={"over": "over"},
        kind_of="kind",
        invariants=["isSmall"],
        must_cover={"hit": "isHit"},
    )
    assert {result.outcome for result in results.values()} == {"passed"}
    assert results["playout::game-1"].tally["matched (get)"] > 0


def test_both_sides_may_be_in_node(node):
    cache = "export const moves = () => [...'abc'].flatMap((k) => [['get', k], ['put', k, 1]]);"
    failures = node.failures(
        "", cache, apply="fifo", module="cache.mjs", canonical={"apply": "lru"}
    )
    assert failures["playout::game-1"].status == "diverged"


@pytest.mark.parametrize(
    ("cache", "apply", "words"),
    [
        ("", "lur", "it exports no function `lur`"),
        ("export const = 1", "lru", "SyntaxError"),
        ("throw new Error('on import')", "lru", "Error: on import"),
        ("process.exit(0)", "lru", "ended Node with code 0"),
    ],
)
def test_a_module_that_cannot_be_loaded_is_named_with_its_place(node, cache, apply, words):
    game = node.failures("", cache, apply=apply)["playout::game-1"]
    assert game.status == "invalid"
    assert "lru.yaml:" in game.message
    assert words in game.message


def test_without_node_every_check_fails(node, monkeypatch):
    monkeypatch.setenv("PATH", "")
    results = node.judge()
    assert {result.outcome for result in results.values()} == {"failed"}
    assert "there is no `node` on PATH" in results["playout::game-1"].message


def viewing(expression):
    """The settings of a cache whose view holds one more value, and a model to match."""
    return {
        "cache": f"export const wide = (items) => ({{ ...view(items), more: {expression} }});",
        "shadow": {"observe": "cache.mjs:wide"},
        "canonical": {"observe": "wide"},
        "playouts": {"games": 1, "max_moves": 5},
    }


def outcome_of(node, python, javascript):
    settings = viewing(javascript)
    model = f"def wide(pairs): return {{**view(pairs), 'more': {python}}}"
    return node.judge(model, settings.pop("cache"), **settings)["playout::game-1"]


@pytest.mark.parametrize(
    ("python", "javascript", "status"),
    [
        ("1.1e17 * 1.15", "1.1e17 * 1.15", "matched"),
        ("[-2.0 ** 64]", "[-(2 ** 64)]", "matched"),
        ("2 ** 60", "2 ** 60", "matched"),
        ("2 ** 53 + 1", "2 ** 53 + 1", "diverged"),
        ("2.0 ** 60 + 256", "2 ** 60", "diverged"),
    ],
)
def test_large_numbers_agree_if_they_are_equal(node, python, javascript, status):
    assert outcome_of(node, python, javascript).status == status


@pytest.mark.parametrize(
    ("python", "body", "status"),
    [
        ("{}", "{ #hits = 1; }", "not-json"),
        ("{'n': 1}", "extends class { #hits = 1; } { n = 1; }", "not-json"),
        ("[]", "extends Array { #hits = 1; }", "not-json"),
        ("{}", "{ get hits() { return 1; } }", "not-json"),
        ("{'hits': 1}", "{ #hits = 1; toJSON() { return { hits: this.#hits }; } }", "matched"),
        ("{'n': '#fff'}", "{ n = '#fff'; #help() {} get size() { return 4; } }", "matched"),
    ],
)
def test_an_object_that_hides_fields_is_refused(node, python, body, status):
    result = outcome_of(node, python, f"new (class Counter {body})()")
    assert result.status == status
    assert ("a Counter with private fields" in result.message) == (status == "not-json")


@pytest.mark.parametrize("name", ["apply", "call", "toString"])
def test_what_every_function_has_is_no_export(node, name):
    result = node.judge("", "export default function other() {}", apply=name)["playout::game-1"]
    assert f"exports no function `{name}`" in result.message
