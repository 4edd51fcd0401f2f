"""Gives each change within one module a role: the fix, new code, removed code, or none."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable, Sequence
from functools import cached_property

from pytest_failuremap._kinds.regression.diffs.changes import ChangedDefinition
from pytest_failuremap._kinds.regression.diffs.imports import ImportedName, imported_names
from pytest_failuremap._kinds.regression.diffs.outline import Definition, top_level_names
from pytest_failuremap._kinds.regression.diffs.syntax import words
from pytest_failuremap._source.names import changed_names, global_names

from .piece import Role

_BUILT_IN_DECORATORS = frozenset({"property", "staticmethod", "classmethod"})
_TYPING_MODULES = frozenset({"typing", "typing_extensions"})


class ModuleNames:
    """The names that one version of a module binds and reads."""

    def __init__(self, definitions: Sequence[Definition]) -> None:
        self._top_level = [definition for definition in definitions if not definition.owner]
        self.imports = imported_names(definitions)

    @cached_property
    def defined(self) -> set[str]:
        """The names that it binds, other than by a plain import."""
        others = [definition for definition in self._top_level if definition.kind != "import"]
        return top_level_names(others)

    @cached_property
    def bound(self) -> set[str]:
        """The names that it defines or imports."""
        return self.defined | {name.bound for name in self.imports.values()}

    @cached_property
    def read(self) -> set[str]:
        """The global names that its code reads."""
        names: set[str] = set()
        for definition in self._top_level:
            names |= global_names(definition.node)
        return names

    @cached_property
    def attributes(self) -> set[str]:
        """The `b` of each `a.b` in its code."""
        module = ast.Module([definition.node for definition in self._top_level], [])
        return {node.attr for node in ast.walk(module) if isinstance(node, ast.Attribute)}

    @property
    def star_sources(self) -> set[str]:
        """The last name of each module that it imports with `*`."""
        stars = [name for name in self.imports.values() if name.key.startswith("*")]
        return {star.module.rpartition(".")[2] for star in stars}

    def binds_or_reads(self, names: set[str]) -> bool:
        return bool(names & self.bound or names & self.read)

    def is_plainly_decorated(self, node: ast.stmt) -> bool:
        """Whether all of a definition's decorators are built in, or from the standard library.

        Any other decorator may register the definition somewhere, or read its annotations.
        """
        for decorator in getattr(node, "decorator_list", ()):
            dotted_name = ast.unparse(decorator).partition("(")[0]
            root = dotted_name.partition(".")[0]
            module = self.imports[root].module if root in self.imports else ""
            is_standard = module.partition(".")[0] in sys.stdlib_module_names
            if not is_standard and root not in _BUILT_IN_DECORATORS:
                return False
        return True


class Roles:
    """Gives each changed definition and import its role, or None if it needs no piece.

    `comes_by_star` says whether one of the old module's star imports gives a name.
    """

    def __init__(
        self, fixed: ModuleNames, buggy: ModuleNames, comes_by_star: Callable[[str], bool]
    ) -> None:
        self.fixed = fixed
        self.buggy = buggy
        self._comes_by_star = comes_by_star

    def of_definition(self, change: ChangedDefinition) -> Role | None:
        """Return a changed definition's role, or None if the change cannot matter."""
        fixed = change.fixed
        buggy = change.buggy
        definition = change.definition
        if _cannot_be_a_fix(definition):
            return None
        if definition.full_name == "__all__":
            # An `__all__` that is new, or only gained names, is not taken for a fix.
            is_only_longer = not buggy or (fixed and words(buggy.text) <= words(fixed.text))
            return None if is_only_longer else "fix"
        if fixed and buggy:
            return None if self._differs_only_in_types(fixed, buggy) else "fix"
        # A placeholder is no fix. One that the fix removed counts as old code.
        if isinstance(definition.node, ast.Pass) or definition.text.strip() == "...":
            return None if fixed else "removed"
        if definition.owner:
            return "fix"  # a member that a class gains or loses changes that class
        if fixed:
            return self._of_added(fixed)
        return self._of_removed(definition)

    def of_import(self, new: ImportedName | None, old: ImportedName | None) -> Role | None:
        """Return the role of a name whose import was changed, added or removed.

        An import that only old code needs has none, and comes back with that code.
        """
        if new and old:
            is_for_types = new.module in _TYPING_MODULES or old.module in _TYPING_MODULES
            return None if is_for_types else "fix"
        if old:
            return "fix" if old.bound in self.fixed.defined else None
        assert new is not None
        return self._of_added_import(new)

    def _of_added_import(self, new: ImportedName) -> Role:
        """Return `fix` for an added import that affects existing code, and otherwise `new`.

        It does if the old module defined or read that name, or if it is there for other modules.
        """
        if new.bound in self.buggy.defined:
            return "fix"
        is_a_submodule = new.bound in self.buggy.bound and new.key != new.bound
        if is_a_submodule and new.bound in sys.stdlib_module_names:
            # `import os.path` beside `import os` mends only code that used `.path`.
            submodule = new.key.rpartition(".")[2]
            return "fix" if submodule in self.buggy.attributes else "new"
        if new.bound in self.buggy.read or self.is_for_others(new):
            return "fix"
        return "new"

    def is_for_others(self, new: ImportedName) -> bool:
        """Whether an added import is unused in its module, and so is a re-export or has an effect.

        One from the standard library does not count, nor one that replaces an old definition.
        """
        if new.bound in self.fixed.read or new.bound in self.buggy.defined:
            return False
        if new.statement.startswith("from ."):
            return True
        package = new.module.partition(".")[0]
        return package not in sys.stdlib_module_names and package not in _TYPING_MODULES

    def _differs_only_in_types(self, fixed: Definition, buggy: Definition) -> bool:
        """Whether only annotations differ, and nothing is likely to read them.

        A class or a decorator may read them, as a dataclass does.
        """
        if not fixed.does_the_same_as(buggy, annotations=False):
            return False
        is_a_field = fixed.kind == "assignment" and fixed.owner
        return not is_a_field and self.fixed.is_plainly_decorated(fixed.node)

    def _of_added(self, definition: Definition) -> Role:
        """Call an added definition a fix if it shadows or changes a name of the old module."""
        names = definition.binds
        if definition.kind not in ("function", "class"):
            names = names | changed_names(definition.node)
        if not names:
            return "fix"  # a statement that is there only for its effect
        if self.buggy.binds_or_reads(names) or any(self._comes_by_star(name) for name in names):
            return "fix"
        if definition.name.startswith("__") and definition.kind == "function":
            return "fix"  # a module's `__getattr__`
        return "new"

    def _of_removed(self, definition: Definition) -> Role:
        """Return `fix` for a removed definition whose absence matters, and otherwise `removed`.

        It matters if it was a statement run for its effect, if the fixed module still binds or
        reads its name, or if a decorator may have registered it.
        """
        is_registered = not self.buggy.is_plainly_decorated(definition.node)
        if not definition.binds or self.fixed.binds_or_reads(definition.binds) or is_registered:
            return "fix"
        return "removed"


def _cannot_be_a_fix(definition: Definition) -> bool:
    """Whether it is only for type checkers, or is the package's version."""
    node = definition.node
    if isinstance(node, ast.If) and not node.orelse:
        return ast.unparse(node.test).endswith("TYPE_CHECKING")
    for decorator in getattr(node, "decorator_list", ()):
        if ast.unparse(decorator).rpartition(".")[2] == "overload":
            return True
    return definition.full_name in ("__version__", "__version_info__")
