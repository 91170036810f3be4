"""Reading and writing graph files, beside networkx."""

import json
import tempfile
from functools import partial
from pathlib import Path

import networkx
import numpy as np

from benchmarks.common import row, table, timed
from mdscli.data import Layout
from mdscli.files.read import read_input

PEERS = {
    "graphml": networkx.read_graphml,
    "gexf": networkx.read_gexf,
    "json": lambda path: networkx.node_link_graph(json.loads(path.read_text()), edges="edges"),
    "cyjs": lambda path: networkx.cytoscape_graph(json.loads(path.read_text())),
    "dot": networkx.nx_agraph.read_dot,
}


def bench_formats():
    """20,000 vertices and 100,000 edges, each with a weight."""
    network = networkx.gnm_random_graph(20_000, 100_000, seed=1)
    networkx.set_edge_attributes(network, 2.5, "weight")
    graph = read_input(network)
    layout = Layout(ids=graph.ids, coordinates=np.random.default_rng(0).random((len(graph), 2)), input=graph)
    table("Format", "Write, s", "Read, s", "networkx reads, s")
    with tempfile.TemporaryDirectory() as folder:
        for suffix, peer in PEERS.items():
            path = Path(folder, f"graph.{suffix}")
            row(suffix, *(timed(partial(job, path))[0] for job in (layout.save, read_input, peer)))
