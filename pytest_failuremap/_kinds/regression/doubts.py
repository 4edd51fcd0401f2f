"""The rules that say when a failure is no catch, because the code around it may not fit.

A *misfit* is a `NameError`, `AttributeError`, `TypeError`, `ImportError` or `FileNotFoundError`.
It may be the bug, or may only mean that two pieces of code do not fit: if a fix adds a parameter,
any test that passes it gets a `TypeError` from the old code. Any other failure is the bug's.

Each rule makes a *doubt*: a function of a test and its failure, which returns why that failure does
not count, or None if it does. There is one for each reason why the *buggy side*, the project with
the bug put back, might not fit:

other_interface   it lacks a name or a file that the fix added, or has an old signature
later_code        its bug is old code, put into code that has changed since
one_part          it lacks only one *part* of the fix, such as one function's change
"""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from pytest_failuremap._files.rooted import Overlay, RootedTree
from pytest_failuremap._kinds.regression.diffs.files import Variant
from pytest_failuremap._kinds.regression.diffs.interface import (
    InterfaceGap,
    interface_gap,
    is_special,
)
from pytest_failuremap._kinds.regression.diffs.syntax import words
from pytest_failuremap._kinds.regression.diffs.today import Today
from pytest_failuremap._kinds.regression.run.evidence import Doubt, Trial
from pytest_failuremap._kinds.regression.run.outcomes import Failure, Misfit
from pytest_failuremap._kinds.regression.suite.layout import SuiteLayout

_QUOTED = re.compile(r"""['"]([\w.]+)['"]""")


class DefinitionName(NamedTuple):
    """Names a definition of the project."""

    path: str
    name: str
    """Such as `Cart.add`. Empty for the whole module."""


def any_doubt(*doubts: Doubt) -> Doubt:
    """Combine doubts into one, which gives the first reason that any of them has."""

    def first_reason(node_id: str, failure: Failure) -> str | None:
        for doubt in doubts:
            reason = doubt(node_id, failure)
            if reason:
                return reason
        return None

    return first_reason


def names_in(misfit: Misfit) -> set[str]:
    """Return the names that an exception speaks of: what it missed, and what it quotes or calls."""
    if "FileNotFoundError" in misfit.types:
        file_name = re.split(r"[/\\]", misfit.missing)[-1]
        return {file_name, *misfit.message.replace("/", " ").split()}
    mentions = [misfit.missing, *_QUOTED.findall(misfit.message), *misfit.called]
    return words(" ".join(mentions)) - set(vars(builtins))


@dataclass(frozen=True)
class LeftIn:
    """What stays of a change when its fix, or a part of the fix, is taken out."""

    additions: Collection[DefinitionName] = ()
    """The modules and top-level definitions that it added."""
    parts: Collection[DefinitionName] = ()
    """The parts of the fix that were not taken out."""
    names: Collection[str] = ()
    """The names by which code may miss those parts."""


