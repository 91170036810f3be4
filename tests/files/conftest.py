import numpy as np
import pytest

from mdscli.files.read import read_input
from mdscli.options.reading import ReadOptions


@pytest.fixture
def save(tmp_path):
    """Write a file. In text, ` / ` is a line break."""

    def write(content, name="input.txt"):
        data = content if isinstance(content, bytes) else (content.replace(" / ", "\n") + "\n").encode()
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write


@pytest.fixture
def load(save):
    return lambda content, name="input.txt", **options: read_input(
        save(content, name), ReadOptions(**options)
    )


def edges_of(graph):
    """A graph as `{"a-b": length}`, with each edge's labels in order."""
    lengths = np.ones(len(graph.edges)) if graph.lengths is None else graph.lengths
    labels = [sorted(map(str, ends)) for ends in graph.ids[graph.edges].tolist()]
    return dict(zip(map("-".join, labels), lengths.tolist(), strict=True))
