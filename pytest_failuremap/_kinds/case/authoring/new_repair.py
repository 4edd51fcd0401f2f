"""Writes the first text of a repair file: the contract, then the broken `solve`."""

from __future__ import annotations

import textwrap

from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._model.text import printable
from pytest_failuremap._source.names import FUNCTIONS, IMPORTS, bound_names, closure, used_names
from pytest_failuremap._source.script import Script, parse_script


def starter_text(case: Case) -> str:
    """Write a repair to start from: the title and contract as comments, and the broken code."""
    heading = f"Repair for {case.id}"
    if case.title:
        heading += f": {case.title}"
    contract = str(case.data.get("contract") or "")
    comments = [_as_comment(text) for text in (heading, contract) if text.strip()]
    return "\n#\n".join(comments) + "\n\n" + _broken_code(case)


def _as_comment(text: str) -> str:
    """Wrap a paragraph as a comment. Unlike in a docstring, no text can break out of one."""
    text = " ".join(printable(text).split())
    # Either of these would set the file's encoding.
    text = text.replace("coding:", "coding -").replace("coding=", "coding =")
    return textwrap.fill(text, 96, initial_indent="# ", subsequent_indent="# ")


def _broken_code(case: Case) -> str:
    """Return the broken stage's code. From a published record, that is cut out of its script."""
    broken = case.stages["broken"]
    script = parse_script(broken.script)
    if not case.is_published:
        return broken.source.strip("\n") + "\n"
    if script is None or not script.binders(case.entry):
        problem = f"the broken stage does not compile, or defines no `{case.entry}`"
        raise case.document.error(problem, "Mend the record first.")
    return "\n\n\n".join(_with_helpers(script, case.entry)) + "\n"


def _with_helpers(script: Script, entry: str) -> list[str]:
    """Return the texts of `solve` and of the functions and imports that it needs.

    The bug may be in any of those. Constants and classes are not copied: the repair sees the
    script's, and the checks must go on sharing them.
    """
    entry_nodes = [script.statements[position] for position in script.binders(entry)]
    used_by_entry: set[str] = set()
    for node in entry_nodes:
        used_by_entry |= used_names(node)
    helpers = [node for node in script.statements if isinstance(node, (*FUNCTIONS, *IMPORTS))]
    links = [(bound_names(node) - {"check"}, used_names(node)) for node in helpers]
    wanted = closure(used_by_entry, links) - {"check"}
    needed = entry_nodes + [node for node in helpers if bound_names(node) & wanted]
    texts = [script.text(node) for node in script.statements if node in needed]
    return list(dict.fromkeys(texts))  # statements that share a line have the same text
