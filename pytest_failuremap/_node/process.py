"""One Node process that runs a driver, and exchanges JSON messages with it.

A driver is a module built on `bridge.mjs`. Requests are lines on its stdin. Answers are lines on
its stdout that carry a mark, so that nothing which the user's code prints is taken for one.
"""

import contextlib
import json
import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any

_LARGEST_EXACT_INTEGER = 2**53  # a JavaScript number holds every integer up to this one
# To find a number that may be larger: turn every digit into 0, and search for a long run of them.
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_MANY_DIGITS = b"0" * len(str(_LARGEST_EXACT_INTEGER))

_MARK = b"\x1efailuremap "  # comes before each answer; `MARK` in bridge.mjs is the same
_FITS_AN_EMPTY_PIPE = 4096
_OUTPUT_KEPT = 16_384
_READ_SIZE = 65_536
_SECONDS_TO_DRAIN = 1.0
_SECONDS_TO_EXIT = 5.0


class NodeEnded(Exception):
    """Node ended instead of answering. `how` reads "with code 1" or "by SIGKILL"."""

    def __init__(self, code: int) -> None:
        self.code = code
        self.how = f"with code {code}"
        if code < 0:
            with contextlib.suppress(ValueError):
                self.how = f"by {signal.Signals(-code).name}"
        super().__init__(f"ended Node {self.how}")


class NodeTimeout(Exception):
    """Node did not answer in time, and has been killed."""


class NodeProcess:
    """A running Node, with threads that feed it requests and read its answers.

    Making one starts Node, or raises OSError. Close it when you are done.

    Node gets a process group of its own, and ends itself if this process dies. Pass `in_job` from a
    child of `_isolation`. Node then does neither, and prints to our stderr, because that child's
    whole group is killed for it and its output is kept, even after a timeout.
    """

    def __init__(
        self, node: str, driver: str, *, cwd: str | None = None, in_job: bool = False
    ) -> None:
        self._in_job = in_job
        self._output = bytearray()
        self._is_closed = False
        # In both queues, None stands for the end of the stream.
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        command = [node, "--no-warnings", driver]
        if not in_job:
            command.append(f"--parent={os.getpid()}")
        self._process = subprocess.Popen(
            command,
            cwd=cwd,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if in_job else subprocess.PIPE,
            start_new_session=not in_job,
        )
        # Threads, since Windows cannot wait on a pipe with a time limit.
        self._threads = [_start_thread(self._write_requests), _start_thread(self._read_answers)]
        if not in_job:
            self._threads.append(_start_thread(self._read_stderr))

    def send(self, request: Any) -> None:
        """Queue a request. If Node has gone, the next `receive` says so."""
        self._requests.put(json.dumps(request).encode() + b"\n")

    def ask(self, request: Any, timeout: float) -> Any:
        """Send a request and wait for its answer. Every earlier one must have been answered."""
        line = json.dumps(request).encode() + b"\n"
        if self._is_closed or len(line) > _FITS_AN_EMPTY_PIPE:
            self._requests.put(line)
        else:  # a short write to the empty pipe cannot block, and is quicker than waking the thread
            assert self._process.stdin is not None
            with contextlib.suppress(OSError):
                os.write(self._process.stdin.fileno(), line)
        return self.receive(timeout)

    def receive(self, timeout: float | None = None) -> Any:
        """Wait for the next answer. Raises NodeEnded or NodeTimeout if none comes."""
        try:
            line = self._answers.get(timeout=timeout)
        except queue.Empty:
            code = self._process.poll()  # a process that it started may hold its stdout open
            self.close()
            if code is None:
                raise NodeTimeout from None
            raise NodeEnded(code) from None
        if line is not None:
            return _decode(line)
        self._answers.put(None)  # for the next caller
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_EXIT)
        self.close()
        raise NodeEnded(self._process.returncode)

    def output(self) -> str:
        """Return the end of what the code has printed. It is complete once Node is closed."""
        return self._output.decode(errors="replace")

    def close(self) -> None:
        """End Node and whatever it started. It is safe to call this twice."""
        if self._is_closed:
            return
        self._is_closed = True
        self._requests.put(None)
        if self._in_job:
            # The driver leaves when its input ends, which lets it write what it has printed.
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_EXIT)
        else:
            _kill_group(self._process.pid)
        self._process.kill()
        self._process.wait()
        for thread in self._threads:
            thread.join(_SECONDS_TO_DRAIN)

    def _write_requests(self) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError), self._process.stdin as stdin:
            while True:
                request = self._requests.get()
                if request is None:
                    return
                stdin.write(request)
                stdin.flush()

    def _read_answers(self) -> None:
        """Sort Node's stdout into answers and printed text, until it ends."""
        assert self._process.stdout is not None
        with self._process.stdout as stdout:
            for line in stdout:
                printed, mark, answer = line.partition(_MARK)
                if printed:
                    self._take_printed(printed)
                if mark and answer.endswith(b"\n"):
                    self._answers.put(answer)
        self._answers.put(None)

    def _read_stderr(self) -> None:
        assert self._process.stderr is not None
        with self._process.stderr as stderr:
            while True:
                printed = os.read(stderr.fileno(), _READ_SIZE)
                if not printed:
                    return
                self._take_printed(printed)

    def _take_printed(self, printed: bytes) -> None:
        """Pass printed text on to the job's stderr, or else keep its end for `output`."""
        if self._in_job:
            os.write(2, printed)
        else:
            self._output += printed
            del self._output[:-_OUTPUT_KEPT]


def _decode(line: bytes) -> Any:
    """Parse an answer, and read an integer that is too large to be exact as a float.

    JavaScript writes a large double like an integer, with its digits rounded.
    """
    # The search is much quicker than a call for each number.
    if _MANY_DIGITS in line.translate(_DIGITS_AS_ZEROS):
        return json.loads(line, parse_int=_integer_or_double)
    return json.loads(line)


def _integer_or_double(digits: str) -> float:
    number = int(digits)
    return number if abs(number) <= _LARGEST_EXACT_INTEGER else float(digits)


def _start_thread(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def _kill_group(leader: int) -> None:
    """Kill a process and those that it started."""
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], capture_output=True)
        else:
            os.killpg(leader, signal.SIGKILL)
