import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_failuremap._kinds.case.scoring.child.reply.extract import extract, plain_code

HEAD = "def solve(x):\n"
RIGHT = "def solve(x):\n    return 2 * x\n"
WRONG = "def solve(x):\n    return x\n"
BODY = "    y = x\n    if x:\n        y += x\n    return y\n"
DRAFT = f"Maybe:\n```python\n{WRONG}```\nNo, that isn't it.\n"

REPLIES = {
    "a function": RIGHT,
    "a body": "    return 2 * x\n",
    "a body with tabs": "\ty = 2 * x\n\treturn y",
    "a body after a comment": "# doubles\n    return 2 * x\n",
    "a flush body": "y = 2 * x\nreturn y",
    "a stripped body": "y = 2 * x\n    return y",
    "a body and a helper": "    return twice(x)\n\ndef twice(x):\n    return 2 * x\n",
    "a body that closes a fence": "    return 2 * x\n```\nThat doubles it.",
    "a function that closes a fence": f"{RIGHT}```\nThat doubles it.",
    "an indented function": "  def solve(x):\n      return 2 * x\n",
    "a lambda": "solve = lambda x: 2 * x",
    "fenced docstring": f'def solve(x):\n    """\n```python\n{WRONG}```\n"""\n    return 2 * x',
    "one block": f"Here it is:\n\n```python\n{RIGHT}```\n\nIt doubles.",
    "the last of two": f"The bug:\n```python\n{WRONG}```\nThe fix:\n```py\n{RIGHT}```",
    "an example after": f"```python\n{RIGHT}```\nUse:\n```python\nprint(solve(input()))\n```",
    "an example within": f"```python\n{RIGHT}assert solve(1) == 3\nprint(solve(input()))\n```",
    "other languages": f"```\n{RIGHT}```\n```diff\n-{WRONG}```\n```text\n{WRONG}```",
    "cut off": f"Sure:\n```python\n{RIGHT}",
    "tildes": f"~~~python\n{RIGHT}~~~",
    "windows": f"\ufeffSo:\n```Python\n{RIGHT}```\n".replace("\n", "\r\n"),
    "in a list": "1. Fix:\n   ```python\n   def solve(x):\n       return 2 * x\n   ```\n",
    "a fence after prose": f"Here it is: ```python\n{RIGHT}```",
    "prose, a function and a lone fence": f"It doubles.\n\n{RIGHT}```",
    "prose, a body and a lone fence": f"It doubles.\n\n{BODY}```\nDone.",
    "a lone fence that names Python": f"It doubles.\n{RIGHT}```python\n",
    "a lone fence, then an example": f"So:\n{RIGHT}```\nUse:\n```python\nprint(solve(y))\n```",
    "a lone fence, then a bare example": f"So:\n{RIGHT}```\nUse:\n```\nprint(solve(y))\n```",
    "a draft, then a lone fence": f"{DRAFT}{RIGHT}```",
    "a lone fence, then the answer": f"Not this:\n{WRONG}```\n{RIGHT}",
    "only the example is fenced": f"So:\n{RIGHT}\nUse:\n```python\nprint(solve(y))\n```",
    "a stray fence before the block": f"```\nHere:\n```python\n{RIGHT}```",
    "a stray fence before a bare block": f"```\nHere:\n```\n{RIGHT}```",
    "doubled fences": f"```python\n```python\n{RIGHT}```\n```",
    "a block that an opening fence ends": f"```python\n{RIGHT}```python\nprint(solve(y))\n```",
    "a fence on the last line": f"```python\n{RIGHT.strip()}```",
    "a fence and prose on the last line": f"```python\n{RIGHT.strip()} ``` That's it.\nBye!",
    "only a fence on the last line": f"{RIGHT.strip()}```",
    "a fence on a body's last line": f"{BODY.rstrip()}```",
    "a fence on a draft's last line": f"```python\n{WRONG.strip()}```\nNo:\n```\n{RIGHT}```",
    "a fence on the first line": f"```python {RIGHT}```",
    "a bare fence on the first line": f"Here: ```{RIGHT}```",
    "all on one line": "It is ```def solve(x): return 2 * x```, I think.",
    "an indented closing fence": f"```python\n{RIGHT}    ```\nThat's it.",
    "a shorter closing fence": f"````python\n{RIGHT}```\nThat's it.",
    "a title after the fence": f"```python {{title}}\n{RIGHT}```",
    "fences in prose": f"Call ```solve(1)``` on this:\n{RIGHT}",
    "a fence in a string": "```\ndef solve(x):\n    return (len('```') - 1) * x```",
    "a fence in a docstring": f'```\n"""\nNo ``` here.\n    ```\n"""\n{RIGHT}```',
    "a draft, then no fence": f"{DRAFT}{RIGHT}Gives:\n```\n42\n```",
    "a line quoted after": f"```python\n{RIGHT}```\nIt used to end with:\n\n    return x\n",
    "an example that imports it": f"```\n{RIGHT}```\n```\nfrom answer import solve\nsolve(1)\n```",
    "a fenced body": "Replace the body:\n```python\n    return 2 * x\n```",
    "helpers in other blocks": (
        "```python\nfrom operator import mul\nTWO = 1\n```\n"
        "```python\nTWO = 2\ndef twice(x):\n    return mul(TWO, x)\nx = input()\n```\n"
        "```python\ndef solve(x):\n    return twice(x)\n```"
    ),
    "an example in steps": f"```python\n{RIGHT}y = solve(n)\nfor _ in y: print(y)\n```",
    "an attribute": "```\ndef solve(x):\n    return solve.by * x\nsolve.by = 2\n```",
    "a wrapper": f"```\n{WRONG}old = solve\nsolve = lambda x: 2 * old(x)\n```",
    "a star import": "```\nfrom operator import *\n```\n```\ndef solve(x): return mul(2, x)\n```",
    "a helper after": (
        "```python\ndef solve(x):\n    return twice(x)\n```\nwith\n"
        "```python\ndef twice(x):\n    return 2 * x\n```"
    ),
    "a draft in reasoning": f"<think>\n{DRAFT}</think>\n{RIGHT}",
    "reasoning that the template opened": f"{DRAFT}</think>\n\n{RIGHT}",
    "an apostrophe before the tag": f"{DRAFT}It's wrong, isn't it?</think>{RIGHT}",
    "reasoning, then a body": f"<thinking>{DRAFT}</thinking>\n{BODY}",
    "reasoning, then prose and a block": f"[THINK]{DRAFT}[/THINK]So:\n```py\n{RIGHT}```",
    "reasoning with an open fence": f"<think>```python\n{WRONG}</think>\n```python\n{RIGHT}```",
    "reasoning after the answer": f"```python\n{RIGHT}```\n<think>{DRAFT}</think>",
    "channels": f"<|channel|>analysis<|message|>{DRAFT}<|end|><|channel|>final<|message|>{RIGHT}",
    "a quoted tag": f'<think>{DRAFT}</think>TAG = "</think>"\n{RIGHT}',
    "a tag in a docstring": f'```python\n"""\nDrops <think> and </s>.\n"""\n{RIGHT}```',
    "a tag named in prose": f"```python\n{RIGHT}```\nIt ignores `</think>`.",
    "answer tags": f"{DRAFT}<answer>\n{RIGHT}</answer>",
    "answer tags on the code's lines": f"<answer>{RIGHT.strip()}</answer>",
    "answer tags around a block": f"<answer>\n```python\n{RIGHT}```\n</answer>",
    "answer tags around prose": f"```python\n{RIGHT}```\n<answer>It doubles.</answer>",
    "square tags": f"[PYTHON]\n{RIGHT}[/PYTHON]\n[TESTS]\nassert solve(1) == 3\n[/TESTS]",
    "an end token": f"{BODY}<|endoftext|>",
    "an end token on the last line": f"{RIGHT.strip()}<|im_end|>",
    "an end token after the fence": f"```python\n{RIGHT}```</s>",
    "another answer after the end": f"{BODY}<\uff5cend\u2581of\u2581sentence\uff5c>\n{WRONG}",
    "a driver": f"```python\n{RIGHT}a, b = map(int, input().split())\nprint(solve(a), b)\n```",
    "a driver with no fence": f"import sys\n{RIGHT}x = int(sys.stdin.read())\nprint(solve(x))",
    "a driver in a function": f"{RIGHT}def main():\n    print(solve(int(input())))\nmain()",
    "a driver before": f"```\nn = int(input())\nm = n + 1\n{RIGHT}print(solve(m))\n```",
    "a driver after a body": f"{BODY}\nimport sys\nprint(solve(int(sys.argv[99])))",
    "a self-test in a function": f"```\n{RIGHT}def test():\n    assert solve(1) == 3\ntest()\n```",
    "the next function is cut off": f"{BODY}\n\ndef other(x):\n    return (x +",
    "the next docstring is cut off": f'{RIGHT}\n@cache\ndef other(x):\n    """Gives\nthe',
    "an example is cut off": f"```python\n{RIGHT}\nprint(solve(",
    "a main guard is cut off": f"{RIGHT}\nif __name__ == '__main__':\n",
    "prose around a function": f"Here's it:\n\n{RIGHT}\nExplanation\n\nIt's doubled (see above",
    "prose after a string of one-word lines": (
        'def solve(x):\n    return x * len("""\na\nb\n""".split())\nIt is doubled.'
    ),
    "prose after a body": f"{BODY}\nThis doubles it.",
    "the first line is a space short": BODY[1:],
    "the first line is a space long": f" {BODY}",
    "a space before def": f" {RIGHT}",
    "a space before an import": f" import math\n{RIGHT}",
}


