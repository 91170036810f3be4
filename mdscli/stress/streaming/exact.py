"""Sum the stress of every pair that a batch of sources meets."""

from collections.abc import Sequence

import numpy as np

from mdscli.data import Array
from mdscli.dissimilarities.base import unknown
from mdscli.dissimilarities.batches import Batch
from mdscli.dissimilarities.search import BATCH
from mdscli.stress.streaming.kernels import FIELDS, KNOWN, sum_block


def source_sums(batch: Batch, distances: Array, targets: Array, points: Array) -> Array:
    """Return (FIELDS, sources): the sums of each source of the batch over its pairs with `targets`."""
    sums = np.empty((FIELDS, BATCH))
    limit = float(unknown(distances.dtype))
    sum_block(distances, limit, batch.members, batch.sources, targets, points, sums)
    return sums[:, : len(batch.sources)]


def batch_sums(batch: Batch, distances: Array, layouts: Sequence[Array]) -> Array:
    """Return (layouts, FIELDS): the sums over the pairs that no earlier batch has met."""
    sums = np.zeros((len(layouts), FIELDS))
    for own, points in zip(sums, layouts, strict=True):
        among_sources = source_sums(batch, distances, batch.sources, points).sum(axis=1)
        among_sources[KNOWN:] -= len(batch.sources)  # each source meets itself
        own += among_sources / 2  # and each of the others twice
        if len(batch.later):
            own += source_sums(batch, distances, batch.later, points).sum(axis=1)
    return sums
