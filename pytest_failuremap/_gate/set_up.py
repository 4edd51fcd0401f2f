"""Picks the part of a module's set-up that could affect a contract's judges.

A module's set-up is the statements that act as it loads, apart from those that only define things.
"""

from __future__ import annotations

from pathlib import Path

from pytest_failuremap._usage.judging_code import JudgingCode
from pytest_failuremap._usage.outlines.outline import ModuleOutline

# Through these a statement can change what any name stands for.
_INTERPRETER = ("builtins", "importlib", "sys")


def set_up_near_judges(code: JudgingCode, file: Path, outline: ModuleOutline) -> list[str]:
    """List the statements of a module's set-up, less those such as `pygame.init()`.

    A statement is left out if it names only libraries and objects made from them, and shares no
    name with the code that judges.
    """
    judges_words = {id_.last_name for id_ in code.definitions}
    for reach in code.reaches:
        judges_words.update(reach.words)
    harmless = set()
    for statement in outline.definitions:
        if statement.sort != "statement" or not statement.words.isdisjoint(judges_words):
            continue
        names = {chain[0] for chain in statement.chains}
        if names and all(_is_from_a_library(code, file, outline, name) for name in names):
            harmless.add(statement.spelling)
    return [spelling for spelling in outline.set_up if spelling not in harmless]


def _is_from_a_library(code: JudgingCode, file: Path, outline: ModuleOutline, name: str) -> bool:
    """Whether a name in a module is a library, or an object that is made from libraries alone."""
    waiting = [name]
    met = {name}
    while waiting:
        definitions = outline.named(waiting.pop())
        if not definitions:
            return False
        for definition in definitions:
            if definition.sort in ("function", "class"):
                return False
            for imported in definition.imports:
                is_the_projects = code.modules.resolve(file, imported.module, ())
                if is_the_projects or imported.module in _INTERPRETER:
                    return False
            names_used = {chain[0] for chain in definition.chains}
            new_names = names_used - met - {"__name__"}
            waiting += new_names
            met |= new_names
    return True
