"""Gives each sample of a sealed job a fresh process, and the request that loads it there."""

import json
import marshal
import warnings
from collections.abc import Sequence
from functools import partial
from types import CodeType

from pytest_failuremap._isolation.child.channel import Channel
from pytest_failuremap._kinds.case.child.compile_repair import compile_repair
from pytest_failuremap._kinds.case.child.harness import SCRIPT_FILE

from .exceptions import PREAMBLE_FILE, SAMPLE_FILE
from .opened_files import watch_files
from .payloads import SamplesPayload, Submission
from .repair_proxy import Halt, RepairConnection
from .starting.process_source import ProcessSource, process_source

_WHAT_WAS_OPENED = marshal.dumps(("opened", ()))


class SampleProcesses:
    """Starts one sample at a time. Starting the next ends the one before."""

    def __init__(
        self,
        payload: SamplesPayload,
        channel: Channel,
        prelude: str,
        class_names: Sequence[str] = (),
    ) -> None:
        """`prelude` runs before each sample, and defines the classes that can travel."""
        self._payload = payload
        self._channel = channel
        self._source = process_source(payload["spawn"])
        self._class_names = list(class_names)
        self._preludes = [
            _compile(payload["preamble"], PREAMBLE_FILE),
            _compile(prelude, SCRIPT_FILE),
        ]
        if payload["watches_files"]:
            watch_files(partial(_report_opened, channel, "checks"))

    def start(self, sample: Submission, halt: Halt) -> tuple[RepairConnection, bytes]:
        """Start a process for a sample. Return the connection, and the request that loads it.

        Raises one of `PARSE_ERRORS` if the sample does not compile.
        """
        payload = self._payload
        # Compiling runs none of the sample, and costs far less here than in a new process.
        code = compile_repair(sample["code"], SAMPLE_FILE, payload["entry"])
        load = ("load", (self._preludes, self._class_names, code, payload["entry"]))
        request = marshal.dumps(load)
        if payload["watches_files"]:
            return _WatchedConnection(self._source, halt, self._channel), request
        project_files = None if sample["role"] == "known" else payload["project_files"]
        return RepairConnection(self._source, project_files, halt), request


class _WatchedConnection(RepairConnection):
    """A connection that asks, after each request, which files the repair's process opened.

    It may read all that it could under pytest, so it is only for a case's own code.
    """

    def __init__(self, processes: ProcessSource, halt: Halt, channel: Channel) -> None:
        super().__init__(processes, project_files=None, halt=halt)
        self._channel = channel
        self._report_files()  # the first asking starts the watch

    def exchange(self, request: bytes) -> bytes:
        reply = super().exchange(request)
        self._report_files()
        return reply

    def _report_files(self) -> None:
        _, paths = json.loads(super().exchange(_WHAT_WAS_OPENED))
        for path in paths:
            _report_opened(self._channel, "sample", path)


def _report_opened(channel: Channel, by: str, path: str) -> None:
    channel.send({"opened": path, "by": by})


def _compile(source: str, filename: str) -> CodeType:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return compile(source, filename, "exec", dont_inherit=True)
