"""Compares the code that judges for one contract with the base's, definition by definition."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path

from pytest_failuremap._files.access import Disk
from pytest_failuremap._gate.bundles import Namesakes
from pytest_failuremap._gate.changed_reads import file_digest
from pytest_failuremap._gate.snapshot import digest_of_data
from pytest_failuremap._gate.unversioned import IgnoredFiles
from pytest_failuremap._git.tree import GitTree
from pytest_failuremap._node.lookup import needs_node
from pytest_failuremap._usage.child.uses import Use
from pytest_failuremap._usage.judging_code import JudgingCode
from pytest_failuremap._usage.modules import SCRIPT, DefinitionId, Outlines
from pytest_failuremap._usage.outlines.outline import DEFAULT_EXPORT, VALUES, ModuleOutline
from pytest_failuremap._usage.project_files import CODE_SUFFIXES

_ALL_SET_UP = "its set-up"
# Through these a statement can change what any name stands for.
_INTERPRETER = ("builtins", "importlib", "sys")


class BothOutlines:
    """The outlines of the base and of the working tree, which all contracts share."""

    def __init__(self, tree: GitTree, ignored: IgnoredFiles) -> None:
        self.tree = tree
        self.ignored = ignored
        self.before = Outlines(tree)
        self.after = Outlines(Disk())

    @cached_property
    def edited(self) -> list[Path]:
        """The base's source files that have changed or gone."""
        return [file for file in self.tree.edited_files() if file.suffix in CODE_SUFFIXES]

    @cached_property
    def namesakes(self) -> Namesakes:
        return Namesakes(self.after, self.ignored.versioned)


