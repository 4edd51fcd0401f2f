"""What models put around their code: reasoning, answer tags, end-of-text tokens and fences."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from .syntax import compiled, has_definition, has_return, is_indented

_THOUGHT = "think|thinking|thought|thoughts|reasoning|reflection|analysis|scratchpad|seed:think"
_ANSWER = "answer|final_answer|final|solution|output|response|code|python"
_TAGS = {
    "thought": rf"<(?:{_THOUGHT})>|\[THINK\]|<\|begin_of_thought\|>|<\|channel\|>analysis",
    "thought_end": (
        rf"</(?:{_THOUGHT})>|\[/THINK\]|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>"
    ),
    "answer": rf"<(?:{_ANSWER})>|\[PYTHON\]|<\|begin_of_solution\|>",
    "answer_end": rf"</(?:{_ANSWER})>|\[/PYTHON\]|<\|end_of_solution\|>",
    "text_end": r"<[|\uff5c][\w\u2581]{1,40}[|\uff5c]>|</s>|<(?:eos|eot|end_of_turn|file_sep)>",
}
_TAG = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _TAGS.items())
_ANY_TAG = re.compile(_TAG, re.I)
# A quote that follows a letter is an apostrophe, unless the letter is a string's prefix.
_QUOTED = r"""(?<!\w)[rbf]{0,2}(?:"[^"\n]{0,200}"|'[^'\n]{0,200}')|(?<!`)`[^`\n]{1,200}`(?!`)"""
_QUOTED_OR_TAG = re.compile(f"{_QUOTED}|{_TAG}", re.I)

_FENCE = re.compile(r"([ \t]*)(`{3,}(?!`)|~{3,}(?!~))(?!.*`)[ \t]*(\S*).*")
_FENCE_AFTER_PROSE = re.compile(r"(?<=[^\s`])[ \t]*(?=```(?:python3?|py)[ \t]*$)", re.M | re.I)
_PYTHON = re.compile(r"(?:i?py(?:thon)?3?\b.*)?", re.I)
_MOST_BLOCKS = 100


class FencedBlock(NamedTuple):
    code: str
    written: str
    """The same lines as they stand in the reply, with the fence's own indentation."""


def has_markup(text: str) -> bool:
    return "```" in text or "~~~" in text or bool(_ANY_TAG.search(text))


def final_answer(text: str, entry: str) -> str:
    """The reply without its reasoning, its tags, and whatever follows the end of its text."""
    text = _without_reasoning(text)
    for tag in _tags(text):
        if tag.lastgroup == "text_end" and text[: tag.start()].strip():
            text = text[: tag.start()]
            break
    parts = _parts(text)
    for opened_by, part in reversed(parts):
        if opened_by == "answer" and (has_definition(part, entry) or has_return(part)):
            return part
    return "\n".join(part for _, part in parts)


def _without_reasoning(text: str) -> str:
    """A chat template may have opened the reasoning, and a length limit may have left it open."""
    kept: list[str] = []
    start: int | None = 0
    """Where the text that is not reasoning began. None within reasoning."""
    for tag in _tags(text):
        if tag.lastgroup == "thought" and start is not None:
            kept.append(text[start : tag.start()])
            start = None
        elif tag.lastgroup == "thought_end":
            if start is not None:
                kept.clear()
            start = tag.end()
    if start is not None:
        kept.append(text[start:])
    return "\n".join(part for part in kept if part.strip())


def _parts(text: str) -> list[tuple[str | None, str]]:
    """The text between the tags, each part with the kind of tag that stands before it."""
    parts: list[tuple[str | None, str]] = []
    kind, start = None, 0
    for tag in _tags(text):
        parts.append((kind, text[start : tag.start()]))
        kind, start = tag.lastgroup, tag.end()
    return [*parts, (kind, text[start:])]


def _tags(text: str) -> Iterator[re.Match[str]]:
    """A tag in quotes, or in a block that compiles, is only text."""
    if not _ANY_TAG.search(text):
        return
    tagged = [block for block in fenced_blocks(text) if _ANY_TAG.search(block.code)]
    for block in tagged[-_MOST_BLOCKS:]:
        if compiled(textwrap.dedent(block.code)):
            text = text.replace(block.written, " " * len(block.written))
    for found in _QUOTED_OR_TAG.finditer(text):
        if found.lastgroup:
            yield found


def fenced_blocks(text: str) -> Iterator[FencedBlock]:
    """The blocks of Python. A reply may be cut off inside a block, or begin inside one."""
    lines: list[str] = []
    opening: re.Match[str] | None = None
    is_first = True
    for line in _FENCE_AFTER_PROSE.sub("\n", text).split("\n"):
        fence = _FENCE.fullmatch(line)
        if fence and opening is None:
            before = _block(lines, "")
            if is_first and not fence[3] and _is_code(before.code):
                yield before
            else:
                opening = fence
            lines, is_first = [], False
        elif fence and opening and _closes(fence, opening):
            if _PYTHON.fullmatch(opening[3]):
                yield _block(lines, opening[1])
            opening = None
        else:
            lines.append(line)
    if opening and _PYTHON.fullmatch(opening[3]):
        yield _block(lines, opening[1])


def _block(lines: list[str], indent: str) -> FencedBlock:
    code = "\n".join(line.removeprefix(indent) for line in lines) + "\n"
    return FencedBlock(code, "\n".join(lines))


def _is_code(text: str) -> bool:
    return has_return(text) and (is_indented(text) or bool(compiled(text)))


def _closes(fence: re.Match[str], opening: re.Match[str]) -> bool:
    is_deeper = len(fence[1]) > len(opening[1]) + 3
    return fence[2].startswith(opening[2]) and not fence[3] and not is_deeper
