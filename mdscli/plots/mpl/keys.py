"""Legends and colour bars, beside a panel's axes."""

from matplotlib import legend as mpl_legend
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from mdscli.plots.keys import BAR_LENGTH, BAR_THICKNESS, FONT, ColourBar, Entry, Legend
from mdscli.plots.mpl.marks import MARKERS
from mdscli.plots.picture import Panel


def add_keys(axes: Axes, panel: Panel) -> None:
    """Draw each key at its place to the right of the panel."""
    for key, (right, down) in zip(panel.keys, panel.key_layout.corners, strict=True):
        corner = 1 + right / panel.width, 1 - down / panel.height  # in shares of the axes
        if isinstance(key, Legend):
            _add_legend(axes, key, corner)
        else:
            _add_bar(axes, key, corner, panel)


def _add_legend(axes: Axes, key: Legend, corner: tuple[float, float]) -> None:
    legend = mpl_legend.Legend(
        axes,
        list(map(_sample, key.entries)),
        ["-"] * len(key.entries),
        title=key.title,
        loc="upper left",
        bbox_to_anchor=corner,
        ncols=key.columns,
        alignment="left",
        frameon=False,
        borderpad=0,
        borderaxespad=0,
        handlelength=key.sample_width / FONT,
        handletextpad=0.5,
        columnspacing=0.8,
        labelspacing=key.row_height / FONT - 1,
        fontsize=FONT,
        title_fontproperties={"size": FONT, "weight": "bold"},
    )
    for text, entry in zip(legend.get_texts(), key.entries, strict=True):
        text.set_text(entry.name)  # if it were given to the constructor, a name like _a might be left out
    if axes.get_legend() is None:
        axes.legend_ = legend
    else:
        axes.add_artist(legend).set_clip_on(False)


def _sample(entry: Entry) -> Line2D:
    if entry.symbol is None:
        return Line2D([], [], color=entry.colour, linewidth=entry.size, solid_capstyle="butt")
    marker = MARKERS[entry.symbol]
    return Line2D(
        [],
        [],
        color=entry.colour,
        linestyle="",
        marker=marker.code,
        markersize=marker.scale * entry.size,
        markeredgewidth=0.9 if marker.is_open else 0,
        fillstyle="none" if marker.is_open else "full",
    )


def _add_bar(axes: Axes, key: ColourBar, corner: tuple[float, float], panel: Panel) -> None:
    left, top = corner
    bottom = top - key.height / panel.height
    bar = axes.inset_axes((left, bottom, BAR_THICKNESS / panel.width, BAR_LENGTH / panel.height))
    if key.has_lower:
        pointed_ends = "both" if key.has_higher else "min"
    else:
        pointed_ends = "max" if key.has_higher else "neither"
    scale = ScalarMappable(Normalize(key.low, key.high), ListedColormap(key.colours))
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10], integer=key.is_whole)
    colour_bar = axes.figure.colorbar(scale, cax=bar, extend=pointed_ends, ticks=ticks)
    colour_bar.outline.set_visible(False)
    axes.text(left, top, key.title, transform=axes.transAxes, size=FONT, weight="bold", va="top")
