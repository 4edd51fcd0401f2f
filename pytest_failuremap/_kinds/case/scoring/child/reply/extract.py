"""Takes the code out of a reply. It runs as a job, because parsing hostile text can crash.

The payload's `replies` each hold a text, the function's name, and the head that a body continues.
Its `exited` each hold code, the function's name, and the line at which that code exited.
"""

import re
import textwrap
from typing import Any

from pytest_failuremap._isolation.child.channel import Channel

from .completion import completed
from .fences import Piece, pieces_of
from .markup import final_answer, has_markup
from .statements import with_helpers, without_driver, without_exit
from .syntax import compiled, defines, gives_function, has_definition, has_return, is_indented

_MOST_PIECES = 200
_MAY_READ_INPUT = re.compile(r"\b(?:input\s*\(|stdin|argv|open\s*\(\s*0)")


def run(payload: dict[str, Any], channel: Channel) -> None:
    for text, entry, head in payload.get("replies", ()):
        channel.send(extract(text, entry, head), beat=True)
    for code, entry, line in payload.get("exited", ()):
        channel.send(without_exit(code, entry, line), beat=True)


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
    pieces = pieces_of(answer)[-_MOST_PIECES:]
    chosen = _final_piece(pieces, entry)
    others = [piece.code for piece in pieces if piece.is_block and piece is not chosen]
    code = chosen.code if chosen and chosen.written != answer else answer
    return with_helpers(completed(code, entry, head, may_cut=True), entry, others)


def _final_piece(pieces: list[Piece], entry: str) -> Piece | None:
    """Choose the piece that holds the answer. None if there is nothing like code.

    That is the last definition of the function, fenced or not. Failing that it is the last bare
    body, in a block if any has one, and failing that the last block.
    """
    for piece in reversed(pieces):
        if gives_function(piece.code, entry):
            return piece
    blocks = [piece for piece in pieces if piece.is_block]
    for candidates in (blocks, pieces):
        for piece in reversed(candidates):
            if _is_bare_body(piece.code):
                return piece
    for block in reversed(blocks):
        if block.code.strip():
            return block
    return None


def _is_bare_body(code: str) -> bool:
    """Whether the code seems to have a `return` that is in no function."""
    return has_return(code) and not compiled(textwrap.dedent(code))
