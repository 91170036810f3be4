"""Python runs a signal's handler only between C calls, and finalizers swallow what it raises."""

import os
import signal
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

PATIENCE = 0.5  # seconds for the main thread to stop by itself

os.register_at_fork(after_in_child=lambda: signal.set_wakeup_fd(-1))  # a worker's signals are its own


@contextmanager
def watchdog(signals: Collection[int], overdue: Callable[[int], None]) -> Iterator[None]:
    """If the block outlasts one of `signals` by PATIENCE, another thread calls `overdue` with it."""
    heard, told = os.pipe()
    os.set_blocking(told, False)
    ended = threading.Event()

    def watch() -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, signals)  # or the main thread could not hold them back
        while number := os.read(heard, 1)[0]:
            if number in signals and not ended.wait(PATIENCE):
                overdue(number)

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    before = signal.set_wakeup_fd(told)
    try:
        yield
    finally:
        signal.set_wakeup_fd(before)
        ended.set()
        os.write(told, b"\0")
        thread.join()
        os.close(heard)
        os.close(told)
