"""Checks that the tests used the project's own copy of the changed code, and no other."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from .outcomes import CannotTell, PytestResults


def check_origin(run: PytestResults, changed: Iterable[str], root: Path) -> None:
    """Raise CannotTell if the run read a `changed` file from outside the scratch copy.

    It may have come from the working tree, or from an installed copy of the package. The bug is put
    back only in the scratch copy, so such a run would never meet it.
    """
    by_name: dict[str, list[str]] = {}
    for path in sorted(run.read_elsewhere):
        by_name.setdefault(os.path.basename(path), []).append(path)
    for name in changed:
        ours = root / name
        for namesake in by_name.get(ours.name, ()):
            other = Path(namesake)
            if other.resolve() == ours.resolve():
                problem = f"the tests read {name} from the working tree, and not from its copy"
                remedy = (
                    "Find it from `__file__` or from the rootdir, rather than by an absolute path, "
                    "and do not import it from a `.pth` file."
                )
                raise CannotTell(problem, remedy)
            if other.is_file() and _is_same_module(ours, other, ours_was_read=name in run.read):
                problem = f"the tests loaded {other}, and not the project's {name}"
                remedy = (
                    "Install the project as editable (`pip install -e .`), "
                    "or name its source folder in pytest's `pythonpath`."
                )
                raise CannotTell(problem, remedy)


def _is_same_module(ours: Path, other: Path, *, ours_was_read: bool) -> bool:
    """Whether two files of one name have the same place in packages of the same name."""
    place = _place_in_package(ours)
    if place:
        return place == _place_in_package(other)
    # Outside a package, a shared name may be chance. It counts only if both are top-level
    # modules, and the tests loaded the other one without loading ours.
    return ours.suffix == ".py" and not ours_was_read and not _place_in_package(other)


def _place_in_package(path: Path) -> tuple[str, ...]:
    """Return a path's parts from its top package on. Empty if it is in no package.

    For `src/shop/templates/a.html` they are `shop`, `templates` and `a.html`.
    """
    top = None
    for folder in path.parents:
        if (folder / "__init__.py").is_file():
            top = folder
        elif top:
            break
    return path.relative_to(top.parent).parts if top else ()
