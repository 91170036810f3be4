"""What `layout` says on stderr about a finished fit."""

from typing import TYPE_CHECKING

from mdscli.cli.messages import describe, log

if TYPE_CHECKING:
    from mdscli.data import Columns, Layout, Summary

MAX_LISTED_SOURCES = 20


def announce(result: "Layout") -> None:
    """Say how the input was read, how it was fitted, and how well."""
    summary = result.summary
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


def announce_sequence(result: "Layout") -> None:
    """Say how many snapshots were fitted, how well, and how far their vertices move on average."""
    summary = result.summary
    log.info("%s; %s", summary["reading"], describe(summary, "vertices"))
    figures = describe(summary, "raw_stress", "movement", "termination", "seconds")
    log.info("%s%s", "estimated " if summary["estimated"] else "", figures)


def _leading_figures(summary: "Summary") -> list[str]:
    """Name the figure that was minimised first."""
    if "penalized_stress" in summary:
        return ["penalized_stress", "stress_1"]
    if "transform" in summary or "sources" in summary or summary.get("constraint") == "unique":
        return ["stress_1"]
    return ["raw_stress", "normalized_error", "normalized_error_margin"]


def _describe_axes(summary: "Summary") -> None:
    """Give the share of each axis of classical scaling, and say how far the distances are from Euclidean."""
    shares = ", ".join(f"PCoA{axis} {share:.1%}" for axis, share in enumerate(summary["axis_shares"], 1))
    log.info("%s of the %s", shares, summary["axis_shares_of"])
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
