"""All pairs' targets, stored in the order that vector code reads them.

Items are shuffled into slots. LANES slots make a group, a few groups a block, and the pairs between two
blocks a tile. Element [tile, pattern, step, group, lane] pairs (group, lane) of the tile's first
block with (diagonal_order[step] - group, pattern + TWIST * step - lane) of its second, both wrapping
round. So the pairs of one step share no item, even in a block's tile with itself, and may all
move at once. Zero means no pair.
"""

import math
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import SMALL, Distances, coordinate_type, unknown
from mdscli.dissimilarities.components import ComponentGroup, Components
from mdscli.dissimilarities.table import TableDistances
from mdscli.native import simd
from mdscli.native.jit import inline, kernel
from mdscli.native.resources import require_memory
from mdscli.native.simd import LANES
from mdscli.native.threads import map_threads
from mdscli.observer import Observer
from mdscli.stress.sums import ZERO

# Without a twist, the items of one lane would meet only each other for a whole visit, and such clumps
# settle apart from the rest: that costs up to 1.5% of stress on small-world graphs.
TWIST = 7
PAIRS_PER_THREAD = 400_000  # With fewer, handing out the work costs more than it saves.
PAIRS_PER_TASK = 1 << 21
# A core reads ahead of the block that it works on. Without so many groups between blocks, it would keep
# taking the next one from the core that is working on that.
PADDING = 16


