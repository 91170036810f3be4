"""A progress bar on a terminal; in a batch log, a plain line now and then."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from mdscli.cli.messages import say, silence
from mdscli.errors import printable
from mdscli.observer import Observer

if TYPE_CHECKING:
    import rich.progress

BAR_DELAY = 0.25  # seconds: quicker runs show no bar, and do not pay for importing it
BAR_INTERVAL = 0.1
LOG_INTERVAL = 30.0


class Progress(Observer):
    """An observer that shows how far each stage has come."""

    def __init__(self, quiet: bool) -> None:
        super().__init__()
        self.quiet = quiet
        self._on_terminal = sys.stderr.isatty()
        self._next_report = time.monotonic() + (BAR_DELAY if self._on_terminal else LOG_INTERVAL)
        self._bar: rich.progress.Progress | None = None

    def progress(self, stage: str, done: int, total: int) -> None:
        if self.quiet or time.monotonic() < self._next_report:
            return
        self._next_report = time.monotonic() + (BAR_INTERVAL if self._on_terminal else LOG_INTERVAL)
        if not self._on_terminal:
            say(f"{stage}: {done} of {total}")
            return
        with _terminal_may_close():
            self._bar = self._bar or _start_bar()
            (task,) = self._bar.task_ids
            self._bar.update(task, description=printable(stage), completed=done, total=total, refresh=True)

    def end_progress(self) -> None:
        """Remove the bar. Call it before writing results, which may go to the same terminal."""
        if self._bar is not None:
            with _terminal_may_close():
                self._bar.stop()
            self._bar = None


@contextmanager
def _terminal_may_close() -> Iterator[None]:
    """Writing to a terminal that has hung up fails, and that must not cost the fit."""
    try:
        yield
    except OSError:
        silence(sys.stderr)


def _start_bar() -> "rich.progress.Progress":
    from rich import console, progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("")
    bar.start()
    return bar