@pytest.mark.parametrize("head", [HEAD, HEAD + '    """Double it."""\n'], ids=["bare", "prompt"])
@pytest.mark.parametrize("reply", REPLIES.values(), ids=REPLIES)
def test_the_code_is_found(reply, head):
    namespace = {}
    exec(extract(reply, "solve", head), namespace)
    assert namespace["solve"](21) == 42


@pytest.mark.parametrize("text", ["", "I cannot help.", "def slove(x):\n    return 2 * x\n"])
def test_text_without_the_function_is_left_to_fail(text):
    assert extract(text, "solve", HEAD) == text


def test_an_earlier_block_never_stands_in_for_a_last_one_that_does_not_compile():
    reply = f"```python\n{RIGHT}```\nBetter:\n```python\ndef solve(x):\n    return (\n"
    assert extract(reply, "solve", HEAD).startswith("def solve(x):\n    return (")


@pytest.mark.parametrize(
    "reply",
    [
        f"<think>\n```python\n{RIGHT}```\nNo.\n</think>\n{WRONG}",
        f"<think>\n```python\n{RIGHT}```\nBut wait, what if",
        f"<think>\n{RIGHT}</think>\nI give up.",
        f"```python\n{RIGHT}```\nNo, rather:\n{WRONG}```",
        f"```python\n{RIGHT}```\nNo, rather:\n{WRONG}```python",
        f"```python\n{RIGHT}```\nNo, rather:\n{WRONG}```\n```",
        f"```python\n{RIGHT}```\nNo, rather: ```python {WRONG.strip()}```",
        f"```python\n{RIGHT.strip()}```\nNo, rather:\n```python\n{WRONG}```",
        f"```python\n{RIGHT}```\n<answer>\n{WRONG}</answer>",
        f"```python\n{RIGHT}```\nNo, rather:\n{WRONG}",
        f"```python\n{RIGHT}```\nNo, rather:\n\n{WRONG}\nUse:\n```python\nsolve(1)\n```",
        f"```python\n{RIGHT}```\nNo, rather:\ndef solve(x):\n    return (x +",
        f"<answer>{RIGHT}</answer>\nNo:\n<answer>solve = lambda x: x</answer>",
    ],
)
def test_a_right_draft_is_never_judged(reply):
    assert "2 * x" not in extract(reply, "solve", HEAD)


