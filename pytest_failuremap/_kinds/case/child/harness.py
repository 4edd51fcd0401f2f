"""The layout of a case's script: where its code has loaded, and where its checks end.

The harness is the part of a script that judges: `check`, and the `observations` that it logs.
"""

import ast
from functools import cached_property
from types import CodeType

from pytest_failuremap._source.names import DEFINITIONS, IMPORTS, bound_names
from pytest_failuremap._source.script import Script

from .handlers import with_handler_probes
from .probes import with_probes
from .raises import spellings_of_raises, with_raises_checks
from .sites import CodeLines, Sites

MOST_CHECKS = 10_000
SCRIPT_FILE = "<script>"
"""The file name of a case's script in tracebacks."""

_REPORTING_NAMES = frozenset({"observations", "print", "exit", "SystemExit"})
_ADDING_METHODS = frozenset({"append", "extend", "insert"})


class CompiledScript(Script):
    """A stage's script, ready to run: one code object for each statement that is to run."""

    def __init__(self, source: str, filename: str, entry: str, code_lines: CodeLines) -> None:
        super().__init__(source, filename)
        self.entry = entry
        self.code_lines = code_lines
        self.last_to_load = load_boundary(self, self.entry)
        """The position of the statement after which it has both `solve` and `check`."""
        statements = statements_to_run(self, self.entry, is_short=self.code_lines is not None)
        self._to_run = self._with_probes(statements)
        self.codes: list[CodeType] = [self.compile(node) for node in self._to_run]
        self.aliases = self._find_aliases()
        """The other names of the function under test: `pages`, after `solve = pages`."""

    @cached_property
    def known_bad_codes(self) -> list[CodeType]:
        """The code objects for a run of the script's own `solve`.

        They are `codes`, except that statements above the checks report each exception that they
        handle, so that a swallowed accident is seen.
        """
        codes = list(self.codes)
        for position, node in enumerate(self._to_run):
            is_above_checks = self.code_lines is not None and node.lineno <= self.code_lines[1]
            if not is_above_checks and position > self.last_to_load:
                break
            text = self.text(node)
            if "except" in text or "suppress" in text:
                codes[position] = self.compile(with_handler_probes(node))
        return codes

    def _with_probes(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        """Return the statements, with probes and `RaisesCheck`s put into those that need them."""
        statements = list(statements)
        sites = Sites(self, self.entry, self.code_lines)
        spellings = set() if self.code_lines is None else spellings_of_raises(self)
        if spellings:
            for position in sites.written:
                statements[position] = with_raises_checks(statements[position], spellings)
        for position in sites.probed:
            if position < len(statements):  # otherwise it is among the closing lines
                statements[position] = with_probes(statements[position])
        return statements

    def _find_aliases(self) -> set[str]:
        """Follow assignments such as `solve = pages` upwards, from the last that binds `solve`."""
        names = {self.entry}
        last_binder = max(self.binders(self.entry), default=-1)
        for node in reversed(self.statements[: last_binder + 1]):
            if isinstance(node, ast.Assign | ast.AnnAssign) and bound_names(node) & names:
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                names |= {side.id for side in (*targets, node.value) if isinstance(side, ast.Name)}
        return {name for name in names - {self.entry} if self._is_stages_own(name)}

    def _is_stages_own(self, name: str) -> bool:
        """Whether the stage's code binds a name.

        A builtin, or what `setup` supplies, is not the stage's own: the checks may rely on it.
        """
        binders = [self.statements[position] for position in self.binders(name)]
        if self.code_lines is None:
            return any(not isinstance(node, IMPORTS) for node in binders)
        first, last = self.code_lines
        return any(first <= node.lineno <= last for node in binders)


def load_boundary(script: Script, entry: str) -> int:
    """Return the position of the statement after which the script has both `solve` and `check`."""
    return max([0, *script.binders(entry)[:1], *script.binders("check")[:1]])


def statements_to_run(script: Script, entry: str, *, is_short: bool) -> list[ast.stmt]:
    """Return all of a short form's statements, or a published script's but for its closing."""
    return script.statements if is_short else without_closing(script, entry)


def without_closing(script: Script, entry: str) -> list[ast.stmt]:
    """Return a published script's statements, less the last ones that only print the log and exit.

    A statement that reads any other variable or function of the script may judge, so it stays.
    """
    working_names = {entry, "check"}
    end = 0
    for position, node in enumerate(script.statements):
        if not _only_reports(script, node, working_names):
            end = position + 1
            if not isinstance(node, (ast.Expr, *IMPORTS)):
                working_names |= bound_names(node) - {"observations", "N"}
    return script.statements[:end]


def _only_reports(script: Script, node: ast.stmt, working_names: set[str]) -> bool:
    """Whether a statement only reads the log, prints or exits.

    `working_names` are `solve`, `check`, and what the statements above it bound for their work.
    """
    match node:
        case ast.Expr(ast.Call(ast.Name("check"))) | ast.AugAssign():
            return False
    if isinstance(node, DEFINITIONS) or script.words(node).isdisjoint(_REPORTING_NAMES):
        return False
    bound_here = set()
    read = set()
    attributes = set()
    for part in ast.walk(node):
        if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
            bound_here.add(part.id)
        elif isinstance(part, ast.Name):
            read.add(part.id)
        elif isinstance(part, ast.arg):
            bound_here.add(part.arg)
        elif isinstance(part, ast.Attribute):
            attributes.add(part.attr)
    read -= bound_here
    if read & working_names or attributes & _ADDING_METHODS:
        return False
    return not _REPORTING_NAMES.isdisjoint(read | attributes)