@dataclass(eq=False)
class Tiles:
    """The targets of all pairs within a group's components."""

    group: ComponentGroup
    targets: Array  # in multiples of the unit of the group's distances
    blocks: Array  # (tiles, 2)
    rounds: Array  # (rounds, most) tile numbers, padded with -1; a round holds every block once
    slots: Array  # of each of the group's items
    shortest: float  # positive target
    longest: float
    threads: int
    weights: Array | None = None  # laid out like `targets`
    _places: dict[tuple[int, ...], Array] = field(default_factory=dict, init=False)

    def places(self, rows: int, first: int, last: int) -> Array:
        """Return each item's flat positions in rows `first` to `last` of a state that has `rows` of them."""
        if (rows, first, last) not in self._places:
            group, lane = np.divmod(self.slots, LANES)
            starts = (group + group // self.groups * self.padding) * (rows * LANES) + lane
            self._places[rows, first, last] = starts[:, None] + LANES * np.arange(first, last)
        return self._places[rows, first, last]

    @property
    def groups(self) -> int:
        """The count of vectors in a block."""
        return self.targets.shape[2]

    @property
    def padding(self) -> int:
        """The count of unused groups after each block of a state."""
        return PADDING if self.threads > 1 and not self.group.is_bundle else 0

    @property
    def block_count(self) -> int:
        return int(self.blocks[-1, 1]) + 1

    @property
    def coordinate_type(self) -> np.dtype:
        """The quickest precision that suits the coordinates."""
        return coordinate_type(self.group.distances, self.shortest, self.longest)


def _groups_per_block(components: Components) -> int:
    """Larger blocks waste less on changing tiles; smaller ones mix better, and suit more threads."""
    size = int(components.sizes[0])
    groups = math.ceil(size / LANES)
    if size <= SMALL or components.is_bundle:
        return groups
    usual = 4 if size < 1500 else 8 if size < 8000 else 16
    return math.ceil(groups / math.ceil(groups / usual))


@cache
def diagonal_order(groups: int) -> Array:
    """Order the steps by triangular numbers. In any linear order the twist would only rename the clumps."""
    steps = np.arange(1 << (groups - 1).bit_length())
    order = steps.cumsum() % len(steps)
    return order[order < groups]


def tile_places(groups: int) -> tuple[Array, Array]:
    """Return where the two items of each element of a tile are in their blocks."""
    pattern, step, group, lane = np.ogrid[:LANES, :groups, :groups, :LANES]
    second = (diagonal_order(groups)[step] - group) % groups * LANES + (pattern + TWIST * step - lane) % LANES
    return np.broadcast_to(group * LANES + lane, second.shape).ravel(), second.ravel()


@cache
def _round_robin(count: int) -> tuple[Array, Array]:
    """Return every pair of `count` blocks, and rounds of those pairs that hold each block once."""
    blocks = np.transpose(np.triu_indices(count)).copy()
    turns = blocks.sum(axis=1) % count
    rounds = np.full((count, count // 2 + 1), -1)
    for turn, tiles in enumerate(rounds):
        found = np.flatnonzero(turns == turn)
        tiles[: len(found)] = found
    return blocks, rounds


@inline
def _scatter_rows(
    distances: Array, sources: Array, items: Array, slots: Array, missing: float, zero: float, out: Array
) -> None:
    """Write each source's row into the tiles whose second block holds it, as out[tile, lane, group]."""
    side = out.shape[3]
    count = len(items) // side
    for first in range(count):
        here = items[first * side : first * side + side]
        for column in range(len(sources)):
            second, place = divmod(slots[sources[column]], side)
            if first <= second:
                row = out[first * count - first * (first + 1) // 2 + second, place % LANES, place // LANES]
                for slot in range(side):
                    row[slot] = distances[here[slot], column]
                for slot in range(0, side, LANES):
                    found = simd.load(row, slot)
                    simd.store(row, slot, simd.where(found < missing, simd.maximum(found, zero), 0))
                if first == second:
                    row[place] = 0


@kernel
def _scatter(
    distances: Array, sources: Array, items: Array, slots: Array, missing: float, zero: float, out: Array
) -> None:
    _scatter_rows(distances, sources, items, slots, missing, zero, out)


class StoredTable(NamedTuple):
    table: Array
    members: Array
    factor: float  # from the table's units to those of the fit


@kernel
def _scatter_stored(
    stored: StoredTable, sources: Array, items: Array, slots: Array, zero: float, buffer: Array, out: Array
) -> None:
    """Read each source's row in order, which is quickest, and then shuffle it from the processor's cache."""
    table, members, factor = stored
    for number in range(len(sources)):
        row = table[members[sources[number]]]
        for item in range(len(row)):
            buffer[item, 0] = row[item] * factor
        _scatter_rows(buffer, sources[number : number + 1], items, slots, np.inf, zero, out)


@kernel
def _skew(tiles: Array, empty: Array, blocks: Array, steps: Array, rows: Array, extremes: Array) -> None:
    """Turn each tile's rows into diagonals, in place, and note the least and greatest targets."""
    groups = tiles.shape[2]
    lanes = simd.lane_numbers()
    stride = groups * groups * LANES
    square = simd.scratch(tiles, 2 * LANES * LANES)
    least = simd.load(extremes, 0)
    greatest = simd.load(extremes, LANES)
    for number in range(len(tiles)):
        tile = tiles[number]
        for at in range(0, tile.size, LANES):
            simd.store(rows, at, simd.load(tile, at))
        for second in range(groups):
            for first in range(groups):
                used = simd.load(empty, (blocks[number, 0] * groups + first) * LANES) == 0
                for row in range(LANES):
                    at = row * stride + (second * groups + first) * LANES
                    simd.store(square, row * LANES, simd.load(rows, at))
                done = 0  # the half of `square` that holds the rows so far
                bit = 1
                while bit < LANES:  # after all five bits, lane k of row r has come from row r - k
                    shifted = (lanes & bit) > 0
                    spare = LANES * LANES - done
                    for row in range(LANES):
                        moved = simd.load(square, done + (row - bit) % LANES * LANES)
                        kept = simd.load(square, done + row * LANES)
                        simd.store(square, spare + row * LANES, simd.where(shifted, moved, kept))
                    done = spare
                    bit *= 2
                step = steps[(first + second) % groups]
                goal = (step * groups + first) * LANES
                for row in range(LANES):
                    targets = simd.where(
                        used, simd.load(square, done + (row + TWIST * step) % LANES * LANES), 0
                    )
                    simd.store(tile, goal + row * stride, targets)
                    least = simd.minimum(least, simd.where(targets > 2 * ZERO, targets, least))
                    greatest = simd.maximum(greatest, targets)
    simd.store(extremes, 0, least)
    simd.store(extremes, LANES, greatest)


def tile_bytes(group: ComponentGroup) -> int:
    """Return about how much memory the tiles of a group take."""
    side = _groups_per_block(group) * LANES
    count = math.ceil(group.size / side)
    tiles = count if group.is_bundle else count * (count + 1) // 2
    return tiles * side**2 * group.distances.dtype.itemsize


def build_tiles(group: ComponentGroup, threads: int, observer: Observer) -> Tiles:
    """Find the distances of all pairs in a group, and store them as tiles."""
    job = f"fitting all pairs of {group.size:,} items"
    require_memory(tile_bytes(group), job, "use --pivots 200 with --backend sgd")
    rng = np.random.default_rng(0)  # One shuffle serves every seed, so that fits can share their tiles.
    groups = _groups_per_block(group)
    side = groups * LANES
    if group.sizes[0] > side:
        count = math.ceil(group.size / side)
        slots = rng.permutation(count * side)[: group.size]
        blocks, rounds = _round_robin(count)
    else:  # Each block holds whole components, and so has only a tile with itself.
        sizes = [run.stop - run.start for run in group.runs(side)]
        count = len(sizes)
        slots = np.concatenate(
            [block * side + rng.permutation(side)[:size] for block, size in enumerate(sizes)]
        )
        blocks = np.repeat(np.arange(count), 2).reshape(-1, 2)
        rounds = np.arange(count)[None]
    threads = max(1, min(threads, len(blocks) * side**2 // PAIRS_PER_THREAD, count // 2))
    tiles = Tiles(group, np.empty((0, 0, groups)), blocks, rounds, slots, 0, 0, threads)
    tiles.targets, tiles.shortest, tiles.longest = arrange(tiles, group.distances, observer, ZERO)
    return tiles


def arrange(
    tiles: Tiles, values: Distances, observer: Observer, zero: float = 0
) -> tuple[Array, float, float]:
    """Put a value for each pair in tile order. Also return the least positive one, and the greatest.

    A value of zero is stored as `zero`, so that it can be told from no pair.
    """
    groups = tiles.groups
    side = groups * LANES
    dtype = values.dtype
    out = np.zeros((len(tiles.blocks), LANES, groups, groups, LANES), dtype)
    rows = out.reshape(len(out), LANES, groups, side)
    items = np.zeros(tiles.block_count * side, np.uint32)
    items[tiles.slots] = np.arange(values.size)
    empty = np.ones(len(items), np.uint8)
    empty[tiles.slots] = 0
    missing = dtype.type(unknown(dtype))
    floor = dtype.type(zero)

    def fill_batch(sources: Array) -> None:
        _scatter(values.from_sources(sources), sources, items, tiles.slots, missing, floor, rows)

    def fill_stored(sources: Array) -> None:
        assert isinstance(values, TableDistances)
        stored = StoredTable(values.table, values.members, 1 / values.unit)
        buffer = np.empty((len(values.table), 1), dtype)
        _scatter_stored(stored, sources, values.members[items], tiles.slots, floor, buffer, rows)

    def fill_tile(number: int) -> None:
        first, second = tiles.blocks[number]
        places = np.arange(side).reshape(groups, LANES).T.ravel()  # of the tile's rows, in their block
        found = values.block(items.reshape(-1, side)[second, places], items.reshape(-1, side)[first])
        tile = rows[number].reshape(side, side)
        np.maximum(found, floor, out=tile, casting="same_kind")
        tile[empty.reshape(-1, side)[second, places] > 0] = 0
        if first == second:
            tile[np.arange(side), places] = 0

    def fill_block(run: slice) -> None:
        piece = values.take(run)
        piece.dtype = dtype
        block = tiles.slots[run.start] // side
        own = slice(block * side, block * side + side)
        own_items = np.where(empty[own], 0, items[own] - np.uint32(run.start))
        own_slots = tiles.slots[run] - own.start
        for sources in piece.batches():
            found = piece.from_sources(sources)
            _scatter(found, sources, own_items, own_slots, missing, floor, rows[block : block + 1])

    def skew(span: slice) -> Array:
        extremes = np.repeat(np.array([missing, 0], dtype), LANES)
        steps = diagonal_order(groups).argsort()
        _skew(out[span], empty, tiles.blocks[span], steps, np.empty(side * side, dtype), extremes)
        observer.raise_if_stopped()
        return extremes

    if tiles.group.is_bundle:
        for done, run in enumerate(tiles.group.runs(side), 1):
            fill_block(run)
            observer.check("distances", done, tiles.block_count)
    elif values.has_blocks and values.size > SMALL:
        for done, _ in enumerate(map_threads(fill_tile, range(len(out)), tiles.threads), 1):
            observer.check("distances", done, len(out))
    else:
        batches = values.batches()
        is_stored = isinstance(values, TableDistances) and values.size > max(SMALL, len(values.table) // 2)
        for done, _ in enumerate(
            map_threads(fill_stored if is_stored else fill_batch, batches, tiles.threads), 1
        ):
            observer.check("distances", done, len(batches))
    step = PAIRS_PER_TASK // side**2
    spans = [slice(start, start + step) for start in range(0, len(out), step)]
    extremes = np.array(list(map_threads(skew, spans, tiles.threads)), float)
    longest = extremes[:, LANES:].max()
    return out, min(extremes[:, :LANES].min(), longest), longest
