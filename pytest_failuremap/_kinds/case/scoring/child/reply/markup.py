"""Removes what models put around their code, apart from fences: reasoning, tags and end tokens."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .fences import QUOTED, with_code_blanked
from .syntax import gives_function, has_return

_THOUGHT = "think|thinking|thought|thoughts|reasoning|reflection|analysis|scratchpad|seed:think"
_ANSWER = "answer|final_answer|final|solution|output|response|code|python"
# By kind, the tags that models use. A match's `lastgroup` is its kind.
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
_QUOTED_OR_TAG = re.compile(f"{QUOTED}|{_TAG}", re.I)


class _TaggedPart(NamedTuple):
    """The text between two tags. `opened_by` is the kind of the tag before it, if there is one."""

    opened_by: str | None
    text: str


def has_markup(text: str) -> bool:
    """Whether the text has anything that looks like a fence or a tag."""
    return "```" in text or "~~~" in text or bool(_ANY_TAG.search(text))


def final_answer(text: str, entry: str) -> str:
    """Return the reply without its reasoning, its tags, and whatever follows its end token.

    If answer tags hold the function or a body, only what the last such pair holds is returned.
    """
    text = _without_reasoning(text)
    for tag in _tags(text):
        if tag.lastgroup == "text_end" and text[: tag.start()].strip():
            text = text[: tag.start()]
            break
    parts = _split_at_tags(text)
    for opened_by, part in reversed(parts):
        if opened_by == "answer" and (gives_function(part, entry) or has_return(part)):
            return part
    return "\n".join(part.text for part in parts)


def _without_reasoning(text: str) -> str:
    """Drop the reasoning, such as what stands between `<think>` and `</think>`.

    A chat template may have opened it before the reply began, so an end tag alone drops all before
    it. A length limit may have left it open, so a start tag alone drops all after it.
    """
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


def _split_at_tags(text: str) -> list[_TaggedPart]:
    parts = []
    opened_by = None
    start = 0
    for tag in _tags(text):
        parts.append(_TaggedPart(opened_by, text[start : tag.start()]))
        opened_by = tag.lastgroup
        start = tag.end()
    parts.append(_TaggedPart(opened_by, text[start:]))
    return parts


def _tags(text: str) -> Iterator[re.Match[str]]:
    """Yield the tags in order. One in quotes, or in a block that compiles, is only text."""
    if not _ANY_TAG.search(text):
        return
    for match in _QUOTED_OR_TAG.finditer(with_code_blanked(text, _ANY_TAG)):
        if match.lastgroup:
            yield match
