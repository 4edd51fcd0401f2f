"""Takes the code out of a reply. It runs as a job, because parsing hostile text can crash.

The payload's `replies` each hold a text, the function's name, and the head that a body continues.
"""

import re
import textwrap
from typing import Any

from ......_isolation.child.channel import Channel
from .completion import completed
from .markup import fenced_blocks, final_answer, has_markup
from .statements import with_helpers, without_driver
from .syntax import compiled, defines, has_definition, has_return, is_indented

_MOST_BLOCKS = 100
_MAY_READ_INPUT = re.compile(r"\b(?:input\s*\(|stdin|argv|open\s*\(\s*0)")


def run(payload: dict[str, Any], channel: Channel) -> None:
    for text, entry, head in payload["replies"]:
        channel.send(extract(text, entry, head), beat=True)


def plain_code(text: str, entry: str, head: str) -> str | None:
    """The code of a plain function or body, found without parsing. None for any other text.

    If this code compiles, it is what `extract` gives.
    """
    if has_markup(text) or _MAY_READ_INPUT.search(text):
        return None
    if not is_indented(text):
        return text if f"\ndef {entry}(" in f"\n{text}" else None
    if "\r" in text or has_definition(text, entry) or f"{entry} =" in text:
        return None
    return head + text


def extract(text: str, entry: str, head: str) -> str:
    """The code that a reply gives as its answer. Text with no code comes back as it was."""
    plain = plain_code(text, entry, head)
    if plain is not None and compiled(plain):
        return plain
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    whole = completed(text, entry, head, may_cut=False)
    if defines(whole, entry):  # whatever looks like markup is in its strings and comments
        return without_driver(whole, entry)
    answer = final_answer(text, entry)
    if answer != text:
        whole = completed(answer, entry, head, may_cut=False)
        if defines(whole, entry):
            return with_helpers(whole, entry, [])
    blocks = [block.code for block in fenced_blocks(answer)][-_MOST_BLOCKS:] or [answer]
    chosen = _final_block(blocks, entry)
    others = [block for block in blocks if block is not chosen]
    return with_helpers(completed(chosen, entry, head, may_cut=True), entry, others)


def _final_block(blocks: list[str], entry: str) -> str:
    """The last block that defines the function, or else the last bare body, or else the last."""
    for block in reversed(blocks):
        if has_definition(block, entry) or defines(block, entry):
            return block
    for block in reversed(blocks):
        if has_return(block) and not compiled(textwrap.dedent(block)):
            return block
    return blocks[-1]
