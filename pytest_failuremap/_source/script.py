"""A script as its top-level statements, which run one by one so that one can fail alone."""

import __future__

import ast
import re
import warnings
from types import CodeType

from .names import DEFINITIONS, bound_names, declared_global, lines_of
from .parsing import PARSE_ERRORS, parse_with_warnings

_WORDS = re.compile(r"\w+")
_UNRUN_FILE = "<failuremap source>"


class Script:
    """Parsed source. Making one raises one of `PARSE_ERRORS` for text that is not Python."""

    def __init__(self, source: str, filename: str) -> None:
        source = with_plain_line_breaks(source.removeprefix("\ufeff"))
        self.filename = filename
        self.lines = source.split("\n")
        self.statements = parse_with_warnings(source, filename).body
        self._source = source
        self._binders: dict[str, list[int]] = {}
        self._flags = 0
        if "__future__" in source:
            for node in self.statements:
                if isinstance(node, ast.ImportFrom) and node.module == "__future__":
                    self._flags |= _future_flags(node)

    def compile(self, *nodes: ast.stmt) -> CodeType:
        """Compile statements as a module, under this script's `__future__` imports."""
        module = ast.Module(list(nodes), [])
        # `python -O` must not take the assertions out.
        code: CodeType = compile(
            module, self.filename, "exec", self._flags, dont_inherit=True, optimize=0
        )
        return code

    def text(self, node: ast.stmt) -> str:
        """Return the whole lines that a statement stands on."""
        numbers = lines_of(node)
        return "\n".join(self.lines[numbers.start - 1 : numbers.stop - 1])

    def words(self, node: ast.stmt) -> set[str]:
        """Return the words on a statement's lines: a quick way to rule out that it uses a name."""
        return set(_WORDS.findall(self.text(node)))

    def mentions(self, word: str) -> bool:
        """Whether the text holds a word: a quick way to rule out that the script uses a name."""
        return word in self._source

    def binders(self, name: str) -> list[int]:
        """Return the positions in `statements` of those that bind a name."""
        if name not in self._binders:
            self._binders[name] = [
                position for position, node in enumerate(self.statements) if self._binds(node, name)
            ]
        return self._binders[name]

    def declared_global(self) -> set[str]:
        """Return the names in the script's `global` statements, which its functions may rebind."""
        if not self.mentions("global"):
            return set()
        return declared_global(ast.Module(self.statements, []))

    def _binds(self, node: ast.stmt, name: str) -> bool:
        if isinstance(node, DEFINITIONS):
            return node.name == name
        # Looking at the text first spares most statements a walk over their tree.
        if isinstance(node, ast.Expr) or name not in self.text(node):
            return False
        return name in bound_names(node)


def parse_script(source: str) -> Script | None:
    """Parse a script that is to be read and not run. None if it is not Python."""
    _ignore_warnings_of_unrun_code()
    try:
        return Script(source, _UNRUN_FILE)
    except PARSE_ERRORS:
        return None


def compile_unrun(source: bytes) -> CodeType | None:
    """Compile a module that is to be compared and not run. None if it is not Python."""
    _ignore_warnings_of_unrun_code()
    try:
        return compile(source, _UNRUN_FILE, "exec", dont_inherit=True, optimize=0)
    except PARSE_ERRORS:
        return None


def _ignore_warnings_of_unrun_code() -> None:
    # `-W error` would turn a doubtful escape into a syntax error. The filter is for our made-up
    # file name alone, and stays, since `catch_warnings` is not safe beside other threads.
    warnings.filterwarnings("ignore", module=_UNRUN_FILE)


def with_plain_line_breaks(source: str) -> str:
    """Spell every line break as a newline, as Python does when it reads source."""
    return source.replace("\r\n", "\n").replace("\r", "\n")


def _future_flags(node: ast.ImportFrom) -> int:
    """Return the compiler's flags for a `from __future__ import`."""
    flags = 0
    for alias in node.names:
        feature = getattr(__future__, alias.name, None)
        flags |= getattr(feature, "compiler_flag", 0)
    return flags
