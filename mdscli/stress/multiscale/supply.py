"""Make one draw of terms after another, in buffers that are used again and again."""

import math
from functools import partial

import numpy as np

from mdscli.dissimilarities.base import Distances
from mdscli.dissimilarities.nearest import Nearest, sample_shares
from mdscli.dissimilarities.pivots import transpose_squares
from mdscli.dissimilarities.scattered import scattered_search
from mdscli.dissimilarities.search import BATCH
from mdscli.native.backlog import Backlog
from mdscli.native.resources import require_memory
from mdscli.native.simd import LANES, aligned_zeros
from mdscli.observer import Observer
from mdscli.stress.multiscale.kernels import (
    BATCHES,
    BLOCKS_PER_SQUARE,
    SOURCES,
    Draw,
    FarTerms,
    NearTerms,
    weigh_near,
)
from mdscli.stress.multiscale.sources import Sources

NEAR_BYTES = 3 * 4 * LANES  # for each item: targets, partners and counts
OTHER_BYTES = 200  # for each item: copies of its coordinates, and the orders of searches
SPARE_BYTES = 256e6  # Draws that are made before their turn, to keep threads busy, may take this much.
MAX_FAR_SHARE = 0.02  # However small the input, near terms reach at least the inverse of this many items.


class Supply:
    """A sequence of draws. Each depends only on the seed and its own number, so threads can work ahead."""

    def __init__(
        self, distances: Distances, power: int, near_life: int, seed: int, threads: int, observer: Observer
    ) -> None:
        """The same near terms are part of `near_life` draws in a row."""
        self.distances = distances
        self.power = power
        self.near_life = near_life
        self.seed = seed
        self.observer = observer
        size = distances.size
        self._search = scattered_search(distances, observer)
        draw_bytes = size * (SOURCES * self._search.narrowest_type.itemsize + (NEAR_BYTES if power else 0))
        ahead = int(np.clip(SPARE_BYTES / draw_bytes, 1, 2 * threads - 1))
        job = f"fitting sparse stress to {size:,} items"
        require_memory(ahead * draw_bytes + size * OTHER_BYTES, job, "use a machine with more memory")
        self.squares = math.ceil(size / BATCH)
        self._sources = Sources(distances, power, seed)
        self._buffers = [self._new_buffer() for _ in range(ahead)]
        self._backlog = Backlog(helpers=threads - 1)
        self._ordered = 0  # the count of draws whose jobs have gone to the backlog
        self._is_learning = True

    def _new_buffer(self) -> Draw:
        """Uniform weights need no near terms, since a near pair counts for no more than a far one."""
        blocks = self.squares * BLOCKS_PER_SQUARE
        shape = blocks, LANES if self.power else 0, LANES
        near = NearTerms(
            targets=aligned_zeros(shape, np.float32),
            partners=aligned_zeros(shape, np.uint32),
            counts=aligned_zeros(shape, np.float32),
            radii=aligned_zeros((blocks, LANES), np.float32),
        )
        far = FarTerms(
            targets=aligned_zeros((BATCHES, self.squares, BATCH, BATCH), self._search.narrowest_type),
            sources=np.zeros((BATCHES, BATCH), np.uint32),
            pairs=np.zeros((BATCHES, BATCH), np.float32),
        )
        return Draw(near, far, self.power)

    @property
    def works_ahead(self) -> bool:
        """Whether threads make the next draws while the present one is in use."""
        return len(self._buffers) > 1

    def draw(self, number: int) -> Draw:
        """Return the next draw, which spoils earlier ones. It raises `Unfinished` if the run must stop."""
        # A draw that settles the effort of later searches comes alone, on any count of threads.
        self._order_up_to(number + (1 if self._is_learning else len(self._buffers)))
        self._backlog.finish(number)
        self.observer.raise_if_stopped()
        if self._is_learning:
            self._search.keep_effort()
            self._is_learning = not self._has_new_near(number)
        return self._buffer(number)._replace(near=self._buffer(number // self.near_life).near)

    def sharpen(self, tolerance: float, after: int) -> None:
        """Make the draws that follow number `after` with distances within `tolerance` of the shortest."""
        self._backlog.clear()
        self._search.aim_at(tolerance)
        self._is_learning = True
        self._ordered = after + 1

    def _has_new_near(self, number: int) -> bool:
        return number % self.near_life == 0

    def _order_up_to(self, stop: int) -> None:
        for number in range(self._ordered, stop):
            if self.power and self._has_new_near(number):
                self._backlog.add(number, partial(self._draw_near, number // self.near_life))
            for batch in range(BATCHES):
                self._backlog.add(number, partial(self._draw_far, number, batch))
        self._ordered = max(self._ordered, stop)

    def _buffer(self, number: int) -> Draw:
        return self._buffers[number % len(self._buffers)]

    def _draw_far(self, number: int, batch: int) -> None:
        far = self._buffer(number).far
        sources, pairs = self._sources.batch(number * BATCHES + batch)
        far.sources[batch] = sources
        far.pairs[batch] = pairs / BATCHES
        rows = far.targets[batch].reshape(-1, BATCH)
        self._search.from_sources(sources, rows)
        rows[self.distances.size :] = 0
        transpose_squares(far.targets[batch])

    def _draw_near(self, number: int) -> None:
        size = self.distances.size
        near = self._buffer(number).near
        nearest = Nearest(near.targets.reshape(-1, LANES), near.partners.reshape(-1, LANES))
        self._search.find_nearest(nearest, np.random.default_rng([self.seed, number]))
        weigh_near(near, sample_shares(size).astype(np.float32), min(SOURCES / size, MAX_FAR_SHARE))
