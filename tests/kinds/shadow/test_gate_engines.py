"""What the gate is told about engines, traces, and the keys that both forms share."""

import json
import shutil
import subprocess

import pytest

from pytest_failuremap._kinds.shadow.contract import ShadowContract

MORE = """
def one(*arguments): return True
def two(*arguments): return False
"""
BUG = {"known_bugs": {"late": {"reason": "Soon.", "when": "one"}}}
COVER = {"must_cover": {"hit": "one"}}
LINE = '{"move": ["get", "a"], "result": null}\n'


def traces(pattern="traces/*.jsonl", **texts):
    return {
        "shadow": {"traces": pattern, "start": None, "apply": None, "observe": None},
        "playouts": None,
        "files": {f"traces/{name}.jsonl": text for name, text in texts.items()},
    }


def edit(file, old, new, **settings):
    return {"edit": (file, old, new), **settings}


@pytest.fixture
def changes(caches, counting):
    """The cache is in JavaScript, which the gate reads without Node."""
    caches.language = "mjs"

    def terms(edit=None, **settings):
        shutil.rmtree(caches.root / "cases", ignore_errors=True)
        path = caches.write(MORE, **settings)
        if edit:
            file = path.with_name(edit[0])
            assert edit[1] in file.read_text()
            file.write_text(file.read_text().replace(*edit[1:]))
        return json.loads(json.dumps(counting.read(path).terms()))

    def changes(before, after):
        found = ShadowContract.compare(terms(**before), terms(**after))
        return [(change.text, change.weakens) for change in found]

    return changes


FIFO = {"must_catch": {"fifo": "cache.mjs:fifo"}}
NO_MODULE = {
    "module": None,
    "canonical": {"start": "model.py:start", "apply": "model.py:apply", "observe": "model.py:view"},
    "playouts": {"moves": "model.py:moves"},
}
FUNCTIONS = {"canonical": "one", "shadow": "two", "playouts": None}


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ({}, {"apply": "fifo"}, "`shadow.apply` now names cases/cache.mjs:fifo"),
        ({}, {"canonical": {"start": "one"}}, "`canonical.start` now names cases/model.py:one"),
        ({}, {"canonical": {"observe": "one"}}, "`canonical.observe` now names one"),
        ({}, edit("model.py", '{"items": dict(pairs)}', "{}"), "`canonical.observe` changed"),
        ({}, edit("cache.mjs", "Object.fromEntries(items)", "0"), "`shadow.observe` changed"),
        ({}, {"shadow": {"start": "start", "apply": "apply", "observe": "view"}}, "same engine"),
        (NO_MODULE, edit("model.py", '"abc"', '"a"', **NO_MODULE), "`playouts.moves` changed"),
        (FIFO, edit("cache.mjs", '=== "get"', '=== "put"', **FIFO), "entry fifo changed"),
        ({}, FUNCTIONS, "it now compares two functions, not two engines"),
        ({}, traces(a=LINE), "it now compares an engine with traces, not two engines"),
        (
            {},
            {"rejects": {"shadow": ["Error"]}},
            "`rejects` changed from nothing to Error (shadow)",
        ),
        ({}, BUG, "the known bug late was added"),
        (BUG, edit("model.py", "True", "1", **BUG), "`when` of the known bug late changed"),
        (COVER, {}, "the `must_cover` entry hit was dropped"),
        (COVER, edit("model.py", "True", "1", **COVER), "`must_cover` entry hit changed"),
        ({"playouts": {"depth": 3}}, {"playouts": {"depth": 2}}, "`depth` fell from 3 to 2"),
        ({"playouts": {"depth": 3}}, {}, "`depth` fell from 3 to 0"),
        (traces(a=LINE, b=LINE * 2), traces(a=LINE), "the trace b.jsonl was dropped"),
        (traces(a=LINE), traces(), "the trace a.jsonl was dropped"),
        (
            traces(a=LINE, b=LINE * 2),
            traces("traces/a*", a=LINE, b=LINE * 2),
            "b.jsonl was dropped",
        ),
        (traces(a=LINE), traces(a=LINE.replace("null", "1")), "the trace a.jsonl changed"),
        (traces(a=LINE), traces(a=LINE.replace("result", "note")), "the trace a.jsonl changed"),
    ],
)
def test_weakenings(changes, before, after, words):
    assert any(words in text and weakens for text, weakens in changes(before, after))


@pytest.mark.parametrize(
    ("before", "after", "news"),
    [
        (BUG, {}, "the known bug late is no longer excused"),
        ({}, COVER, "new `must_cover` entry hit"),
        ({}, {"playouts": {"depth": 2}}, "`depth` rose from 0 to 2"),
        (traces(a=LINE), traces(a=LINE, b=LINE * 2), "new trace b.jsonl"),
    ],
)
def test_good_news(changes, before, after, news):
    assert changes(before, after) == [(news, False)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, edit("model.py", "del pairs[:-CAPACITY]", "pairs[:-CAPACITY] = []")),
        (FIFO, edit("cache.mjs", "items.size > 2", "items.size >= 3", **FIFO)),
        ({}, edit("cache.mjs", "new Map()", "new Map([])")),
        ({}, edit("cache.mjs", "export const view =", "// As data.\nexport const view\n  =")),
        ({}, {"kind_of": "one", "show": {"move": "one", "state": "two"}}),
        (BUG, {"known_bugs": {"late": {"reason": "Other words.", "when": "one"}}}),
        (traces(a=LINE), traces(renamed=LINE)),
        (traces(a=LINE), traces(a='\r\n{"result":null,"move":["get","a"],"at":1}\r\n')),
    ],
)
def test_free_changes(changes, before, after):
    assert changes(before, after) == []


def test_the_gate_lists_the_traces_of_the_base(caches, pytester, require):
    require(shutil.which("git"), "git")
    put = '{"move": ["put", "a", 1], "state": {"items": {"a": 1}}}\n'
    path = caches.write(**traces(a=put, b=put + put))
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for words in (["init", "-q", "-b", "main"], ["add", "."], ["commit", "-qm", "Base"]):
        subprocess.run(["git", *identity, *words], check=True)
    gate = ("--failuremap", "cases", "--failuremap-gate=main")
    assert pytester.runpytest(*gate).ret == 0
    (path.parent / "traces/b.jsonl").unlink()
    result = pytester.runpytest(*gate)
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*the trace b.jsonl was dropped*"])
