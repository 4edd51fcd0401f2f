"""A module as the definitions that the gate compares, in either language.

Waivers are bound to the names and spellings of definitions. So if we change how either is written,
users' waivers that are not merged yet stop matching.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

STAR = "*"
"""The name of the definition of an `import *` or an `export *`."""
DEFAULT_EXPORT = "default"
SET_UP = "what it runs on import"
"""The name of the statements that define nothing, and are not known to change anything."""
WHOLE_FILE = "the whole file"
"""The name of the only definition in a file that cannot be parsed."""

Point = tuple[int, int]
"""A line from 1, and a column."""
Chain = tuple[str, ...]
"""A name of the module's and the attributes that follow it, as in `limits.Gap.LEAST`."""

Sort = Literal["function", "class", "constant", "table", "field", "default", "import", "statement"]
"""What a definition is. The less obvious ones:

table      a constant that is a collection, such as a dict. It is data, even if it holds functions
field      a value in a class that instances replace: `turn = 0`, if some code sets `self.turn`
default    an annotated value in a class, such as a dataclass's `size: int = 8`
statement  a statement that defines no name
"""
CONSTANTS = ("constant", "table")
VALUES = (*CONSTANTS, "field", "default")


class ImportBinding(NamedTuple):
    """One name that an import binds."""

    bound: str
    """Empty if the module is loaded by a call, and nothing is known of what is done with it."""
    module: str
    """As it is written, with any leading dots."""
    name: str
    """What is taken from the module. Empty for the module itself."""


@dataclass(frozen=True)
class SourceDefinition:
    """One statement of a module, or a member of one."""

    name: str
    """Dotted for a member, as in `Board.cells`."""
    sort: Sort
    spelling: str
    """Its code without layout or prose. A class leaves out its members."""
    span: tuple[Point, Point]
    chains: frozenset[Chain] = frozenset()
    """What it names outside itself."""
    words: frozenset[str] = frozenset()
    """Every name, attribute and quoted text in it."""
    attributes: frozenset[str] = frozenset()
    """The attributes that it may read or write, on any object."""
    strings: frozenset[str] = frozenset()
    """The quoted texts in it. Only for Python."""
    calls_on_load: bool = False
    """Whether it may call something as the module loads, as `LIMIT = read()` does."""
    imports: tuple[ImportBinding, ...] = ()
    """The imports anywhere in it."""
    changes: frozenset[str] = frozenset()
    """The module's other names whose values it alters as the module loads."""
    may_be_cached: bool = False
    """Whether it is a function in a wrapper, such as a decorator other than `property`."""
    is_alias: bool = False
    """Whether its value is just a name."""
    is_enum: bool = False

    @property
    def last_name(self) -> str:
        return self.name.rpartition(".")[2]


class ModuleOutline:
    """A module's definitions. Several may have one name."""

    def __init__(self, definitions: Iterable[SourceDefinition], set_up: Iterable[str] = ()) -> None:
        self.definitions = list(definitions)
        self.set_up = list(set_up)
        """The spelling of each statement that may change something as the module loads."""
        self._by_name: dict[str, list[SourceDefinition]] = {}
        self._changers: dict[str, list[str]] = {}  # for a name, the definitions that alter it
        for definition in self.definitions:
            self._by_name.setdefault(definition.name, []).append(definition)
            for changed in definition.changes:
                self._changers.setdefault(changed, []).append(definition.name)

    @classmethod
    def of_unparsed(cls, content: bytes, imports: Iterable[ImportBinding] = ()) -> ModuleOutline:
        """Make the outline of a file in which any change counts."""
        text = content.replace(b"\r\n", b"\n").decode(errors="backslashreplace")
        span = (0, 0), (len(text) + 2, 0)  # past the last line, however many there are
        whole_file = SourceDefinition(WHOLE_FILE, "table", text, span, imports=tuple(imports))
        return cls([whole_file], set_up=[text])

    def named(self, name: str) -> list[SourceDefinition]:
        return self._by_name.get(name, [])

    def providers(self, name: str) -> list[str]:
        """Name the definitions that give one of the module's names its value, or alter that."""
        candidates = dict.fromkeys([name, *self._changers.get(name, ()), WHOLE_FILE])
        return [candidate for candidate in candidates if candidate in self._by_name]

    def members(self, owner: str) -> list[SourceDefinition]:
        """List the definitions that are directly inside a class or a function."""
        return [inner for inner in self.definitions if inner.name.rpartition(".")[0] == owner]

    def around(self, point: Point) -> list[SourceDefinition]:
        """List the definitions that hold a point, the outermost first."""
        return [outer for outer in self.definitions if outer.span[0] <= point <= outer.span[1]]

    def digest(self, name: str) -> str | None:
        """Digest the spelling of all the definitions of a name. None if there is none."""
        if name not in self._by_name:
            return None
        text = "\n".join(definition.spelling for definition in self._by_name[name])
        return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]


def setter_name(name: str) -> str:
    """Name a property's setter apart from its getter, since a judge may run only the getter."""
    return f"{name} (setter)"


def changer_name(changed: Iterable[str]) -> str:
    """Name a statement that defines nothing, by what it alters."""
    names = sorted(changed)
    return f"what changes {', '.join(names)}" if names else SET_UP
