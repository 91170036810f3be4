"""Where a command's layout goes: checked before the work, and written all together after it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mdscli.cli.batch import with_name
from mdscli.cli.pictures import draw, picture_targets
from mdscli.errors import UsageError
from mdscli.options.base import flag

if TYPE_CHECKING:
    from mdscli.data import Layout


@dataclass
class Targets:
    output: Path | None
    diagnostics: Path | None = None
    summary: Path | None = None
    plot: Path | None = None

    def require_use_of_frames(self, record: bool) -> None:
        from mdscli.files.write import is_hdf5

        if record and not (self.plot or is_hdf5(self.output)):
            raise UsageError(
                "--record keeps frames for an HDF5 output or a picture; give -o FILE.h5 or --plot FILE"
            )

    def files(self, tables: tuple[str, ...] = ()) -> list[Path | None]:
        """`tables` names the diagnostics where there are several: each takes a CSV file."""
        from mdscli.files.write import refuse_other_formats, table_targets

        refuse_other_formats(self.output, of_layouts=True)
        refuse_other_formats(self.diagnostics)
        optional = table_targets(list(tables), self.diagnostics) if self.diagnostics else []
        optional += [self.summary] if self.summary else []
        return [self.output, *optional, *picture_targets(self.plot)]

    def check(self, *inputs: Any, tables: tuple[str, ...] = ()) -> None:
        from mdscli.files.write import check_targets

        check_targets(self.files(tables), [each for each in inputs if each is not None])

    def of_input(self, source: str, one_of_many: bool) -> "Targets":
        """With the input's name in place of `{name}`."""
        paths = {key: path for key, path in vars(self).items() if isinstance(path, Path) or key == "output"}
        for key, path in paths.items():
            if one_of_many and "{name}" not in str(path):
                raise UsageError(
                    f"several inputs need a file each; put {{name}} in {flag(key)}, as in 'out/{{name}}.csv'"
                )
        return replace(self, **{key: with_name(path, source) for key, path in paths.items()})

    def save(self, layout: "Layout") -> None:
        from mdscli.files import write

        with write.together():
            if self.diagnostics:
                write.write_tables(layout.diagnostics, self.diagnostics)
            if self.summary:
                write.write_json(layout.summary, self.summary)
            write.write_layout(layout, self.output)
        if self.plot:
            draw(self.plot, layout, threads=layout.options.get("threads"))
