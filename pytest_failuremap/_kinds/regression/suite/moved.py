"""Follows a listed test that is no longer where its contract says."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterable, Sequence

from pytest_failuremap._kinds.regression.child.selectors import path_of, without_parameters

from .layout import SuiteLayout


def follow_test(
    test: str, layout: SuiteLayout, collect: Callable[[Sequence[str]], Iterable[str]]
) -> list[str]:
    """Return the selectors that stand for a listed test today. Empty if no test has its name.

    If the test's parameters are gone, as `[a]` may be from `test_x[a]`, its whole function is
    selected. `collect` takes files, and returns the node ids of their tests.
    """
    function = without_parameters(test)
    path, _, in_file = function.partition("::")
    node_ids = list(collect(_files_that_may_hold(path, in_file, layout)))
    if not in_file:  # the selector is a whole file
        return list(dict.fromkeys(path_of(node_id) for node_id in node_ids))
    functions = list(dict.fromkeys(without_parameters(node_id) for node_id in node_ids))
    # The function has not moved, so it is the parameters that are gone.
    if function in functions:
        return [function]
    namesakes = _namesakes(in_file, functions)
    parameters = test.removeprefix(function)
    with_parameters = [name + parameters for name in namesakes if name + parameters in node_ids]
    return with_parameters or namesakes


def _namesakes(in_file: str, functions: list[str]) -> list[str]:
    """Return the test functions called `Class::name`, or failing that those called `name`."""
    in_same_class = [other for other in functions if other.partition("::")[2] == in_file]
    if in_same_class:
        return in_same_class
    name = in_file.rpartition("::")[2]
    return [other for other in functions if other.rpartition("::")[2] == name]


def _files_that_may_hold(path: str, in_file: str, layout: SuiteLayout) -> list[str]:
    """List a test's own file, those of that name, and those that define its function or its class.

    `in_file` is what follows the path in its node id. It is empty for a whole file.
    """
    files = []
    headers = []
    if in_file:
        names = in_file.split("::")
        headers = [f"def {names[-1]}(".encode(), f"class {names[0]}".encode()]
        if layout.project.read(path) is not None:
            files.append(path)
    for other in layout.files:
        if posixpath.basename(other) == posixpath.basename(path):
            files.append(other)
        elif headers and layout.is_test_module(other):
            content = layout.project.read(other) or b""
            if any(header in content for header in headers):
                files.append(other)
    return list(dict.fromkeys(files))
