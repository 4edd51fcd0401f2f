"""What models put around their code, apart from fences: reasoning, tags and end-of-text tokens."""

import re
from collections.abc import Iterator

from .fences import QUOTED, with_code_blanked
from .syntax import gives_function, has_return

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
_QUOTED_OR_TAG = re.compile(f"{QUOTED}|{_TAG}", re.I)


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
        if opened_by == "answer" and (gives_function(part, entry) or has_return(part)):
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
    for found in _QUOTED_OR_TAG.finditer(with_code_blanked(text, _ANY_TAG)):
        if found.lastgroup:
            yield found