@dataclass
class BuggySide:
    """The project with a bug put back. It tells what code a misfit passed through there."""

    fixed: RootedTree
    variant: Variant
    """How it differs from `fixed`."""
    layout: SuiteLayout
    left_in: LeftIn = field(default_factory=LeftIn)

    @cached_property
    def gap(self) -> InterfaceGap:
        """What a caller of the fixed code may miss on this side."""
        return interface_gap(self.fixed, self.variant.files)

    @cached_property
    def _files(self) -> Today:
        return Today(Overlay(self.fixed, self.variant.files))

    def code_passed(self, misfit: Misfit) -> list[DefinitionName]:
        """List the definitions of the code under test that it passed through, innermost last."""
        passed = []
        for path, line in misfit.places:
            if not self.layout.is_test_file(path):
                definition = self._files.definition_at(path, line)
                name = definition.full_name if definition else ""
                passed.append(DefinitionName(path, name))
        return passed

    def passed_through(self, misfit: Misfit, definitions: Collection[DefinitionName]) -> bool:
        """Whether it passed through one of these functions, classes or modules."""
        for function in self.code_passed(misfit):
            its_class = DefinitionName(function.path, function.name.partition(".")[0])
            its_module = DefinitionName(function.path, "")
            if not {function, its_class, its_module}.isdisjoint(definitions):
                return True
        return False

    def named_by_code(self, misfit: Misfit) -> set[str]:
        """Return the words in the statement that raised it. Empty if that is in a test's file."""
        if not misfit.places:
            return set()
        path, line = misfit.places[-1]
        definition = self._files.definition_at(path, line)
        if definition is None or self.layout.is_test_file(path):
            return set()
        return words(ast.unparse(_statement_at(definition.node, line)))

    def named_by_test(self, node_id: str, misfit: Misfit) -> set[str]:
        """Return the words in the test's failing statements, its strings and its parameters."""
        texts = [node_id.partition("[")[2]]
        for path, line in misfit.places:
            definition = self._files.definition_at(path, line)
            if self.layout.is_test_file(path) and definition:
                texts.append(ast.unparse(_statement_at(definition.node, line)))
                texts += _strings_in(definition.node)
                # A test often keeps a name or a path in a constant.
                for other in self._files.definitions(path):
                    if other.kind == "assignment" and other.name in words(definition.text):
                        texts += _strings_in(other.node)
        text = " ".join(texts)
        file_names = re.findall(r"[\w.-]+", text)
        return words(text) | set(file_names)


def other_interface(side: BuggySide) -> Doubt:
    """Return the doubt that refuses a failure which may only come of the fix's new interface.

    If a fix adds `Cart.clear`, a test that calls it gets an `AttributeError` without the fix, which
    shows no bug. Such a misfit is a catch only if it passed through code that existed before,
    passed through no added code, and the test did not name the missing thing.
    """

    def doubt(node_id: str, failure: Failure) -> str | None:
        for misfit in failure.misfits:
            if _misses_a_special_method(side, misfit):
                continue
            reason = _misses_a_part(side, misfit) or _misses_the_interface(side, node_id, misfit)
            if reason:
                return reason
        return None

    return doubt


def _misses_the_interface(side: BuggySide, node_id: str, misfit: Misfit) -> str | None:
    """Say how the misfit may only come of the fix's new interface. None if it is the bug's."""
    gap = side.gap
    passed = side.code_passed(misfit)
    if any(function.name in gap.reordered for function in passed):
        return "it only needs the order of parameters that the fix changed"

    missing = _missing_by_the_gap(gap, misfit)
    # A changed signature, or a class or variable that is made in another way, can cause a misfit
    # whose message names nothing that the fix changed.
    may_miss_it_unnamed = gap.other_signatures or (gap.remade and not misfit.is_about_a_value)
    if not missing and not may_miss_it_unnamed:
        return None

    wanted_by_test = missing & side.named_by_test(node_id, misfit)
    if missing & (side.named_by_code(misfit) - gap.other_signatures):
        wanted_by_test = set()  # old code spells the name, so it needs it whatever the test does
    if passed and not wanted_by_test and not side.passed_through(misfit, side.left_in.additions):
        return None

    added = (wanted_by_test or missing) - gap.other_signatures
    if added:
        return f"it only missed `{min(added)}`, which the fix added"
    return "it only needs the interface that the fix changed"


def _missing_by_the_gap(gap: InterfaceGap, misfit: Misfit) -> set[str]:
    """Return the names in the misfit that the buggy side lacks, or that have another signature."""
    if "TypeError" in misfit.types:
        return (names_in(misfit) & gap.added) | (misfit.called & gap.other_signatures)
    if misfit.is_about_a_value:
        return set()
    return names_in(misfit) & (gap.added | gap.new_words | gap.files)


def _misses_a_special_method(side: BuggySide, misfit: Misfit) -> bool:
    """Whether Python itself refused an object for want of a method such as `__hash__`.

    The message is then like "unhashable type: 'Key'", and that always counts as the bug.
    """
    if not side.gap.lacks_a_special_method:
        return False
    if "TypeError" in misfit.types:
        types = names_in(misfit) - side.gap.added
        return bool(types) and not misfit.called and not misfit.is_about_a_value
    return is_special(misfit.missing or misfit.message)


