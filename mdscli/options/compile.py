"""The options of `mdscli compile`."""

from dataclasses import dataclass

from mdscli.options.base import Options, option


@dataclass(kw_only=True)
class CompileOptions(Options):
    jobs: int | None = option(
        None, "Compile in at most this many processes.", "Running", least=1, shown="usable CPUs"
    )
