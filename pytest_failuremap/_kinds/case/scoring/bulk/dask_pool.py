"""Scores batches on a `dask.distributed` cluster. Each batch carries its own cases and samples."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import distributed

from pytest_failuremap._kinds.case.scoring.config import ScoringConfig
from pytest_failuremap._kinds.case.scoring.judge.engine import Engine
from pytest_failuremap._kinds.case.scoring.score import unjudged
from pytest_failuremap._kinds.case.scoring.task import ScoringTask
from pytest_failuremap._model.errors import HarnessError, InputError

from .pools import Batch, Scored, score_batch
from .resume_key import versions

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
_IDLE_SECONDS = 30
_COUNT_SECONDS = 2


class ClusterPool:
    """Sends batches to the workers of a cluster, each of which has an engine of its own."""

    def __init__(self, config: ScoringConfig, address: str, tell: Callable[[str], object]) -> None:
        """Connect, wait for a worker, and see that it can judge. Raises InputError if not.

        `tell` is given a line for the user, if there is a wait.
        """
        level = config.isolation_level
        self.description = f"isolation {level}, on the cluster at {address}"
        self._plugin_name = f"failuremap-{os.urandom(8).hex()}"
        self._versions = versions()
        self._width = 1
        self._counted_at = -float("inf")
        self._running: set[Any] = set()
        """Dask's futures, kept here because it forgets a task once nothing refers to its future."""
        self._client: Any = _connect(address)
        try:
            if not self._client.nthreads():
                tell(f"Waiting up to {_WORKER_SECONDS} s for a worker to join {address}")
            self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            self._client.register_plugin(_EnginePlugin(config), name=self._plugin_name)
            self._start_on_worker(_check_machine).result()
        except BaseException as error:
            self.close()
            if isinstance(error, InputError | HarnessError) or not isinstance(error, Exception):
                raise
            remedy = "Start workers, with this version of pytest-failuremap installed for each."
            problem = f"the cluster cannot take work: {type(error).__name__}: {error}"
            raise InputError(problem, remedy, place="--dask") from None

    @property
    def width(self) -> int:
        """The threads of all the workers. They are counted now and then, as workers come and go."""
        if time.monotonic() - self._counted_at > _COUNT_SECONDS:
            with contextlib.suppress(Exception):  # the next batch will report a lost scheduler
                self._width = max(1, sum(self._client.nthreads().values()))
            self._counted_at = time.monotonic()
        return self._width

    def project_digest(self, task: ScoringTask) -> str:
        try:
            answer = self._start_on_worker(_project_digest, _OpaqueBatch([(task, "")]))
            return str(answer.result())
        except Exception as error:
            raise _as_our_error(error) from None

    def submit(self, batch: Batch) -> Future[Scored]:
        """Start a batch. Dask runs it again if its worker dies, and only one result comes back."""
        outcome: Future[Scored] = Future()

        def deliver(task: Any) -> None:
            try:
                outcome.set_result(task.result())
            except distributed.KilledWorker:
                lost = unjudged("harness-error", "every worker that took its batch died")
                outcome.set_result(Scored([lost] * len(batch), 0))
            except BaseException as error:
                outcome.set_exception(_as_our_error(error))
            finally:
                self._running.discard(task)

        try:
            task = self._start_on_worker(_score, _OpaqueBatch(batch))
        except Exception as error:
            raise _as_our_error(error) from None
        self._running.add(task)
        task.add_done_callback(deliver)
        return outcome

    def close(self) -> None:
        with contextlib.suppress(Exception):  # the scheduler may have gone
            if self._client.status == "running":
                self._client.unregister_worker_plugin(self._plugin_name)
        self._client.close()

    def _start_on_worker(self, function: Callable[..., object], *more: object) -> Any:
        """Have a worker call `function(plugin_name, versions, *more)`. Returns Dask's future."""
        return self._client.submit(function, self._plugin_name, self._versions, *more, pure=False)


class _OpaqueBatch:
    """Hides a batch from Dask, which would search a list for tasks and keys, and rebuild it."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch


class _EnginePlugin(distributed.WorkerPlugin):
    """Holds one run's engine on one worker. `with plugin as engine` starts it if need be.

    The engine is closed when it has been idle for a while, in case the run's client was killed.
    """

    def __init__(self, config: ScoringConfig) -> None:
        self._config = config

    def setup(self, worker: Any) -> None:
        self._engine: Engine | None = None
        self._lock = threading.Lock()
        self._users = 0
        self._timer: threading.Timer | None = None

    def teardown(self, worker: Any) -> None:
        with self._lock:
            self._close()

    def __enter__(self) -> Engine:
        with self._lock:
            self._engine = self._engine or Engine(self._config)
            self._users += 1
            return self._engine

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if self._timer:
                self._timer.cancel()
            if self._engine:
                self._timer = threading.Timer(_IDLE_SECONDS, self._close_if_idle)
                self._timer.daemon = True
                self._timer.start()

    def _close_if_idle(self) -> None:
        with self._lock:
            if not self._users:
                self._close()

    def _close(self) -> None:
        engine, self._engine = self._engine, None
        if self._timer:
            self._timer.cancel()
        if engine:
            engine.close()


def _connect(address: str) -> Any:
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        remedy = "Give the address that `dask scheduler` printed."
        raise InputError(f"no scheduler answers: {error}", remedy, place="--dask") from None


def _as_our_error(error: BaseException) -> BaseException:
    """Return our own errors as they are, and turn any of Dask's into a HarnessError."""
    if isinstance(error, InputError | HarnessError):
        return error
    return HarnessError(f"the cluster failed: {type(error).__name__}: {error}. Use --resume.")


def _worker_plugin(name: str, client_versions: str) -> _EnginePlugin:
    """Return this worker's plugin for a run. Raises InputError if its versions differ."""
    if versions() != client_versions:
        problem = f"a worker has {versions()}, but this machine has {client_versions}"
        raise InputError(problem, "Install the same on both.", place="--dask")
    plugin: _EnginePlugin = distributed.get_worker().plugins[name]  # type: ignore[assignment]
    return plugin


# The functions below run on a worker.


def _check_machine(name: str, client_versions: str) -> None:
    with _worker_plugin(name, client_versions) as engine:
        engine.check_machine()


def _project_digest(name: str, client_versions: str, opaque: _OpaqueBatch) -> str:
    [(task, _)] = opaque.batch
    with _worker_plugin(name, client_versions) as engine:
        return engine.project_digest(task)


def _score(name: str, client_versions: str, opaque: _OpaqueBatch) -> Scored:
    with _worker_plugin(name, client_versions) as engine:
        return score_batch(engine, opaque.batch)
