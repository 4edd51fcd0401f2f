"""Writes the first text of a repair file: the contract, then the broken `solve`."""

from __future__ import annotations

import textwrap

from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._model.text import printable
from pytest_failuremap._source.names import FUNCTIONS, IMPORTS, bound_names, closure, used_names
from pytest_failuremap._source.script import Script, parse_script


def starter_text(case: Case) -> str:
    heading = f"Repair for {case.id}" + (f": {case.title}" if case.title else "")
    contract = str(case.data.get("contract") or "")
    comments = [_as_comment(text) for text in (heading, contract) if text.strip()]
    return "\n#\n".join(comments) + "\n\n" + _implementation(case)


def _as_comment(text: str) -> str:
    """Wrap a paragraph as a comment, since no text can break out of one."""
    text = " ".join(printable(text).split())
    # Either of these would set the file's encoding.
    text = text.replace("coding:", "coding -").replace("coding=", "coding =")
    return textwrap.fill(text, 96, initial_indent="# ", subsequent_indent="# ")


def _implementation(case: Case) -> str:
    broken = case.stages["broken"]
    script = parse_script(broken.script)
    if not case.is_published:
        return broken.source.strip("\n") + "\n"
    if script is None or not script.binders(case.entry):
        problem = f"the broken stage does not compile, or defines no `{case.entry}`"
        raise case.document.error(problem, "Mend the record first.")
    return "\n\n\n".join(_with_helpers(script, case.entry)) + "\n"


def _with_helpers(script: Script, entry: str) -> list[str]:
    """Pick `solve` and the functions that it calls, as the bug may be in any of them.

    The repair sees the script's constants and classes, and the checks must go on sharing those.
    """
    own = [script.statements[position] for position in script.binders(entry)]
    helpers = [node for node in script.statements if isinstance(node, (*FUNCTIONS, *IMPORTS))]
    links = [(bound_names(node) - {"check"}, used_names(node)) for node in helpers]
    wanted = closure(set().union(*map(used_names, own)), links) - {"check"}
    needed = [node for node in helpers if bound_names(node) & wanted]
    texts = (script.text(node) for node in script.statements if node in own or node in needed)
    return list(dict.fromkeys(texts))  # statements may share a line
