import os
import shutil
import sys

import pytest

from pytest_failuremap._kinds.fairness.judges.evidence import write_evidence

pytestmark = pytest.mark.usefixtures("node")

PLAIN = {"draws": None, "continuation": None}


@pytest.fixture
def in_typescript(game, root, typescript):
    for name in ("obstacle-path.ts", "unfair.ts"):
        shutil.copy(root / "examples" / "typescript" / name, game.folder)
    return "obstacle-path.ts:nextCenter"


def test_python_and_typescript_write_the_same_20_000_transitions(game, in_typescript):
    write_evidence(game.contract(transitions=20_000).runs, game.folder / "py")
    contract = game.contract(transitions=20_000, generator=in_typescript)
    write_evidence(contract.runs, game.folder / "ts")
    python, typescript = ((game.folder / f / "transitions.csv").read_bytes() for f in ("py", "ts"))
    assert python.count(b"\n") == 20_001
    assert python.splitlines(True) == typescript.splitlines(True)


@pytest.mark.usefixtures("in_typescript")
def test_both_languages_fail_in_the_same_words(game):
    python, typescript = (
        game.judge("continuation", "extremes", generator=generator, extremes=True)
        for generator in ("unfair.py:no_guard", "unfair.ts:noGuard")
    )
    assert python["extremes"].status == "violation"
    assert python == typescript


@pytest.mark.parametrize(
    ("generator", "source"),
    [
        ("path.mjs", "export default () => 336;"),
        ("path.cjs:next", "const all = { next: () => 336 }; module.exports = all;"),
        ("é path.mjs:next", "export const next = (a) => a === null || a === 336 ? 336 : NaN;"),
        (
            "noisy.mjs:next",
            """import { writeSync } from "node:fs";
            setInterval(() => {}, 1000);
            export const next = () => (console.log("{}"), writeSync(1, "[1]"), 336);""",
        ),
    ],
)
def test_kinds_of_module(game, generator, source):
    game.write(generator.partition(":")[0], source)
    assert game.failures("bounds", generator=generator, transitions=50, **PLAIN) == {}


@pytest.mark.parametrize(
    ("source", "status", "words"),
    [
        ("export const next = () => NaN;", "not-finite", "transition 1 the generator returned NaN"),
        ("export const next = () => '336';", "not-a-number", "returned '336'"),
        ("export const next = async () => 336;", "not-a-number", "returned a Promise"),
        ("export const next = () => { throw Error('no'); };", "exception", "threw Error: no"),
        ("export const next = () => process.exit(0);", "exited", "ended Node with code 0"),
        ("export const next = () => { for (;;); };", "timeout", "made no progress"),
        ("export const other = () => 1;", "invalid", "exports no function `next`"),
        ("export const next = (;", "invalid", "did not load: SyntaxError"),
        ("process.exit(0);", "invalid", "did not load: it ended Node"),
    ],
)
def test_faults(game, source, status, words):
    game.write("path.mjs", source)
    timeout = 1 if status == "timeout" else None
    result = game.judge("bounds", generator="path.mjs:next", timeout=timeout)["bounds"]
    assert (result.outcome, result.status) == ("failed", status)
    assert words in result.message


def test_math_random_is_caught(game):
    game.write("path.mjs", "export const next = () => 336 + Math.random();")
    assert set(game.failures(generator="path.mjs:next", **PLAIN)) == {"determinism"}


def test_without_node(game, monkeypatch):
    game.write("path.mjs", "export const next = () => 336;")
    monkeypatch.setenv("PATH", str(game.folder))
    assert "no `node` on PATH" in game.failures(generator="path.mjs:next")["bounds"].message


@pytest.mark.skipif(sys.platform == "win32", reason="wraps Node in a shell script")
class TestThroughAWrapper:
    @pytest.fixture
    def wrap(self, game, node, monkeypatch):
        def wrap(options=""):
            script = f'#!/bin/sh\necho run >> "{game.folder}/runs"\nexec "{node}" {options} "$@"\n'
            game.write("bin/node", script)
            (game.folder / "bin" / "node").chmod(0o755)
            monkeypatch.setenv("PATH", str(game.folder / "bin"), prepend=os.pathsep)

        return wrap

    def test_one_process_serves_a_run(self, game, wrap):
        wrap()
        game.write("path.mjs", "export const next = () => 336;")
        assert (
            game.failures("bounds", "max-step", generator="path.mjs:next", transitions=9000) == {}
        )
        assert (game.folder / "runs").read_text() == "run\n"

    def test_a_node_that_cannot_strip_types_says_so(self, game, in_typescript, wrap):
        wrap("--no-experimental-strip-types")
        result = game.failures("bounds", generator=in_typescript)["bounds"]
        assert "cannot run TypeScript" in result.message
        assert "22.18" in dict(result.details)["remedy"]
