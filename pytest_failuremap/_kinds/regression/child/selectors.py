"""Compares and takes apart selectors.

A *selector* names tests as pytest's command line does: a folder, a file or a node id.
"""

import re

_BOUNDARY = re.compile(r"::|\[|/")


def selects(selector: str, node_id: str) -> bool:
    """Whether the node is the one selected, or lies within it, or is one of its parameters."""
    if not node_id.startswith(selector):
        return False
    rest = node_id[len(selector) :]
    return not rest or rest.startswith(("::", "[", "/"))


def selectors_of(node_id: str) -> list[str]:
    """List every selector that names the node, from its top folder down to the node itself.

    For `a/b.py::test_c[1]` they are `a`, `a/b.py`, `a/b.py::test_c` and `a/b.py::test_c[1]`.
    """
    above = [node_id[: boundary.start()] for boundary in _BOUNDARY.finditer(node_id)]
    return [*above, node_id]


def path_of(selector: str) -> str:
    """Return the file or folder: `tests/test_a.py` for `tests/test_a.py::test_b`."""
    return selector.partition("::")[0]


def without_path(selector: str) -> str:
    """Drop the file, unless that is all there is: `test_b` for `tests/test_a.py::test_b`."""
    return selector.partition("::")[2] or selector


def without_parameters(node_id: str) -> str:
    """Drop the brackets: `tests/test_a.py::test_b` for `tests/test_a.py::test_b[1-2]`."""
    path, separator, inside = node_id.partition("::")
    return path + separator + inside.partition("[")[0]
