"""Judges upcoming contracts on spare cores while pytest reports the present one."""

from __future__ import annotations

import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

from pytest_failuremap._model.check_id import CheckId
from pytest_failuremap._model.result import Result

from .batches import LARGEST_BATCH, ContractBatch, WaitingContracts
from .nodes import CheckItem
from .planned_contract import PlannedContract

_Futures = dict[PlannedContract, Future[dict[CheckId, Result]]]

_BATCHES_AHEAD_PER_THREAD = 3
# How long a batch should take. So only quick contracts share one, and every core has work.
_BATCH_SECONDS = 0.3


class Prefetcher:
    """Keeps a few batches running on threads, in the order in which pytest will ask for them."""

    def __init__(self, waiting: WaitingContracts, threads: int) -> None:
        self._waiting = waiting
        self._most_batches = threads * _BATCHES_AHEAD_PER_THREAD
        self._batch_size = 1
        self._running: _Futures = {}
        """The contracts that were given to a thread, and that pytest has not come to yet."""
        self._ends_of_batches: set[PlannedContract] = set()
        """The last contract of each batch that pytest has yet to finish. It counts the batches."""
        self._ready: dict[PlannedContract, dict[CheckId, Result]] = {}
        """The results of contracts that pytest has come to, less those that it has taken."""
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="failuremap")

    def take(self, item: CheckItem) -> dict[CheckId, Result] | None:
        """Wait for this item's results. None means that the caller must judge the item itself."""
        contract = item.contract
        if not isinstance(contract, PlannedContract):
            return None
        if contract in self._waiting or contract in self._running:
            self._wait_for(contract)
        ready = self._ready.pop(contract, None)
        if ready is None:
            return None
        if item.check_id is None:  # the item is the whole contract
            return ready
        result = ready.pop(item.check_id, None)
        if ready:  # keep the rest for the contract's other items
            self._ready[contract] = ready
        if result is None:
            return None
        return {item.check_id: result}

    def stop(self, *, wait: bool) -> list[PlannedContract]:
        """Start nothing more. Returns the contracts that were judged, but never asked for."""
        running = self._running
        self._running = {}
        started = []
        for contract, future in running.items():
            was_cancelled = future.cancel()
            if not was_cancelled:
                started.append(contract)
        self._pool.shutdown(wait=wait, cancel_futures=True)
        return [contract for contract in started if running[contract].done()]

    def _wait_for(self, contract: PlannedContract) -> None:
        """Wait for a contract's results, having started those that come after it."""
        if contract in self._waiting:
            self._start_batch(contract)
        while self._waiting and len(self._ends_of_batches) < self._most_batches:
            self._start_batch()
        self._ready[contract] = self._running[contract].result()
        del self._running[contract]
        self._ends_of_batches.discard(contract)

    def _start_batch(self, first: PlannedContract | None = None) -> None:
        """Prepare the next batch, beginning with `first` if given, and hand it to a thread."""
        # Smaller batches near the end keep every thread busy to the last.
        size = min(self._batch_size, 1 + len(self._waiting) // self._most_batches)
        # Files are far cheaper to read on this thread, where no system call waits for the GIL.
        batch = self._waiting.prepare_batch(size, first)
        futures: _Futures = {contract: Future() for contract in batch.checks}
        self._running.update(futures)
        last_contract = list(futures)[-1]
        self._ends_of_batches.add(last_contract)
        self._pool.submit(self._judge, batch, futures)

    def _judge(self, batch: ContractBatch, futures: _Futures) -> None:
        """Judge a batch on a thread, and size later ones by how long it took."""
        start = time.monotonic()
        with closing(batch.queue):
            for contract, future in futures.items():
                if not future.set_running_or_notify_cancel():
                    return
                try:
                    future.set_result(contract.judge(batch.checks[contract]))
                except BaseException as error:
                    future.set_exception(error)
        seconds = max(time.monotonic() - start, 1e-6)
        fitting = int(_BATCH_SECONDS * len(futures) / seconds)
        # As many as fit in `_BATCH_SECONDS`, but at most twice as many as before.
        self._batch_size = max(1, min(fitting, 2 * self._batch_size, LARGEST_BATCH))
