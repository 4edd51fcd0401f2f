"""Tells the parent that the user's code is making progress."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from pytest_failuremap._isolation.child.channel import Channel
from pytest_failuremap._kinds.fairness.engine.payloads import FairnessEvent

_LOOK_SECONDS = 0.05


@contextlib.contextmanager
def reporting_progress(
    current_progress: Callable[[], FairnessEvent], channel: Channel
) -> Iterator[None]:
    """Send the current progress whenever it has changed, which restarts the time limit.

    Another thread does it, so that the limit is for one call and the loops pay nothing.
    """
    done = threading.Event()

    def report() -> None:
        reported = None
        while not done.wait(_LOOK_SECONDS):
            progress = current_progress()
            if progress != reported:
                channel.send(progress, beat=True)
                reported = progress

    thread = threading.Thread(target=report, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
