"""Reads a unified diff, as git or `diff -u` writes it and as an editor leaves it in YAML."""

from __future__ import annotations

import codecs
import posixpath
import re
from pathlib import PureWindowsPath

from pytest_failuremap._model.errors import InputError

from .files import split_lines
from .model import Diff, FileDiff, Hunk

__all__ = ["Diff", "DiffError", "parse_diff"]

_MAKE_AGAIN = "Make the diff again, with `git diff -R --relative` in the rootdir."
_HUNK_HEADER = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@ ?(.*)")
_QUOTED = r'"(?:[^"\\]|\\[0-3][0-7][0-7]|\\[abtnvfr"\\])*"'
# `a/` and `b/`, or the letters that git uses with diff.mnemonicPrefix.
_PREFIX = re.compile(r"[abciow]/")
_GIT_HEADER = re.compile(r"(index|(old|new|new file|deleted file) mode|(dis)?similarity index) ")
_MOVE_HEADER = re.compile(r"(rename|copy) (from|to) (.+)")
_LINK_OR_SUBMODULE = re.compile(r" 1[26]0000$")


class DiffError(InputError):
    """A diff cannot be used. `line` counts from the diff's own first line."""


def parse_diff(text: str) -> Diff:
    """Raises DiffError if the diff is malformed, binary or empty, or names a path outside."""
    return _Parser(text).parse()


