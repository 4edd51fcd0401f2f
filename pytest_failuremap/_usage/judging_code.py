"""Works out which of the project's definitions and files belong to one contract.

A judge is a function that decides a check, such as an invariant. What belongs to the contract is
the code which its judges were seen to run or which they name, less the functions that the code
under test ran. Those are called free. Constants and data that a judge reads are never free.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Set
from functools import cached_property
from pathlib import Path

from pytest_failuremap._files.access import absolute
from pytest_failuremap._usage.child.uses import How, Role, Use
from pytest_failuremap._usage.modules import SCRIPT, DefinitionId, LoadedModules, Outlines
from pytest_failuremap._usage.outlines.outline import CONSTANTS, VALUES, SourceDefinition
from pytest_failuremap._usage.reach import DefinitionTest, NameReach
from pytest_failuremap._usage.tested_code import CodeUnderTest

_READING: tuple[How, ...] = ("open", "list", "pass", "miss")
_CONSTRUCTORS = ("__init__", "__new__", "__post_init__", "constructor")
# JavaScript calls these methods without the caller naming them, as Python does its `__dunders__`.
_CALLED_UNNAMED = ("constructor", "toJSON", "toString", "valueOf")


class JudgingCode:
    """The definitions in the working tree that one contract's judges depend on.

    `uses` is what the contract's run reported. `adopted` are definitions that count as a judge's
    even though the code under test now runs them. The gate passes a judge's edited helpers here if
    the code under test has only just begun to call them.
    """

    def __init__(
        self,
        uses: Collection[Use],
        root: Path,
        outlines: Outlines,
        adopted: Set[DefinitionId] = frozenset(),
    ) -> None:
        self._root = root
        self.adopted = adopted
        self._uses: defaultdict[tuple[Role, How], list[Use]] = defaultdict(list)
        for use in sorted(uses):
            self._uses[use.role, use.how].append(use)
        by_name = {use.name: self._file(use) for use in self._uses["loading", "module"]}
        watched = {self._file(use) for use in self._uses["loading", "import"]}
        script = "\n".join(use.name for use in self._uses["judge", "script"])
        self.modules = LoadedModules(outlines, by_name, watched, script)
        self.module_files = watched.union(by_name.values())
        """The project's modules that were loaded."""
        self.judges = self._named_by("judge") | self._named_by("known-bad")
        """The functions that the contract names as judges or as known-bad code."""
        self.entries = self._named_by("tested")
        """Those that it names as the code under test."""
        self.tested = CodeUnderTest(
            self.modules,
            self._ran("tested"),
            self.entries,
            self.judges,
            ran_for_either=self._ran("either"),
            ran_for_others=self._ran("judge") | self._ran("known-bad"),
        )
        self.reaches = [
            self._reach("judge", self._is_free_for_judges),
            self._reach("known-bad", self._is_free_for_known_bad),
        ]
        """The definitions that the judges lead to, and those that the known-bad code leads to."""
        self.definitions: set[DefinitionId] = set()
        """All that those reached: the code which the gate compares with the base."""
        for reach in self.reaches:
            self.definitions |= reach.reached

    @cached_property
    def in_terms(self) -> set[DefinitionId]:
        """What the contract's terms hold already: its judges, and what they name in their files."""
        reach = NameReach(self.modules, free=self.tested.ran.__contains__, follows_imports=False)
        for use in self._held_in_terms:
            reach.add_named(self._file(use), use.name)
        return reach.reached | reach.looked_up | reach.imports.keys()

    @property
    def files_in_terms(self) -> set[Path]:
        """The files of the judges whose code the contract's terms hold."""
        return {self._file(use) for use in self._held_in_terms}

    @property
    def has_found_its_judges(self) -> bool:
        """Whether the name of each judge in the terms leads to a definition in the source."""
        reach = NameReach(self.modules)
        return all(reach.add_named(self._file(use), use.name) for use in self._held_in_terms)

    @cached_property
    def files_of_judges_alone(self) -> set[Path]:
        """The modules that a judge uses or a case imports, and the code under test does not.

        Those in `files_in_terms` are left out.
        """
        files = {id_.file for id_ in self.definitions} - {SCRIPT}
        for definition in self.modules.outline(SCRIPT).definitions:
            for imported in definition.imports:
                files.update(file for file, _ in self.modules.resolve(SCRIPT, imported.module, ()))
        return files - self.tested.files - self.files_in_terms

    def further_reads(self) -> Iterator[Use]:
        """Yield the reads that count besides the judges' own.

        Those are what a module read on import for a judge, and what only known-bad code read.
        """
        for how in _READING:
            for use in self._uses["loading", how]:
                if self._was_asked_by_a_judge(use):
                    yield use
            read_by_tested = {use.path for use in self._uses["tested", how]}
            for use in self._uses["known-bad", how]:
                if use.path not in read_by_tested:
                    yield use

    def names_of_unseen_reads(self) -> Iterator[tuple[Path, str]]:
        """Yield `(module, text)` for each quoted text that may name a file read unseen.

        If a judge uses `LIMITS = load("limits.json")`, and that module was loaded before the watch
        began, then only the text `limits.json` tells of the read.
        """
        for id_ in sorted(self.definitions):
            if id_.file in self.modules.watched or not self._calls_on_load(id_):
                continue
            for definition in self.modules.definitions(id_):
                for text in sorted(definition.strings):
                    yield id_.file, text

    @property
    def _held_in_terms(self) -> list[Use]:
        """The uses that name a function whose code the contract's terms hold."""
        return self._uses["judge", "hold"] + self._uses["known-bad", "hold"]

    def _file(self, use: Use) -> Path:
        return absolute(self._root / use.path)

    def _uses_that_name(self, role: Role) -> list[Use]:
        return self._uses[role, "name"] + self._uses[role, "hold"]

    def _named_by(self, role: Role) -> set[DefinitionId]:
        """Find the definitions of the functions that the contract names in a role."""
        named = set()
        for use in self._uses_that_name(role):
            named.update(NameReach(self.modules).add_named(self._file(use), use.name))
        return named

    def _ran(self, role: Role) -> set[DefinitionId]:
        """Find the definitions that were called in a role: the innermost at each call."""
        ran = set()
        for use in self._uses[role, "call"]:
            file = self._file(use)
            around = self.modules.outline(file).around((use.line, use.column))
            if around:
                ran.add(DefinitionId(file, around[-1].name))
        return ran

    def _is_free_for_judges(self, id_: DefinitionId) -> bool:
        return self.tested.has_run(id_) and id_ not in self.adopted

    def _is_free_for_known_bad(self, id_: DefinitionId) -> bool:
        """Whether the code under test ran a definition, or even just names it.

        Known-bad code is a variant of the code under test, so it shares even its constants.
        """
        is_shared = self.tested.has_run(id_) or self.tested.names(id_)
        return is_shared and id_ not in self.adopted

    def _reach(self, role: Role, is_free: DefinitionTest) -> NameReach:
        """Gather all that the code of one role runs or names, less what is free."""
        ran = self._ran(role)
        ran_for_either = self._ran("either")
        may_have_run = ran | ran_for_either

        def is_free_or_idle(id_: DefinitionId) -> bool:
            # Also stop at a function that the code under test names and this role never ran: a
            # judge may read a table of the engine's functions, and call none of them.
            return is_free(id_) or (id_ not in may_have_run and self.tested.names_function(id_))

        reach = NameReach(self.modules, free=is_free_or_idle, shared=self.tested.shares_class)
        self._add_starting_points(reach, role)
        files_that_ran = {id_.file for id_ in ran | self.tested.ran}

        def is_default_in_use(member: SourceDefinition) -> bool:
            return member.sort == "default" and member.last_name in reach.attributes

        # Each step may bring words that let another add more, so repeat until nothing is added.
        size = -1
        while len(reach.reached) > size:
            size = len(reach.reached)
            reach.add(id_ for id_ in ran if self._is_the_judges_call(id_, reach))
            reach.add(id_ for id_ in ran_for_either if id_.last_name in reach.words)
            reach.add(self._constants_of_whole_modules(reach))
            reach.add_members(reach.classes, is_default_in_use)
            self._add_what_runs_unseen(reach, is_free, may_have_run)
            named_files = {id_.file for id_ in reach.reached | reach.stopped_at}
            reach.add_constants_of_classes(sorted(files_that_ran | named_files))
        return reach

    def _add_starting_points(self, reach: NameReach, role: Role) -> None:
        """Add the functions that the contract names, the script, and modules loaded by a call."""
        for use in self._uses_that_name(role):
            reach.add_named(self._file(use), use.name)
        if role == "judge":
            script = self.modules.outline(SCRIPT).definitions
            statements = [definition for definition in script if definition.sort != "import"]
            reach.add(DefinitionId(SCRIPT, statement.name) for statement in statements)
        for use in self._uses[role, "load"]:
            reach.whole_modules.add(self._file(use))

    def _add_what_runs_unseen(
        self, reach: NameReach, is_free: DefinitionTest, may_have_run: set[DefinitionId]
    ) -> None:
        """Add the code that may have run unseen for `reach`, both to it and to `may_have_run`.

        That is the code which computes its constants on import, or fills its caches. Each happens
        only once, perhaps before the watch began. With no calls to go by, a method counts if its
        name is used.
        """
        constants = [id_ for id_ in reach.reached if self._calls_on_load(id_)]
        cached = [id_ for id_ in reach.reached if self._may_be_cached(id_)]
        on_load = self._reach_with_methods(constants, is_free)
        behind_caches = self._reach_with_methods(cached, is_free)
        unseen = on_load.reached | behind_caches.reached
        may_have_run |= unseen
        reach.add(unseen)

        def is_read(member: SourceDefinition) -> bool:
            return member.sort in VALUES and member.last_name in reach.attributes

        reach.add_members(on_load.classes, is_read)

    def _reach_with_methods(self, start: list[DefinitionId], is_free: DefinitionTest) -> NameReach:
        """Follow names from `start`, with the constructors and named methods of classes met."""
        reach = NameReach(self.modules, free=is_free, shared=self.tested.shares_class)
        reach.add(start)

        def may_be_called(member: SourceDefinition) -> bool:
            return member.last_name in reach.attributes or member.last_name in _CONSTRUCTORS

        size = -1
        while len(reach.reached) > size:
            size = len(reach.reached)
            reach.add_members(reach.classes, may_be_called)
        return reach

    def _may_be_cached(self, id_: DefinitionId) -> bool:
        return any(definition.may_be_cached for definition in self.modules.definitions(id_))

    def _calls_on_load(self, id_: DefinitionId) -> bool:
        """Whether a definition calls something as its module loads, as `LIMIT = read()` does."""
        definitions = self.modules.definitions(id_)
        return id_.file != SCRIPT and any(definition.calls_on_load for definition in definitions)

    def _is_the_judges_call(self, id_: DefinitionId, reach: NameReach) -> bool:
        """Whether a function that ran during a judge's call is the judge's own.

        It is not if only the code under test names it. For example, the code under test returns a
        generator, whose body runs as the judge loops over it.
        """
        name = id_.last_name
        if name in reach.words or name.startswith("__") or name in _CALLED_UNNAMED:
            return True
        return not (self.tested.names(id_) or self.tested.mentions(name))

    def _constants_of_whole_modules(self, reach: NameReach) -> list[DefinitionId]:
        """List the constants of the modules that are used whole, as in `getattr(limits, name)`.

        Any of them may be read. Those that the code under test names are left out, unless their
        names occur in the judge's code too.
        """
        files = set(reach.whole_modules)
        for use in self._uses["loading", "load"]:
            if not reach.reached.isdisjoint(self._askers(use)):
                files.add(self._file(use))
        constants = []
        for file in sorted(files):
            for definition in self.modules.outline(file).definitions:
                id_ = DefinitionId(file, definition.name)
                may_be_read = definition.last_name in reach.words or not self.tested.names(id_)
                if definition.sort in CONSTANTS and may_be_read:
                    constants.append(id_)
        return constants

    def _askers(self, use: Use) -> list[DefinitionId]:
        """List the definitions around the statement that made a use as its module was loading."""
        file = absolute(self._root / use.name)
        around = self.modules.outline(file).around((use.line, use.column))
        return [DefinitionId(file, definition.name) for definition in around]

    def _was_asked_by_a_judge(self, use: Use) -> bool:
        """Whether a use by a loading module was for a judge's sake.

        It was if a judging definition made it, or a statement in a module that only judges use.
        """
        askers = self._askers(use)
        if not self.definitions.isdisjoint(askers):
            return True
        for id_ in askers:
            is_set_up = self.modules.definitions(id_)[0].sort == "statement"
            if is_set_up and id_.file in self.files_of_judges_alone:
                return True
        return False
