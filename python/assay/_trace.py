"""One loaded trace, and the questions that it answers. Each method is the command of the same name."""

import concurrent.futures
import contextlib
import os
import threading
from collections.abc import Callable
from typing import Literal, Unpack

from assay import _core
from assay._flame import Flame
from assay._options import (
    Filters,
    LoadOptions,
    Path,
    Patterns,
    Time,
    Weight,
    choose,
    length,
    most,
    patterns,
    read_budgets,
    to_filter,
    to_load_options,
)
from assay._report import Report, warn_of_losses
from assay._sources import local_path
from assay._tabular import Tabular

CANCEL_EVERY_SECONDS = 0.05


def open(path: Path, *more: Path, **options: Unpack[LoadOptions]) -> "Trace":
    """Loads a file, a folder, an archive or an fsspec URL, whatever its format. Several are merged into one trace."""
    load = to_load_options(options)
    with contextlib.ExitStack() as copies:
        paths = [copies.enter_context(local_path(each, options.get("storage_options", {}))) for each in (path, *more)]
        session = _core.Session.open(paths, load)
    return Trace(session)


def answer(report: _core.Report) -> Report:
    warn_of_losses(report, depth=2)
    return Report(report)


class TraceTable(Tabular):
    """One of the tables that SQL sees, read straight from the trace when it is converted."""

    def __init__(self, trace: "Trace", name: str, columns: list[str]) -> None:
        self._trace = trace
        self.name = name
        self.columns = columns

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._trace._session.stream(self.name)

    def __repr__(self) -> str:
        return f"<assay table {self.name}: {', '.join(self.columns)}>"

    def _repr_html_(self) -> str:
        with self._trace._sql:
            head = self._trace._session.query(f'select * from "{self.name}" limit 10')
        return f"<p>The start of <code>{self.name}</code></p>{head.html()}"


