import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import mdscli
from mdscli.cli.console import running
from mdscli.cli.declare import Quiet, TableOutput, file_option, with_options
from mdscli.cli.messages import describe, log, say
from mdscli.cli.pictures import Plot, draw_scores, picture_targets
from mdscli.cli.score_batch import score_each, separate_inputs
from mdscli.cli.scores import ARROWS, Format, Gate, Row, format_for, write_per_vertex, write_scores
from mdscli.errors import UsageError
from mdscli.options.cluster import ClusterOptions
from mdscli.options.score import ScoreOptions
from mdscli.scores.catalogue import MEASURES

EXAMPLE = """\
mdscli score run.h5
mdscli score graph.mtx ours.csv neato.plain --metrics default,crossings
mdscli score graph.mtx xy.csv --fail-above scaled_relative_error=0.2"""


def _gate(side: str) -> Any:
    help = f"Exit with 1 if a score is {side} this, or undefined. May be repeated."
    return typer.Option(help=help, metavar="NAME=VALUE", rich_help_panel="Output")


@with_options(ScoreOptions, ClusterOptions)
def score(
    source: Annotated[
        str, typer.Argument(metavar="INPUT", help="A graph, a distance table or an HDF5 run; - for stdin.")
    ],
    layouts: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="LAYOUT...",
            help="Layouts by any tool, or further runs. Or more inputs, and {name} paths to their layouts.",
        ),
    ] = None,
    *,
    output: TableOutput = None,
    format: Annotated[
        Format | None,
        typer.Option(
            help="How to write the scores.",
            show_default="table on a terminal, else csv",
            case_sensitive=False,
            rich_help_panel="Output",
        ),
    ] = None,
    per_vertex: Annotated[
        Path | None, file_option("--per-vertex", help="Write each point's share of the stress.")
    ] = None,
    fail_above: Annotated[list[str] | None, _gate("above")] = None,
    fail_below: Annotated[list[str] | None, _gate("below")] = None,
    plot: Plot = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Measure how well layouts keep the distances of their input."""
    from mdscli.files import write
    from mdscli.files.read import open_source

    with running(quiet) as console:
        gates = [Gate.parse("above", text) for text in fail_above or []]
        gates += [Gate.parse("below", text) for text in fail_below or []]
        options["metrics"] = ",".join([options["metrics"], *(gate.name for gate in gates)])
        chosen, files = format_for(format, output), [source, *(layouts or [])]
        write.refuse_other_formats(per_vertex, None if chosen == "json" else output)
        workers, targets, is_whole = ClusterOptions.take(options), [output, per_vertex], True

        def save(rows: list[Row], output: Path | None, per_vertex: Path | None) -> None:
            _tell_about(rows)
            with write.together():
                if per_vertex:
                    write_per_vertex(rows, per_vertex)
                write_scores(rows, chosen, output)

        if groups := separate_inputs(files, targets, workers):
            if plot:
                raise UsageError("--plot draws the layouts of one input, and does not apply to a batch")
            rows, is_whole = score_each(groups, options, targets, save, workers, console)
        else:
            written = [output, *filter(None, [per_vertex]), *picture_targets(plot)]
            write.check_targets(written, named := [*files, options["reference"]])
            if plot and named.count("-") < 2:  # the picture reads them again, and some may be pipes
                *files, options["reference"] = (each and open_source(each) for each in named)
            rows = mdscli.score(*files, observer=console, per_vertex=per_vertex is not None, **options)
            console.end_progress()
            save(rows, *targets)
            if plot:
                draw_scores(plot, files, rows[0], options)
        failures = [failure for row in rows for gate in gates if (failure := gate.failure(row))]
        for failure in failures:
            say(f"failed: {failure}")
    if failures or not is_whole:
        sys.exit(1)


def _tell_about(rows: list[Row]) -> None:
    for row in {row["input"]: row for row in rows if "input" in row}.values():
        counts = describe(row, "vertices", "edges", "components", "pairs", "excluded_pairs")
        log.info("%s: %s; %s", row["input"], row["reading"], counts)
        if row.get("sources"):
            log.info(
                "the stress is an estimate (%s); --exact sums all pairs", describe(row, "sources", "seed")
            )


score.__doc__ = "\n".join(
    [
        f"{score.__doc__}\n",
        "Measures, with d a true and e a drawn distance (↓ lower is better, ↑ higher):",
        *(
            f"{ARROWS[m.better].strip() or '·'} {m.name:<31} {m.range:>5} {m.about}"
            for m in MEASURES.values()
        ),
    ]
)