class JudgingCodeComparison:
    """Finds the definitions that judge for a contract, and that differ from the base's.

    `path_at_base` follows a file that moved with the contract. `new_words` are those that the
    contract itself has gained.
    """

    def __init__(
        self,
        outlines: BothOutlines,
        root: Path,
        uses: Collection[Use],
        path_at_base: Callable[[Path], Path],
        new_words: Collection[str],
    ) -> None:
        self._outlines = outlines
        self._path_at_base = path_at_base
        self._new_words = new_words
        self.code = JudgingCode(uses, root, outlines.after)
        while adopted := self._adopted() - self.code.adopted:
            self.code = JudgingCode(uses, root, outlines.after, adopted | self.code.adopted)

    @cached_property
    def files(self) -> set[Path]:
        """The files that hold any of its code."""
        return {id_.file for id_ in self.code.definitions | self._imports()} - {SCRIPT}

    @cached_property
    def differing(self) -> set[DefinitionId]:
        """What has changed or gone, and what is new unless only the contract's new parts use it."""
        candidates = self.code.definitions | self._imports() | self._former_providers()
        candidates |= self._former_values()
        candidates.update(*self._sources_of_built.values())
        differing = {id_ for id_ in candidates if self._differs(id_)}
        for file in self.code.files_of_judges_alone:
            if self._both(file)[0].definitions and not self.has_same_set_up(file):
                differing.add(DefinitionId(file, _ALL_SET_UP))
        return differing - self._for_new_parts(set(filter(self._is_new, differing)))

    @cached_property
    def untraced(self) -> list[DefinitionId]:
        """The functions in a bundle that have no namesake in the source, as if it is minified."""
        untraced = []
        for id_, sources in self._sources_of_built.items():
            sorts = {each.sort for each in self.code.modules.definitions(id_)}
            is_the_bundlers = id_.last_name.startswith("__")
            if needs_node(id_.file) and "function" in sorts and not (sources or is_the_bundlers):
                untraced.append(id_)
        return untraced

    @property
    def edited_javascript(self) -> list[Path]:
        return sorted(filter(needs_node, self._outlines.edited))

    def is_traced(self, file: Path) -> bool:
        """Whether what judges in a file of build output was compared in the source."""
        traced = {id_.file for id_, sources in self._sources_of_built.items() if sources}
        return file in traced and all(id_.file != file for id_ in self.untraced)

    def has_harmless_set_up(self, file: Path) -> bool:
        """Whether a module does the same as it loads, apart from what cannot touch a judge."""
        before, after = self._both(file)
        return self._set_up_near_judges(file, before) == self._set_up_near_judges(file, after)

    def has_same_set_up(self, file: Path) -> bool:
        """Whether a module does the same as it loads, apart from defining things."""
        before, after = self._both(file)
        return before.set_up == after.set_up

    def digests(self, id_: DefinitionId) -> tuple[str | None, str | None]:
        """A definition's digest at the base and now. None where there is no such definition."""
        before, after = self._both(id_.file)
        name = id_.name
        if name == _ALL_SET_UP:
            return digest_of_data(before.set_up), digest_of_data(after.set_up)
        if self.source_of(id_.file) != id_.file:
            name = name.removeprefix(f"{DEFAULT_EXPORT}.")  # compiled to CommonJS
        return before.digest(name), after.digest(name)

    def module_digests(self, file: Path) -> tuple[str, str]:
        """A whole Python module's digest at the base and now."""
        before = file_digest(self._outlines.tree, self._path_at_base(file), is_module=True)
        return before, file_digest(Disk(), file, is_module=True)

    def source_of(self, file: Path) -> Path:
        """The file in which to compare a module: its own, or the one that it was compiled from."""
        ignored = self._outlines.ignored
        return (self.is_ignored(file) and ignored.source_of(file)) or file

    def is_ignored(self, file: Path) -> bool:
        is_at_base = self._outlines.tree.is_file(self._path_at_base(file))
        return not is_at_base and self._outlines.ignored.holds(file)

    def _both(self, file: Path) -> tuple[ModuleOutline, ModuleOutline]:
        outlines, source = self._outlines, self.source_of(file)
        after, old_path = outlines.after.of(source), self._path_at_base(source)
        is_unchanged = old_path == source and outlines.tree.is_unchanged(source)
        if is_unchanged or self.is_ignored(source):  # the caller deals with what git ignores
            return after, after
        return outlines.before.of(old_path), after

    def _set_up_near_judges(self, file: Path, outline: ModuleOutline) -> list[str]:
        """Leave out statements such as `pygame.init()`: they name only libraries and the module's
        own objects, and nothing that a judge names."""
        judges_words = {id_.last_name for id_ in self.code.definitions}
        judges_words.update(*(reach.words for reach in self.code.reaches))
        apart = set()
        for statement in outline.definitions:
            if statement.sort != "statement" or not statement.words.isdisjoint(judges_words):
                continue
            names = {chain[0] for chain in statement.chains}
            if names and all(self._is_from_a_library(file, outline, name) for name in names):
                apart.add(statement.spelling)
        return [spelling for spelling in outline.set_up if spelling not in apart]

    def _is_from_a_library(self, file: Path, outline: ModuleOutline, name: str) -> bool:
        """Whether a module's name is a library, or an object that is made from libraries alone."""
        waiting, met = [name], {name}
        while waiting:
            definitions = outline.named(waiting.pop())
            if not definitions or any(each.sort in ("function", "class") for each in definitions):
                return False
            for definition in definitions:
                for imported in definition.imports:
                    is_the_projects = self.code.modules.resolve(file, imported.module, ())
                    if is_the_projects or imported.module in _INTERPRETER:
                        return False
                names = {chain[0] for chain in definition.chains} - met - {"__name__"}
                waiting += names
                met |= names
        return True

    @cached_property
    def _sources_of_built(self) -> dict[DefinitionId, list[DefinitionId]]:
        """For each definition that judges in build output, those that it may come from."""
        sources = {}
        for id_ in sorted(self.code.definitions):
            is_unversioned = id_.file != SCRIPT and self.is_ignored(self.source_of(id_.file))
            if is_unversioned and self._outlines.ignored.is_build_output(id_.file):
                sources[id_] = list(self._outlines.namesakes.of(id_))
        return sources

    def _former_values(self) -> set[DefinitionId]:
        """The values that the base has in each class of which a judge may read any."""
        values: set[DefinitionId] = set()
        for reach in self.code.reaches:
            for file, name in reach.whole_classes:
                members = self._both(file)[0].members(name) if file != SCRIPT else []
                names = [member.name for member in members if member.sort in VALUES]
                values.update(DefinitionId(file, each) for each in names)
        return values

    def _differs(self, id_: DefinitionId) -> bool:
        if id_.file == SCRIPT:
            return False
        before, after = self.digests(id_)
        return before != after and not self._has_moved_here(id_)

    def _is_new(self, id_: DefinitionId) -> bool:
        return id_.file == SCRIPT or self.digests(id_)[0] is None

    def _has_moved_here(self, id_: DefinitionId) -> bool:
        """Whether a definition is the very one that has left another file."""
        before, after = self.digests(id_)
        if before is not None or after is None:
            return False
        for file in self._outlines.edited:
            if self._outlines.before.of(file).digest(id_.name) == after:
                stayed = self._outlines.after.of(file).named(id_.name)
                if all(each.sort == "import" for each in stayed):
                    return True
        return False

    def _imports(self) -> set[DefinitionId]:
        """The imports on the way, less those that only follow a definition to where it is now."""
        imports = set()
        for reach in self.code.reaches:
            for id_, targets in reach.imports.items():
                if not all(self._only_follows(id_, target) for target in targets):
                    imports.add(id_)
        return imports

    def _only_follows(self, import_: DefinitionId, target: DefinitionId | None) -> bool:
        if target is None or import_.file == SCRIPT:
            return False
        for definition in self.code.modules.definitions(import_):
            for imported in definition.imports:
                is_renamed = imported.name not in ("", imported.bound)
                if is_renamed and imported.bound == import_.name:
                    return False
        return target not in self.code.definitions or self._has_moved_here(target)

    def _former_providers(self) -> set[DefinitionId]:
        """The base's definitions that are gone, and would have been used in place of today's."""
        gone: set[DefinitionId] = set()
        for reach in self.code.reaches:
            for file, name in reach.looked_up - reach.stopped_at:
                if file != SCRIPT:
                    before, after = self._both(file)
                    names = [each for each in before.providers(name) if not after.named(each)]
                    gone.update(DefinitionId(file, each) for each in names)
        return gone | self._former_overrides()

    def _former_overrides(self) -> set[DefinitionId]:
        """The methods that a subclass has lost, so that a judge now runs an inherited one."""
        in_use = {id_.last_name for id_ in self.code.definitions if "." in id_.name}
        gone = set()
        for file in self.code.module_files if in_use else ():
            if self._outlines.tree.is_unchanged(file):
                continue
            before, after = self._both(file)
            for definition in before.definitions:
                owner, _, name = definition.name.rpartition(".")
                is_lost = name in in_use and after.named(owner) and not after.named(definition.name)
                if is_lost and not name.startswith("__") and not self.code.tested.mentions(name):
                    gone.add(DefinitionId(file, definition.name))
        return gone

    def _for_new_parts(self, new: set[DefinitionId]) -> set[DefinitionId]:
        """Pick the new definitions that the contract's new words lead to, and no old code names."""
        words, free = set(self._new_words), set[DefinitionId]()
        while True:
            more = {id_ for id_ in new - free if self._is_only_for(id_, words)}
            if not more:
                return free
            free |= more
            for id_ in more:
                for definition in self.code.modules.definitions(id_):
                    words |= definition.words | {each.name for each in definition.imports}

    def _is_only_for(self, id_: DefinitionId, words: set[str]) -> bool:
        users = [user for reach in self.code.reaches for user in reach.users.get(id_, ())]
        return not words.isdisjoint(id_.name.split(".")) and all(map(self._is_new, users))

    def _adopted(self) -> set[DefinitionId]:
        """A judge's edited helpers that the code under test runs, but did not name at the base."""
        adopted = set()
        for reach in self.code.reaches:
            for id_ in reach.stopped_at & self.code.tested.ran:
                before, after = self.digests(id_)
                is_edited = before is not None and before != after
                is_named = self.code.tested.mentions(id_.last_name)
                if is_edited and is_named and not self._was_named_by_tested_code(id_):
                    adopted.add(id_)
        return adopted - self.code.entries

    def _was_named_by_tested_code(self, helper: DefinitionId) -> bool:
        """Whether the base named a function in the code under test, or in code that is gone."""
        files = {id_.file for id_ in self.code.tested.ran}
        for file in (*files, *self._outlines.edited):
            for definition in self._outlines.before.of(self._old_source(file)).definitions:
                id_ = DefinitionId(file, definition.name)
                if id_ == helper or helper.last_name not in definition.words:
                    continue
                is_gone = not self._outlines.after.of(self.source_of(file)).named(id_.name)
                if is_gone or self.code.tested.names(id_):
                    return True
        return False

    def _old_source(self, file: Path) -> Path:
        return self._path_at_base(self.source_of(file))