class Trace:
    """Made by `assay.open`. Any number of threads may use it, though its SQL runs one query at a time."""

    def __init__(self, session: _core.Session) -> None:
        self._session = session
        self._sql = threading.Lock()

    def summary(self, **filters: Unpack[Filters]) -> Report:
        """What is this, can I trust it, what is hot?"""
        return Report(self._session.summary(to_filter(filters)))

    def verify(self, *, strict: bool = False, allow: Patterns = ()) -> Report:
        """Is it whole and consistent? `strict` fails on warnings too, and `allow` excuses findings by their codes."""
        return Report(self._session.verify(strict, patterns(allow)))

    def top(
        self,
        *,
        sort: Literal["self", "total", "count", "p50", "p99", "max", "name"] = "self",
        limit: int | None = None,
        weight: Weight = "period",
        inline: bool | None = None,
        **filters: Unpack[Filters],
    ) -> Report:
        """The heaviest names, with percentiles."""
        order, counted = choose(_core.TopOrder, sort), choose(_core.Weight, weight)
        return answer(self._session.top(to_filter(filters), order, counted, most(limit), self._inlines(inline)))

    def tree(
        self,
        *,
        bottom_up: bool = False,
        by_thread: bool = False,
        limit: int | None = None,
        weight: Weight = "period",
        inline: bool = True,
        **filters: Unpack[Filters],
    ) -> Report:
        """The call tree, checked to add up."""
        counted = choose(_core.Weight, weight)
        return answer(self._session.tree(to_filter(filters), counted, bottom_up, by_thread, most(limit), inline))

    def flame(
        self, *, by_thread: bool = False, weight: Weight = "period", inline: bool = True, **filters: Unpack[Filters]
    ) -> Flame:
        """A flame graph, or folded stacks."""
        flame = self._session.fold(to_filter(filters), choose(_core.Weight, weight), by_thread, inline)
        warn_of_losses(flame.report, depth=1)
        return Flame(flame)

    def samples(
        self,
        *,
        by: Literal["function", "zone"] = "function",
        interval: Time | None = None,
        limit: int | None = None,
        inline: bool | None = None,
        **filters: Unpack[Filters],
    ) -> Report:
        """Samples by function or by zone, with their interval."""
        groups, inlines = choose(_core.SampleGroups, by), self._inlines(inline)
        return answer(self._session.samples(to_filter(filters), groups, most(limit), inlines, length(interval)))

    def aux(self, *, limit: int | None = None, **filters: Unpack[Filters]) -> Report:
        """Hardware-trace streams: their losses, and what they show."""
        return answer(self._session.aux(to_filter(filters), most(limit)))

    def sched(self, *, by_thread: bool = False, limit: int | None = None, **filters: Unpack[Filters]) -> Report:
        """Tasks: CPU share, latency, blocking, inversions."""
        return answer(self._session.sched(to_filter(filters), by_thread, most(limit)))

    def critical_path(
        self,
        *,
        via: Literal["auto", "causes", "wakeups", "flows"] = "auto",
        limit: int | None = None,
        **filters: Unpack[Filters],
    ) -> Report:
        """What the end was waiting for."""
        return answer(self._session.critical_path(to_filter(filters), choose(_core.Dependencies, via), most(limit)))

    def gpu(self, *, step: Patterns = (), limit: int | None = None, **filters: Unpack[Filters]) -> Report:
        """GPU time by device and step: compute, communication, idle."""
        return answer(self._session.gpu(to_filter(filters), patterns(step), most(limit)))

    def log(
        self, *, kind: Patterns = (), channel: Patterns = (), limit: int | None = None, **filters: Unpack[Filters]
    ) -> Report:
        """The events in order."""
        return answer(self._session.log(to_filter(filters), patterns(kind), patterns(channel), most(limit)))

    def frames(self, *, hitch: Time | None = None, limit: int | None = None, **filters: Unpack[Filters]) -> Report:
        """Frame times, and what grew in each hitch."""
        return answer(self._session.frames(to_filter(filters), length(hitch), most(limit)))

    def draws(self, *, frame: int | None = None, limit: int | None = None, **filters: Unpack[Filters]) -> Report:
        """The draws of a graphics capture."""
        return answer(self._session.draws(to_filter(filters), frame, most(limit)))

    def draw(self, at: int) -> Report:
        """Everything that one draw saw. They count from 0."""
        return answer(self._session.draw_at(at))

    def replay(
        self,
        other: "Trace | None" = None,
        *,
        level: Literal["call", "shader", "uniform", "resource", "state"] | None = None,
        expect: str | None = None,
        images: Path | None = None,
        limit: int | None = None,
    ) -> Report:
        """The digest of the draws, or where another capture first differs. `images` is a folder for `--pixels`."""
        depth = None if level is None else choose(_core.ReplayLevel, level)
        folder = None if images is None else os.fspath(images)
        return answer(self._session.replay(other._session if other else None, depth, expect, most(limit), folder))

    def check(self, budgets: Path, *, allow: Patterns = ()) -> Report:
        """Is it within its budgets? They are the path of a TOML file, or the TOML itself."""
        parsed, codes = _core.parse_budgets(*read_budgets(budgets)), patterns(allow)
        return answer(self._interruptibly(lambda: self._session.check(parsed, codes)))

    def propose_budgets(self) -> str:
        """The TOML of budgets that this trace meets with room to spare. Empty if it has nothing to measure."""
        return self._session.propose_budgets()

    def convert(
        self,
        path: Path,
        *,
        to: Literal["auto", "perfetto", "json", "pprof", "speedscope", "folded", "assay"] = "auto",
        weight: Weight = "period",
        **filters: Unpack[Filters],
    ) -> Report:
        """Writes another format, by default the one that the extension names, and says what that cannot hold."""
        target, counted = choose(_core.TargetFormat, to), choose(_core.Weight, weight)
        return answer(self._session.convert(os.fspath(path), to_filter(filters), target, counted))

    def query(self, sql: str) -> Report:
        """Runs SQL on Perfetto's tables. What it creates lasts as long as the trace."""
        return answer(self._interruptibly(lambda: self._session.query(sql)))

    @property
    def tables(self) -> list[str]:
        return Report(self._session.tables()).column("name")

    def table(self, name: str) -> TraceTable:
        """A whole table, such as "slice". This is the fastest way to a data frame."""
        tables = answer(self._session.tables())
        columns = {row["name"]: row["columns"].split(", ") for row in tables}
        if name not in columns:
            raise KeyError(f"{name!r} is none of {', '.join(columns)}")
        return TraceTable(self, name, columns[name])

    def _inlines(self, inline: bool | None) -> bool:
        return self._session.counts_inlined_frames() if inline is None else inline

    def _interruptibly(self, run: Callable[[], _core.Report]) -> _core.Report:
        """Runs SQL on another thread, so that this one stays free to take Ctrl-C."""
        with self._sql, concurrent.futures.ThreadPoolExecutor(1) as thread:
            running = thread.submit(run)
            try:
                return running.result()
            finally:
                while not running.done():
                    self._session.cancel_query()
                    concurrent.futures.wait([running], CANCEL_EVERY_SECONDS)

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()
