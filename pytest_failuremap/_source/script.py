"""A script as its top-level statements, which run one by one so that one can fail alone."""

import __future__

import ast
import re
from types import CodeType

MOST_CHECKS = 10_000

_WORDS = re.compile(r"\w+")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_CLOSING_WORDS = frozenset({"observations", "print", "exit", "SystemExit"})
_ADDING_WORDS = frozenset({"append", "extend", "insert", "check"})


class Script:
    """Raises SyntaxError, or ValueError for text that Python cannot take at all."""

    def __init__(self, source: str, filename: str) -> None:
        source = source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.filename = filename
        self.lines = source.split("\n")
        self.statements = ast.parse(source, filename).body
        self._source = source
        self._binders: dict[str, list[int]] = {}
        self._flags = 0
        if "__future__" in source:
            for node in self.statements:
                if isinstance(node, ast.ImportFrom) and node.module == "__future__":
                    self._flags |= _future_flags(node)

    def compile(self, *nodes: ast.stmt) -> CodeType:
        module = ast.Module(list(nodes), [])
        code: CodeType = compile(module, self.filename, "exec", self._flags, dont_inherit=True)
        return code

    def text(self, node: ast.stmt) -> str:
        first = min([node.lineno, *(d.lineno for d in getattr(node, "decorator_list", ()))])
        return "\n".join(self.lines[first - 1 : node.end_lineno])

    def words(self, node: ast.stmt) -> set[str]:
        """Every name that it might use, and some more. Far quicker than walking its tree."""
        return set(_WORDS.findall(self.text(node)))

    def binders(self, name: str) -> list[int]:
        """The positions of the statements that bind a name."""
        if name not in self._binders:
            self._binders[name] = [
                position
                for position, node in enumerate(self.statements)
                if not isinstance(node, ast.Expr)
                and (isinstance(node, _DEFINITIONS) or name in self.text(node))
                and name in bound_names(node)
            ]
        return self._binders[name]

    def declared_global(self) -> set[str]:
        """The names that its functions may rebind."""
        if "global" not in self._source:
            return set()
        nodes = (inner for node in self.statements for inner in ast.walk(node))
        return {name for node in nodes if isinstance(node, ast.Global) for name in node.names}

    def without_closing(self, entry: str) -> list[ast.stmt]:
        """All but the last lines that only print the observations and exit."""
        defined = {node.name for node in self.statements if isinstance(node, _DEFINITIONS)}
        working = defined | _ADDING_WORDS | {entry}
        statements = list(self.statements)
        while statements and not isinstance(statements[-1], ast.AugAssign):
            words = self.words(statements[-1])
            if words & working or not words & _CLOSING_WORDS or _may_assert(statements[-1], words):
                break
            statements.pop()
        return statements


def is_definition(node: ast.stmt) -> bool:
    return isinstance(node, (*_DEFINITIONS, ast.Import, ast.ImportFrom))


def bound_names(node: ast.AST) -> set[str]:
    """The module-level names that a statement may bind."""
    if isinstance(node, _DEFINITIONS):
        return {node.name}
    if isinstance(node, ast.alias):
        return {(node.asname or node.name).partition(".")[0]}
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Store) else set()
    if isinstance(node, ast.Lambda | ast.comprehension):
        return set()
    return set().union(*map(bound_names, ast.iter_child_nodes(node)))


def used_names(node: ast.AST) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}


def _may_assert(node: ast.stmt, words: set[str]) -> bool:
    """A last line may still judge a result that it was handed: `if r < 0: sys.exit(1)`."""
    return "observations" not in words and not isinstance(node, ast.Expr | ast.Raise)


def _future_flags(node: ast.ImportFrom) -> int:
    features = (getattr(__future__, alias.name, None) for alias in node.names)
    return sum({getattr(feature, "compiler_flag", 0) for feature in features})
