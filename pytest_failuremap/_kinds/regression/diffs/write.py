"""Makes and writes the diff from today's files to their buggy versions."""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator, Sequence

from pytest_failuremap._files.rooted import RootedTree
from pytest_failuremap._source.names import FUNCTIONS, is_docstring

from .files import Variant, is_python, text_lines
from .model import DOCSTRING_LEFT_OUT, Diff, FileDiff, Hunk
from .outline import Definition, outline
from .sequences import Replacement, replacements

_CONTEXT_LINES = 3
_LONGEST_DOCSTRING_SHOWN = 8


def make_diff(project: RootedTree, buggy: Variant) -> Diff:
    """In Python files each changed definition is whole, so that it can be found again later."""
    files = []
    for path in sorted(buggy.paths):
        current = project.read(path)
        content = buggy.files.get(path, current)
        hunks = tuple(_hunks(text_lines(current), text_lines(content), is_python(path)))
        is_executable = buggy.executable.get(path)
        if hunks or (current is None) != (content is None) or is_executable is not None:
            fixed_path = None if current is None else path
            buggy_path = None if content is None else path
            files.append(FileDiff(fixed_path, buggy_path, hunks, is_executable))
    return Diff(tuple(files))


def format_diff(diff: Diff) -> str:
    """Text that `git apply` reads too."""
    lines: list[str] = []
    for file in diff.files:
        if not file.hunks or file.is_executable is not None:
            lines += _git_headers(file)
        if not file.hunks:
            continue
        lines.append(f"--- {_name('a', file.fixed_path)}\n+++ {_name('b', file.buggy_path)}\n")
        growth = 0
        for hunk in file.hunks:
            fixed = _range(hunk.start, len(hunk.fixed))
            buggy = _range(hunk.start + growth, len(hunk.buggy))
            growth += len(hunk.buggy) - len(hunk.fixed)
            lines.append(f"@@ -{fixed} +{buggy} @@ {hunk.heading}".rstrip() + "\n")
            for line in hunk.lines:
                lines.append(
                    line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n"
                )
    return "".join(lines)


def _git_headers(file: FileDiff) -> Iterator[str]:
    """Only these can describe an empty file, or a file's mode."""
    yield f"diff --git {_name('a', file.path)} {_name('b', file.path)}\n"
    mode, other_mode = ("100755", "100644") if file.is_executable else ("100644", "100755")
    if file.fixed_path is None:
        yield f"new file mode {mode}\n"
    elif file.buggy_path is None:
        yield "deleted file mode 100644\n"
    else:
        yield f"old mode {other_mode}\nnew mode {mode}\n"


def _range(start: int, size: int) -> str:
    return f"{start + 1},{size}" if size else f"{start},0"


def _name(prefix: str, path: str | None) -> str:
    if path is None:
        return "/dev/null"
    if path.isprintable() and path == path.strip() and not set(path) & set('"\\'):
        return f"{prefix}/{path}"
    content = path.encode("utf-8", "surrogateescape")
    escaped = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:03o}" for b in content)
    return f'"{prefix}/{"".join(escaped)}"'


def _hunks(fixed: Sequence[str], buggy: Sequence[str], as_python: bool) -> Iterator[Hunk]:
    definitions = outline(fixed) if as_python else None
    # Each group is the span of lines that a hunk shows, and the changes in it.
    groups: list[tuple[int, int, list[Replacement]]] = []
    for change in replacements(fixed, buggy):
        start, end = _context(change[0], change[1], fixed, definitions)
        inside = [change]
        while groups and start < groups[-1][1]:
            earlier_start, earlier_end, earlier = groups.pop()
            start, end, inside = min(start, earlier_start), max(end, earlier_end), earlier + inside
        groups.append((start, end, inside))
    for start, end, inside in groups:
        start, heading = _start_and_heading(start, inside[0][0], definitions or [])
        lines: list[str] = []
        done = start
        for first, last, new_first, new_last in inside:
            lines += [f" {line}" for line in fixed[done:first]]
            lines += [f"-{line}" for line in fixed[first:last]]
            lines += [f"+{line}" for line in buggy[new_first:new_last]]
            done = last
        lines += [f" {line}" for line in fixed[done:end]]
        yield Hunk(start, tuple(lines), heading)


def _start_and_heading(
    start: int, first_change: int, definitions: list[Definition]
) -> tuple[int, str]:
    """A hunk leaves out a long docstring, and then has the function's signature as its heading."""
    first = next((each for each in definitions if each.end > start), None)
    if first is None:
        return start, ""
    node = first.node
    if isinstance(node, FUNCTIONS) and not node.decorator_list and is_docstring(node.body[0]):
        last_line = node.body[0].end_lineno or 0
        is_long = last_line - node.body[0].lineno >= _LONGEST_DOCSTRING_SHOWN
        if is_long and last_line <= first_change < first.end:
            return last_line - 1, _signature(node, first.full_name) + DOCSTRING_LEFT_OUT
    return start, f"class {first.owner}:" if first.owner else ""


def _signature(node: ast.FunctionDef | ast.AsyncFunctionDef, full_name: str) -> str:
    header = copy.copy(node)
    header.name, header.body = full_name, []
    return ast.unparse(header)


def _context(
    start: int, end: int, lines: Sequence[str], definitions: list[Definition] | None
) -> tuple[int, int]:
    """The lines to show for a change of `start:end`."""
    if definitions is None:
        return max(start - _CONTEXT_LINES, 0), min(end + _CONTEXT_LINES, len(lines))
    # git takes a hunk with no context on one side to be at that end of the file.
    first, last = max(start - 1, 0), min(end + 1, len(lines))
    if not "".join(lines[first:last]).strip():
        while first and not lines[first].strip():
            first -= 1
    touched = [each for each in definitions if each.start < last and first < each.end]
    if touched:
        return min(first, touched[0].start), max(last, touched[-1].end)
    return first, last
