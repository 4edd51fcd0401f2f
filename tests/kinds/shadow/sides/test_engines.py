"""Sides that keep their own state."""

import re
import shlex
import sys

import pytest

from pytest_failuremap import InputError, load_shadow

GAMES = {"playout::game-1", "playout::game-2"}
ALWAYS = "def always(*arguments): return True\n"
WITH_CLOCK = """
    def view(pairs): return {"items": dict(pairs), "clock": 0}
    def always(*arguments): return True
"""
WITH_OTHER_CLOCK = "def view(items): return {'items': items, 'clock': 1}"


def hatch(**settings):
    return {"h": {"reason": "Meant.", "when": "always", **settings}}


def test_a_right_cache_passes_and_a_fifo_cache_is_caught(either):
    results = either.judge(must_catch={"fifo": f"cache.{either.language}:fifo"})
    assert results.keys() == GAMES | {"must-catch::no-op", "must-catch::fifo"}
    assert {result.outcome for result in results.values()} == {"passed"}
    assert results["playout::game-1"].tally["matched"] == 150
    assert [result.caught for result in results.values() if result.caught] == ["fifo"]


def test_a_fifo_cache_fails_with_a_short_game_that_replays(either, cli):
    failure = either.failures(apply="fifo")["playout::game-1"]
    rows = dict(failure.details)
    assert failure.status == "diverged"
    assert re.findall("get|put", rows["moves"]) == ["put", "put", "get", "put"]
    ran = cli(*shlex.split(rows["replay"])[1:])
    assert ran.code == 1
    assert ran.out.index("4. ('put'") < ran.out.index("FAILED")


@pytest.mark.parametrize("seed", range(8))
def test_a_cache_that_shows_only_results_is_shrunk_as_far_as_can_be(caches, seed):
    blind = "def view(engine): return {}"
    playouts = {"games": 1, "max_moves": 1000, "seed": seed}
    failure = caches.failures(blind, blind, apply="fifo", playouts=playouts)["playout::game-1"]
    assert "on result:" in failure.message
    assert len(dict(failure.details)["moves"].splitlines()) == 5


def test_results_are_compared_whatever_the_fields(caches):
    cache = "def quiet(items, move): lru(items, move)"
    failure = caches.failures("", cache, apply="quiet", fields=["items"])["playout::game-1"]
    assert re.search(r"on result: canonical has \d, shadow has None", failure.message)


@pytest.mark.parametrize(
    "settings", [{"fields": ["items"]}, {"hatches": hatch(excuses=["clock"])}], ids=str
)
def test_paths_start_inside_the_state(caches, settings):
    assert not caches.failures(WITH_CLOCK, WITH_OTHER_CLOCK, **settings)
    assert caches.failures(WITH_CLOCK, WITH_OTHER_CLOCK, apply="fifo", **settings).keys() >= GAMES


def test_a_hatch_may_reconcile_the_result_of_a_query(caches):
    model = """
        def is_miss(before, move, canonical, shadow):
            return move[0] == "get" and move[1] not in before["state"]["items"]
        def as_none(before, move, shadow):
            shadow["result"] = None
    """
    cache = """
        def minus_one(items, move):
            return -1 if move[0] == "get" and move[1] not in items else lru(items, move)
    """
    hatches = hatch(when="is_miss", reconcile="as_none")
    assert not caches.failures(model, cache, apply="minus_one", hatches=hatches)


def test_a_hatch_for_the_whole_state_fails_even_though_results_are_compared(caches):
    failures = caches.failures(WITH_CLOCK, WITH_OTHER_CLOCK, hatches=hatch(excuses=["*"]))
    assert list(failures) == ["must-catch::no-op"]
    assert "the hatch h excuses a shadow that does nothing" in failures["must-catch::no-op"].message


def test_sides_that_show_nothing_fail_the_no_op_check(caches):
    code = "def view(engine): return {}\ndef apply(engine, move): pass"
    assert list(caches.failures(code, code, apply="apply")) == ["must-catch::no-op"]


def test_invariants_get_results_and_states_and_the_first_result_is_none(either):
    model = """
        SEEN = []
        def spy(before, move, after): return SEEN.append((before, after)) is None
        def scenarios(): return {"hit": [("put", "a", 1), ("get", "a")]}
    """
    assert not either.failures(model, invariants=["spy"], scenarios="scenarios", playouts=None)
    empty, filled = {"items": {}}, {"items": {"a": 1}}
    assert [
        ({"result": None, "state": empty}, {"result": None, "state": filled}),
        ({"result": None, "state": filled}, {"result": 1, "state": filled}),
    ] == sys.modules["cases.model"].SEEN


