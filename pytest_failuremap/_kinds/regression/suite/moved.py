"""Follows a listed test that is no longer where its contract says."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterable, Sequence

from pytest_failuremap._kinds.regression.child.selectors import path_of, without_parameters

from .layout import SuiteLayout


def follow_test(
    test: str, layout: SuiteLayout, collect: Callable[[Sequence[str]], Iterable[str]]
) -> list[str]:
    """The selectors that stand for a test today. None if no test has its name.

    An id whose parameters are gone stands for its function. `collect` lists the tests in files.
    """
    function = without_parameters(test)
    path, _, inside = function.partition("::")
    name = inside.rpartition("::")[2]
    node_ids = list(collect(_files_that_may_hold(path, inside, layout)))
    functions = list(dict.fromkeys(map(without_parameters, node_ids)))
    if not inside:
        return list(dict.fromkeys(map(path_of, node_ids)))
    if function in functions:
        return [function]
    same_names = [each for each in functions if each.partition("::")[2] == inside]
    found = same_names or [each for each in functions if each.rpartition("::")[2] == name]
    with_parameters = [each + test[len(function) :] for each in found]
    return [each for each in with_parameters if each in node_ids] or found


def _files_that_may_hold(path: str, inside: str, layout: SuiteLayout) -> list[str]:
    """Its own file, those of that name, and the modules that define its function or its class."""
    names = inside.split("::") if inside else []
    starts = [f"def {names[-1]}(".encode(), f"class {names[0]}".encode()] if names else []
    found = [path] if names and layout.project.read(path) is not None else []
    for other in layout.files:
        if posixpath.basename(other) == posixpath.basename(path):
            found.append(other)
        elif starts and layout.is_test_module(other):
            content = layout.project.read(other) or b""
            if any(start in content for start in starts):
                found.append(other)
    return list(dict.fromkeys(found))
