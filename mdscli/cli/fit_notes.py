"""What `layout` says on stderr about a finished fit."""

from typing import TYPE_CHECKING

from mdscli.cli.messages import describe, log
from mdscli.limits import MAX_WHOLE_SPECTRUM
from mdscli.options.backends import CLOSED_FORMS
from mdscli.options.constraints import DRAWING_CONSTRAINTS

if TYPE_CHECKING:
    from mdscli.data import Columns, Layout, Summary

MAX_LISTED_SOURCES = 20
MAX_LISTED_AXES = 10
POOR_ERROR = 0.27  # Flat meshes and maps stay below this normalized error.
SMALL_RADIUS = 0.55  # edges, times the logarithm of the vertices; solid meshes fit as poorly, but are wider
MIN_CROWD = 100  # vertices; fewer can be told apart in any drawing
MIN_EDGES_PER_VERTEX = 1.5  # With fewer, a graph is nearly a tree.
# With these options, a poor fit may be the options' doing.
NOT_PLAIN = ("communities", "max_iter", "fix", "surface", "constraint", *DRAWING_CONSTRAINTS)


def announce(result: "Layout") -> None:
    """Say how the input was read, how it was fitted, and how well."""
    summary = result.summary
    if "onto" in summary:
        log.info("%s: %s; %s", result.name, summary["reading"], describe(summary, "vertices"))
        figures = describe(summary, "stress_1", "run_stress_1", "seconds")
        log.info("placed on %s by %s: %s", summary["onto"], summary["placing"], figures)
        return
    sizes = describe(summary, "vertices", "edges", "components")
    log.info("%s: %s; %s", result.name, summary["reading"], sizes)
    if summary.get("model") in ("indscal", "idioscal"):
        _list_source_weights(result.diagnostics["sources"])
    if summary["pivots"] and summary["backend"] == "sgd" and summary["iterations"]:
        log.info("fitted sparse stress, with pivots %s; --pivots 0 would fit all pairs", summary["pivots"])
    stages = " > ".join(summary["stages"]) or "nothing to fit"
    figures = describe(summary, *_leading_figures(summary), "iterations", "termination", "seconds")
    log.info("%s: %s%s", stages, "estimated " if summary["estimated"] else "", figures)
    if "axis_shares" in summary:
        _describe_axes(summary)
    if summary.get("starts", 1) > 1:
        log.info("%s of %s starts reached the best solution", summary["best_repeats"], summary["starts"])
    if _is_crowded_small_world(result):
        log.info("a small world fits poorly; if this one has dense groups, --communities draws them apart")


def announce_sequence(result: "Layout") -> None:
    """Say how many snapshots were fitted, how well, and how far their vertices move on average."""
    summary = result.summary
    log.info("%s; %s", summary["reading"], describe(summary, "vertices"))
    figures = describe(summary, "raw_stress", "movement", "termination", "seconds")
    log.info("%s%s", "estimated " if summary["estimated"] else "", figures)


def _is_crowded_small_world(result: "Layout") -> bool:
    """Tell whether a plain fit of a graph is poor, and is only a few edges wide."""
    import numpy as np

    from mdscli.data import Graph

    graph = result.input
    summary = result.summary
    if not isinstance(graph, Graph) or any(result.options.get(name) for name in NOT_PLAIN):
        return False
    is_finished = summary["termination"] not in ("interrupted", "time_limit")
    is_iterative = summary["backend"] not in CLOSED_FORMS
    is_usual = (
        summary["weights"] == "inverse-squared" and summary["dim"] in (2, 3) and "transform" not in summary
    )
    is_knit = len(graph) >= MIN_CROWD and len(graph.edges) >= MIN_EDGES_PER_VERTEX * len(graph)
    is_poor = (summary["normalized_error"] or 0) > POOR_ERROR
    if not (is_finished and is_iterative and is_usual and is_knit and is_poor):
        return False
    offsets = result.coordinates - np.median(result.coordinates, axis=0)
    edge = 1 if graph.lengths is None else graph.lengths.mean()
    return bool(np.median(np.linalg.norm(offsets, axis=1)) < SMALL_RADIUS * edge * np.log(len(graph)))


def _leading_figures(summary: "Summary") -> list[str]:
    """Name the figure that was minimised first."""
    if "penalized_stress" in summary:
        return ["penalized_stress", "stress_1"]
    if "transform" in summary or "sources" in summary or summary.get("constraint") == "unique":
        return ["stress_1"]
    return ["raw_stress", "normalized_error", "normalized_error_margin"]


def _describe_axes(summary: "Summary") -> None:
    """Give the share of each axis of classical scaling, and say how far the distances are from Euclidean."""
    listed = enumerate(summary["axis_shares"][:MAX_LISTED_AXES], 1)
    shares = ", ".join(f"PCoA{axis} {share:.1%}" for axis, share in listed)
    has_more = summary["axis_shares_of"] == "trace" and summary["vertices"] <= MAX_WHOLE_SPECTRUM
    hint = "; --trace finds every eigenvalue, and any negative ones" if has_more else ""
    log.info("%s of the %s%s", shares, summary["axis_shares_of"], hint)
    if summary.get("negative_eigenvalues"):
        log.info(
            "negative eigenvalues: %s, with %s of the sum of all absolute values%s",
            summary["negative_eigenvalues"],
            f"{summary['negative_share']:.1%}",
            "; --correction lingoes or cailliez removes them" if summary["edges"] is None else "",
        )


def _list_source_weights(sources: "Columns") -> None:
    """A CSV layout has no room for the weights of a three-way model."""
    columns = [values for name, values in sources.items() if name.startswith("weight")]
    for row, name in enumerate(sources["source"][:MAX_LISTED_SOURCES]):
        log.info("%s: weights %s", name, " ".join(f"{column[row]:.4g}" for column in columns))
    log.info("--diagnostics or HDF5 output saves the weights of all %s sources", len(sources["source"]))
