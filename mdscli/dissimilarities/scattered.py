"""Searches from sources that are scattered over one component, whether of a graph or of a table."""

from mdscli.dissimilarities.base import Distances
from mdscli.dissimilarities.graph import GraphDistances
from mdscli.dissimilarities.nearest_in_table import TableSearch
from mdscli.dissimilarities.sweeps import GraphSearch
from mdscli.observer import Observer


def scattered_search(distances: Distances, observer: Observer) -> GraphSearch | TableSearch:
    if isinstance(distances, GraphDistances):
        return GraphSearch(distances, observer)
    return TableSearch(distances, observer)
