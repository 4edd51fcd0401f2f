import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_failuremap._kinds.case.scoring.child.reply_code import extract

HEAD = "def solve(x):\n"
RIGHT = "def solve(x):\n    return 2 * x\n"
WRONG = "def solve(x):\n    return x\n"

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
}


@pytest.mark.parametrize("reply", REPLIES.values(), ids=REPLIES)
def test_the_code_is_found(reply):
    namespace = {}
    exec(extract(reply, "solve", HEAD), namespace)
    assert namespace["solve"](21) == 42


@pytest.mark.parametrize("text", ["", "I cannot help.", "def slove(x):\n    return 2 * x\n"])
def test_text_without_the_function_is_left_to_fail(text):
    assert extract(text, "solve", HEAD) == text


def test_an_earlier_block_never_stands_in_for_a_last_one_that_does_not_compile():
    reply = f"```python\n{RIGHT}```\nBetter:\n```python\ndef solve(x):\n    return (\n"
    assert extract(reply, "solve", HEAD).startswith("def solve(x):\n    return (")


@given(st.lists(st.sampled_from([*"\n\t `~(:\0\r#", "```", "python", "return", RIGHT, HEAD])))
def test_any_text_gives_text(parts):
    assert isinstance(extract("".join(parts), "solve", HEAD), str)
