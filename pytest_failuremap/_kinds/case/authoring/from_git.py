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
from pytest_failuremap._source.names import FUNCTIONS, IMPORTS
from pytest_failuremap._source.parsing import parse
from pytest_failuremap._source.script import Script, parse_script

from .methods import as_function, find_member, is_property
from .rename import renamed
from .slice import extract, globals_read_by, names_bound_by, text_of

_USE_PROVE = "`failuremap prove` guards a fix of any shape with the project's own tests."
# In `name = EXPRESSION`, the expressions that may give a function. Any other counts as a constant.
_MAY_BE_CALLABLE = (ast.Lambda, ast.Call, ast.Name, ast.Attribute, ast.Subscript, ast.IfExp)


@dataclass(frozen=True)
class OldFunction:
    """A function as it was at a revision, ready to be a case's `broken` stage."""

    broken: str
    """Code that defines `solve` as the function was."""
    module: str
    """How the project imports its file. Empty if it cannot."""
    copied_classes: list[str]
    """The classes that `broken` defines for itself, as it could not import today's."""


def old_function(context: Context, revision: str, file: Path, name: str) -> OldFunction:
    """Copy the function `name` and its helpers out of `file` as it was at `revision`.

    Raises InputError if they are the same today. None of the project's code is run.
    """
    place = context.show(file)
    today_text = context.read_text(file)
    if today_text is None:
        raise InputError("there is no such file", "Name the file that has the fix.", place=place)
    today = _parse_with_function(today_text, name, place)
    old_place = f"{place} at {revision}"
    old_text = decode(_file_at_revision(revision, file), old_place)
    old = _parse_with_function(old_text, name, old_place)

    module = module_name(context, file)
    if not module and find_member(old, name):
        problem = "the project cannot import this file, so no check could use its classes"
        raise InputError(problem, "Add its folder to pytest's `pythonpath`.", place=place)
    package = module.split(".") if file.stem == "__init__" else module.split(".")[:-1]
    importable = names_bound_by(today.statements) if module else set()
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
    """Lifts one function or method out of any version of its module."""

    name: str
    """`function`, or `Class.method`."""
    module: str
    package: list[str]
    """The parts of the name of the package at which the module's relative imports start."""
    importable: set[str]
    """The names that today's module has."""

    def lift(self, script: Script, place: str) -> str:
        """Write code that defines the function as `solve`, with the helpers that it needs.

        A method becomes a plain function first. Classes that today's module has are imported from
        it.
        """
        name = self.name
        if find_member(script, name):
            name = f"old_{name.replace('.', '_')}"
            function = as_function(script, self.name, name)
            script = _parse("\n".join([*script.lines, "", function]), place)

        # Classes are imported and not copied, so that old and new code work on the same objects.
        importable_classes = (_class_names(script.statements) & self.importable) - {name}
        nodes = extract(script.statements, name, supplied=importable_classes)
        undefined_names = globals_read_by(nodes) - names_bound_by(nodes)
        classes_to_import = sorted(importable_classes & undefined_names)
        nodes = [_with_absolute_imports(node, self.package, place) for node in nodes]
        if classes_to_import:
            imports = parse(f"from {self.module} import {', '.join(classes_to_import)}").body
            nodes = [*imports, *nodes]
        return renamed(text_of(script, nodes), name, "solve")


def _class_names(statements: list[ast.stmt]) -> set[str]:
    return {node.name for node in statements if isinstance(node, ast.ClassDef)}


def module_name(context: Context, file: Path) -> str:
    """Return the dotted name by which the project imports a file. Empty if it cannot."""
    stem = file.parent if file.stem == "__init__" else file.with_suffix("")
    for import_root in context.import_roots:
        root = Path(import_root)
        if root not in stem.parents:
            continue
        parts = stem.relative_to(root).parts
        is_valid_name = all(part.isidentifier() for part in parts)
        if not is_valid_name or context.module_file(".".join(parts)) != file:
            continue
        # In a src layout the package is installed, and imports itself without the `src`.
        is_under_src = len(parts) > 1 and parts[0] == "src"
        is_src_layout = is_under_src and not (root / "src/__init__.py").exists()
        if is_src_layout and _is_installed(parts[1], root):
            return ".".join(parts[1:])
        return ".".join(parts)
    return ""


def _is_installed(package: str, root: Path) -> bool:
    """Whether importing a package gives the one in `root/src`, and not a stale copy of it."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        return False
    return Path(spec.origin).resolve().is_relative_to((root / "src").resolve())


def _file_at_revision(revision: str, file: Path) -> bytes:
    """Read a file's content at a revision from git. Raises InputError if it is not there."""
    place = "--from-git"
    if not revision.strip() or revision.startswith("-"):
        problem = f"`{revision}` is not a revision"
        raise InputError(problem, "Name one, such as HEAD~1.", place=place)
    find_top(file.parent, place)  # raises outside a repository
    commit = ask(file.parent, "rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")
    if not commit.isalnum():
        raise InputError(f"git does not know `{revision}`", "Check it, or fetch it.", place=place)
    git_output = git(file.parent, "cat-file", "blob", f"{commit}:./{file.name}")
    if git_output.returncode:
        problem = f"{relative(file, Path.cwd())} is not in `{revision}`"
        raise InputError(problem, "Name a revision from before the fix that has it.", place=place)
    return git_output.stdout


def _parse(source: str, place: str) -> Script:
    """Parse a module, or raise InputError."""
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
        hint = suggestion(first_name, names_bound_by(script.statements))
        raise InputError(f"there is no function `{name}`", hint or "Check its name.", place=place)
    if all(isinstance(node, IMPORTS) for node in binders):
        remedy = "Name the file that defines it."
        raise InputError(f"`{first_name}` is only imported here", remedy, place=place)

    if name == first_name:
        if _assigns_a_constant(binders[-1]):
            raise _cannot_guard(name, "a constant", place)
        return script
    member = find_member(script, name)
    if member is None:
        remedy = "Write a method as Class.method, with the class and the file that define it."
        raise InputError(f"there is no function `{name}`", remedy, place=place)
    if not isinstance(member.statement, FUNCTIONS):
        raise _cannot_guard(name, "not written as a method", place)
    if is_property(member.statement):
        raise _cannot_guard(name, "a property", place)
    return script


def _assigns_a_constant(node: ast.stmt) -> bool:
    """Whether a statement assigns a value that cannot be a function."""
    if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
        return not isinstance(node.value, _MAY_BE_CALLABLE)
    return False


def _cannot_guard(name: str, what: str, place: str) -> InputError:
    return InputError(f"`{name}` is {what}, which a case cannot guard", _USE_PROVE, place=place)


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
            # One dot is the package itself, and each further dot goes up by one.
            names = package[: len(package) - part.level + 1]
            names.append(part.module or "")
            part.module = ".".join(name for name in names if name)
            part.level = 0
    return node
