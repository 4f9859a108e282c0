"""What a worker does with a few traces."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

import pyarrow

from assay import _core, _report
from assay._options import LoadOptions
from assay._report import Report
from assay._trace import Trace, open
from assay.fleet._columns import common_schema, conform, error_row, labelled, repeated
from assay.fleet._members import Member


class Outcome(NamedTuple):
    trace: str
    verdict: str | None = None
    error: str | None = None
    notes: Sequence[str] = ()  # The caveats that none of its rows holds.


@dataclasses.dataclass
class Piece:
    """The rows of some traces, as bytes, so that whoever gathers them has nothing to do but write them down."""

    rows: bytes
    row_count: int
    schema: bytes
    outcomes: list[Outcome]

    @classmethod
    def of(cls, tables: Sequence[pyarrow.Table], outcomes: list[Outcome]) -> "Piece":
        schema = common_schema(table.schema for table in tables)
        table = pyarrow.concat_tables([conform(each, schema) for each in tables])
        sink = pyarrow.BufferOutputStream()
        with pyarrow.ipc.new_stream(sink, schema) as writer:
            writer.write_table(table.combine_chunks())
        return cls(sink.getvalue().to_pybytes(), len(table), schema.serialize().to_pybytes(), outcomes)

    @classmethod
    def failure(cls, member: Member, error: str) -> "Piece":
        name = as_text(member.name)
        return cls.of([error_row(name, error)], [Outcome(name, error=error)])


def as_text(name: str) -> str:
    """A file's name need not be UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")


@dataclasses.dataclass
class Job:
    ask: Callable[[Trace], Report]
    options: LoadOptions

    def __call__(self, members: Sequence[Member]) -> Piece:
        tables, outcomes = [], []
        for member in members:
            name = as_text(member.name)
            try:
                table, outcome = self._answer(name, member.location)
            except Exception as error:
                message = str(error) if isinstance(error, _core.Error) else f"{type(error).__name__}: {error}"
                message = as_text(message.replace(member.location, member.name))
                table, outcome = error_row(name, message), Outcome(name, error=message)
            tables.append(table)
            outcomes.append(outcome)
        return Piece.of(tables, outcomes)

    def _answer(self, name: str, location: str) -> tuple[pyarrow.Table, Outcome]:
        with _report.without_warnings():
            report = self.ask(open(location, **self.options))
        if report.verdict == "unmeasurable" and len(report) == 0:
            raise _core.Error("; ".join(report.caveats) or "unmeasurable")
        table = report.to_arrow()
        if report._report.main_table == "facts" and report.verdict is not None:
            # `trace` names the file, where this would name a worker's copy.
            table = table.select([column for column in table.column_names if column != "file"])
            table = table.add_column(0, "verdict", repeated(report.verdict, 1))
        losses = [text for text, is_loss in report._report.caveats if is_loss and len(table) > 0]
        notes = [text for text in report.caveats if text not in losses]
        return labelled(table, name, "; ".join(losses) or None), Outcome(name, report.verdict, notes=notes)
