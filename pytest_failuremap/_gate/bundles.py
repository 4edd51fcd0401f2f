"""Traces the definitions in build output, such as a bundle, to their namesakes in the source."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from pytest_failuremap._node.lookup import needs_node
from pytest_failuremap._usage.modules import DefinitionId, Outlines
from pytest_failuremap._usage.project_files import CODE_SUFFIXES


class Namesakes:
    """Finds the definitions in the source that have the same name as one in build output.

    `versioned` are the files that git tracks, or that are new and not ignored.
    """

    def __init__(self, outlines: Outlines, versioned: Sequence[Path]) -> None:
        self._outlines = outlines
        self._sources = [file for file in versioned if file.suffix in CODE_SUFFIXES]
        self._content = cache(_content_of)

    def of(self, built: DefinitionId) -> Iterator[DefinitionId]:
        """Yield each definition in the same language from which this one may have been built."""
        # A bundler may wrap a module in a function, which puts its own name in front.
        parts = built.name.split(".")
        names = [".".join(parts[start:]) for start in range(len(parts))]  # a.b.c, b.c and c
        word = built.last_name.partition(" ")[0].encode(errors="replace")
        for file in self._sources:
            # Searching is much quicker than parsing.
            if needs_node(file) != needs_node(built.file) or word not in self._content(file):
                continue
            for name in names:
                definitions = self._outlines.of(file).named(name)
                if any(definition.sort != "import" for definition in definitions):
                    yield DefinitionId(file, name)
                    break


def _content_of(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""
