"""All distances of an input, a few sources at a time, in O(n) memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from mdscli.data import Array
from mdscli.dissimilarities.base import Distances
from mdscli.dissimilarities.components import ComponentGroup
from mdscli.dissimilarities.search import BATCH
from mdscli.native.resources import require_memory
from mdscli.native.threads import map_threads
from mdscli.observer import Observer

Value = TypeVar("Value")


@dataclass
class Batch:
    """Up to BATCH sources in a piece of the input that holds their whole components."""

    metric: Distances  # among the piece's items
    members: Array  # the piece's items, as positions in the whole input
    order: Array  # the piece's items, in the order in which they are sources
    start: int

    @property
    def sources(self) -> Array:
        return self.order[self.start : self.start + BATCH]

    @property
    def later(self) -> Array:
        """The sources of later batches. With these and its own sources, a batch meets each pair once."""
        return self.order[self.start + BATCH :]

    def distances(self) -> Array:
        """Return a column of distances for each source, with a row for each item of the piece."""
        return self.metric.from_sources(self.sources)


def _batches_of(group: ComponentGroup) -> Iterator[Batch]:
    for run in group.runs(2 * BATCH):
        piece = group.distances.take(run) if group.is_bundle else group.distances
        piece.dtype = group.distances.dtype  # All pieces share one kernel.
        order = piece.source_order
        for start in range(0, piece.size, BATCH):
            yield Batch(piece, group.members[run], order, start)


def map_batches(
    function: Callable[[Batch], Value],
    groups: list[ComponentGroup],
    threads: int,
    observer: Observer,
    stage: str,
) -> Iterator[Value]:
    """Call `function`, on threads, with every item of `groups` as a source once. Results come in order."""

    def counted(batch: Batch) -> tuple[int, Value]:
        return len(batch.sources), function(batch)

    done = 0
    total = sum(len(group.members) for group in groups)
    for group in groups:
        distances = group.distances
        workers = 1 if group.is_bundle else threads  # Tiny batches would only fight for the interpreter.
        job = f"searching {distances.size:,} items on {workers} threads"
        require_memory(workers * distances.size * BATCH * distances.dtype.itemsize, job, "lower --threads")
        for count, value in map_threads(counted, _batches_of(group), workers):
            done += count
            observer.check(stage, done, total)
            yield value