def test_a_scenario_is_a_list_of_moves(either, cli):
    model = """
        def scenarios():
            return {"evict": [("put", "a", 1), ("put", "b", 1), ("get", "a"), ("put", "c", 1)]}
    """
    failure = either.failures(model, apply="fifo", scenarios="scenarios")["scenario::evict"]
    assert dict(failure.details)["where"] == "scenario evict, move 4"
    assert cli("replay", "lru", "--scenario=evict").code == 1


def test_an_engine_is_never_copied_and_moves_is_given_it(caches):
    model = """
        import threading
        class Locked(list):
            def __init__(self): self.lock = threading.Lock()
        start, offered = Locked, moves
        def moves(pairs):
            with pairs.lock:
                return offered(pairs)
    """
    assert caches.failures(model, apply="fifo")["playout::game-1"].status == "diverged"


def test_two_sides_that_share_an_engine_fail(caches):
    model = "ONE = []\ndef start(): return ONE"
    shadow = {"start": "start", "apply": "apply", "observe": "view"}
    assert caches.failures(model, shadow=shadow)["playout::game-1"].status == "shared-engine"


def test_an_observe_that_returns_nothing_fails(caches):
    code = "def view(engine): pass"
    assert caches.failures(code, code)["playout::game-1"].status == "no-state"


STRICT_MODEL = """
    lenient = apply
    def apply(pairs, move):
        if move[0] == "get":
            dict(pairs)[move[1]]
        return lenient(pairs, move)
"""
STRICT_CACHES = {
    "py": """
        def strict(items, move):
            if move[0] == "get" and move[1] not in items:
                {spoil}
                raise IndexError(move[1])
            return lru(items, move)
    """,
    "mjs": """
        export function strict(items, move) {{
          if (move[0] !== "get" || items.has(move[1])) return lru(items, move);
          {spoil}
          throw new RangeError(move[1]);
        }}
    """,
}


@pytest.mark.parametrize(
    ("apply", "spoil", "listed", "words"),
    [
        ("strict", "", True, None),
        ("strict", "items.clear()", True, "diverged from apply on state.items"),
        ("lru", "", True, "raised KeyError, but shadow cache"),
        ("strict", "", False, "Error: "),
    ],
    ids=["both-refuse", "half-made", "one-refuses", "not-listed"],
)
def test_each_side_has_its_own_rejects(either, apply, spoil, listed, words):
    error = {"py": "IndexError", "mjs": "RangeError"}[either.language]
    rejects = {"canonical": ["KeyError"], "shadow": [error] if listed else []}
    cache = STRICT_CACHES[either.language].format(spoil=spoil)
    game = either.judge(STRICT_MODEL, cache, apply=apply, rejects=rejects)["playout::game-1"]
    if words:
        assert (game.outcome, words in game.message) == ("failed", True)
    else:
        assert (game.outcome, game.tally["rejected"] > 0) == ("passed", True)


def test_a_known_bad_apply_is_not_credited_with_the_real_ones_fault(caches):
    failures = caches.failures(apply="fifo", must_catch={"same": "cache.py:fifo"})
    assert failures["must-catch::same"].status == "not-caught"


def test_a_known_bad_apply_that_raises_is_no_catch(caches):
    failures = caches.failures("def bad(*arguments): 1 / 0", must_catch={"bad": "bad"})
    assert (failures["must-catch::bad"].status, failures["must-catch::bad"].caught) == (
        "exception",
        "",
    )


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"applies": "always"}, "`applies` does not go with engines"),
        ({"mutates_input": True}, "`mutates_input` does not go with engines"),
        ({"playouts": {"start": "start"}}, "`start` does not go with engines"),
        ({"shadow": "apply"}, "`shadow` is a function, but `canonical` is a mapping"),
        ({"shadow": {"observe": None}}, "`observe` is missing"),
        ({"shadow": {"traces": "*.jsonl"}}, "`start` does not go with `traces`"),
        ({"shadow": {"apply": "cache.mjs:lru"}}, "cannot reach the shadow engine in Python"),
        ({"canonical": "apply", "shadow": "c.mjs:f", "playouts": None}, "runs in Node"),
        ({"scenarios": "always"}, "returned a bool, not a mapping"),
        ({"scenarios": "empty"}, "something other than a list of one or more moves"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(caches, changes, words):
    with pytest.raises(InputError, match=r"lru\.yaml:\d+") as raised:
        caches.judge(ALWAYS + "def empty(): return {'a': []}", **changes)
    assert words in str(raised.value)


def test_load_shadow_refuses_engines(caches):
    with pytest.raises(InputError, match="`load_shadow` does not go with engines"):
        load_shadow(caches.write())
