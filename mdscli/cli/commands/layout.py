"""`mdscli layout`."""

import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import mdscli
from mdscli.cli import batch
from mdscli.cli.console import Console, running
from mdscli.cli.declare import Diagnostics, Output, Quiet, SummaryFile, argument, with_options
from mdscli.cli.fit_notes import announce, announce_sequence
from mdscli.cli.pictures import Plot, take_marks
from mdscli.cli.results import Targets
from mdscli.options.cluster import ClusterOptions
from mdscli.options.layout import LayoutOptions
from mdscli.options.marks import MarkOptions

if TYPE_CHECKING:
    from mdscli.data import Layout

EXAMPLE = """\
mdscli layout graph.mtx > xy.csv
mdscli layout roads.csv.gz --dim 3 --backend smacof -o run.h5
mdscli layout ratings.csv --transform ordinal --plot map.png -o xy.csv
mdscli layout graphs/*.mtx -o 'out/{name}.h5'"""


@with_options(LayoutOptions, MarkOptions, ClusterOptions)
def layout(
    sources: Annotated[
        list[str],
        argument(
            metavar="INPUT...",
            help="A graph or a distance table; - for stdin. With several, put {name} in each output's path.",
        ),
    ],
    *,
    output: Output = None,
    diagnostics: Diagnostics = None,
    summary: SummaryFile = None,
    plot: Plot = None,
    quiet: Quiet = False,
    **options: Any,
) -> None:
    """Turn a graph or a distance table into coordinates."""
    with running(quiet) as console:
        marks = take_marks(options, plot)
        workers = ClusterOptions.take(options)
        options["trace"] |= diagnostics is not None
        checked = LayoutOptions.parse(options)
        targets = Targets(output, diagnostics, summary, plot, marks)
        targets.require_use_of_frames(checked.record)
        if checked.sequence:
            workers.refuse(*vars(workers), because="with --sequence, whose inputs make one fit")
            _lay_out_sequence(sources, options, checked, targets, console)
            return
        if checked.model:
            workers.refuse(*vars(workers), because="with --model, whose inputs make one fit")
        elif len(sources) > 1 or workers.is_remote or workers.shard:
            _lay_out_each(sources, options, targets, workers, console)
            return
        batch.make_folders(vars(targets).values(), sources[:1])
        targets = targets.of_input(sources[0], one_of_many=False)
        targets.check(*sources, *checked.files().values(), tables=checked.tables)
        result = mdscli.layout(sources if len(sources) > 1 else sources[0], observer=console, **options)
        console.end_progress()
        _save(result, targets)


def _save(result: "Layout", targets: Targets) -> None:
    targets.save(result)
    announce(result)


def _lay_out_sequence(
    sources: list[str], options: dict[str, Any], checked: LayoutOptions, targets: Targets, console: Console
) -> None:
    """Write one file for the whole sequence, or one for each snapshot if the output has `{name}` in it."""
    from mdscli.api.sequence import SequenceLayout
    from mdscli.files.targets import check_targets
    from mdscli.files.write import refuse_other_formats, together

    inputs = [*sources, *checked.files().values()]
    is_split = "{name}" in str(targets.output)
    refuse_other_formats(targets.output, of_layouts=is_split)
    (replace(targets, output=None) if is_split else targets).check(*inputs, tables=checked.tables)
    result = mdscli.layout(sources if len(sources) > 1 else sources[0], observer=console, **options)
    console.end_progress()
    assert isinstance(result, SequenceLayout)
    if is_split:
        # A time may hold any character, and must not lead out of the folder.
        names = [re.sub(r"[^\w.-]", "_", snapshot.name).lstrip(".") for snapshot in result.snapshots]
        paths = [Path(str(targets.output).replace("{name}", name)) for name in names]
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
        check_targets(paths, inputs)
        with together():
            for snapshot, path in zip(result.snapshots, paths, strict=True):
                snapshot.save(path)
    targets.save(result, with_output=not is_split)
    announce_sequence(result)


def _lay_out_each(
    sources: list[str], options: dict[str, Any], patterns: Targets, workers: ClusterOptions, console: Console
) -> None:
    from mdscli.files.targets import check_targets
    from mdscli.workers.executor import Executor

    batch.refuse_shared_names(sources)
    checked = LayoutOptions.parse(options)
    own = workers.share_of(sources)
    files = checked.files()
    targets = {source: patterns.of_input(source, len(sources) > 1) for source in sources}
    executor = Executor(workers, len(own), options["threads"], console)
    batch.make_folders(vars(patterns).values(), own)
    check_targets(
        [file for source in own for file in targets[source].files(checked.tables)],
        [*sources, *files.values()],
    )
    opened = {name: executor.portable(path) for name, path in files.items()}
    keywords = {**options, **opened, "threads": executor.threads}

    def keep(source: str, result: "Layout") -> None:
        _save(result, targets[source])

    tasks = (executor.task_on(path, mdscli.layout, path, **keywords) for path in batch.largest_first(own))
    if not batch.run_batch(executor, tasks, keep, saves_each=True) and not console.signal:
        sys.exit(1)
