"""Reads a unified diff, as git or `diff -u` writes it and as an editor leaves it in YAML."""

from __future__ import annotations

import codecs
import posixpath
import re
from pathlib import PureWindowsPath
from typing import NamedTuple

from pytest_failuremap._model.errors import InputError

from .files import split_lines
from .model import Diff, FileDiff, Hunk

_MAKE_AGAIN = "Make the diff again, with `git diff -R --relative` in the rootdir."
_TOO_FEW_LINES = "this hunk has fewer lines than its `@@` line says"
_HUNK_HEADER = re.compile(
    r"@@ -(?P<line>\d{1,9})(?:,(?P<fixed_size>\d{1,9}))? "
    r"\+\d+(?:,(?P<buggy_size>\d{1,9}))? @@ ?(?P<heading>.*)"
)
_QUOTED = r'"(?:[^"\\]|\\[0-3][0-7][0-7]|\\[abtnvfr"\\])*"'
# `a/` and `b/`, or the letters that git uses with diff.mnemonicPrefix.
_PREFIX = re.compile(r"[abciow]/")
_GIT_HEADER = re.compile(r"(index|(old|new|new file|deleted file) mode|(dis)?similarity index) ")
_MOVE_HEADER = re.compile(r"(?P<verb>rename|copy) (?P<direction>from|to) (?P<name>.+)")
_LINK_OR_SUBMODULE = re.compile(r" 1[26]0000$")


class DiffError(InputError):
    """A diff cannot be used. `line` counts from the diff's own first line."""


def parse_diff(text: str) -> Diff:
    """Read a diff. Raise DiffError if it is malformed, binary or empty, or names a path outside."""
    return _Parser(text).parse()


class _GitHeaders(NamedTuple):
    """What a `diff --git` line, and git's extra lines below it, say of a file."""

    names: list[str]
    """The two names on the `diff --git` line, as they are spelt there."""
    without_hunks: FileDiff | None
    """The file's whole diff, if no hunks follow. None if it then changes nothing."""
    is_executable: bool | None


