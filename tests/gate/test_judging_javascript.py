"""The rule of test_judging_code.py in JavaScript. In each row, `111` becomes `2222`."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_failuremap._source.digests.javascript import js_fingerprint
from pytest_failuremap._usage.outlines.javascript import outline_javascript

IMPORT = 'import * as lib from "./lib.mjs";'
BOARD = """export class Board {{
  static SIZE = {size}; turn = {turn};
  move() {{ this.turn = {move}; }}
  get count() {{ return {count}; }}
}}"""
ON_BOARD = ("new lib.Board().count, lib.Board.SIZE, new lib.Board().turn", "new lib.Board().move()")
FACTORY = "export const make = () => ({{ move() {{ return {0}; }}, look: () => {1} }});"
ACCESSORS = "export class A {{ get x() {{ return {0}; }} set x(value) {{ this.y = {1}; }} }}"
ON_ACCESSORS = ("new lib.A().x", "new lib.A().x = 1")
WRAPPED = """export const M = (function () {{
  var WANT = {0}, SPEED = {1};
  function look() {{ return WANT; }}
  return {{ look, move: () => SPEED + WANT }};
}})();"""
ON_WRAPPED = ("lib.M.look()", "lib.M.move()")
READS = """import fs from "node:fs";
const read = () => fs.readFileSync(new URL("n.txt", import.meta.url));"""


def board(edited):
    members = ("size", "turn", "move", "count")
    return BOARD.format(**{name: 111 if name == edited else 0 for name in members})


# The source of `lib`, what the judge runs, what the code under test runs, and whether it is free.
ROWS = {
    "a helper": ("export const f = () => 111;", "lib.f()", "", False),
    "after a regular expression": (r"export const f = () => [/\//g, 111];", "lib.f()", "", False),
    "a shared constant": ("const N = 111; export { N as WANT };", "lib.WANT", "lib.WANT", False),
    "what makes a constant": ("const f = () => 111; export const W = f();", "lib.W", "", False),
    "what fills a table": ("export const W = new Map(); W.set(0, 111);", "lib.W", "", False),
    "a default export": ("export default { n: 111 };", "lib.default.n", "", False),
    "a getter": (board("count"), *ON_BOARD, False),
    "a static constant": (board("size"), *ON_BOARD, False),
    "a closure": (FACTORY.format(0, 111), "lib.make().look()", "lib.make().move()", False),
    "a namesake of a method": (
        "export class A { get() { return 111; } }\nexport class B { get() {} }",
        "new lib.A().get()",
        "new lib.B().get()",
        False,
    ),
    "a name that is also local": (
        "const n = 111;\nexport function f() { { const n = 0; } return n; }",
        "lib.f()",
        "",
        False,
    ),
    "one that the engine only names": (
        "export const f = () => 111;",
        "lib.f()",
        "0 && lib.f()",
        False,
    ),
    "a getter whose setter the engine runs": (ACCESSORS.format(111, 0), *ON_ACCESSORS, False),
    "a constant of a wrapped module": (WRAPPED.format(111, 0), *ON_WRAPPED, False),
    "the engine's constant there": (WRAPPED.format(0, 111), *ON_WRAPPED, True),
    "a setter": (ACCESSORS.format(0, 111), *ON_ACCESSORS, True),
    "a shared helper": ("export const f = () => 111;", "lib.f()", "lib.f()", True),
    "a constant of the engine": ("export const N = 111, W = 0;", "lib.W", "lib.N", True),
    "its table": ("export const T = new Map(); T.set(0, 111);", "", "lib.T.get(0)", True),
    "a comment": ("export const f = () => /* 111 */ 0; // 111", "lib.f()", "", True),
    "a method of the engine": (board("move"), *ON_BOARD, True),
    "its first state": (board("turn"), *ON_BOARD, True),
    "its closure": (FACTORY.format(111, 0), "lib.make().look()", "lib.make().move()", True),
    "its method in an object": (
        "export const é = { move() { return 'ü😀' + 111; }, look() { return 0; } };",
        "lib.é.look()",
        "lib.é.move()",
        True,
    ),
    "a namesake of a parameter": (
        "export const n = 111;\nexport const f = ({ n }) => n;",
        "lib.f({})",
        "",
        True,
    ),
}


@pytest.mark.parametrize(
    ("kind", "row"),
    [
        *(("shadow", row) for row in ROWS),
        *(("fairness", row) for row in ("a getter", "a shared helper")),
    ],
)
def test_another_file_is_compared_definition_by_definition(judged, kind, row):
    lib, judge, tested, is_free = ROWS[row]
    repo = judged(kind, IMPORT, judge, tested, {"cases/lib.mjs": lib}, "mjs")
    repo.edit("cases/lib.mjs", "111", "2222")
    said = repo.passes() if is_free else repo.fails()
    assert ("what it judges by in cases/lib.mjs changed" in said) != is_free


@pytest.mark.parametrize("suffix", ["mjs", "cjs"])
@pytest.mark.parametrize(
    "row",
    [
        "after a regular expression",
        "a getter",
        "what fills a table",
        "a shared helper",
        "a method of the engine",
        "its table",
    ],
)
def test_so_is_the_judges_own_file(judged, suffix, row):
    lib, judge, tested, is_free = ROWS[row]
    code = [text.replace("export ", "").replace("lib.", "") for text in (lib, judge, tested)]
    repo = judged("shadow", *code, {}, suffix)
    repo.edit(f"cases/game.{suffix}", "111", "2222")
    assert repo.gate().ret == (0 if is_free else 1)


@pytest.mark.parametrize("kind", ["fairness", "shadow"])
def test_commonjs(judged, kind):
    lib = "exports.WANT = 1;\nexports.move = () => 5;\nexports.look = () => exports.WANT;"
    imports = 'const { look } = require("./lib");\nconst lib = require("./lib");'
    repo = judged(kind, imports, "look()", "lib.move()", {"cases/lib.js": lib}, "cjs")
    repo.edit("cases/lib.js", "5", "66")
    repo.edit("cases/game.cjs", "{ start, apply,", "{ start, more: 1, apply,")
    repo.passes()
    repo.edit("cases/lib.js", "1", "22")
    assert "cases/lib.js changed: WANT" in repo.fails()


@pytest.mark.parametrize(
    ("imports", "judge", "tested", "is_free"),
    [
        (READS, "read()", "", False),
        (READS, "", "read()", True),
        (f"{READS}\nconst WANT = read();", "WANT", "", False),
        (f"{READS}\nconst LEVEL = read();", "", "LEVEL", True),
        ('import want from "./n.json" with { type: "json" };', "want", "", False),
    ],
)
def test_data_is_compared_if_a_judge_reads_it(judged, imports, judge, tested, is_free):
    files = {"cases/n.txt": "1", "cases/n.json": "1"}
    repo = judged("shadow", imports, judge, tested, files, "mjs")
    for name in files:
        repo.write(name, "2")
    assert repo.gate().ret == (0 if is_free else 1)


def test_compiled_code_is_compared_in_its_source(empty_repo, judged):
    empty_repo.append(".gitignore", "compiled\n")
    source = "export const look = (): number => 1;\nexport const go = (): number => 5;\n"
    files = {"src/lib.ts": source, "compiled/lib.mjs": source.replace(": number", "")}
    imports = 'import { look, go } from "../compiled/lib.mjs";'
    repo = judged("shadow", imports, "look()", "go()", files, "mjs")
    repo.edit("src/lib.ts", "5", "66")
    repo.edit("src/lib.ts", "number", "unknown")
    repo.passes()
    repo.edit("src/lib.ts", "1", "22")
    assert "src/lib.ts changed: look" in repo.fails()


SOURCE = "const half = () => 1;\nexport const look = () => half();\nexport const go = () => 5;\n"


@pytest.mark.parametrize("holds_the_judge", [False, True])
def test_a_bundle_is_compared_in_the_namesakes_of_its_source(empty_repo, judged, holds_the_judge):
    empty_repo.append(".gitignore", "dist\n")
    files = {"src/rules.js": SOURCE, "dist/all.mjs": SOURCE}
    imports = 'import { look, go } from "../dist/all.mjs";'
    repo = judged("shadow", imports, "look()", "go()", files, "mjs")
    if holds_the_judge:
        repo.edit("cases/game.mjs", imports, "")
        repo.move("cases/game.mjs", "src/game.js")
        repo.append("dist/all.mjs", repo.read("src/game.js"))
        repo.edit("cases/X.yaml", "game.mjs", "../dist/all.mjs")
        repo.branch()
    for name in files:
        repo.edit(name, "5", "66")
    assert "not compared" not in repo.passes()
    for name in files:
        repo.edit(name, "1", "22")
    assert "src/rules.js changed: half" in repo.fails()


def test_an_edit_behind_a_minified_bundle_needs_a_waiver(empty_repo, judged, follow_remedy):
    empty_repo.append(".gitignore", "dist\n")
    files = {"src/rules.js": SOURCE, "dist/all.mjs": SOURCE.replace("half", "q")}
    imports = 'import { look, go } from "../dist/all.mjs";'
    repo = judged("shadow", imports, "look()", "go()", files, "mjs")
    repo.passes()
    repo.edit("src/rules.js", "1", "22")
    said = repo.fails()
    assert "could not tell whether the edit to src/rules.js" in said
    follow_remedy(said)
    repo.passes()


def test_a_long_game_is_judged_like_a_short_one(judged):
    lib = """
        export class A {
          static calls = 0;
          move() { if (++A.calls === 1700) this["la" + "te"](); }
          late() { return 5; }
          look() { if (A.calls === 1800) this.rare(); }
          rare() { return 111; }
        }
    """
    calls = ("new lib.A().look()", "new lib.A().move()")
    repo = judged("shadow", IMPORT, *calls, {"cases/lib.mjs": lib}, "mjs")
    repo.edit("cases/X.yaml", "max_moves: 3", "max_moves: 2000")
    repo.branch()
    repo.edit("cases/lib.mjs", "return 5", "return 66")
    repo.edit("cases/lib.mjs", "111", "2222")
    assert "changed: A.rare\n" in repo.fails()


def digest(source, suffix=".mjs"):
    return outline_javascript(source.encode(), suffix).digest("f")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/ /", "/  /"),
        ("/[/]/.test(a) // 1\n + 1", "/[/]/.test(a) // 1\n + 2"),
        ("/'/.test(a) || '1'", "/'/.test(a) || '2'"),
        ("`a ${`//`} 1`", "`a ${`//`} 2`"),
        ("{ return 1 }", "{ return\n1 }"),
        ("{ for (a;;) b() }", "{ for (;a;) b() }"),
        ("a / 1 /* c */ / 2", "a / 1 /* c */ / 3"),
    ],
)
def test_no_code_is_lost_in_the_spelling(one, other):
    assert digest(f"const f = (a) => {one}") != digest(f"const f = (a) => {other}")


def test_layout_quotes_line_ends_and_types_are_lost():
    plain = digest("function f(a) { return ['x', a]; }")
    assert digest('\ufefffunction f(a: number): X {\r\n  return ["x", a,]\r\n}', ".ts") == plain


def test_all_of_a_file_counts_if_it_cannot_be_parsed():
    outline = outline_javascript(b"const f = (; // 1", ".mjs")
    assert outline.providers("f") == ["the whole file"]


@given(
    st.text("ab /*'\"`{}$", min_size=1, max_size=8),
    st.sampled_from(["/x{}/", "`{}`", "'{}'", "a /{}/ 2"]),
)
def test_code_after_any_literal_counts(body, form):
    literal = form.format(body)
    sources = [f"const f = (a) => [{literal},\n{number}];" for number in (1, 2)]
    assert len({js_fingerprint(Path("a.mjs"), source, "f") for source in sources}) == 2


def test_the_digest_that_waivers_hold_stays_as_it_is():
    source = """import { keys } from './keys.js'
        const SIZE = 2; // of the cache
        export const view = (items) => ({ [keys(items)]: `${SIZE}`, rest: /a+/.test(...items), })
        export function apply(items) { return items.size >= SIZE }
    """
    pinned = "865cac37d896c1f872fb3991796485c7d96662379d417cf89fa05ab7bd5f6332"
    assert js_fingerprint(Path("a.mjs"), source, "view") == pinned


@pytest.mark.parametrize(
    ("front", "lib"),
    [
        ('module.exports = { ...require("./lib") };', "exports.WANT = 1;"),
        ('const lib = require("./lib");\nmodule.exports = { ...lib };', "exports.WANT = 1;"),
        ('module.exports = require("./lib");', "exports.WANT = 1;"),
        ('Object.assign(exports, require("./lib"));', "exports.WANT = 1;"),
        (
            'module.exports = class extends require("./lib") {};',
            "module.exports = class { static WANT = 1; };",
        ),
    ],
    ids=["spread", "spread by name", "whole", "assigned", "base class"],
)
def test_a_constant_is_followed_through_a_module_that_passes_it_on(judged, front, lib):
    files = {"cases/front.js": front, "cases/lib.js": lib}
    repo = judged("shadow", 'const front = require("./front");', "front.WANT", "", files, "cjs")
    repo.append("cases/lib.js", "\nmodule.exports.unused = 5;")
    repo.passes()
    repo.edit("cases/lib.js", "1", "22")
    assert "cases/lib.js changed" in repo.fails()
