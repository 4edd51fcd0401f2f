"""A function as git remembers it, and the name that it goes by today."""

from __future__ import annotations

import ast
import copy
from importlib.util import find_spec
from pathlib import Path

from ...._files.access import decode, relative
from ...._git.commands import find_top, git
from ...._model.errors import InputError
from ...._model.text import suggestion
from ...._project.context import Context
from ...._source.names import bound_names
from ...._source.script import Script, parse_script
from .rename import renamed
from .slice import extract, text_of


def old_implementation(context: Context, revision: str, file: Path, name: str) -> str:
    """Code that defines `solve` as the function was then. Nothing of it is run."""
    place = f"{context.show(file)} at {revision}"
    script = _with_function(decode(_content(revision, file), place), name, place)
    package = module_name(context, file).split(".")[: None if file.stem == "__init__" else -1]
    nodes = [
        _with_absolute_imports(node, package, place) for node in extract(script.statements, name)
    ]
    return renamed(text_of(script, nodes), name, "solve")


def present_implementation(context: Context, file: Path, name: str) -> str:
    place, content = context.show(file), context.read_bytes(file)
    if content is None:
        raise InputError("there is no such file", "Name the file that has the fix.", place=place)
    script = _with_function(decode(content, place), name, place)
    return renamed(text_of(script, extract(script.statements, name)), name, "solve")


def copied_classes(broken: str, name: str) -> list[str]:
    """Today's code has classes of its own by these names, which are not the same objects."""
    classes = (node.name for node in ast.parse(broken).body if isinstance(node, ast.ClassDef))
    return [found for found in classes if found != name.partition(".")[0]]


def module_name(context: Context, file: Path) -> str:
    """How the project imports the file. Empty if it is under none of the import roots."""
    stem = file.parent if file.stem == "__init__" else file.with_suffix("")
    roots = [root for root in map(Path, context.import_roots) if root in stem.parents]
    for root in roots:
        parts = stem.relative_to(root).parts
        if all(map(str.isidentifier, parts)) and context.module_file(".".join(parts)) == file:
            # In a src layout the package is installed, and imports itself without the `src`.
            is_src = parts[0] == "src" and parts[1:] and not (root / "src/__init__.py").exists()
            return ".".join(parts[1:] if is_src and _is_installed(parts[1], root) else parts)
    return ""


def _is_installed(package: str, root: Path) -> bool:
    """From the working tree, for a stale copy must never stand in for the repair."""
    spec = find_spec(package)
    return bool(
        spec and spec.origin and (root / "src").resolve() in Path(spec.origin).resolve().parents
    )


def _content(revision: str, file: Path) -> bytes:
    place = "--from-git"
    if not revision.strip() or revision.startswith("-"):
        raise InputError(
            f"`{revision}` is not a revision", "Name one, such as HEAD~1.", place=place
        )
    try:
        find_top(file.parent, place)
    except InputError as error:
        remedy = error.remedy if "Install" in error.remedy else "Run this in a clone."
        raise InputError(error.problem, remedy, place=place) from None
    found = git(file.parent, "rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")
    if found.returncode or not found.stdout.strip().isalnum():
        raise InputError(f"git does not know `{revision}`", "Check it, or fetch it.", place=place)
    shown = git(file.parent, "cat-file", "blob", f"{found.stdout.decode().strip()}:./{file.name}")
    if shown.returncode:
        problem = f"{relative(file, Path.cwd())} is not in `{revision}`"
        raise InputError(problem, "Name a revision from before the fix that has it.", place=place)
    return shown.stdout


def _with_function(source: str, name: str, place: str) -> Script:
    script = parse_script(source)
    if script is None:
        raise InputError("this is not Python that compiles", "Name other code.", place=place)
    owner, _, member = name.partition(".")
    binders = [script.statements[position] for position in script.binders(owner)]
    if binders and all(isinstance(node, ast.Import | ast.ImportFrom) for node in binders):
        remedy = "Name the file that defines it."
        raise InputError(f"`{owner}` is only imported here", remedy, place=place)
    if not binders:
        hint = suggestion(owner, set().union(*map(bound_names, script.statements)))
        raise InputError(f"there is no function `{name}`", hint or "Check its name.", place=place)
    match binders[-1]:
        case ast.ClassDef(bases=[], body=body) if member:
            if not any(member.partition(".")[0] in bound_names(node) for node in body):
                raise InputError(f"there is no function `{name}`", "Check its name.", place=place)
    return script


def _with_absolute_imports(node: ast.stmt, package: list[str], place: str) -> ast.stmt:
    """A case's script belongs to no package."""
    if not any(isinstance(part, ast.ImportFrom) and part.level for part in ast.walk(node)):
        return node
    node = copy.deepcopy(node)
    for part in ast.walk(node):
        if isinstance(part, ast.ImportFrom) and part.level:
            if part.level > len(package):
                remedy = "Add the folder that holds its package to pytest's `pythonpath`."
                raise InputError(
                    "its relative imports lead out of the project", remedy, place=place
                )
            base = package[: len(package) - part.level + 1]
            part.module, part.level = ".".join(filter(None, [*base, part.module])), 0
    return node
