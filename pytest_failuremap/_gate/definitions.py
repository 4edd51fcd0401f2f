"""Compares the code that judges for one contract with the base's, definition by definition.

A definition is a function, a class, a constant, an import or another statement, and a module's
outline lists its definitions. `SCRIPT` stands for a case's own script: the contract's terms
hold that, so it is never compared here.

The code that judges is the contract's judges and known-bad code, with all that they use, less the
functions that the code under test ran. `_usage/judging_code.py` works it out. A module's set-up is
the statements that act as it loads, other than those that only define things.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path

from pytest_failuremap._files.access import Disk
from pytest_failuremap._gate.bundles import Namesakes
from pytest_failuremap._gate.changed_reads import file_digest
from pytest_failuremap._gate.set_up import set_up_near_judges
from pytest_failuremap._gate.snapshot import digest_of_data
from pytest_failuremap._gate.unversioned import IgnoredFiles
from pytest_failuremap._git.tree import GitTree
from pytest_failuremap._node.lookup import needs_node
from pytest_failuremap._usage.child.uses import Use
from pytest_failuremap._usage.judging_code import JudgingCode
from pytest_failuremap._usage.modules import SCRIPT, DefinitionId, Outlines
from pytest_failuremap._usage.outlines.outline import DEFAULT_EXPORT, VALUES, ModuleOutline
from pytest_failuremap._usage.project_files import CODE_SUFFIXES

# The name under which all that a module does as it loads is compared, as one definition.
_ALL_SET_UP = "its set-up"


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

    `path_at_base` follows a file that moved with the contract. `new_words` are the words that the
    contract's terms have gained, such as the name of a function that a new check calls.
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
        # To adopt a helper is to count it as a judge's, although the code under test runs it.
        # It may lead to further such helpers, so repeat until there are no more.
        while True:
            adopted = self._helpers_to_adopt() - self.code.adopted
            if not adopted:
                break
            self.code = JudgingCode(uses, root, outlines.after, adopted | self.code.adopted)

    @cached_property
    def files(self) -> set[Path]:
        """The files that hold any of the code that judges."""
        ids = self.code.definitions | self._imports_to_compare()
        return {id_.file for id_ in ids} - {SCRIPT}

    @cached_property
    def differing(self) -> set[DefinitionId]:
        """The definitions that judge, and have changed, gone or been added.

        An added one is left out if only the contract's own new parts use it.
        """
        candidates = self.code.definitions | self._imports_to_compare()
        candidates |= self._former_providers() | self._former_overrides() | self._former_values()
        for sources in self._sources_of_built.values():
            candidates.update(sources)
        differing = {id_ for id_ in candidates if self._differs(id_)}
        for file in self.code.files_of_judges_alone:
            before, after = self._outlines_of(file)
            if before.definitions and before.set_up != after.set_up:
                differing.add(DefinitionId(file, _ALL_SET_UP))
        added = {id_ for id_ in differing if self._is_new(id_)}
        return differing - self._for_new_parts(added)

    @cached_property
    def untraced(self) -> list[DefinitionId]:
        """The JavaScript functions that judge in build output, and are named in no source file.

        That happens if a bundle is minified. The bundler's own `__helpers` are left out.
        """
        untraced = []
        for id_, sources in self._sources_of_built.items():
            sorts = {definition.sort for definition in self.code.modules.definitions(id_)}
            is_the_bundlers = id_.last_name.startswith("__")
            if needs_node(id_.file) and "function" in sorts and not (sources or is_the_bundlers):
                untraced.append(id_)
        return untraced

    @property
    def edited_javascript(self) -> list[Path]:
        """The base's JavaScript and TypeScript files that have changed or gone."""
        return sorted(file for file in self._outlines.edited if needs_node(file))

    def is_traced(self, file: Path) -> bool:
        """Whether a built file's judging code was found in the source, with none `untraced`."""
        traced = {id_.file for id_, sources in self._sources_of_built.items() if sources}
        return file in traced and all(id_.file != file for id_ in self.untraced)

    def has_harmless_set_up(self, file: Path) -> bool:
        """Whether a module's set-up is as at the base, but for what cannot affect a judge."""
        before, after = self._outlines_of(file)
        set_up_before = set_up_near_judges(self.code, file, before)
        return set_up_before == set_up_near_judges(self.code, file, after)

    def digests(self, id_: DefinitionId) -> tuple[str | None, str | None]:
        """Return a definition's digest at the base and now. None where it is not defined."""
        before, after = self._outlines_of(id_.file)
        name = id_.name
        if name == _ALL_SET_UP:
            return digest_of_data(before.set_up), digest_of_data(after.set_up)
        if self.source_of(id_.file) != id_.file:
            name = name.removeprefix(f"{DEFAULT_EXPORT}.")  # compiled to CommonJS
        return before.digest(name), after.digest(name)

    def module_digests(self, file: Path) -> tuple[str, str]:
        """Return a whole module's digest at the base and now."""
        before = file_digest(self._outlines.tree, self._path_at_base(file), is_module=True)
        return before, file_digest(Disk(), file, is_module=True)

    def source_of(self, file: Path) -> Path:
        """Return the file in which to compare a module: its own, or one it was compiled from."""
        if self.is_ignored(file):
            return self._outlines.ignored.source_of(file) or file
        return file

    def is_ignored(self, file: Path) -> bool:
        """Whether git ignores a file, and the base has no copy of it."""
        is_at_base = self._outlines.tree.is_file(self._path_at_base(file))
        return not is_at_base and self._outlines.ignored.holds(file)

    def _outlines_of(self, file: Path) -> tuple[ModuleOutline, ModuleOutline]:
        """Return a module's outline at the base, and its outline now."""
        outlines = self._outlines
        source = self.source_of(file)
        after = outlines.after.of(source)
        old_path = self._path_at_base(source)
        is_unchanged = old_path == source and outlines.tree.is_unchanged(source)
        if is_unchanged or self.is_ignored(source):  # the caller deals with what git ignores
            return after, after
        return outlines.before.of(old_path), after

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
        """Find the values that the base has in each class of which a judge may read any value.

        If a judge loops over an enum, for example, a member that is gone changes what it does.
        """
        values = set()
        for reach in self.code.reaches:
            for file, class_name in reach.whole_classes:
                if file == SCRIPT:
                    continue
                before, _ = self._outlines_of(file)
                for member in before.members(class_name):
                    if member.sort in VALUES:
                        values.add(DefinitionId(file, member.name))
        return values

    def _differs(self, id_: DefinitionId) -> bool:
        """Whether a definition has changed, gone or been added, other than by moving unchanged."""
        if id_.file == SCRIPT:
            return False
        before, after = self.digests(id_)
        return before != after and not self._has_moved_here(id_)

    def _is_new(self, id_: DefinitionId) -> bool:
        """Whether the base lacks a definition. A case's script always counts as new."""
        if id_.file == SCRIPT:
            return True
        before, _ = self.digests(id_)
        return before is None

    def _has_moved_here(self, id_: DefinitionId) -> bool:
        """Whether a definition is new in its file, and an identical one has left another file."""
        before, after = self.digests(id_)
        if before is not None or after is None:
            return False
        for file in self._outlines.edited:
            if self._outlines.before.of(file).digest(id_.name) == after:
                stayed = self._outlines.after.of(file).named(id_.name)
                if all(definition.sort == "import" for definition in stayed):
                    return True
        return False

    def _imports_to_compare(self) -> set[DefinitionId]:
        """Find the imports that judges go through, less those that `_only_follows` excuses."""
        imports = set()
        for reach in self.code.reaches:
            for id_, targets in reach.imports.items():
                if not all(self._only_follows(id_, target) for target in targets):
                    imports.add(id_)
        return imports

    def _only_follows(self, import_: DefinitionId, target: DefinitionId | None) -> bool:
        """Whether an import may change freely, as `from old import f` to `from new import f` may.

        `target` is the definition that it leads to, or None if it leads to anything else, such as
        a library. The import must not rename it with `as`. And the target must either be no part
        of the code that judges, or have moved unchanged.
        """
        if target is None or import_.file == SCRIPT:
            return False
        for definition in self.code.modules.definitions(import_):
            for imported in definition.imports:
                is_renamed = imported.name not in ("", imported.bound)
                if is_renamed and imported.bound == import_.name:
                    return False
        return target not in self.code.definitions or self._has_moved_here(target)

    def _former_providers(self) -> set[DefinitionId]:
        """Find the deleted definitions that set or altered a name which a judge uses.

        Today's code cannot lead to them, yet without them the name may have another value.
        """
        gone = set()
        for reach in self.code.reaches:
            for file, name in reach.looked_up - reach.stopped_at:
                if file == SCRIPT:
                    continue
                before, after = self._outlines_of(file)
                for provider in before.providers(name):
                    if not after.named(provider):
                        gone.add(DefinitionId(file, provider))
        return gone

    def _former_overrides(self) -> set[DefinitionId]:
        """Find the methods that a subclass has lost, so that a judge now runs an inherited one."""
        in_use = {id_.last_name for id_ in self.code.definitions if "." in id_.name}
        if not in_use:
            return set()
        gone = set()
        for file in self.code.module_files:
            if self._outlines.tree.is_unchanged(file):
                continue
            before, after = self._outlines_of(file)
            for definition in before.definitions:
                owner, _, name = definition.name.rpartition(".")
                is_lost = name in in_use and after.named(owner) and not after.named(definition.name)
                if is_lost and not name.startswith("__") and not self.code.tested.mentions(name):
                    gone.add(DefinitionId(file, definition.name))
        return gone

    def _for_new_parts(self, new: set[DefinitionId]) -> set[DefinitionId]:
        """Pick the added definitions that serve only what was added to the contract.

        If a new check calls a new `helper`, that is `helper` and the new definitions that it uses.
        One that any old code names is not picked, since it may change what an old check does.
        """
        words = set(self._new_words)
        free: set[DefinitionId] = set()
        while True:
            more = {id_ for id_ in new - free if self._is_only_for(id_, words)}
            if not more:
                return free
            free |= more
            for id_ in more:
                for definition in self.code.modules.definitions(id_):
                    words |= definition.words
                    words |= {imported.name for imported in definition.imports}

    def _is_only_for(self, id_: DefinitionId, words: set[str]) -> bool:
        """Whether one of these words names a definition, and all the code that names it is new."""
        if words.isdisjoint(id_.name.split(".")):
            return False
        for reach in self.code.reaches:
            for user in reach.users.get(id_, ()):
                if not self._is_new(user):
                    return False
        return True

    def _helpers_to_adopt(self) -> set[DefinitionId]:
        """Find a judge's edited helpers that the code under test has only now begun to use.

        What the code under test runs may change freely. So a call from there would otherwise be a
        way of editing a judge's helper unseen.
        """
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
        """Whether at the base a helper was named by the code under test, or by code now gone."""
        files = {id_.file for id_ in self.code.tested.ran}
        for file in (*files, *self._outlines.edited):
            source = self.source_of(file)
            for definition in self._outlines.before.of(self._path_at_base(source)).definitions:
                id_ = DefinitionId(file, definition.name)
                if id_ == helper or helper.last_name not in definition.words:
                    continue
                is_gone = not self._outlines.after.of(source).named(id_.name)
                if is_gone or self.code.tested.names(id_):
                    return True
        return False