def _misses_a_part(side: BuggySide, misfit: Misfit) -> str | None:
    """Return a reason if the misfit names, or passed through, a part of the fix that stayed in.

    It may then only come of mixing old code with fixed code. Otherwise return None.
    """
    if not names_in(misfit).isdisjoint(side.left_in.names):
        return "it failed for want of another part of the fix"
    if side.passed_through(misfit, side.left_in.parts):
        return "it failed in another part of the fix, which the old code may not fit"
    return None


def later_code(fresh_words: Collection[str], fresh_names: Collection[str] | None) -> Doubt:
    """Return the doubt that refuses a misfit unless the bug is known to have failed that way.

    An old bug that is put into later code may raise a `TypeError` just because that code has moved
    on. So a misfit is compared with how the bug failed when it was *fresh*, in the code of its own
    time. `fresh_words` are the types of those failures, and `fresh_names` the names that they
    missed. If `fresh_names` is None, those are not known, and any name will do.
    """

    def doubt(node_id: str, failure: Failure) -> str | None:
        # A failure of a listed type also covers the types of the misfits that led to it. An
        # assertion does not, as any swallowed misfit can end in one.
        is_listed = failure.is_one_of(fresh_words) and not failure.is_assertion
        for misfit in failure.misfits:
            is_new_type = not is_listed and not misfit.is_one_of(fresh_words)
            is_new_name = fresh_names is not None and not misfit.missed_names.issubset(fresh_names)
            if is_new_type or is_new_name:
                return f"its {misfit.word} may only mean that the old code no longer fits"
        return None

    return doubt


def later_code_as_in(fresh: Trial) -> Doubt:
    """Return the doubt of `later_code`, given a trial of the bug when it was fresh."""
    return later_code(fresh.failure_words, fresh.missed_names)


def one_part(side: BuggySide, part: Collection[DefinitionName], whole: Trial) -> Doubt:
    """Return the doubt for a side that lacks only one part of the fix: these definitions.

    A misfit is a catch if it also happens in `whole`, the trial without all of the fix, or if it
    was raised in the part's own lines and not for want of another part.
    """
    misfits_of_the_whole = _misfit_headlines(whole.catches.values())

    def is_raised_by_the_part(node_id: str, misfit: Misfit) -> bool:
        # If the test passes without any of the fix, only the mixture can have failed it.
        if node_id not in whole.catches or "NameError" in misfit.types:
            return False
        passed = side.code_passed(misfit)
        if passed and passed[-1] not in part:
            return False
        # Raised in the test itself, it counts only for a part made of special methods.
        if not passed and (side.gap.names or not _are_all_special(part)):
            return False
        return names_in(misfit).isdisjoint(side.left_in.names)

    def doubt(node_id: str, failure: Failure) -> str | None:
        for misfit in failure.misfits:
            if misfit.headline in misfits_of_the_whole or is_raised_by_the_part(node_id, misfit):
                continue
            return f"a test failed with {misfit.word}, but perhaps for want of another part"
        return None

    return doubt


def _are_all_special(definitions: Collection[DefinitionName]) -> bool:
    """Whether each is a special method, such as `Key.__hash__`."""
    return all(definition.name.endswith("__") for definition in definitions)


def _misfit_headlines(failures: Iterable[Failure]) -> set[str]:
    headlines: set[str] = set()
    for failure in failures:
        headlines.update(misfit.headline for misfit in failure.misfits)
    return headlines


def _statement_at(node: ast.AST, line: int) -> ast.AST:
    """Return the smallest statement within the node that holds a line, or else the node."""
    for inner in ast.walk(node):
        if isinstance(inner, ast.stmt) and inner.lineno <= line <= (inner.end_lineno or 0):
            node = inner
    return node


def _strings_in(node: ast.AST) -> list[str]:
    """List the strings in some code that could be a name or a path, rather than prose."""
    strings = []
    for inner in ast.walk(node):
        if isinstance(inner, ast.Constant) and isinstance(inner.value, str):
            strings.append(inner.value)
    return [text for text in strings if " " not in text]