class _Parser:
    def __init__(self, text: str) -> None:
        lines = split_lines(text.removeprefix("\ufeff").replace("\r\n", "\n"))
        self._lines = [line.removesuffix("\n") for line in lines]
        self._position = 0

    def parse(self) -> Diff:
        files: list[FileDiff] = []
        while self._position < len(self._lines):
            start = self._position
            if self._line.startswith(("diff --git ", "--- ")):
                file = self._file()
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
        return self._lines[self._position] if self._position < len(self._lines) else ""

    def _file(self) -> FileDiff | None:
        """One file's headers and hunks. None if they change nothing."""
        start = self._position
        is_executable = None
        git_names: list[str] = []
        if self._line.startswith("diff --git "):
            both_names = self._line.removeprefix("diff --git ")
            middle = len(both_names) // 2  # the same name twice, unless renamed
            git_names = [both_names[:middle], both_names[middle + 1 :]]
            without_hunks, is_executable = self._git_headers(git_names)
            if not self._line.startswith("--- "):
                return without_hunks
        fixed_path, buggy_path = self._paths(git_names)
        hunks = []
        while self._line.startswith("@@"):
            hunks.append(self._hunk())
        if fixed_path == buggy_path and all(hunk.fixed == hunk.buggy for hunk in hunks):
            raise self._error(f"the diff changes nothing in `{fixed_path}`", at=start)
        return FileDiff(fixed_path, buggy_path, tuple(hunks), is_executable)

    def _git_headers(self, names: list[str]) -> tuple[FileDiff | None, bool | None]:
        """Read git's extra lines, which alone describe a renamed file, an empty one or a mode.

        Gives the file as it is if no hunks follow, and whether it becomes executable.
        """
        start = self._position
        file, source = None, None
        is_executable: bool | None = None
        self._position += 1
        while (move := _MOVE_HEADER.match(self._line)) or _GIT_HEADER.match(self._line):
            if move and move[1] == "copy":
                raise self._error("a copied file is not supported", "Leave out git's -C option.")
            if move and move[2] == "from":
                source = self._inside(self._unquoted(move[3]))
            elif move:
                file = FileDiff(source, self._inside(self._unquoted(move[3])))
            elif _LINK_OR_SUBMODULE.search(self._line):
                raise self._error("a link or submodule cannot be changed", "Leave it out.")
            elif self._line.startswith("deleted file"):
                file = FileDiff(self._git_path(names, start), None)
            elif self._line.startswith("new file"):
                is_executable = self._line.endswith("755") or None
                file = FileDiff(None, self._git_path(names, start), (), is_executable)
            elif self._line.startswith("new mode"):
                is_executable = self._line.endswith("755")
            self._position += 1
        self._refuse_binary()
        if file is None and is_executable is not None:
            path = self._git_path(names, start)
            file = FileDiff(path, path, (), is_executable)
        return file, is_executable

    def _git_path(self, names: list[str], at: int) -> str:
        name = self._unquoted(names[1])
        return self._inside(name[2:] if _have_prefixes(names) else name, at)

    def _paths(self, git_names: list[str]) -> tuple[str | None, str | None]:
        start = self._position
        names = []
        for mark in ("--- ", "+++ "):
            if not self._line.startswith(mark):
                raise self._error("a `+++` line must follow the `---` line")
            names.append(self._unquoted(self._line[len(mark) :].partition("\t")[0]))
            self._position += 1
        real_names = [name for name in names if name != "/dev/null"]
        if not real_names:
            raise self._error("both sides are /dev/null", at=start)
        has_prefixes = _have_prefixes(
            real_names if len(real_names) == 2 else git_names or real_names
        )
        paths: list[str | None] = []
        for offset, name in enumerate(names):
            if name == "/dev/null":
                paths.append(None)
            else:
                paths.append(self._inside(name[2:] if has_prefixes else name, at=start + offset))
        return paths[0], paths[1]

    def _hunk(self) -> Hunk:
        start = self._position
        header = _HUNK_HEADER.match(self._line)
        if not header:
            raise self._error("a hunk starts with a line such as `@@ -4,3 +4,2 @@`")
        fixed_left, buggy_left = int(header[2] or 1), int(header[3] or 1)
        # An empty side names the line before it, and any other side its own first line.
        lines_before = max(int(header[1]) - 1, 0) if fixed_left else int(header[1])
        lines: list[str] = []
        self._position += 1
        while fixed_left or buggy_left or self._line.startswith("\\"):
            if self._position == len(self._lines):
                if fixed_left == buggy_left:
                    break  # YAML drops the blank lines that end a block
                raise self._error("this hunk has fewer lines than its `@@` line says", at=start)
            line = self._line or " "  # editors trim the mark of a blank line
            if line.startswith("\\") and lines:
                lines[-1] = lines[-1].removesuffix("\n")
            elif line[0] in " -+":
                fixed_left -= line[0] != "+"
                buggy_left -= line[0] != "-"
                lines.append(line + "\n")
            elif line.startswith(("@@", "diff ")):
                raise self._error("this hunk has fewer lines than its `@@` line says", at=start)
            else:
                raise self._error("each line of a hunk starts with a space, `-` or `+`")
            if fixed_left < 0 or buggy_left < 0:
                raise self._error("this hunk's lines do not match its `@@` line", at=start)
            self._position += 1
        return Hunk(lines_before, tuple(lines), header[4])

    def _unquoted(self, name: str) -> str:
        """git quotes an unusual name as C would, with its UTF-8 bytes in octal."""
        if not name.startswith('"'):
            return name
        if not re.fullmatch(_QUOTED, name):
            raise self._error("the quotes or escapes in this path are malformed")
        escaped = name[1:-1].encode("utf-8", "surrogatepass")
        as_bytes = codecs.decode(escaped, "unicode_escape").encode("latin-1")
        return as_bytes.decode("utf-8", "surrogateescape")

    def _inside(self, name: str, at: int | None = None) -> str:
        """The path in its plain form. It must lie in the project, on any system."""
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
        position = self._position if at is None else at
        return DiffError(problem, remedy, line=max(min(position + 1, len(self._lines)), 1))


def _have_prefixes(names: list[str]) -> bool:
    """Each side has a prefix of its own. One that both have is a folder, as with diff.noprefix."""
    starts = [name.removeprefix('"')[:2] for name in names]
    return all(map(_PREFIX.match, starts)) and len(set(starts)) == len(starts)
