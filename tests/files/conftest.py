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
