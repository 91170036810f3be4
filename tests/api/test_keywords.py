"""Errors raised in Python spell keywords, and leave the user's own text alone."""

import pickle
from dataclasses import fields

import pytest

import mdscli
from mdscli.errors import describe_error
from mdscli.options.keywords import with_keywords
from mdscli.options.layout import LayoutOptions

OPTIONS = {declared.name: declared for declared in fields(LayoutOptions)}


@pytest.mark.parametrize(
    ("for_shell", "for_python"),
    [
        (
            "--max-iter does not apply to --backend classical",
            'max_iter does not apply to backend="classical"',
        ),
        ("--via-dim must be above --dim, which is 2", "via_dim must be above dim, which is 2"),
        ("give --input-format points, or --no-header.", 'give input_format="points", or header=False.'),
        ("--pivots 0 fits all pairs (with --record)", "pivots=0 fits all pairs (with record=True)"),
        ("give --columns a,b or --columns 'x y'", "give columns=\"a,b\" or columns='x y'"),
        ("choose another -o", "choose another output"),
        ("the user's --dim and the file's --seed", "the user's dim and the file's seed"),
    ],
)
def test_flags_become_keywords(for_shell, for_python):
    assert with_keywords(for_shell, OPTIONS) == for_python


@pytest.mark.parametrize(
    "message",
    [
        "runs/--dim/a--seed.csv: line 3",
        "--dim.csv is empty",
        "the label 'a --dim 3' is used twice",
        "start `dask scheduler --seed 3` first",
        "two readings fit:\n  mdscli layout x.csv --input-format points",
        "--not-an-option 3",
    ],
)
def test_other_text_is_kept(message):
    assert with_keywords(message, OPTIONS) == message


def test_a_file_named_like_options_keeps_its_name(tmp_path):
    target = tmp_path / "run --jobs 2 .csv"
    target.with_suffix(".csv.partial").write_text("{}")
    with pytest.raises(mdscli.UsageError) as raised:
        mdscli.compare([("a", "b")], output=target)
    assert str(raised.value).startswith(f"{target}.partial holds")
    assert "add resume=True" in str(raised.value)


def test_the_command_line_keeps_its_flags(cli):
    assert "--points of a saddle must be a square" in cli("generate", "saddle", "--points", 5).err
    with pytest.raises(mdscli.UsageError, match=r"^points of a saddle") as raised:
        mdscli.generate("saddle", points=5)
    from_a_worker = pickle.loads(pickle.dumps(raised.value))
    assert describe_error(from_a_worker).startswith("--points of a saddle")
