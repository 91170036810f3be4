"""Where a command's layout goes: checked before the work, and written all together after it."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mdscli.data import Layout


@dataclass
class Targets:
    output: Path | None
    diagnostics: Path | None = None
    summary: Path | None = None

    def check(self, *inputs: Any, tables: tuple[str, ...] = ()) -> None:
        """`tables` names the diagnostics where there are several: each takes a CSV file."""
        from mdscli.files.write import check_targets, table_targets

        optional = table_targets(list(tables), self.diagnostics) if self.diagnostics else []
        optional += [self.summary] if self.summary else []
        check_targets([self.output, *optional], [each for each in inputs if each is not None])

    def save(self, layout: "Layout") -> None:
        from mdscli.files import write

        with write.together():
            if self.diagnostics:
                write.write_tables(layout.diagnostics, self.diagnostics)
            if self.summary:
                write.write_json(layout.summary, self.summary)
            write.write_layout(layout, self.output)
