"""Lifts a function out of a file of the project, as it was at a revision and as it is today."""

from __future__ import annotations

import ast
import copy
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from pytest_failuremap._files.access import decode, relative
from pytest_failuremap._git.commands import ask, find_top, git
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.text import suggestion
from pytest_failuremap._project.context import Context
from pytest_failuremap._source.names import FUNCTIONS, IMPORTS, bound_names, global_names
from pytest_failuremap._source.parsing import parse
from pytest_failuremap._source.script import Script, parse_script

from .methods import as_function, find_member, is_property
from .rename import renamed
from .slice import extract, text_of

_USE_PROVE = "`failuremap prove` guards a fix of any shape with the project's own tests."
# Other values are literals, or are computed from them.
_MAY_BE_CALLABLE = (ast.Lambda, ast.Call, ast.Name, ast.Attribute, ast.Subscript, ast.IfExp)


@dataclass(frozen=True)
class OldFunction:
    broken: str
    """Code that defines `solve` as the function was."""
    module: str
    """How the project imports its file. Empty if it cannot."""
    copied_classes: list[str]
    """Those that could not be imported. Today's classes of these names are other objects."""


def old_function(context: Context, revision: str, file: Path, name: str) -> OldFunction:
    """Lift a function as it was at `revision`. None of the project's code is run."""
    place = context.show(file)
    today_text = context.read_text(file)
    if today_text is None:
        raise InputError("there is no such file", "Name the file that has the fix.", place=place)
    today = _parse_with_function(today_text, name, place)
    old_place = f"{place} at {revision}"
    old = _parse_with_function(decode(_content(revision, file), old_place), name, old_place)

    module = module_name(context, file)
    if not module and find_member(old, name):
        problem = "the project cannot import this file, so no check could use its classes"
        raise InputError(problem, "Add its folder to pytest's `pythonpath`.", place=place)
    package = module.split(".") if file.stem == "__init__" else module.split(".")[:-1]
    importable = set().union(*map(bound_names, today.statements)) if module else set()
    lifter = _Lifter(name, module, package, importable)
    broken = lifter.lift(old, old_place)
    if broken == lifter.lift(today, place):
        problem = f"`{name}` and its helpers are the same at {revision} as they are today"
        remedy = "Name a revision from before the fix, and the function or method that it changed."
        raise InputError(problem, f"{remedy} {_USE_PROVE}")
    copied = _class_names(parse(broken).body) - {name, "solve"}
    return OldFunction(broken, module, sorted(copied))


@dataclass(frozen=True)
class _Lifter:
    name: str
    module: str
    package: list[str]
    importable: set[str]
    """The names that today's module has."""

    def lift(self, script: Script, place: str) -> str:
        """Write code that offers the function as `solve`, and imports the classes that it uses."""
        name = self.name
        if find_member(script, name):
            name = f"old_{name.replace('.', '_')}"
            function = as_function(script, self.name, name)
            script = _parse("\n".join([*script.lines, "", function]), place)

        classes = _class_names(script.statements) & self.importable - {name}
        nodes = extract(script.statements, name, supplied=classes)
        used = set().union(*map(global_names, nodes))
        classes &= used.difference(*map(bound_names, nodes))
        nodes = [_with_absolute_imports(node, self.package, place) for node in nodes]
        if classes:
            nodes[:0] = parse(f"from {self.module} import {', '.join(sorted(classes))}").body
        return renamed(text_of(script, nodes), name, "solve")


def _class_names(statements: list[ast.stmt]) -> set[str]:
    return {node.name for node in statements if isinstance(node, ast.ClassDef)}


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
    """Whether it is installed from the working tree. A stale copy must not stand in for it."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        return False
    return Path(spec.origin).resolve().is_relative_to((root / "src").resolve())


def _content(revision: str, file: Path) -> bytes:
    place = "--from-git"
    if not revision.strip() or revision.startswith("-"):
        problem = f"`{revision}` is not a revision"
        raise InputError(problem, "Name one, such as HEAD~1.", place=place)
    find_top(file.parent, place)
    commit = ask(file.parent, "rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")
    if not commit.isalnum():
        raise InputError(f"git does not know `{revision}`", "Check it, or fetch it.", place=place)
    shown = git(file.parent, "cat-file", "blob", f"{commit}:./{file.name}")
    if shown.returncode:
        problem = f"{relative(file, Path.cwd())} is not in `{revision}`"
        raise InputError(problem, "Name a revision from before the fix that has it.", place=place)
    return shown.stdout


def _parse(source: str, place: str) -> Script:
    script = parse_script(source)
    if script is None:
        raise InputError("this is not Python that compiles", "Name other code.", place=place)
    return script


def _parse_with_function(source: str, name: str, place: str) -> Script:
    """Parse a module, and refuse it unless `name` is something there that a check can call."""
    script = _parse(source, place)
    first_name = name.partition(".")[0]
    binders = [script.statements[position] for position in script.binders(first_name)]
    if not binders:
        hint = suggestion(first_name, set().union(*map(bound_names, script.statements)))
        raise InputError(f"there is no function `{name}`", hint or "Check its name.", place=place)
    if all(isinstance(node, IMPORTS) for node in binders):
        remedy = "Name the file that defines it."
        raise InputError(f"`{first_name}` is only imported here", remedy, place=place)

    what = ""
    if name == first_name:
        match binders[-1]:
            case ast.Assign(value=value) | ast.AnnAssign(value=value) | ast.AugAssign(value=value):
                what = "" if isinstance(value, _MAY_BE_CALLABLE) else "a constant"
    elif found := find_member(script, name):
        if not isinstance(found[2], FUNCTIONS):
            what = "not written as a method"
        elif is_property(found[2]):
            what = "a property"
    else:
        remedy = "Write a method as Class.method, with the class and the file that define it."
        raise InputError(f"there is no function `{name}`", remedy, place=place)
    if what:
        raise InputError(f"`{name}` is {what}, which a case cannot guard", _USE_PROVE, place=place)
    return script


def _with_absolute_imports(node: ast.stmt, package: list[str], place: str) -> ast.stmt:
    """Spell out relative imports, since a case's script belongs to no package."""
    if not any(isinstance(part, ast.ImportFrom) and part.level for part in ast.walk(node)):
        return node
    node = copy.deepcopy(node)
    for part in ast.walk(node):
        if isinstance(part, ast.ImportFrom) and part.level:
            if part.level > len(package):
                remedy = "Add the folder that holds its package to pytest's `pythonpath`."
                problem = "its relative imports lead out of the project"
                raise InputError(problem, remedy, place=place)
            base = package[: len(package) - part.level + 1]
            part.module, part.level = ".".join(filter(None, [*base, part.module])), 0
    return node
