"""A layout beside a reference, such as the layout that it was gridified from."""

from dataclasses import dataclass
from functools import cached_property

from mdscli import procrustes
from mdscli.data import Array, Columns
from mdscli.scores import grid
from mdscli.scores.cells import GridCells, find_cells
from mdscli.stress.streaming.intervals import Estimated


@dataclass
class AgainstReference:
    """The measures that compare the two. They use the items that both hold."""

    own_points: Array  # of all of the layout's items
    attributes: Columns  # likewise; `col` and `row` name their cells
    shared: Array  # the rows of those that the reference holds too
    points: Array  # the reference's, for the shared items
    seed: int
    threads: int

    def disparity(self) -> float:
        return procrustes.disparity(self.own_points[self.shared], self.points)

    @cached_property
    def _grid(self) -> GridCells | None:
        return find_cells(self.own_points, self.attributes)

    @property
    def is_on_grid(self) -> bool:
        return self._grid is not None

    @cached_property
    def _centres(self) -> Array:
        assert self._grid is not None
        return self._grid.centres[self.shared]

    def collisions(self) -> int:
        assert self._grid is not None
        return grid.collisions(self._grid.cells)

    def packing(self) -> float:
        assert self._grid is not None
        return grid.packing(self._grid.cells)

    @cached_property
    def displacements(self) -> Array:
        return grid.displacements(self.points, self._centres)

    def neighbourhood_preservation(self, k: int) -> float | Estimated:
        return grid.kept_neighbours(self.points, self._centres, k, self.seed, self.threads).with_margin()

    def distance_correlation(self) -> float | Estimated:
        return grid.distance_moments(self.points, self._centres, self.seed).with_margin()

    def orthogonal_ordering(self) -> float:
        return grid.orthogonal_ordering(self.points, self._centres)

    def distance_preservation_quality(self, p: float) -> float | Estimated:
        return grid.distances_by_rank(self.points, self._centres, p, self.seed).with_margin()
