import networkx as nx
import pytest

import mdscli
from tests.support.pictures import CITIES, MESH


@pytest.fixture(scope="session")
def mesh():
    return mdscli.layout(MESH, schedule="zheng", max_iter=6, record=True)


@pytest.fixture(scope="session")
def cities():
    return mdscli.layout(CITIES)


@pytest.fixture(scope="session")
def miserables():
    """The network of Les Misérables, and its layout."""
    graph = nx.les_miserables_graph()
    return graph, mdscli.layout(graph, edge_values="ignore")
