"""One command over many inputs, of which a bad one does not stop the others."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from mdscli.cli.console import current
from mdscli.cli.messages import log, say
from mdscli.errors import Stopped, UsageError, describe_error

if TYPE_CHECKING:
    from mdscli.workers.executor import Executor
    from mdscli.workers.tasks import Task

Pattern = TypeVar("Pattern", bound=str | Path | None)


def input_name(source: str) -> str:
    """Return what `{name}` stands for: `roads` for `maps/roads.csv.gz`."""
    from mdscli.files.source import COMPRESSIONS

    path = Path("stdin" if source == "-" else source)
    return Path(path.stem).stem if path.suffix.lower() in COMPRESSIONS else path.stem


def with_name(pattern: Pattern, source: str) -> Pattern:
    """Put an input's name in place of `{name}` in a path."""
    if pattern is None or "{name}" not in str(pattern):
        return pattern
    path = str(pattern).replace("{name}", input_name(source))
    return cast(Pattern, Path(path) if isinstance(pattern, Path) else path)


def refuse_shared_names(sources: Sequence[str]) -> None:
    taken: dict[str, str] = {}
    for source in sources:
        if (name := input_name(source)) in taken:
            raise UsageError(f"{taken[name]} and {source} would share the {{name}} {name!r}; rename one")
        taken[name] = source


def make_folders(patterns: Iterable[object], sources: Sequence[str]) -> None:
    """Make the folders of the patterns with `{name}`, which may ask for a folder for each input."""
    for pattern in patterns:
        if isinstance(pattern, str | Path) and "{name}" in str(pattern):
            for folder in {Path(with_name(pattern, source)).parent for source in sources}:
                folder.mkdir(parents=True, exist_ok=True)


def largest_first(sources: Iterable[str]) -> list[str]:
    """Order the inputs so that no long task starts last, and leaves the other workers idle."""
    return sorted(
        sources, key=lambda path: os.path.getsize(path) if os.path.isfile(path) else 0, reverse=True
    )


def run_batch(
    executor: "Executor", tasks: Iterable["Task"], keep: Callable[[str, Any], None], saves_each: bool = False
) -> bool:
    """Run tasks whose keys are their inputs, and `keep` each result. Return whether all had one."""
    console = current.get()
    kept = 0
    failed = 0
    with suppress(Stopped), executor.run(tasks, "inputs", saves_each) as outcomes:
        for source, outcome in outcomes:
            for level, note in outcome.notes:
                log.log(level, "%s", with_source(source, note))
            try:
                if not outcome.error:
                    with console.saving():
                        keep(source, outcome.value)
                        kept += 1
            except (OSError, ValueError) as error:
                outcome.error = describe_error(error)
            if outcome.error:
                say(f"error: {with_source(source, outcome.error)}")
                failed += 1
            console.loss = f"stopped with {kept} of {executor.count} inputs done"
    if kept + failed < executor.count:
        executor.observer.expect_result()
        say(f"stopped with {kept} of {executor.count} inputs done")
    elif failed:
        say(f"{failed} of {executor.count} inputs failed")
    return kept == executor.count


def with_source(source: str, message: str) -> str:
    """Begin a message with its input's name, unless it already does."""
    name = "stdin" if source == "-" else source
    return message if message.startswith(name) else f"{name}: {message}"
