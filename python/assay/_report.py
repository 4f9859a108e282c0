"""What an analysis or a query gives."""

import contextlib
import contextvars
import functools
import json
import warnings
from collections.abc import Iterator
from typing import Any

from assay import _core
from assay._tabular import Tabular

SHOWN_ROWS = 25
SHOWN_COLUMNS = 120

_warns = contextvars.ContextVar("warns", default=True)


class LossWarning(UserWarning):
    """The trace lacks data that a result needed."""


def warn_of_losses(report: _core.Report, depth: int) -> None:
    """A data frame has no place for caveats, so those that could change its figures are also warnings."""
    for text, is_loss in report.caveats:
        if is_loss and _warns.get():
            warnings.warn(_core.printable(text), LossWarning, stacklevel=depth + 2)


@contextlib.contextmanager
def without_warnings() -> Iterator[None]:
    """For this thread alone, unlike the filters of `warnings`."""
    token = _warns.set(False)
    try:
        yield
    finally:
        _warns.reset(token)


class Table(Tabular):
    """Rows with exact values. Times are integers of nanoseconds, and what is unknown is None."""

    def __init__(self, table: _core.Table) -> None:
        self._table = table

    @property
    def columns(self) -> list[str]:
        return self._table.columns

    def column(self, name: str) -> list[Any]:
        if name not in self.columns:
            raise KeyError(f"{name!r} is none of {', '.join(self.columns)}")
        return self._table.cells(self.columns.index(name))

    @property
    def rows(self) -> list[dict[str, Any]]:
        return list(self)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        names = self.columns
        cells = (self._table.cells(index) for index in range(len(names)))
        return (dict(zip(names, row, strict=True)) for row in zip(*cells, strict=True))

    def __len__(self) -> int:
        return len(self._table)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.stream()

    def __repr__(self) -> str:
        return self._table.abridged(SHOWN_ROWS).text(SHOWN_COLUMNS).rstrip()

    def _repr_html_(self) -> str:
        return self._table.abridged(SHOWN_ROWS).html()


class Report(Table):
    """Facts, tables and caveats. As a table, it is its main one: what the command gives as CSV.

    `report[key]` is that key of the command's JSON. A report that has a verdict is true if that is pass or same.
    """

    def __init__(self, report: _core.Report) -> None:
        self._report = report
        named = {table.key: table for table in (report.facts, *report.tables)}
        super().__init__(named[report.main_table])

    @property
    def verdict(self) -> str | None:
        """pass, fail, same, divergent or unmeasurable. None if there was something to measure, and nothing to judge."""
        return self._report.verdict

    @property
    def caveats(self) -> list[str]:
        return [text for text, _ in self._report.caveats]

    @property
    def facts(self) -> dict[str, Any]:
        """With dots in the keys where JSON nests them, as in "counts.slices"."""
        return next(iter(Table(self._report.facts)), {})

    @property
    def tables(self) -> dict[str, Table]:
        return {table.key: Table(table) for table in self._report.tables if table.key}

    def to_dict(self) -> dict[str, Any]:
        return dict(json.loads(self.to_json()))

    def to_json(self) -> str:
        return self._report.json()

    def to_csv(self) -> str:
        return self._report.csv()

    def to_markdown(self) -> str:
        return self._report.markdown()

    def to_junit(self) -> str:
        """For the report of `Trace.check`."""
        return self._report.junit()

    def to_text(self) -> str:
        """Every row, with names whole."""
        return self._report.text(0) + self._notes()

    @functools.cached_property
    def _document(self) -> dict[str, Any]:
        return self.to_dict()

    def __getitem__(self, key: str) -> Any:
        return self._document[key]

    def __contains__(self, key: object) -> bool:
        return key in self._document

    def __bool__(self) -> bool:
        return len(self) > 0 if self.verdict is None else self.verdict in ("pass", "same")

    def _notes(self) -> str:
        printable = ((_core.printable(text), is_loss) for text, is_loss in self._report.caveats)
        return "".join(f"{'warning' if is_loss else 'note'}: {text}\n" for text, is_loss in printable)

    def __repr__(self) -> str:
        return (self._report.abridged(SHOWN_ROWS).text(SHOWN_COLUMNS) + self._notes()).rstrip()

    def _repr_html_(self) -> str:
        return self._report.abridged(SHOWN_ROWS).html()
