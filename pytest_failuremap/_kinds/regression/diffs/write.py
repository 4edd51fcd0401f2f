"""Makes and writes the diff from today's files to their buggy versions."""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pytest_failuremap._files.rooted import RootedTree
from pytest_failuremap._source.names import FUNCTIONS, is_docstring

from .files import Variant, is_python, text_lines
from .model import DOCSTRING_LEFT_OUT, Diff, FileDiff, Hunk
from .outline import Definition, outline
from .sequences import Replacement, replacements

_CONTEXT_LINES = 3
_LONGEST_DOCSTRING_SHOWN = 8


def make_diff(project: RootedTree, buggy: Variant) -> Diff:
    """Make the diff that leads from a project to a buggy variant of it.

    In Python files a hunk holds each changed definition whole, so that it can be found again later.
    """
    files = []
    for path in sorted(buggy.paths):
        current = project.read(path)
        content = buggy.files.get(path, current)
        hunks = tuple(_hunks(path, text_lines(current), text_lines(content)))
        fixed_path = None if current is None else path
        buggy_path = None if content is None else path
        is_executable = buggy.executable.get(path)
        if hunks or fixed_path != buggy_path or is_executable is not None:
            files.append(FileDiff(fixed_path, buggy_path, hunks, is_executable))
    return Diff(tuple(files))


def format_diff(diff: Diff) -> str:
    """Write a diff as text, which `git apply` reads too."""
    lines: list[str] = []
    for file in diff.files:
        if not file.hunks or file.is_executable is not None:
            lines += _git_headers(file)
        if file.hunks:
            lines.append(f"--- {_file_name('a', file.fixed_path)}\n")
            lines.append(f"+++ {_file_name('b', file.buggy_path)}\n")
            lines += _hunk_lines(file.hunks)
    return "".join(lines)


def _hunk_lines(hunks: Sequence[Hunk]) -> Iterator[str]:
    """Yield the lines of one file's hunks, each hunk below its `@@` line."""
    lines_added = 0
    for hunk in hunks:
        fixed = _range(hunk.start, len(hunk.fixed))
        buggy = _range(hunk.start + lines_added, len(hunk.buggy))
        lines_added += len(hunk.buggy) - len(hunk.fixed)
        yield f"@@ -{fixed} +{buggy} @@ {hunk.heading}".rstrip() + "\n"
        for line in hunk.lines:
            yield line
            if not line.endswith("\n"):
                yield "\n\\ No newline at end of file\n"


def _git_headers(file: FileDiff) -> Iterator[str]:
    """Yield git's extra lines, which alone can describe an empty file or a file's mode."""
    yield f"diff --git {_file_name('a', file.path)} {_file_name('b', file.path)}\n"
    new_mode = "100755" if file.is_executable else "100644"
    if file.fixed_path is None:
        yield f"new file mode {new_mode}\n"
    elif file.buggy_path is None:
        yield "deleted file mode 100644\n"
    else:
        old_mode = "100644" if file.is_executable else "100755"
        yield f"old mode {old_mode}\nnew mode {new_mode}\n"


def _range(start: int, size: int) -> str:
    """Spell one side of a `@@` line. An empty side names the line before it."""
    return f"{start + 1},{size}" if size else f"{start},0"


def _file_name(prefix: str, path: str | None) -> str:
    """Spell a path for a header. An unusual one is quoted as git does, with bytes in octal."""
    if path is None:
        return "/dev/null"
    if path.isprintable() and path == path.strip() and '"' not in path and "\\" not in path:
        return f"{prefix}/{path}"
    escaped = ""
    for byte in path.encode("utf-8", "surrogateescape"):
        is_plain = 32 <= byte < 127 and byte not in b'"\\'
        escaped += chr(byte) if is_plain else f"\\{byte:03o}"
    return f'"{prefix}/{escaped}"'


class _ShownLines(NamedTuple):
    """The fixed file's lines `start:end`, which one hunk shows, and the changes among them."""

    start: int
    end: int
    changes: list[Replacement]


def _hunks(path: str, fixed: Sequence[str], buggy: Sequence[str]) -> Iterator[Hunk]:
    """Yield the hunks that lead from one version of a file's lines to another."""
    definitions = outline(fixed) if is_python(path) else None
    for shown in _group_changes(replacements(fixed, buggy), fixed, definitions):
        start, heading = _start_and_heading(shown, definitions or [])
        lines: list[str] = []
        done = start
        for change in shown.changes:
            lines += [f" {line}" for line in fixed[done : change.start]]
            lines += [f"-{line}" for line in fixed[change.start : change.end]]
            lines += [f"+{line}" for line in buggy[change.new_start : change.new_end]]
            done = change.end
        lines += [f" {line}" for line in fixed[done : shown.end]]
        yield Hunk(start, tuple(lines), heading)


def _group_changes(
    changes: list[Replacement], fixed: Sequence[str], definitions: list[Definition] | None
) -> list[_ShownLines]:
    """Give each change its context, and join those whose lines then overlap."""
    groups: list[_ShownLines] = []
    for change in changes:
        group = _with_context(change, fixed, definitions)
        while groups and group.start < groups[-1].end:
            earlier = groups.pop()
            group = _ShownLines(
                min(earlier.start, group.start),
                max(earlier.end, group.end),
                earlier.changes + group.changes,
            )
        groups.append(group)
    return groups


def _start_and_heading(shown: _ShownLines, definitions: list[Definition]) -> tuple[int, str]:
    """Return a hunk's first line and its heading, which names the class that it starts in.

    A hunk leaves out a long docstring, and then has the function's signature as its heading.
    """
    from_there_on = [definition for definition in definitions if definition.end > shown.start]
    if not from_there_on:
        return shown.start, ""
    first = from_there_on[0]
    node = first.node
    if isinstance(node, FUNCTIONS) and not node.decorator_list and is_docstring(node.body[0]):
        docstring_end = node.body[0].end_lineno or 0
        is_long = docstring_end - node.body[0].lineno >= _LONGEST_DOCSTRING_SHOWN
        if is_long and docstring_end <= shown.changes[0].start < first.end:
            return docstring_end - 1, _signature(node, first.full_name) + DOCSTRING_LEFT_OUT
    heading = f"class {first.owner}:" if first.owner else ""
    return shown.start, heading


def _signature(node: ast.FunctionDef | ast.AsyncFunctionDef, full_name: str) -> str:
    """Spell a function's header on one line, as in `def Cart.total(self):`."""
    header = copy.copy(node)
    header.name = full_name
    header.body = []
    return ast.unparse(header)


def _with_context(
    change: Replacement, lines: Sequence[str], definitions: list[Definition] | None
) -> _ShownLines:
    """Choose the lines to show for a change: the definitions that it touches or adjoins, whole.

    `definitions` is None for a file that is not valid Python. That gets a few lines on each side.
    """
    # At least one line of context: git applies a hunk with none above it only at the start of the
    # file, and one with none below it only at the end.
    context = _CONTEXT_LINES if definitions is None else 1
    start = max(change.start - context, 0)
    end = min(change.end + context, len(lines))
    if definitions is None:
        return _ShownLines(start, end, [change])
    if not "".join(lines[start:end]).strip():
        # Blank lines alone do not say where the change is.
        while start and not lines[start].strip():
            start -= 1
    touched = [other for other in definitions if other.start < end and start < other.end]
    if touched:
        start = min(start, touched[0].start)
        end = max(end, touched[-1].end)
    return _ShownLines(start, end, [change])
