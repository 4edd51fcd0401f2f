"""Writes the results file a line at a time, so that an interrupted run can be resumed."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from pytest_failuremap._files.access import replacing
from pytest_failuremap._kinds.case.run.observation import STATUSES
from pytest_failuremap._kinds.case.scoring.score import UNJUDGED
from pytest_failuremap._model.errors import InputError

from .tally import Counted

FINGERPRINT = "fingerprint"

_LONGEST_LINE = 64 << 20
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class Earlier(NamedTuple):
    """A result of an earlier run."""

    line: bytes
    fingerprint: str
    counted: Counted

    @property
    def is_reusable(self) -> bool:
        """Whether the sample was judged. If not, it is tried again, as the cause may be gone."""
        return self.counted.status not in UNJUDGED


class Results:
    """Writes one line for each sample, in order.

    On resuming, the lines that are still right and in their place stay where they are. From the
    first that is not, the rest move to a spare file, to be copied back as their samples come up.
    """

    def __init__(self, path: Path, place: str, *, resume: bool, overwrite: bool) -> None:
        """Open and lock the file, whose name in messages is `place`.

        Raises InputError if it has content, unless that is to be resumed from or overwritten.
        """
        self.found = 0
        """How many results there were to resume from."""
        self._place = place
        self._spare_path = path.with_name(f".{path.name}.spare")
        self._spare: BinaryIO | None = None
        self._spare_offsets: dict[str, list[int]] = {}
        """By fingerprint, where each unused line of the spare file starts. The earliest is last."""
        self._is_keeping_lines = resume
        """True while resuming, for as long as each sample's result is the file's next line."""
        self._files = ExitStack()
        if path.exists() and not path.is_file():
            raise InputError("this is not a regular file", "Check --output.", place=place)
        with self._errors_reported(), ExitStack() as files:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = files.enter_context(open(path, "a+b"))
            self._lock()
            if self._file.seek(0, os.SEEK_END) and not (resume or overwrite):
                remedy = "Go on from it with --resume, or replace it with --overwrite."
                raise InputError("this file exists already", remedy, place=place)
            self._file.seek(0)
            if resume:
                self._refuse_other_content()
            else:
                self._file.truncate()
                self._spare_path.unlink(missing_ok=True)
            self._files = files.pop_all()

    def __enter__(self) -> Results:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._errors_reported():
            self._files.close()

    def keep(self, fingerprint: str) -> Earlier | None:
        """Leave the file's next line in place, and return it, if it is the next sample's result.

        If it is not, all the remaining lines are set aside, and this gives None from then on.
        """
        if not self._is_keeping_lines:
            return None
        with self._errors_reported():
            start = self._file.tell()
            result = _parse_result(self._file.readline())
            if result and result.is_reusable and result.fingerprint == fingerprint:
                return result
            self._set_aside(start)
        return None

    def reuse(self, fingerprint: str) -> Earlier | None:
        """Take a result for this sample from those set aside. Each is given out once."""
        if self._spare and self._spare_offsets.get(fingerprint):
            self._spare.seek(self._spare_offsets[fingerprint].pop())
            return _parse_result(self._spare.readline())
        return None

    def write(self, lines: list[bytes]) -> None:
        with self._errors_reported():
            self._file.write(b"".join(lines))
            self._file.flush()

    def finish(self) -> None:
        """Sync the file, and delete the spare file and any old lines after the last sample's."""
        with self._errors_reported():
            if self._is_keeping_lines:
                self._file.truncate(self._file.tell())
            os.fsync(self._file.fileno())
            if self._spare:
                self._spare.close()
            self._spare_path.unlink(missing_ok=True)

    def _refuse_other_content(self) -> None:
        """Count the results in `found`. Raises InputError at a line that is not a result.

        The last line may have been cut off by a kill, so it need only begin as a result does.
        """
        for number, line in enumerate(self._file, 1):
            if not line.strip():
                continue
            is_whole = line.endswith(b"\n")
            is_cut_off = not is_whole and line.startswith(b"{") and not _parse_json(line)
            if not is_cut_off and not _parse_result(line + b"\n"):
                remedy = "Name the results of an earlier run, or replace it with --overwrite."
                raise InputError("this is not a result", remedy, place=f"{self._place}:{number}")
            if is_whole:
                self.found += 1
        self._file.seek(0)

    def _set_aside(self, start: int) -> None:
        """Copy the reusable results after byte `start` to the spare file, and cut the file there.

        The spare file is complete before the cut, so a kill at any moment loses none of them.
        """
        self._is_keeping_lines = False
        self._file.seek(start)
        with ExitStack() as stack:
            sources: list[BinaryIO] = [self._file]
            spare = stack.enter_context(replacing(self._spare_path))
            if self._spare_path.exists():  # left by a resumed run that was itself interrupted
                sources.append(stack.enter_context(open(self._spare_path, "rb")))
            for line in chain.from_iterable(sources):
                result = _parse_result(line)
                if result and result.is_reusable:
                    self._spare_offsets.setdefault(result.fingerprint, []).insert(0, spare.tell())
                    spare.write(line.removeprefix(_BYTE_ORDER_MARK))
        self._file.truncate(start)
        self._spare = self._files.enter_context(open(self._spare_path, "rb"))  # noqa: SIM115

    def _lock(self) -> None:
        """Keep other runs from writing to the file. Raises InputError if one is doing so."""
        if sys.platform == "win32":
            return
        import fcntl

        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            remedy = "Wait for it, or name another file."
            raise InputError("another run is writing to it", remedy, place=self._place) from None
        except OSError:  # a file system without locks
            return

    @contextmanager
    def _errors_reported(self) -> Iterator[None]:
        """Turn an OSError into an InputError that names the file."""
        try:
            yield
        except OSError as error:
            problem = f"cannot be written: {error.strerror or error}"
            remedy = "Check the path, its permissions and the free space."
            raise InputError(problem, remedy, place=self._place) from None


def holds_results(path: Path) -> bool:
    """Whether a file begins with a result."""
    try:
        with open(path, "rb") as file:
            return _parse_result(file.readline(_LONGEST_LINE)) is not None
    except OSError:
        return False


def _parse_result(line: bytes) -> Earlier | None:
    """Read the result on a whole line. None for anything else."""
    if not line.endswith(b"\n"):
        return None
    result = _parse_json(line)
    match result:
        case {"fingerprint": str(fingerprint), "status": str(status), "message": str()}:
            if status in STATUSES:
                return Earlier(line, fingerprint, Counted.of(result))
    return None


def _parse_json(line: bytes) -> Any:
    """Return a line's value, or None if it is not JSON."""
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