class _Parser:
    """Reads a diff line by line. Each `_read_` method moves past the lines that it takes."""

    def __init__(self, text: str) -> None:
        lines = split_lines(text.removeprefix("\ufeff").replace("\r\n", "\n"))
        self._lines = [line.removesuffix("\n") for line in lines]
        self._position = 0

    def parse(self) -> Diff:
        files: list[FileDiff] = []
        while self._position < len(self._lines):
            start = self._position
            if self._line.startswith(("diff --git ", "--- ")):
                file = self._read_file()
                if file and any(file.path == other.path for other in files):
                    raise self._error(f"`{file.path}` is in the diff twice", at=start)
                if file:
                    files.append(file)
            elif self._line.startswith("@@"):
                raise self._error("this hunk has no `---` and `+++` lines before it")
            elif files and self._line.strip() and not self._line.startswith("diff "):
                raise self._error("the hunk above has more lines than its `@@` line says")
            else:
                self._refuse_binary()
                self._position += 1  # such as a commit message
        if not files:
            raise self._error("this is not a unified diff, or it changes nothing", at=0)
        return Diff(tuple(files))

    @property
    def _line(self) -> str:
        """The line to be read next. Empty at the end of the text."""
        return self._lines[self._position] if self._position < len(self._lines) else ""

    def _read_file(self) -> FileDiff | None:
        """Read one file's headers and hunks. Return None if they change nothing."""
        start = self._position
        headers = _GitHeaders(names=[], without_hunks=None, is_executable=None)
        if self._line.startswith("diff --git "):
            headers = self._read_git_headers()
            if not self._line.startswith("--- "):
                return headers.without_hunks
        fixed_path, buggy_path = self._read_paths(headers.names)
        hunks = []
        while self._line.startswith("@@"):
            hunks.append(self._read_hunk())
        if fixed_path == buggy_path and all(hunk.fixed == hunk.buggy for hunk in hunks):
            raise self._error(f"the diff changes nothing in `{fixed_path}`", at=start)
        return FileDiff(fixed_path, buggy_path, tuple(hunks), headers.is_executable)

    def _read_git_headers(self) -> _GitHeaders:
        """Read git's own lines, which alone describe a renamed file, an empty one or a mode."""
        start = self._position
        both_names = self._line.removeprefix("diff --git ")
        middle = len(both_names) // 2  # the same name twice, unless renamed
        names = [both_names[:middle], both_names[middle + 1 :]]
        self._position += 1

        file = None
        renamed_from = None
        is_executable: bool | None = None
        while _MOVE_HEADER.match(self._line) or _GIT_HEADER.match(self._line):
            move = _MOVE_HEADER.match(self._line)
            if move and move["verb"] == "copy":
                raise self._error("a copied file is not supported", "Leave out git's -C option.")
            if move and move["direction"] == "from":
                renamed_from = self._checked_path(self._unquoted(move["name"]))
            elif move:
                renamed_to = self._checked_path(self._unquoted(move["name"]))
                file = FileDiff(renamed_from, renamed_to, (), is_executable)  # a mode comes first
            elif _LINK_OR_SUBMODULE.search(self._line):
                raise self._error("a link or submodule cannot be changed", "Leave it out.")
            elif self._line.startswith("deleted file"):
                file = FileDiff(self._git_path(names, start), None)
            elif self._line.startswith("new file"):
                is_executable = True if self._line.endswith("755") else None
                file = FileDiff(None, self._git_path(names, start), (), is_executable)
            elif self._line.startswith("new mode"):
                is_executable = self._line.endswith("755")
            self._position += 1
        self._refuse_binary()
        if file is None and is_executable is not None:
            path = self._git_path(names, start)
            file = FileDiff(path, path, (), is_executable)
        return _GitHeaders(names, file, is_executable)

    def _git_path(self, names: list[str], at: int) -> str:
        """Return the path that the names of a `diff --git` line stand for."""
        name = self._unquoted(names[1])
        if _have_prefixes(names):
            name = name[2:]
        return self._checked_path(name, at)

    def _read_paths(self, git_names: list[str]) -> tuple[str | None, str | None]:
        """Read the `---` and `+++` lines. Return their paths, with None for `/dev/null`."""
        start = self._position
        names = []
        for mark in ("--- ", "+++ "):
            if not self._line.startswith(mark):
                raise self._error("a `+++` line must follow the `---` line")
            name = self._line.removeprefix(mark).partition("\t")[0]  # a date may follow
            names.append(self._unquoted(name))
            self._position += 1
        real_names = [name for name in names if name != "/dev/null"]
        if not real_names:
            raise self._error("both sides are /dev/null", at=start)
        if len(real_names) == 1 and git_names:
            # One name alone does not show whether its `a/` is a prefix or a folder.
            has_prefixes = _have_prefixes(git_names)
        else:
            has_prefixes = _have_prefixes(real_names)
        paths: list[str | None] = []
        for position, name in enumerate(names, start):
            if name == "/dev/null":
                paths.append(None)
            elif has_prefixes:
                paths.append(self._checked_path(name[2:], position))
            else:
                paths.append(self._checked_path(name, position))
        return paths[0], paths[1]

    def _read_hunk(self) -> Hunk:
        """Read a `@@` line, and as many lines as it says that each side has."""
        start = self._position
        header = _HUNK_HEADER.match(self._line)
        if not header:
            raise self._error("a hunk starts with a line such as `@@ -4,3 +4,2 @@`")
        fixed_left = int(header["fixed_size"] or 1)
        buggy_left = int(header["buggy_size"] or 1)
        # The `@@` line numbers the hunk's first line, from 1. If the fixed side is empty, it
        # numbers the line before the hunk instead.
        lines_before = int(header["line"])
        if fixed_left:
            lines_before = max(lines_before - 1, 0)
        lines: list[str] = []
        self._position += 1
        while fixed_left or buggy_left or self._line.startswith("\\"):
            if self._position == len(self._lines):
                if fixed_left == buggy_left:
                    break  # YAML drops the blank lines that end a block
                raise self._error(_TOO_FEW_LINES, at=start)
            line = self._line or " "  # editors trim the mark of a blank line
            mark = line[0]
            if mark == "\\" and lines:  # `\ No newline at end of file`
                lines[-1] = lines[-1].removesuffix("\n")
            elif mark in " -+":
                lines.append(line + "\n")
            elif line.startswith(("@@", "diff ")):
                raise self._error(_TOO_FEW_LINES, at=start)
            else:
                raise self._error("each line of a hunk starts with a space, `-` or `+`")
            if mark in " -":
                fixed_left -= 1
            if mark in " +":
                buggy_left -= 1
            if fixed_left < 0 or buggy_left < 0:
                raise self._error("this hunk's lines do not match its `@@` line", at=start)
            self._position += 1
        return Hunk(lines_before, tuple(lines), header["heading"])

    def _unquoted(self, name: str) -> str:
        """Undo git's quoting of an unusual name, which is C's, with UTF-8 bytes in octal."""
        if not name.startswith('"'):
            return name
        if not re.fullmatch(_QUOTED, name):
            raise self._error("the quotes or escapes in this path are malformed")
        escaped = name[1:-1].encode("utf-8", "surrogatepass")
        as_bytes = codecs.decode(escaped, "unicode_escape").encode("latin-1")
        return as_bytes.decode("utf-8", "surrogateescape")

    def _checked_path(self, name: str, at: int | None = None) -> str:
        """Return a path in its plain form. Raise unless it lies in the project, on any system."""
        path = posixpath.normpath(name)
        as_windows = PureWindowsPath(path)
        steps = {step.lower() for step in as_windows.parts}
        if as_windows.anchor or steps & {"..", ".git"} or path == "." or "\0" in path:
            remedy = "Paths start at pytest's rootdir, and stay inside it."
            raise self._error(f"the path `{name}` leaves the project", remedy, at)
        return path

    def _refuse_binary(self) -> None:
        if self._line.startswith(("Binary files ", "GIT binary patch")):
            raise self._error("a binary file cannot be changed by a diff", "Leave that file out.")

    def _error(self, problem: str, remedy: str = _MAKE_AGAIN, at: int | None = None) -> DiffError:
        """Make an error about the line with index `at`, or else about the current one."""
        position = self._position if at is None else at
        line = min(position + 1, len(self._lines))
        return DiffError(problem, remedy, line=max(line, 1))


def _have_prefixes(names: list[str]) -> bool:
    """Whether the names start with git's prefixes, such as `a/` and `b/`.

    git gives the two sides different prefixes. So if both names start with `a/`, that is a real
    folder, in a diff made with diff.noprefix.
    """
    starts = [name.removeprefix('"')[:2] for name in names]
    are_distinct = len(set(starts)) == len(starts)
    return are_distinct and all(_PREFIX.match(start) for start in starts)
