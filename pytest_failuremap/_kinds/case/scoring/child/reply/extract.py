"""Takes the code out of a reply. It runs as a job, because parsing hostile text can crash.

The job sends one event for each of its samples: the code to run.
"""

import re
import textwrap

from pytest_failuremap._isolation.child.channel import Channel
from pytest_failuremap._kinds.case.scoring.child.payloads import ExtractionPayload

from .completion import completed
from .fences import ReplyPiece, pieces_of
from .markup import final_answer, has_markup
from .statements import with_helpers, without_driver, without_exit
from .syntax import compiled, defines, gives_function, has_definition, has_return, is_indented

_MOST_PIECES = 200
_MAY_READ_INPUT = re.compile(r"\b(?:input\s*\(|stdin|argv|open\s*\(\s*0)")


def run(payload: ExtractionPayload, channel: Channel) -> None:
    entry = payload["entry"]
    for sample in payload["samples"]:
        if sample["exit_line"] is None:
            code = extract(sample["text"], entry, payload["head"])
        else:
            code = without_exit(sample["text"], entry, sample["exit_line"])
        channel.send(code, beat=True)


def plain_code(text: str, entry: str, head: str) -> str | None:
    """Return the code of a text that looks like just the function or its body, and else None.

    It parses nothing, so it is safe outside the sandbox. If the code compiles, it is what `extract`
    gives.
    """
    if has_markup(text) or _MAY_READ_INPUT.search(text):
        return None
    if not is_indented(text):
        return text if f"\ndef {entry}(" in f"\n{text}" else None
    if "\r" in text or has_definition(text, entry) or f"{entry} =" in text:
        return None
    return head + text


def extract(text: str, entry: str, head: str) -> str:
    """Return the code that a reply gives as its answer. Text with no code comes back as it was.

    `entry` is the function's name, and `head` what a bare body goes under.
    """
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
            return with_helpers(whole, entry, other_blocks=[])

    pieces = pieces_of(answer)[-_MOST_PIECES:]
    chosen = _final_piece(pieces, entry)
    other_blocks = [piece.code for piece in pieces if piece.is_block and piece is not chosen]
    code = answer
    if chosen is not None and chosen.written != answer:  # they are equal if there is no fence
        code = chosen.code
    return with_helpers(completed(code, entry, head, may_cut=True), entry, other_blocks)


def _final_piece(pieces: list[ReplyPiece], entry: str) -> ReplyPiece | None:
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
