"""A thread that notices when the main thread does not answer a signal.

Python runs a signal's handler only between C calls, and a finalizer swallows what the handler raises.
"""

import os
import signal
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

PATIENCE = 0.5  # seconds for the main thread to stop by itself
NO_MORE_SIGNALS = b"\0"


@contextmanager
def watchdog(signals: Collection[int], overdue: Callable[[int], None]) -> Iterator[None]:
    """If the block outlasts one of `signals` by PATIENCE, call `overdue` with it on another thread."""
    read_end, write_end = os.pipe()  # Python writes each signal's number here, the moment that it arrives
    os.set_blocking(write_end, False)
    ended = threading.Event()

    def watch() -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, signals)  # or the main thread could not hold them back
        while (byte := os.read(read_end, 1)) != NO_MORE_SIGNALS:
            if byte[0] in signals and not ended.wait(PATIENCE):
                overdue(byte[0])

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    before = signal.set_wakeup_fd(write_end)
    try:
        yield
    finally:
        signal.set_wakeup_fd(before)
        ended.set()
        os.write(write_end, NO_MORE_SIGNALS)
        thread.join()
        os.close(read_end)
        os.close(write_end)