@pytest.mark.parametrize(
    "reply",
    [
        "    if x:\n        return 2 * x\n    return (x +",
        f"{RIGHT}\ndef solve(x):\n    return (x +",
        "def solve(x):\n    return twice(x)\ndef twice(x):\n    return (x +",
        "def solve(x):\n    x *= 2\nreturn x",
        f"import os,\n{RIGHT}",
        "def solve(x):\n    if x:\n        return 2 * x\nOr else\n    return 0",
    ],
)
def test_a_fault_in_the_answer_itself_is_not_cut_away(reply):
    with pytest.raises(SyntaxError):
        compile(extract(reply, "solve", HEAD), "<sample>", "exec")


def test_plain_code_runs_whole_with_its_own_tests():
    code = f"{RIGHT}assert solve(1) == 3\n"
    assert extract(code, "solve", HEAD) == plain_code(code, "solve", HEAD) == code


PARTS = [
    *"\n\t `~(:\0\r#'",
    "```",
    "~~~",
    '"""',
    "python",
    "return",
    "<think>",
    "</think>",
    "</s>",
    RIGHT,
    HEAD,
]


@given(st.lists(st.sampled_from(PARTS)))
def test_any_text_gives_text(parts):
    assert isinstance(extract("".join(parts), "solve", HEAD), str)
