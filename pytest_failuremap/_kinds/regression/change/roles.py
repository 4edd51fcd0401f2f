"""Tells, within one changed module, the fix from new code and from what changes no behaviour."""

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
        self._top_level = [each for each in definitions if not each.owner]
        self.imports = imported_names(definitions)

    @cached_property
    def defined(self) -> set[str]:
        """The names that it binds, other than by a plain import."""
        return top_level_names(each for each in self._top_level if each.kind != "import")

    @cached_property
    def bound(self) -> set[str]:
        return self.defined | {name.bound for name in self.imports.values()}

    @cached_property
    def read(self) -> set[str]:
        return set().union(*(global_names(each.node) for each in self._top_level))

    @cached_property
    def attributes(self) -> set[str]:
        nodes = ast.walk(ast.Module([each.node for each in self._top_level], []))
        return {node.attr for node in nodes if isinstance(node, ast.Attribute)}

    @property
    def star_imports(self) -> list[ImportedName]:
        return [name for name in self.imports.values() if name.key.startswith("*")]

    def has(self, names: set[str]) -> bool:
        return not names.isdisjoint(self.bound) or not names.isdisjoint(self.read)

    def is_plainly_decorated(self, node: ast.stmt) -> bool:
        """Whether all of its decorators are Python's own. Another may register it somewhere."""
        for decorator in getattr(node, "decorator_list", ()):
            root = ast.unparse(decorator).partition("(")[0].partition(".")[0]
            module = self.imports[root].module if root in self.imports else ""
            is_standard = module.partition(".")[0] in sys.stdlib_module_names
            if not is_standard and root not in _BUILT_IN_DECORATORS:
                return False
        return True


class Roles:
    """Gives each changed definition and import its role, or None if it is in no part.

    `comes_by_star` says whether one of the old module's star imports gives a name.
    """

    def __init__(
        self, fixed: ModuleNames, buggy: ModuleNames, comes_by_star: Callable[[str], bool]
    ) -> None:
        self._fixed = fixed
        self._buggy = buggy
        self._comes_by_star = comes_by_star

    def of_definition(self, change: ChangedDefinition) -> Role | None:
        fixed, buggy, definition = change.fixed, change.buggy, change.definition
        if _is_never_run(definition):
            return None
        if definition.full_name == "__all__":
            is_only_longer = not buggy or (fixed and words(buggy.text) <= words(fixed.text))
            return None if is_only_longer else "fix"
        if fixed and buggy:
            return None if self._differs_only_in_types(fixed, buggy) else "fix"
        if isinstance(definition.node, ast.Pass) or definition.text.strip() == "...":
            return None if fixed else "removed"
        if definition.owner:
            return "fix"
        return self._of_added(fixed) if fixed else self._of_removed(definition)

    def of_import(self, new: ImportedName | None, old: ImportedName | None) -> Role | None:
        """An import that only old code needs has no role, and comes back with that code."""
        if new and old:
            is_for_types = not _TYPING_MODULES.isdisjoint([new.module, old.module])
            return None if is_for_types else "fix"
        if old:
            return "fix" if old.bound in self._fixed.defined else None
        assert new is not None
        if new.bound in self._buggy.defined:
            return "fix"
        is_a_submodule = new.bound in self._buggy.bound and new.key != new.bound
        if is_a_submodule and new.bound in sys.stdlib_module_names:
            return "fix" if new.key.rpartition(".")[2] in self._buggy.attributes else "new"
        if new.bound in self._buggy.read or self.is_for_others(new):
            return "fix"
        return "new"

    def is_for_others(self, new: ImportedName) -> bool:
        """Whether the module does not read an import, and so has it for export or for effect."""
        is_known = new.bound in self._fixed.read or new.bound in self._buggy.defined
        is_standard = new.module.partition(".")[0] in {*sys.stdlib_module_names, *_TYPING_MODULES}
        return not is_known and not (is_standard and not new.statement.startswith("from ."))

    def _differs_only_in_types(self, fixed: Definition, buggy: Definition) -> bool:
        """A class or a decorator may read annotations, as a dataclass does."""
        if not fixed.does_the_same_as(buggy, annotations=False):
            return False
        is_a_field = fixed.kind == "assignment" and fixed.owner
        return not is_a_field and self._fixed.is_plainly_decorated(fixed.node)

    def _of_added(self, definition: Definition) -> Role:
        """It is a fix if it shadows or changes a name that the old module had."""
        names = definition.binds
        if definition.kind not in ("function", "class"):
            names = names | changed_names(definition.node)
        if not names or self._buggy.has(names) or any(map(self._comes_by_star, names)):
            return "fix"
        if definition.name.startswith("__") and definition.kind == "function":
            return "fix"  # a module's `__getattr__`
        return "new"

    def _of_removed(self, definition: Definition) -> Role:
        is_registered = not self._buggy.is_plainly_decorated(definition.node)
        if not definition.binds or self._fixed.has(definition.binds) or is_registered:
            return "fix"
        return "removed"


def _is_never_run(definition: Definition) -> bool:
    node = definition.node
    if isinstance(node, ast.If) and not node.orelse:
        return ast.unparse(node.test).endswith("TYPE_CHECKING")
    decorators = map(ast.unparse, getattr(node, "decorator_list", ()))
    is_overload = any(text.rpartition(".")[2] == "overload" for text in decorators)
    return is_overload or definition.full_name in ("__version__", "__version_info__")
