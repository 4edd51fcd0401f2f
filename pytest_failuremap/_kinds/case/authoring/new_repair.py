"""The first text of a repair file: the contract, then the broken `solve`."""

from __future__ import annotations

import textwrap

from ...._model.text import printable
from ...._source.names import bound_names, used_names
from ...._source.script import Script, parse_script
from ..contract import Case


def starter_text(case: Case) -> str:
    heading = f"Repair for {case.id}" + (f": {case.title}" if case.title else "")
    paragraphs = [heading, str(case.data.get("contract") or "")]
    # Comments, since no text can break out of those. `coding:` would set the file's encoding.
    texts = (" ".join(printable(p).split()).replace("coding:", "coding -") for p in paragraphs)
    blocks = (textwrap.fill(t, 96, initial_indent="# ", subsequent_indent="# ") for t in texts if t)
    return "\n#\n".join(blocks).replace("coding=", "coding =") + "\n\n" + _implementation(case)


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
    """`solve` and the functions that it calls, as the bug may be in any of them. The repair sees
    the script's constants and classes, and the checks must go on sharing those."""
    binders = script.binders(entry)
    chosen, wanted = set(binders), set[str]()
    while new := set().union(*(used_names(script.statements[p]) for p in chosen)) - wanted:
        wanted |= new
        for position, node in enumerate(script.statements):
            is_helper = script.text(node).lstrip().startswith(("def ", "import ", "from "))
            if is_helper and bound_names(node) & wanted - {"check"}:
                chosen.add(position)
    return list(dict.fromkeys(script.text(script.statements[p]) for p in sorted(chosen)))
