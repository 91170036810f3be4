"""Where a command's layout goes: checked before the work, and written all together after it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mdscli.cli.batch import with_name
from mdscli.cli.pictures import draw_result, picture_targets
from mdscli.errors import UsageError
from mdscli.options.base import flag
from mdscli.options.marks import MarkOptions

if TYPE_CHECKING:
    from mdscli.data import Layout


@dataclass(eq=False)
class Targets:
    """The files that a command's options name. An `output` of None is stdout."""

    output: Path | None
    diagnostics: Path | None = None
    summary: Path | None = None
    plot: Path | None = None
    marks: MarkOptions | None = None  # how `plot` is drawn

    def require_use_of_frames(self, record: bool) -> None:
        """Refuse to record frames that no target would hold."""
        from mdscli.files.write import is_hdf5

        if record and not (self.plot or is_hdf5(self.output)):
            raise UsageError(
                "--record keeps frames for an HDF5 output or a picture; give -o FILE.h5 or --plot FILE"
            )

    def files(self, tables: tuple[str, ...] = ()) -> list[Path | None]:
        """List the files to be written. Each of the diagnostics in `tables` takes a CSV file of its own."""
        from mdscli.files.write import refuse_other_formats, refuse_other_than_json, table_targets

        refuse_other_formats(self.output, of_layouts=True)
        refuse_other_formats(self.diagnostics)
        refuse_other_than_json(self.summary)
        files: list[Path | None] = [self.output]
        if self.diagnostics:
            files += table_targets(list(tables), self.diagnostics)
        if self.summary:
            files.append(self.summary)
        return [*files, *picture_targets(self.plot)]

    def check(self, *inputs: object, tables: tuple[str, ...] = ()) -> None:
        """Refuse a file that cannot be written, or that is one of the `inputs`."""
        from mdscli.files.targets import check_targets

        read_for_plot = self.marks.files().values() if self.marks else ()
        check_targets(self.files(tables), [*inputs, *read_for_plot])

    def of_input(self, source: str, one_of_many: bool) -> "Targets":
        """Return the targets of one input, with its name in place of `{name}`."""
        paths: dict[str, Any] = {"output": self.output}
        paths |= {option: path for option, path in vars(self).items() if isinstance(path, Path)}
        for option, path in paths.items():
            if one_of_many and "{name}" not in str(path):
                raise UsageError(
                    f"several inputs need a file each; put {{name}} in {flag(option)},"
                    " as in 'out/{name}.csv'"
                )
        return replace(self, **{option: with_name(path, source) for option, path in paths.items()})

    def save(self, layout: "Layout", with_output: bool = True) -> None:
        from mdscli.files import write

        with write.together():
            if self.diagnostics:
                write.write_tables(layout.diagnostics, self.diagnostics)
            if self.summary:
                write.write_json(layout.summary, self.summary)
            if with_output:
                layout.save(self.output or "-")
        if self.plot:
            draw_result(self.plot, layout, self.marks)
