"""The table that a fleet gives. It waits in a temporary file, so memory does not grow with it."""

import collections
import contextlib
import os
import tempfile
import uuid
import weakref
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from assay import _core
from assay._options import Path
from assay._report import SHOWN_ROWS, Report
from assay._tabular import Tabular

if TYPE_CHECKING:
    import pyarrow

    from assay.fleet._work import Piece

MOST_NOTES = 20
ROW_GROUP_BYTES = 16 << 20


class FleetResult(Tabular):
    """Each trace's rows in turn, with the columns `trace`, `caveat` (a loss that touches them) and `error`.

    `errors` has the message of each trace that gave no answer, and `verdicts` counts those of the others.
    """

    def __init__(self, pieces: "Iterable[Piece]", judges: bool = False) -> None:
        import pyarrow

        from assay.fleet._columns import common_schema

        self.traces = 0
        self.errors: dict[str, str] = {}
        self.verdicts: collections.Counter[str | None] = collections.Counter()
        self._judges = judges
        self._notes: dict[str, tuple[str, int]] = {}
        self._unlisted_notes = 0
        self._sizes: list[int] = []
        self._row_count = 0
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        schemas: dict[bytes, None] = {}
        for piece in pieces:
            self._add(piece)
            schemas[piece.schema] = None
        self._spool.flush()
        self._schema = common_schema(pyarrow.ipc.read_schema(pyarrow.py_buffer(each)) for each in schemas)

    def _add(self, piece: "Piece") -> None:
        self._sizes.append(self._spool.write(piece.rows))
        self._row_count += piece.row_count
        for trace, verdict, error, notes in piece.outcomes:
            self.traces += 1
            if error is None:
                self.verdicts[verdict] += 1
            else:
                self.errors[trace] = error
            for note in notes:
                if note in self._notes or len(self._notes) < MOST_NOTES:
                    first, count = self._notes.get(note, (trace, 0))
                    self._notes[note] = first, count + 1
                else:
                    self._unlisted_notes += 1

    @property
    def verdict(self) -> str | None:
        """Unmeasurable if no trace gave an answer. A summary or check passes only if every trace does."""
        if not self.verdicts:
            return "unmeasurable"
        if not self._judges:
            return None
        if self.verdicts["fail"]:
            return "fail"
        return "pass" if self.verdicts["pass"] == self.traces else "unmeasurable"

    @property
    def caveats(self) -> list[str]:
        caveats = [
            f"{first}{f' and {count - 1:,} more' if count > 1 else ''}: {note}"
            for note, (first, count) in self._notes.items()
        ]
        if self._unlisted_notes:
            caveats.append(f"{self._unlisted_notes:,} further caveats are not listed")
        if self.errors:
            first = next(iter(self.errors.values()))
            caveats.insert(0, f"{len(self.errors):,} of {self.traces:,} traces gave no answer; the first: {first}")
        return caveats

    @property
    def columns(self) -> list[str]:
        return list(self._schema.names)

    @property
    def rows(self) -> list[dict[str, Any]]:
        return list(self)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (row for batch in self._batches() for row in batch.to_pylist())

    def __len__(self) -> int:
        return self._row_count

    def __bool__(self) -> bool:
        return len(self) > 0 if self.verdict is None else self.verdict == "pass"

    def _batches(self) -> "Iterator[pyarrow.RecordBatch]":
        import pyarrow

        from assay.fleet._columns import conform

        offset = 0
        for size in self._sizes:
            table = pyarrow.ipc.open_stream(os.pread(self._spool.fileno(), size, offset)).read_all()
            offset += size
            yield from conform(table, self._schema).to_batches()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        import pyarrow

        return pyarrow.RecordBatchReader.from_batches(self._schema, self._batches()).__arrow_c_stream__()

    def to_parquet(self, path: Path, storage_options: Mapping[str, Any] | None = None) -> None:
        """Writes one file, whole or not at all, to a path or an fsspec URL."""
        import fsspec

        filesystem, target = fsspec.core.url_to_fs(os.fspath(path), **(storage_options or {}))
        if filesystem.isdir(target):
            raise IsADirectoryError(f"{path} is a folder")
        partial = f"{target}.{uuid.uuid4().hex}.partial"
        try:
            with filesystem.open(partial, "wb") as file:
                self._write_parquet(file)
            filesystem.mv(partial, target)
        except BaseException:
            with contextlib.suppress(OSError):
                filesystem.rm_file(partial)
            raise

    def _write_parquet(self, file: Any) -> None:
        import pyarrow.parquet

        with pyarrow.parquet.ParquetWriter(file, self._schema, compression="zstd") as writer:
            group, size = [], 0
            for batch in self._batches():
                group.append(batch)
                if (size := size + batch.nbytes) >= ROW_GROUP_BYTES:
                    writer.write_table(pyarrow.Table.from_batches(group))
                    group, size = [], 0
            if group:
                writer.write_table(pyarrow.Table.from_batches(group))

    def report(self, limit: int | None = None) -> Report:
        """The rows in memory, for text, JSON, CSV or Markdown."""
        table = _core.Table(self.columns)
        for row in self:
            if len(table) == limit:
                table.footer = f"the first {limit:,} of {len(self):,} rows"
                break
            table.add_row(list(row.values()))
        return Report(_core.Report.of(table, self.verdict, self.caveats))

    def __repr__(self) -> str:
        return repr(self.report(SHOWN_ROWS))

    def _repr_html_(self) -> str:
        return self.report(SHOWN_ROWS)._repr_html_()
