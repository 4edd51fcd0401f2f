"""Follows the names in definitions to the definitions that they stand for, across modules."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from pytest_failuremap._node.lookup import needs_node
from pytest_failuremap._usage.modules import DefinitionId, LoadedModules
from pytest_failuremap._usage.outlines.outline import (
    CONSTANTS,
    DEFAULT_EXPORT,
    STAR,
    VALUES,
    Chain,
    ImportBinding,
    ModuleOutline,
    SourceDefinition,
)

Test = Callable[[DefinitionId], bool]

_MOST_IMPORTS_IN_A_ROW = 20


def _never(id_: DefinitionId) -> bool:
    return False


class NameReach:
    """The definitions that some code leads to by naming them.

    It stops at those that are `free`. A class gives its constants by their names, and its methods
    not at all, since only a run can tell those. One that is not `shared` gives all its values.
    """

    def __init__(
        self,
        modules: LoadedModules,
        *,
        free: Test = _never,
        shared: Test = _never,
        follows_imports: bool = True,
    ) -> None:
        self.reached: set[DefinitionId] = set()
        self.stopped_at: set[DefinitionId] = set()
        self.words: set[str] = set()
        """The names and attributes in all that was reached."""
        self.attributes: set[str] = set()
        self.users: defaultdict[DefinitionId, set[DefinitionId]] = defaultdict(set)
        """For each definition, those that name it."""
        self.imports: defaultdict[DefinitionId, set[DefinitionId | None]] = defaultdict(set)
        """The imports on the way, each with what it led to. None is not the project's."""
        self.looked_up: set[DefinitionId] = set()
        """Each name that was looked for in a module, whether or not it is there."""
        self.whole_modules: set[Path] = set()
        """The modules that are handled as objects, so that any of their names may be read."""
        self.classes: set[DefinitionId] = set()
        """Those that were named, even if they are shared."""
        self.whole_classes: set[DefinitionId] = set()
        """Those of which any value may be read, as it is when an enum is looped over."""
        self._modules = modules
        self._free = free
        self._shared = shared
        self._follows_imports = follows_imports
        self._waiting: list[DefinitionId] = []
        self._is_at_root = False

    def add(self, ids: Iterable[DefinitionId]) -> None:
        for id_ in ids:
            self._take(id_, None)
        self._work()

    def add_named(self, file: Path, name: str) -> list[DefinitionId]:
        """Add the function that a contract names, even if it is free. Returns what that is."""
        chain = tuple(name.split(".")) if name else (DEFAULT_EXPORT,)
        self._is_at_root = True
        found = self._look_up(file, chain, None, ())
        for id_ in found:  # which grows, since an alias stands for what it names
            for chain in self._aliased_by(id_):
                found += [
                    each for each in self._look_up(id_.file, chain, id_, ()) if each not in found
                ]
        self._is_at_root = False
        self._work()
        return found

    def add_constants_of_classes(self, files: Iterable[Path]) -> None:
        """Add the constants in these files' classes that have the name of an attribute in use."""
        for file in files:
            outline = self._modules.outline(file)
            for each in outline.definitions:
                is_member = "." in each.name and not each.name.startswith(f"{DEFAULT_EXPORT}.")
                if each.sort in CONSTANTS and is_member and each.last_name in self.attributes:
                    self._take(DefinitionId(file, each.name), None)
        self._work()

    def add_members(
        self, classes: Iterable[DefinitionId], is_wanted: Callable[[SourceDefinition], bool]
    ) -> None:
        for owner in sorted(classes):
            for member in filter(is_wanted, self._modules.outline(owner.file).members(owner.name)):
                self._take(DefinitionId(owner.file, member.name), owner)
        self._work()

    def _aliased_by(self, id_: DefinitionId) -> Iterator[Chain]:
        """Yield the name that a definition merely repeats, as `view = rules.view` does."""
        for definition in self._modules.definitions(id_):
            if definition.is_alias:
                yield from definition.chains

    def _work(self) -> None:
        while self._waiting:
            id_ = self._waiting.pop()
            for definition in self._modules.definitions(id_):
                self._follow_names(id_, definition)

    def _take(self, id_: DefinitionId, user: DefinitionId | None) -> None:
        if user:
            self.users[id_].add(user)
        if id_ in self.reached:
            return
        if self._free(id_) and not self._is_at_root:
            self.stopped_at.add(id_)
        else:
            self.reached.add(id_)
            self._waiting.append(id_)

    def _follow_names(self, id_: DefinitionId, definition: SourceDefinition) -> None:
        if definition.sort == "import":
            return  # it is followed with the chain that goes through it
        self.words |= definition.words
        self.attributes |= definition.attributes
        for chain in definition.chains:
            own_imports = [each for each in definition.imports if each.bound == chain[0]]
            for imported in own_imports:
                self._import(id_.file, imported, chain[1:], id_, ())
            if not own_imports:
                self._look_up(id_.file, chain, id_, ())
        self._take_constants_around(id_, definition)
        for imported in definition.imports:
            if not imported.bound:
                for word in definition.words:
                    self._import(id_.file, imported, (word,), id_, ())
                self._import(id_.file, imported, (), id_, ())

    def _take_constants_around(self, id_: DefinitionId, definition: SourceDefinition) -> None:
        """Take the constants that it names of a module which is wrapped in a function."""
        outline, owner = self._modules.outline(id_.file), id_.name
        while owner := owner.rpartition(".")[0]:
            if any(each.sort == "class" for each in outline.named(owner)):
                continue
            for word in definition.words:
                if any(each.sort in CONSTANTS for each in outline.named(f"{owner}.{word}")):
                    self._take(DefinitionId(id_.file, f"{owner}.{word}"), id_)

    def _look_up(
        self, file: Path, chain: Chain, user: DefinitionId | None, way: Sequence[DefinitionId]
    ) -> list[DefinitionId]:
        """Take what a chain of names stands for in a module. `way` is the imports that led here."""
        outline = self._modules.outline(file)
        if not chain:
            self.whole_modules.add(file)
            self._end(way, None)
            return []
        name, rest = chain[0], chain[1:]
        if needs_node(file) and (way or user is None):
            name, rest = _export_for(outline, chain)
        self.looked_up.add(DefinitionId(file, name))
        if len(way) > _MOST_IMPORTS_IN_A_ROW or DefinitionId(file, name) in way:
            return []
        found = []
        for provider in outline.providers(name):
            found += self._take_provider(DefinitionId(file, provider), name, rest, user, way)
        if not outline.named(name):
            star = DefinitionId(file, STAR)
            for definition in outline.named(STAR) if star not in way else ():
                every_name = definition.imports[0]._replace(name="")
                found += self._import(file, every_name, chain, user, (*way, star))
        return found

    def _take_provider(
        self,
        id_: DefinitionId,
        name: str,
        rest: Chain,
        user: DefinitionId | None,
        way: Sequence[DefinitionId],
    ) -> list[DefinitionId]:
        found = []
        for definition in self._modules.definitions(id_):
            for imported in definition.imports:
                if imported.bound == name and definition.sort != "function":
                    found += self._import(id_.file, imported, rest, user, (*way, id_))
            if definition.sort == "import":
                continue
            self._end(way, id_)
            if definition.sort == "class":
                self._take_class(id_, user)
                found += [] if rest else [id_]
                is_one_member = bool(rest) and not rest[0].startswith("_")
                if definition.is_enum and not is_one_member:
                    self.whole_classes.add(id_)
            elif id_.name == name or not self._is_at_root:
                self._take(id_, user)
                found.append(id_)
        member = DefinitionId(id_.file, ".".join([name, *rest[:1]]))
        if rest and self._modules.definitions(member):
            self._take(member, user)
            found.append(member)
        return found

    def _take_class(self, id_: DefinitionId, user: DefinitionId | None) -> None:
        self.classes.add(id_)
        if self._shared(id_):
            self.stopped_at.add(id_)
            return
        self._take(id_, user)
        self.whole_classes.add(id_)
        for member in self._modules.outline(id_.file).members(id_.name):
            if member.sort in VALUES:
                self._take(DefinitionId(id_.file, member.name), id_)

    def _import(
        self,
        file: Path,
        imported: ImportBinding,
        rest: Chain,
        user: DefinitionId | None,
        way: Sequence[DefinitionId],
    ) -> list[DefinitionId]:
        chain = (imported.name, *rest) if imported.name else rest
        places = self._modules.resolve(file, imported.module, chain)
        if not places or not self._follows_imports:
            self._end(way, None)
            return []
        found = []
        for place, chain_there in places:
            found += self._look_up(place, chain_there, user, way or [DefinitionId(file, "")])
        return found

    def _end(self, way: Sequence[DefinitionId], target: DefinitionId | None) -> None:
        for id_ in way:
            if id_.name:
                self.imports[id_].add(target)


def _export_for(outline: ModuleOutline, chain: Chain) -> tuple[str, Chain]:
    """Name what a JavaScript module gives for a chain from outside, and the rest of the chain."""
    inner = chain[1:] if chain[0] == DEFAULT_EXPORT else chain
    if inner and outline.named(f"{DEFAULT_EXPORT}.{inner[0]}"):
        return f"{DEFAULT_EXPORT}.{inner[0]}", inner[1:]
    return chain[0], chain[1:]
