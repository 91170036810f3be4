"""The observers of a batch and of its tasks."""

from collections.abc import Callable

from mdscli.observer import Observer

Check = Callable[[], None]  # reports a batch's progress, and raises if the batch is to stop


class BatchObserver(Observer):
    """An observer that needs to know whether a batch has results that exist only in memory."""

    has_unsaved_results = False


class TaskObserver(Observer):
    """One task's observer. When the batch stops, `check` raises, and the task is given up."""

    def __init__(self, check: Check) -> None:
        super().__init__()
        self._check_batch = check

    def progress(self, stage: str, done: int, total: int) -> None:
        self._check_batch()
