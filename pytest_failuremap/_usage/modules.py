"""The project's modules as one revision has them, and what their imports lead to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import NamedTuple

from pytest_failuremap._files.access import Tree, absolute
from pytest_failuremap._files.modules import module_files
from pytest_failuremap._node.lookup import SUFFIXES, needs_node
from pytest_failuremap._usage.outlines.outline import Chain, ModuleOutline, SourceDefinition
from pytest_failuremap._usage.outlines.python import outline_python

SCRIPT = Path("<script>")
"""Stands for the file of a case's own code."""

# What `require` and bundlers add to a path that leaves it out.
_ENDINGS = ("", *SUFFIXES, ".json", *(f"/index{suffix}" for suffix in SUFFIXES))


class DefinitionId(NamedTuple):
    """Identifies a definition by its file and its name there, such as `Board.cells`."""

    file: Path
    name: str

    @property
    def last_name(self) -> str:
        return self.name.rpartition(".")[2]

    def owners(self) -> list[DefinitionId]:
        """List the classes and functions that this is inside, the innermost first."""
        owners = []
        name = self.name.rpartition(".")[0]
        while name:
            owners.append(DefinitionId(self.file, name))
            name = name.rpartition(".")[0]
        return owners


class Outlines:
    """Outlines the files of one revision, each on first need."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._outlines: dict[Path, ModuleOutline] = {}

    def of(self, file: Path) -> ModuleOutline:
        """Return a file's outline. A file that is missing has no definitions."""
        if file not in self._outlines:
            self._outlines[file] = self._read(file)
        return self._outlines[file]

    def _read(self, file: Path) -> ModuleOutline:
        if not self._tree.is_file(file):
            return ModuleOutline(())
        with self._tree.open(file) as stream:
            source = stream.read()
        if file.suffix.lower() == ".py":
            return outline_python(source)
        if not needs_node(file):  # such as imported JSON
            return ModuleOutline.of_unparsed(source)
        # Here, so that a project with no JavaScript never loads tree-sitter.
        from pytest_failuremap._usage.outlines.javascript import outline_javascript

        return outline_javascript(source, file.suffix)


class LoadedModules:
    """The modules that one contract's runs loaded, as the working tree has them.

    `by_name` has the file of each Python module, and `script` is the source of a case's own code.
    """

    def __init__(
        self, outlines: Outlines, by_name: Mapping[str, Path], watched: Set[Path], script: str
    ) -> None:
        self.watched = watched
        """The modules whose loading was seen, so that what they read meanwhile is known."""
        self._outlines = outlines
        self._by_name = by_name
        self._script = outline_python(script.encode(errors="backslashreplace"))

    def outline(self, file: Path) -> ModuleOutline:
        return self._script if file == SCRIPT else self._outlines.of(file)

    def definitions(self, id_: DefinitionId) -> list[SourceDefinition]:
        """List the definitions with this id. A module may bind one name several times."""
        return self.outline(id_.file).named(id_.name)

    def resolve(self, importer: Path, module: str, chain: Chain) -> Sequence[tuple[Path, Chain]]:
        """Find the files in which to look up a chain of names that starts at an imported module.

        Each comes with what is left of the chain: for `shop` and `cart.LIMIT`, `shop/cart.py` comes
        with `LIMIT`. A module from outside the project gives no files.
        """
        if needs_node(importer):
            return [(file, chain) for file in self._javascript_files(importer, module, chain)]
        places = []
        # The chain's first names may be submodules, as in `from . import engine`.
        for taken in range(len(chain) + 1):
            for file in dict.fromkeys(self._python_files(importer, module, chain[:taken])):
                places.append((file, chain[taken:]))
        return places

    def _python_files(self, importer: Path, module: str, submodules: Chain) -> Iterator[Path]:
        """Yield the files that `module`, followed by these submodules, may mean to an importer."""
        name = module.lstrip(".")
        level = len(module) - len(name)  # its leading dots
        dotted = ".".join(part for part in (name, *submodules) if part)
        if not level and dotted in self._by_name:
            yield self._by_name[dotted]
        if importer == SCRIPT or level > len(importer.parents):
            return
        if level:
            folder = importer.parents[level - 1]
        elif (importer.parent / "__init__.py").is_file():
            return
        else:
            # A file in no package can import those beside it. `_by_name` may not have them, since
            # another folder's module may have the same name.
            folder = importer.parent
        for file in module_files(folder, dotted):
            if file.is_file():
                yield file

    def _javascript_files(self, importer: Path, module: str, chain: Chain) -> list[Path]:
        """List the files that a JavaScript import of `module` may mean."""
        if module.startswith("."):
            for ending in _ENDINGS:
                file = absolute(f"{importer.parent / module}{ending}")
                if file.is_file():
                    return [file]
            return []
        if module.startswith("node:") or not chain:
            return []
        # A package of the same workspace, or an alias. Only Node can resolve those, so the chain
        # is looked up in every other JavaScript module that was loaded.
        return [file for file in sorted(self.watched) if needs_node(file) and file != importer]
