"""Runs git. Every git process of the package is started here."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from pytest_failuremap._model.errors import InputError

# git sets these for its hooks. They would make a project's subfolder pass for the repository's top.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX")
# Messages in English, no question about a password, and commits as they are, not `git replace`d.
_OUR_VARIABLES = {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_REPLACE_OBJECTS": "1"}


def git(
    folder: Path, *words: str, stdin: bytes = b"", variables: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Run git in `folder`, and capture its output. Raises OSError only if it cannot be started."""
    return subprocess.run(
        ["git", *words],
        cwd=folder,
        env=_environment(variables),
        input=stdin,
        capture_output=True,
        check=False,
    )


def ask(folder: Path, *words: str) -> str:
    """Run git and return its output as text, or an empty string if it fails."""
    done = git(folder, *words)
    if done.returncode:
        return ""
    return os.fsdecode(done.stdout).strip()


def find_top(folder: Path, place: str) -> Path:
    """Find the top folder of the working tree. `place` is the option that an error names."""
    try:
        done = git(folder, "rev-parse", "--show-toplevel")
    except OSError as error:
        problem = f"git cannot be run: {error.strerror}"
        raise InputError(problem, "Install git, and put it on PATH.", place=place) from None
    if done.returncode:
        stderr = done.stderr.decode(errors="replace")
        message = " ".join(stderr.removeprefix("fatal: ").split())
        problem = f"{folder} is not in a git repository that can be read ({message})"
        raise InputError(problem, "Run this in a clone.", place=place)
    return Path(os.fsdecode(done.stdout.rstrip(b"\r\n")))


def working_files(top: Path) -> list[Path]:
    """List tracked files and new ones, but none that git ignores."""
    listed = git(top, "ls-files", "-z", "--cached", "--others", "--exclude-standard").stdout
    return [top / os.fsdecode(name) for name in listed.split(b"\0") if name]


def is_ignored(top: Path, file: Path) -> bool:
    """Whether git ignores the file. It never ignores one that is tracked."""
    return bool(ask(top, "check-ignore", "--", str(file)))


class BatchProcess:
    """A git command that stays alive to answer many requests. It starts with the first one."""

    def __init__(
        self, folder: Path, *words: str, variables: Mapping[str, str] | None = None
    ) -> None:
        self._folder = folder
        self._words = words
        self._variables = variables
        self._process: subprocess.Popen[bytes] | None = None

    def send(self, request: bytes) -> IO[bytes]:
        """Send one request, and return the stream from which to read its answer."""
        if self._process is None:
            self._process = subprocess.Popen(
                ["git", *self._words],
                cwd=self._folder,
                env=_environment(self._variables),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        # Unbuffered, or closing the pipe of a git that has died would raise a second error.
        os.write(self._process.stdin.fileno(), request)
        return self._process.stdout

    def close(self) -> None:
        if self._process:
            with self._process:
                # A process forked meanwhile may hold the pipe open, and git would wait for ever.
                self._process.kill()
            self._process = None


def _environment(variables: Mapping[str, str] | None) -> dict[str, str]:
    """Return this process's environment as git should have it, with `variables` on top."""
    kept = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    return {**kept, **_OUR_VARIABLES, **(variables or {})}
