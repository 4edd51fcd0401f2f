"""The few things that the gate asks of git. None of them changes the repository."""

from __future__ import annotations

import io
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import BinaryIO, NamedTuple

from .._files.limits import DOCUMENT_BYTES, MB
from .._model.errors import HarnessError, InputError
from .._model.text import command

# git sets these for its hooks. They would make a project's subfolder pass for the repository's top.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX")


class Base(NamedTuple):
    ref: str
    commit: str
    """The merge base of `ref` and HEAD."""
    top: Path
    """The top folder of the working tree."""


def find_base(folder: Path, ref: str, place: str) -> Base:
    """Raises InputError, with the command that mends it, if there is no merge base to be had."""
    if not ref.strip() or ref.startswith("-"):
        raise InputError(f"`{ref}` is not a ref", "Name one, such as origin/main.", place=place)
    top = find_top(folder, place)
    found = git(top, "-c", "core.warnAmbiguousRefs", "rev-parse", "--verify", f"{ref}^{{commit}}")
    if b"is ambiguous" in found.stderr:
        remedy = "Give its full name, such as refs/remotes/origin/main."
        raise InputError(f"more than one ref is called `{ref}`", remedy, place=place)
    if found.returncode or not re.fullmatch(rb"[0-9a-f]+\s*", found.stdout):
        remedy = f"Check the name, or fetch it: {_fetch_command(top, ref)}"
        raise InputError(f"git does not know `{ref}`", remedy, place=place)
    # During a merge the working tree already holds what the other side changed.
    heads = [name for name in ("HEAD", "MERGE_HEAD") if _ask(top, "rev-parse", "--verify", name)]
    if commit := _ask(top, "merge-base", found.stdout.decode().strip(), *heads):
        return Base(ref, commit, top)
    if _is_shallow(top):
        problem = f"this shallow clone does not reach the merge base with `{ref}`"
        raise InputError(problem, f"Fetch the history: {_fetch_command(top, ref)}", place=place)
    remedy = "Name the branch that this one was started from."
    raise InputError(f"`{ref}` and HEAD have no commit in common", remedy, place=place)


def working_files(top: Path) -> list[Path]:
    """Tracked files and new ones, but none that git ignores."""
    listed = git(top, "ls-files", "-z", "--cached", "--others", "--exclude-standard").stdout
    return [top / os.fsdecode(name) for name in listed.split(b"\0") if name]


def is_ignored(top: Path, file: Path) -> bool:
    """Never true of a file that is tracked."""
    return git(top, "check-ignore", "--quiet", "--", str(file)).returncode == 0


def git(folder: Path, *words: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        ["git", *words],
        cwd=folder,
        env=_environment(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )


class Objects:
    """One repository's objects, all read through one process that starts on first need.

    Faults are HarnessErrors, since an OSError would pass for a fault in the base's own file.
    """

    def __init__(self, top: Path) -> None:
        self.top = top
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def is_checked_out(self) -> bool:
        return os.path.exists(self.top / ".git")

    def read(self, name: str) -> bytes:
        with self.open(name) as stream:
            return stream.read()

    def open(self, name: str) -> BinaryIO:
        if not self.is_checked_out:
            problem = f"the base has a submodule at {self.top}, which is not checked out"
            raise HarnessError(f"{problem}. Fetch it: git submodule update --init")
        try:
            return self._request(name)
        except (OSError, IndexError, ValueError):
            fetch = command("git", "-C", str(self.top), "fetch")
            raise HarnessError(f"git cannot read {name}. Fetch it: {fetch}") from None

    def close(self) -> None:
        if self._process:
            with self._process:
                # A process forked meanwhile may hold the pipe open, and git would wait for ever.
                self._process.kill()
            self._process = None

    def _request(self, name: str) -> BinaryIO:
        self._process = self._process or subprocess.Popen(
            ["git", "cat-file", "--batch"],
            cwd=self.top,
            env=_environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        requests, answers = self._process.stdin, self._process.stdout
        assert requests is not None
        assert answers is not None
        os.write(requests.fileno(), f"{name}\n".encode())
        left = int(answers.readline().split()[2])
        stream = io.BytesIO() if left <= DOCUMENT_BYTES else tempfile.TemporaryFile()  # noqa: SIM115
        while part := answers.read(min(left, MB)):
            left -= stream.write(part)
        if answers.read(1) != b"\n":
            stream.close()
            raise OSError("the object is cut off")
        stream.seek(0)
        return stream


def find_top(folder: Path, place: str) -> Path:
    try:
        found = git(folder, "rev-parse", "--show-toplevel")
    except OSError as error:
        problem = f"git cannot be run: {error.strerror}"
        raise InputError(problem, "Install git, and put it on PATH.", place=place) from None
    if found.returncode:
        said = " ".join(found.stderr.decode(errors="replace").removeprefix("fatal: ").split())
        problem = f"{folder} is not in a git repository that can be read ({said})"
        raise InputError(problem, "Run the gate in a clone.", place=place)
    return Path(os.fsdecode(found.stdout.rstrip(b"\r\n")))


def _fetch_command(top: Path, ref: str) -> str:
    """With a refspec, as a clone of one branch would otherwise keep no ref for what it fetched."""
    remotes = _ask(top, "remote").split() or ["origin"]
    words = ["git", "fetch", *(["--unshallow"] if _is_shallow(top) else [])]
    name = re.split(r"[~^]", ref)[0].removeprefix("refs/remotes/")
    remote, _, branch = name.partition("/")
    if remote in remotes and branch:
        return command(*words, remote, f"+refs/heads/{branch}:refs/remotes/{name}")
    remote = "origin" if "origin" in remotes else remotes[0]
    if re.fullmatch(r"[0-9a-f]{40,64}", name):
        return command(*words, remote, name)
    is_known = not name or _ask(top, "rev-parse", "--verify", name)
    return command(*words, remote, *([] if is_known else [f"{name}:{name}"]))


def _is_shallow(top: Path) -> bool:
    return _ask(top, "rev-parse", "--is-shallow-repository") == "true"


def _ask(folder: Path, *words: str) -> str:
    """git's answer, or nothing if it has none."""
    done = git(folder, *words)
    return "" if done.returncode else os.fsdecode(done.stdout).strip()


def _environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    return {**kept, "LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0"}
