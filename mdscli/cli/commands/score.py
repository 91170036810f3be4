"""`mdscli score`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import mdscli
from mdscli.cli.console import Console, running
from mdscli.cli.declare import (
    Parameter,
    Quiet,
    TableOutput,
    argument,
    file_option,
    output_option,
    with_options,
)
from mdscli.cli.gates import Gate, Side
from mdscli.cli.messages import describe, log, say
from mdscli.cli.pictures import Plot, draw_scores, picture_targets
from mdscli.cli.score_batch import ScoreTargets, score_each, separate_inputs
from mdscli.cli.score_output import Format, format_for, write_per_vertex, write_scores
from mdscli.cli.score_table import ARROWS, Row
from mdscli.errors import UsageError
from mdscli.options.cluster import ClusterOptions
from mdscli.options.score import ScoreOptions
from mdscli.scores.catalogue import MEASURES, parse_names

EXAMPLE = """\
mdscli score run.h5
mdscli score graph.mtx ours.csv neato.plain --metrics default,crossings
mdscli score graph.mtx xy.csv --fail-above scaled_relative_error=0.2"""


def _gate_option(side: Side) -> Parameter:
    return output_option(
        help=f"Exit with 1 if a score is {side} this, or may be, or is undefined. May be repeated.",
        metavar="NAME=VALUE",
    )


@with_options(ScoreOptions, ClusterOptions)
def score(
    source: Annotated[
        str, argument(metavar="INPUT", help="A graph, a distance table or an HDF5 run; - for stdin.")
    ],
    layouts: Annotated[
        list[str] | None,
        argument(
            metavar="LAYOUT...",
            help="Layouts by any tool, or further runs. Or more inputs, and {name} paths to their layouts.",
        ),
    ] = None,
    *,
    output: TableOutput = None,
    format: Annotated[
        Format | None, output_option(help="How to write the scores.", shown="table on a terminal, else csv")
    ] = None,
    per_vertex: Annotated[
        Path | None, file_option("--per-vertex", help="Write each point's share of the stress.")
    ] = None,
    fail_above: Annotated[list[str] | None, _gate_option("above")] = None,
    fail_below: Annotated[list[str] | None, _gate_option("below")] = None,
    plot: Plot = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Measure how well layouts keep the distances of their input."""
    from mdscli.files import write

    with running(quiet) as console:
        gates = [Gate.parse("above", text) for text in fail_above or []]
        gates += [Gate.parse("below", text) for text in fail_below or []]
        options["metrics"] = ",".join([options["metrics"], *(gate.name for gate in gates)])
        named = parse_names(options["metrics"])
        chosen_format = format_for(format, output)
        write.refuse_other_formats(per_vertex, None if chosen_format == "json" else output)
        workers = ClusterOptions.take(options)
        files = [source, *(layouts or [])]
        targets = ScoreTargets(output, per_vertex)

        def save(rows: list[Row], targets: ScoreTargets) -> None:
            _tell_about(rows)
            with write.together():
                if targets.per_vertex:
                    write_per_vertex(rows, targets.per_vertex)
                write_scores(rows, chosen_format, named, targets.output)

        if groups := separate_inputs(files, targets, workers):
            if plot:
                raise UsageError("--plot draws the layouts of one input, and does not apply to a batch")
            rows, is_whole = score_each(groups, options, targets, save, workers, console)
        else:
            write.check_targets([*targets.paths(), *picture_targets(plot)], [*files, options["reference"]])
            rows, sources = _score_together(files, options, targets, bool(plot), console)
            is_whole = True
            save(rows, targets)
            if plot:
                draw_scores(plot, sources, rows[0], options)
        failures = [failure for row in rows for gate in gates if (failure := gate.failure(row))]
        for failure in failures:
            say(f"failed: {failure}")
    if failures or not is_whole:
        sys.exit(1)


def _score_together(
    files: list[str], options: dict[str, Any], targets: ScoreTargets, is_drawn: bool, console: Console
) -> tuple[list[Row], list[Any]]:
    """Score in one call. Return the rows, and the files in a form that a picture can read again."""
    from mdscli.files.read import open_source

    sources: list[Any] = files
    if is_drawn and [*files, options["reference"]].count("-") < 2:  # opening keeps the content of a pipe
        sources = [open_source(file) for file in files]
        options["reference"] = options["reference"] and open_source(options["reference"])
    rows = mdscli.score(*sources, observer=console, per_vertex=targets.per_vertex is not None, **options)
    console.end_progress()
    return rows, sources


def _tell_about(rows: list[Row]) -> None:
    for row in {row["input"]: row for row in rows if "input" in row}.values():
        counts = describe(row, "vertices", "edges", "components", "pairs", "excluded_pairs")
        log.info("%s: %s; %s", row["input"], row["reading"], counts)
        if row.get("sources"):
            sample = describe(row, "sources", "seed")
            log.info("the stress is an estimate (%s); --exact sums all pairs", sample)


def _list_of_measures() -> str:
    lines = ["Measures, with d a true and e a drawn distance (↓ lower is better, ↑ higher):"]
    for measure in MEASURES.values():
        arrow = ARROWS[measure.better].strip() or "·"
        lines.append(f"{arrow} {measure.name:<31} {measure.range.text:>5} {measure.about}")
    return "\n".join(lines)


score.__doc__ = f"{score.__doc__}\n\n{_list_of_measures()}"
