"""The rules that say when a failure is no catch, because the code around it may not fit.

`NameError`, `AttributeError`, `TypeError`, `ImportError` and `FileNotFoundError` are the misfit
types. Each may be the bug, or may only mean that two pieces of code do not fit. Any other failure
is the bug's. There is one rule for each reason why a buggy side might not fit.
"""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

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


def any_doubt(*doubts: Doubt) -> Doubt:
    """A doubt that gives the first reason that any of these has."""

    def doubt(node_id: str, failure: Failure) -> str | None:
        for each in doubts:
            if reason := each(node_id, failure):
                return reason
        return None

    return doubt


def names_in(misfit: Misfit) -> set[str]:
    """The names that an exception speaks of: what it missed, and what it quotes or calls."""
    mentions = [misfit.missing, *_QUOTED.findall(misfit.message), *misfit.called]
    if "FileNotFoundError" in misfit.types:
        return {re.split(r"[/\\]", misfit.missing)[-1], *misfit.message.replace("/", " ").split()}
    return words(" ".join(mentions)) - set(vars(builtins))


@dataclass(frozen=True)
class LeftIn:
    """What of a change is still there on a buggy side. A name of `""` is a whole module."""

    additions: Collection[tuple[str, str]] = ()
    """The path and name of each module and top-level definition that it added."""
    parts: Collection[tuple[str, str]] = ()
    """Likewise for the parts of the fix that did not go back."""
    names: Collection[str] = ()
    """The names by which code may miss those parts."""


@dataclass
class BuggySide:
    """Tells what code each line of a failure's way belongs to."""

    fixed: RootedTree
    variant: Variant
    layout: SuiteLayout
    left_in: LeftIn = field(default_factory=LeftIn)

    @cached_property
    def gap(self) -> InterfaceGap:
        return interface_gap(self.fixed, self.variant.files)

    @cached_property
    def _files(self) -> Today:
        return Today(Overlay(self.fixed, self.variant.files))

    def code_passed(self, misfit: Misfit) -> list[tuple[str, str]]:
        """The path and definition of each line of the code under test, the innermost last."""
        passed = []
        for path, line in misfit.places:
            if not self.layout.is_test_file(path):
                definition = self._files.definition_at(path, line)
                passed.append((path, definition.full_name if definition else ""))
        return passed

    def passed_through(self, misfit: Misfit, definitions: Collection[tuple[str, str]]) -> bool:
        for path, name in self.code_passed(misfit):
            enclosing = {(path, ""), (path, name), (path, name.partition(".")[0])}
            if not enclosing.isdisjoint(definitions):
                return True
        return False

    def named_by_code(self, misfit: Misfit) -> set[str]:
        """The words in the statement that raised it, if that is in the code under test."""
        for path, line in misfit.places[-1:]:
            definition = self._files.definition_at(path, line)
            if definition and not self.layout.is_test_file(path):
                return words(ast.unparse(_statement_at(definition.node, line)))
        return set()

    def named_by_test(self, node_id: str, misfit: Misfit) -> set[str]:
        """The words in the test's statements that failed, in its strings, and in its id."""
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
        return words(text) | set(re.findall(r"[\w.-]+", text))


def other_interface(side: BuggySide) -> Doubt:
    """The rule for a buggy side that lacks a name or a file, or has an old signature.

    A misfit that may come of that is a catch only if it passed through code that existed before
    and through no added code, and the test did not name the missing thing.
    """

    def doubt(node_id: str, failure: Failure) -> str | None:
        for misfit in failure.misfits:
            if _misses_a_special_method(side, misfit):
                continue
            if reason := _misses_a_part(side, misfit) or _misses_the_new(side, node_id, misfit):
                return reason
        return None

    return doubt


def _misses_the_new(side: BuggySide, node_id: str, misfit: Misfit) -> str | None:
    gap, mentioned = side.gap, names_in(misfit)
    passed = side.code_passed(misfit)
    if any(name in gap.reordered for _, name in passed):
        return "it only needs the order of parameters that the fix changed"
    missing: set[str] = set()
    if "TypeError" in misfit.types:
        missing = (mentioned & gap.added) | (misfit.called & gap.other_signatures)
    elif not misfit.is_about_a_value:
        missing = mentioned & (gap.added | gap.new_words | gap.files)
    may_be_the_gap = gap.other_signatures or (gap.remade and not misfit.is_about_a_value)
    if not missing and not may_be_the_gap:
        return None

    # If old code itself spells the name, it needs it whatever the test does.
    named = missing & side.named_by_test(node_id, misfit)
    if not missing.isdisjoint(side.named_by_code(misfit) - gap.other_signatures):
        named = set()
    if passed and not named and not side.passed_through(misfit, side.left_in.additions):
        return None
    if added := (named or missing) - gap.other_signatures:
        return f"it only missed `{min(added)}`, which the fix added"
    return "it only needs the interface that the fix changed"


