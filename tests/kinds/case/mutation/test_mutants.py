import ast
import textwrap

import pytest

from pytest_failuremap._kinds.case.mutation.edits import edits_of
from pytest_failuremap._kinds.case.mutation.targets import statements_in_scope


def edits(source, entry="solve", ran=()):
    source = textwrap.dedent(source)
    return edits_of(source, statements_in_scope(ast.parse(source), entry, ran))


def mutated(*body):
    source = "def solve(a, b, c):\n" + "".join(f"    {line}\n" for line in body)
    return {" ".join(edit.added).strip().removeprefix("return ") for edit in edits(source)}


@pytest.mark.parametrize(
    ("expression", "wanted"),
    [
        ("a < b", {"a <= b", "a >= b"}),
        ("a is None", {"a is not None"}),
        ("a not in b", {"a in b"}),
        ("a - b", {"a + b", "b - a"}),
        ("a * b", {"a + b", "a / b"}),
        ("a and b", {"a or b", "a", "b"}),
        ("not a", {"a"}),
        ("0", {"1", "-1"}),
        ("-1", {"0", "-2"}),
        ("True", {"False"}),
        ('"cents"', {'""'}),
        ("a if b else c", {"a if True else c", "a if False else c"}),
        ("[x for x in a if x]", {"[x for x in a if True]"}),
        ("a[:b]", {"a[:b + 1]", "a[:b - 1]"}),
        ("range(a)", {"range(a + 1)", "range(a - 1)"}),
        ("f(a, b, c)", {"f(b, a, c)", "f(a, c, b)"}),
        ("min(a, b)", {"max(a, b)", "a", "b"}),
        ("abs(a)", {"a"}),
        ("a.strip()", {"a"}),
        ("sorted(a, key=b)", {"list(a)"}),
        ('f"{a:02}"', {'f"{a}"'}),
        ('f"é{a + b}!"', {'f"é{a - b}!"'}),
        ("a", set()),
    ],
)
def test_the_mutants_of_an_expression(expression, wanted):
    assert mutated(f"return {expression}") == wanted


def test_each_link_of_a_chain_is_mutated_and_dropped():
    assert {"a < b < c", "a <= b <= c", "a <= b", "b < c"} < mutated("return a <= b < c")


def test_statements():
    assert mutated("for x in a:", "    b.add(x)", "    break") == {"pass", "continue"}
    assert mutated("a += b") == {"a -= b", "pass"}


def test_precedence_is_kept():
    assert "(a + b) * c" in mutated("return a * b * c")
    assert "(-1) ** a" in mutated("return 0 ** a")


def test_literals_keep_their_spelling():
    assert "a != 0x10" in mutated("return a == 0x10")
    assert "\"é\" not in a or 'b'" in mutated("return \"é\" in a or 'b'")


@pytest.mark.parametrize(
    ("body", "equivalent"),
    [
        (["return a + 0"], "a - 0"),
        (["return a * 1"], "a / 1"),
        (["return a - a"], "a - a"),
        (["return max(a, b)"], "max(b, a)"),
        (["return abs(a - b)"], "abs(b - a)"),
        (["return a if a < b else b"], "a if a <= b else b"),
        (["return -a if a < 0 else a"], "-a if a <= 0 else a"),
        (["if a > b:", "    b = a"], "if a >= b:"),
        (["return 2 * 2"], "2 + 2"),
    ],
)
def test_the_obviously_equivalent_is_left_out(body, equivalent):
    assert mutated(*body)
    assert equivalent not in mutated(*body)


def test_what_does_not_decide_a_result_is_left_alone():
    source = '''
    @lru_cache(128)
    def solve(a: int | None) -> Literal[1]:
        """Docstring."""
        assert a > 0
        print("a is", a)
        logger.debug("a is %s", a)
        raise ValueError("no", 1)
    '''
    assert edits(source) == []


def test_an_edit_changes_only_its_own_lines():
    source = "class A:\n\tdef f(self, a):  # why\n\t\treturn (\n\t\t\tnot a  # so\n\t\t)\n\nB = 1\n"
    [edit] = edits(source, "A.f")
    assert (edit.line, edit.removed) == (4, ("\t\t\tnot a  # so",))
    assert edit.applied_to(source) == source.replace("not a", "a")


SHOP = """\
LIMIT = 1
rows = 2
N = 3
def unrelated(): return 4
def helper(): return LIMIT, 5
class Cart:
    def __init__(self): self.size = 6
    def total(self): return 7
    def other(self): return 8
def solve(rows): return helper(), Cart().total(), rows, N
"""


@pytest.mark.parametrize(
    ("entry", "ran", "lines"),
    [
        ("solve", (), {1, 3, 5, 7, 8}),
        ("Cart", (), {7, 8, 9}),
        ("Cart.other", (), {7, 9}),
        ("", (4,), {4}),
    ],
)
def test_only_what_the_repair_reaches_is_mutated(entry, ran, lines):
    assert {edit.line for edit in edits(SHOP, entry, ran)} == lines


def test_the_n_of_a_whole_script_is_the_case_s():
    assert {edit.line for edit in edits(f"{SHOP}observations = []\n", "solve", ())} == {1, 5, 7, 8}


def test_every_mutant_of_real_code_compiles_and_is_new():
    with open(textwrap.__file__, encoding="utf-8") as stream:
        source = stream.read()
    texts = [edit.applied_to(source) for edit in edits(source, "dedent")]
    assert len({source, *texts}) == len(texts) + 1 > 10
    for text in texts:
        compile(text, "<mutant>", "exec")
