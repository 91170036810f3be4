"""A progress bar on a terminal; in a batch log, a plain line now and then."""

import sys
import time
from typing import Any

from mdscli.cli.messages import printable, say
from mdscli.observer import Observer

BAR_DELAY = 0.25  # seconds: quicker runs show no bar, and do not pay for importing it
LOG_INTERVAL = 30.0


class Progress(Observer):
    def __init__(self, quiet: bool) -> None:
        super().__init__()
        self.quiet = quiet
        self._on_terminal = sys.stderr.isatty()
        self._next_report = time.monotonic() + (BAR_DELAY if self._on_terminal else LOG_INTERVAL)
        self._bar: Any = None

    def progress(self, stage: str, done: int, total: int) -> None:
        if self.quiet or time.monotonic() < self._next_report:
            return
        self._next_report = time.monotonic() + (0.1 if self._on_terminal else LOG_INTERVAL)
        if not self._on_terminal:
            say(f"{stage}: {done} of {total}")
            return
        if self._bar is None:
            self._bar = _start_bar()
        self._bar.update(
            self._bar.task_ids[0], description=printable(stage), completed=done, total=total, refresh=True
        )

    def end_progress(self) -> None:
        """Call before writing results, which may go to the same terminal."""
        if self._bar is not None:
            self._bar.stop()
            self._bar = None


def _start_bar() -> Any:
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