def _misses_a_special_method(side: BuggySide, misfit: Misfit) -> bool:
    """Whether Python itself refused one of the project's objects: `unhashable type: 'Key'`."""
    if not side.gap.lacks_a_special_method:
        return False
    if "TypeError" in misfit.types:
        types = names_in(misfit) - side.gap.added
        return bool(types) and not misfit.called and not misfit.is_about_a_value
    return is_special(misfit.missing or misfit.message)


def _misses_a_part(side: BuggySide, misfit: Misfit) -> str | None:
    """Old code may not fit a part of the fix that was left in."""
    if not names_in(misfit).isdisjoint(side.left_in.names):
        return "it failed for want of another part of the fix"
    if side.passed_through(misfit, side.left_in.parts):
        return "it failed in another part of the fix, which the old code may not fit"
    return None


def later_code(fresh_words: Collection[str], fresh_names: Collection[str] | None) -> Doubt:
    """The rule for old code in later code: the bug must have failed that way when it was fresh.

    That is with such a type, and if the names that it missed then are known, for want of no other.
    """

    def doubt(node_id: str, failure: Failure) -> str | None:
        is_listed = failure.is_one_of(fresh_words) and not failure.is_assertion
        for misfit in failure.misfits:
            is_new_type = not is_listed and not misfit.is_one_of(fresh_words)
            is_new_name = fresh_names is not None and misfit.missed_names.difference(fresh_names)
            if is_new_type or is_new_name:
                return f"its {misfit.word} may only mean that the old code no longer fits"
        return None

    return doubt


def later_code_as_in(fresh: Trial) -> Doubt:
    """The rule for old code in later code, given a trial of the bug when it was fresh."""
    return later_code(fresh.failure_words, fresh.missed_names)


def one_part(side: BuggySide, own: Collection[tuple[str, str]], whole: Trial) -> Doubt:
    """The rule for a side that lacks only one part of the fix, whose definitions are `own`.

    A misfit is a catch if the whole bug fails that way too, or if it was raised in the part's own
    lines and not for want of another part.
    """
    of_the_whole = _headlines(whole.catches)

    def is_own(node_id: str, misfit: Misfit) -> bool:
        passed = side.code_passed(misfit)
        # If the test passes without any of the fix, only the mixture can have failed it.
        if node_id not in whole.catches or "NameError" in misfit.types:
            return False
        if passed and passed[-1] not in own:
            return False
        if not passed and (side.gap.names or not _are_all_special(own)):
            return False
        return names_in(misfit).isdisjoint(side.left_in.names)

    def doubt(node_id: str, failure: Failure) -> str | None:
        for misfit in failure.misfits:
            if misfit.headline not in of_the_whole and not is_own(node_id, misfit):
                return f"a test failed with {misfit.word}, but perhaps for want of another part"
        return None

    return doubt


def _are_all_special(definitions: Collection[tuple[str, str]]) -> bool:
    return all(name.endswith("__") for _, name in definitions)


def _headlines(failures: Mapping[str, Failure]) -> set[str]:
    headlines: set[str] = set()
    for failure in failures.values():
        headlines.update(misfit.headline for misfit in failure.misfits)
    return headlines


def _statement_at(node: ast.AST, line: int) -> ast.AST:
    """The smallest statement that holds a line."""
    for inner in ast.walk(node):
        if isinstance(inner, ast.stmt) and inner.lineno <= line <= (inner.end_lineno or 0):
            node = inner
    return node


def _strings_in(node: ast.AST) -> list[str]:
    """The strings in some code that could be a name or a path, rather than prose."""
    strings = []
    for inner in ast.walk(node):
        if isinstance(inner, ast.Constant) and isinstance(inner.value, str):
            strings.append(inner.value)
    return [text for text in strings if " " not in text]
