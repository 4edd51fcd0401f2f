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

DefinitionTest = Callable[[DefinitionId], bool]

_Way = Sequence[DefinitionId]
"""The imports that a look-up has passed through, first to last."""

_MOST_IMPORTS_IN_A_ROW = 20
"""A look-up that has passed through more imports than this gives up."""


def _never(id_: DefinitionId) -> bool:
    return False


class NameReach:
    """Gathers the definitions that some code leads to by naming them, and those that they name.

    If `view` is added and reads `limits.GAP`, then `GAP` is reached, and so is what computes it.

    It does not enter a definition that is `free`. Naming a class never reaches its methods, since
    only a run can tell those. It reaches all the class's values, unless the class is `shared` with
    the code under test: then only those that are named.
    """

    def __init__(
        self,
        modules: LoadedModules,
        *,
        free: DefinitionTest = _never,
        shared: DefinitionTest = _never,
        follows_imports: bool = True,
    ) -> None:
        self.reached: set[DefinitionId] = set()
        self.stopped_at: set[DefinitionId] = set()
        """What was named but not entered, as it is free or shared."""
        self.words: set[str] = set()
        """The names, attributes and quoted texts in all that was reached."""
        self.attributes: set[str] = set()
        """The attributes alone."""
        self.users: defaultdict[DefinitionId, set[DefinitionId]] = defaultdict(set)
        """For each definition, those that name it."""
        self.imports: defaultdict[DefinitionId, set[DefinitionId | None]] = defaultdict(set)
        """The imports on the way, each with the definitions that it led to.

        None stands for anything else: a module as a whole, a module outside the project, or an
        import that was not followed.
        """
        self.looked_up: set[DefinitionId] = set()
        """Each name that was looked for in a module, whether or not it is there."""
        self.whole_modules: set[Path] = set()
        """The modules that are handled as objects, so that any of their names may be read."""
        self.classes: set[DefinitionId] = set()
        """The classes that were named, even if they are shared."""
        self.whole_classes: set[DefinitionId] = set()
        """The classes of which any value may be read, as it is when an enum is looped over."""
        self._modules = modules
        self._free = free
        self._shared = shared
        self._follows_imports = follows_imports
        self._waiting: list[DefinitionId] = []  # reached, but with their names not yet followed
        self._is_finding_named = False
        """True while `_find_named` runs. It changes what `_take` and `_take_provider` do."""

    def add(self, ids: Iterable[DefinitionId]) -> None:
        """Reach these definitions, unless they are free, and all that they lead to."""
        for id_ in ids:
            self._take(id_, user=None)
        self._follow_waiting()

    def add_named(self, file: Path, name: str) -> list[DefinitionId]:
        """Reach the function that a contract names, even if it is free, and all that it leads to.

        Returns the definitions that the name stands for. Empty if the source has none.
        """
        chain = tuple(name.split(".")) if name else (DEFAULT_EXPORT,)
        targets = self._find_named(file, chain)
        self._follow_waiting()
        return targets

    def add_constants_of_classes(self, files: Iterable[Path]) -> None:
        """Reach each constant of these files' classes whose name is used as an attribute.

        If reached code reads `board.SIZE`, the type of `board` is unknown, so any class's `SIZE`
        counts.
        """
        for file in files:
            for definition in self._modules.outline(file).definitions:
                name = definition.name
                is_member = "." in name and not name.startswith(f"{DEFAULT_EXPORT}.")
                is_read = definition.last_name in self.attributes
                if is_member and is_read and definition.sort in CONSTANTS:
                    self._take(DefinitionId(file, name), user=None)
        self._follow_waiting()

    def add_members(
        self, classes: Iterable[DefinitionId], is_wanted: Callable[[SourceDefinition], bool]
    ) -> None:
        """Reach the members of these classes that `is_wanted` picks."""
        for owner in sorted(classes):
            for member in self._modules.outline(owner.file).members(owner.name):
                if is_wanted(member):
                    self._take(DefinitionId(owner.file, member.name), owner)
        self._follow_waiting()

    def _find_named(self, file: Path, chain: Chain) -> list[DefinitionId]:
        """Take and return the definitions that a contract's name stands for, through any aliases.

        This differs from other look-ups in two ways, which `_is_finding_named` switches on:
        `_take` enters a definition even if it is free, and `_take_provider` passes over the
        statements that only alter the name's value.
        """
        self._is_finding_named = True
        targets = self._look_up(file, chain, user=None, way=())
        for id_ in targets:  # which grows, since an alias stands for what it names
            for aliased in self._aliased_by(id_):
                originals = self._look_up(id_.file, aliased, user=id_, way=())
                targets += [original for original in originals if original not in targets]
        self._is_finding_named = False
        return targets

    def _aliased_by(self, id_: DefinitionId) -> Iterator[Chain]:
        """Yield the name that a definition merely repeats, as `view = rules.view` does."""
        for definition in self._modules.definitions(id_):
            if definition.is_alias:
                yield from definition.chains

    def _follow_waiting(self) -> None:
        """Follow the names in each newly reached definition, until no new one is reached."""
        while self._waiting:
            id_ = self._waiting.pop()
            for definition in self._modules.definitions(id_):
                self._follow_names(id_, definition)

    def _take(self, id_: DefinitionId, user: DefinitionId | None) -> None:
        """Mark a definition as reached, or as stopped at if it is free.

        `user` is the definition that names it, if any. What a contract names is never stopped at.
        """
        if user:
            self.users[id_].add(user)
        if id_ in self.reached:
            return
        if self._free(id_) and not self._is_finding_named:
            self.stopped_at.add(id_)
        else:
            self.reached.add(id_)
            self._waiting.append(id_)

    def _follow_names(self, id_: DefinitionId, definition: SourceDefinition) -> None:
        """Take whatever one definition names."""
        if definition.sort == "import":
            return  # it is followed with the chain that goes through it
        self.words |= definition.words
        self.attributes |= definition.attributes
        for chain in definition.chains:
            # An import inside the definition hides the module's own name.
            local_imports = [binding for binding in definition.imports if binding.bound == chain[0]]
            for imported in local_imports:
                self._follow_import(id_.file, imported, chain[1:], user=id_, way=())
            if not local_imports:
                self._look_up(id_.file, chain, user=id_, way=())
        self._take_constants_around(id_, definition)
        for imported in definition.imports:
            if not imported.bound:
                self._follow_loaded_module(id_, definition, imported)

    def _follow_loaded_module(
        self, id_: DefinitionId, definition: SourceDefinition, loaded: ImportBinding
    ) -> None:
        """Take what a definition may use of a module that it loads by a call, as `require` does.

        No name shows what is read from that module, so each word of the definition is looked up
        there, and the module also counts as used whole.
        """
        for word in definition.words:
            self._follow_import(id_.file, loaded, (word,), user=id_, way=())
        self._follow_import(id_.file, loaded, (), user=id_, way=())

    def _take_constants_around(self, id_: DefinitionId, definition: SourceDefinition) -> None:
        """Take the constants that a definition names in the functions around it.

        A JavaScript module that is wrapped in a function has its constants there.
        """
        outline = self._modules.outline(id_.file)
        for owner in id_.owners():
            if any(outer.sort == "class" for outer in outline.named(owner.name)):
                continue
            for word in definition.words:
                name = f"{owner.name}.{word}"
                if any(candidate.sort in CONSTANTS for candidate in outline.named(name)):
                    self._take(DefinitionId(id_.file, name), id_)

    def _look_up(
        self, file: Path, chain: Chain, user: DefinitionId | None, way: _Way
    ) -> list[DefinitionId]:
        """Take the definitions that a chain of names stands for in a module, and return them.

        An empty chain stands for the module itself.
        """
        outline = self._modules.outline(file)
        if not chain:
            self.whole_modules.add(file)
            self._note_import_target(way, None)
            return []
        name, rest = chain[0], chain[1:]
        is_imported = bool(way)
        is_named_by_contract = user is None
        is_an_export = needs_node(file) and (is_imported or is_named_by_contract)
        if is_an_export:
            # From outside a JavaScript module, a name means one of its exports.
            name, rest = _export_for(outline, chain)
        self.looked_up.add(DefinitionId(file, name))
        if len(way) > _MOST_IMPORTS_IN_A_ROW or DefinitionId(file, name) in way:
            return []  # the chain of imports is too long, or goes round in a circle

        targets = []
        for provider in outline.providers(name):
            targets += self._take_provider(DefinitionId(file, provider), name, rest, user, way)
        if not outline.named(name):
            targets += self._follow_star_imports(file, chain, user, way)
        if is_an_export and name == DEFAULT_EXPORT and rest:
            targets += self._follow_modules_passed_on(file, rest, user, way)
        elif is_an_export and not outline.named(name):
            targets += self._follow_modules_passed_on(file, chain, user, way)
        return targets

    def _follow_modules_passed_on(
        self, file: Path, chain: Chain, user: DefinitionId | None, way: _Way
    ) -> list[DefinitionId]:
        """Look up an export that `file` does not define, in each module that it loads whole.

        CommonJS has many ways to pass exports on, such as `module.exports = { ...require("./a") }`.
        """
        targets = []
        for definition in self._modules.outline(file).definitions:
            id_ = DefinitionId(file, definition.name)
            if definition.sort == "function" or id_ in way:
                continue
            for imported in definition.imports:
                if not imported.name:
                    targets += self._follow_import(file, imported, chain, user, (*way, id_))
        return targets

    def _follow_star_imports(
        self, file: Path, chain: Chain, user: DefinitionId | None, way: _Way
    ) -> list[DefinitionId]:
        """Look up a chain in each module from which `file` imports `*`."""
        star = DefinitionId(file, STAR)
        if star in way:  # this look-up has been through them already
            return []
        targets = []
        for definition in self._modules.outline(file).named(STAR):
            # Without its name `*`, the import stands for the module, where the chain then starts.
            whole_module = definition.imports[0]._replace(name="")
            targets += self._follow_import(file, whole_module, chain, user, (*way, star))
        return targets

    def _take_provider(
        self, id_: DefinitionId, name: str, rest: Chain, user: DefinitionId | None, way: _Way
    ) -> list[DefinitionId]:
        """Take a definition that binds or alters `name`, and return what `name.rest` stands for.

        For `LIMITS`, both `LIMITS = {}` and a statement that fills it are such providers.
        """
        only_alters_name = id_.name != name
        is_passed_over = only_alters_name and self._is_finding_named
        targets = []
        for definition in self._modules.definitions(id_):
            for imported in _module_level_imports_of(name, definition):
                targets += self._follow_import(id_.file, imported, rest, user, (*way, id_))
            if definition.sort == "import":
                continue
            self._note_import_target(way, id_)
            if definition.sort == "class":
                self._take_class(id_, user)
                if definition.is_enum and _may_read_any_enum_member(rest):
                    self.whole_classes.add(id_)
                if not rest:
                    targets.append(id_)
            elif not is_passed_over:
                self._take(id_, user)
                targets.append(id_)
        if rest:
            targets += self._take_member(DefinitionId(id_.file, f"{name}.{rest[0]}"), user)
        return targets

    def _take_member(self, member: DefinitionId, user: DefinitionId | None) -> list[DefinitionId]:
        """Take a member such as `Board.cells`, and return it. Empty if the source has none."""
        if not self._modules.definitions(member):
            return []
        self._take(member, user)
        return [member]

    def _take_class(self, id_: DefinitionId, user: DefinitionId | None) -> None:
        """Take a class and all its values, unless it is shared."""
        self.classes.add(id_)
        if self._shared(id_):
            self.stopped_at.add(id_)
            return
        self._take(id_, user)
        self.whole_classes.add(id_)
        for member in self._modules.outline(id_.file).members(id_.name):
            if member.sort in VALUES:
                self._take(DefinitionId(id_.file, member.name), id_)

    def _follow_import(
        self, file: Path, imported: ImportBinding, rest: Chain, user: DefinitionId | None, way: _Way
    ) -> list[DefinitionId]:
        """Look up what `file` imports, with the attributes `rest`, in the module that has it."""
        chain = (imported.name, *rest) if imported.name else rest
        places = self._modules.resolve(file, imported.module, chain)
        if not places or not self._follows_imports:
            self._note_import_target(way, None)
            return []
        if not way:
            # An import inside `user` is no definition, so nothing is on the way yet. This nameless
            # step tells `_look_up` that it came through an import. It is left out of `imports`.
            way = [DefinitionId(file, "")]
        targets = []
        for place, chain_there in places:
            targets += self._look_up(place, chain_there, user, way)
        return targets

    def _note_import_target(self, way: _Way, target: DefinitionId | None) -> None:
        """Note in `imports` what each import on the way has led to."""
        for id_ in way:
            if id_.name:
                self.imports[id_].add(target)


def _module_level_imports_of(name: str, definition: SourceDefinition) -> list[ImportBinding]:
    """List the imports by which a definition binds a name of its module."""
    if definition.sort == "function":  # what it imports is local to it
        return []
    return [imported for imported in definition.imports if imported.bound == name]


def _may_read_any_enum_member(attributes: Chain) -> bool:
    """Whether code that names an enum, followed by these attributes, may read any of its members.

    `Color.RED` reads one. A bare `Color` may be looped over, and an attribute that starts with
    `_`, such as `Color.__members__`, may hold them all.
    """
    return not attributes or attributes[0].startswith("_")


def _export_for(outline: ModuleOutline, chain: Chain) -> tuple[str, Chain]:
    """Split a chain that enters a JavaScript module into the export that it names, and the rest.

    What CommonJS exports are members of `default`, so `view` may mean `default.view`.
    """
    inner = chain[1:] if chain[0] == DEFAULT_EXPORT else chain
    if inner and outline.named(f"{DEFAULT_EXPORT}.{inner[0]}"):
        return f"{DEFAULT_EXPORT}.{inner[0]}", inner[1:]
    return chain[0], chain[1:]
