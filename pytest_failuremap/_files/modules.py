"""Maps a module's name to its files. This runs in child processes too."""

from pathlib import Path


def module_files(root: Path, dotted: str) -> tuple[Path, ...]:
    """The files that may hold a module under one import root, in the order that Python tries them.

    An empty name stands for the package that `root` itself is.
    """
    if not dotted:
        return (root / "__init__.py",)
    stem = root.joinpath(*dotted.split("."))
    return stem / "__init__.py", stem.with_name(f"{stem.name}.py")
