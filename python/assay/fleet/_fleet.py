"""The questions that a fleet answers."""

import contextlib
import operator
import os
from collections.abc import Callable, Iterable
from typing import Any, Unpack

from assay import _core
from assay._options import Filters, LoadOptions, Path, Patterns, patterns, read_budgets, to_filter, to_load_options
from assay._report import Report
from assay._trace import Trace
from assay.fleet._members import find_members
from assay.fleet._result import FleetResult


class Fleet:
    """Many traces, each opened on its own. A source is a trace, a folder of them or a glob, as a path or fsspec URL.

    They are read by `workers` local processes, one for each core by default, or by the workers of a Dask `scheduler`:
    its address, or a `distributed.Client`. One that cannot be read is a row with its error.
    """

    def __init__(
        self,
        sources: Path | Iterable[Path],
        *,
        workers: int | None = None,
        scheduler: Any = None,
        **options: Unpack[LoadOptions],
    ) -> None:
        if workers is not None and (workers < 1 or scheduler is not None):
            raise ValueError("workers must be 1 or more, and is not for a scheduler, which has its own")
        to_load_options(options)
        listed = [sources] if isinstance(sources, str | os.PathLike) else sources
        found = find_members(listed, options.get("storage_options", {}))
        self._members = list({member.location: member for member in found}.values())
        self._workers = workers or len(os.sched_getaffinity(0))
        self._scheduler = scheduler
        self._options = options

    @property
    def traces(self) -> list[str]:
        return [member.name for member in self._members]

    def summary(self) -> FleetResult:
        """A row for each trace, with its verdict."""
        return self._run(Trace.summary, details=False, judges=True)

    def top(self, *, limit: int | None = None, **filters: Unpack[Filters]) -> FleetResult:
        """The heaviest names of each trace."""
        to_filter(filters)
        return self._run(operator.methodcaller("top", limit=limit, **filters), details=False)

    def query(self, sql: str) -> FleetResult:
        """Runs on each trace alone, so an aggregate gives a row for each."""
        return self._run(operator.methodcaller("query", sql), details=True)

    def check(self, budgets: Path, *, allow: Patterns = ()) -> FleetResult:
        """A row for each limit in each trace."""
        toml, name = read_budgets(budgets)
        needs_sql = any(budget.is_query for budget in _core.parse_budgets(toml, name))
        return self._run(operator.methodcaller("check", toml + "\n", allow=patterns(allow)), needs_sql, judges=True)

    def outliers(self, *, threshold: float = 0.05, **filters: Unpack[Filters]) -> FleetResult:
        """The traces and names whose self time is far from the fleet's median, the largest difference first."""
        from assay.fleet._outliers import find_outliers

        return find_outliers(self.top(**filters), threshold)

    def map(self, ask: Callable[[Trace], Report]) -> FleetResult:
        """The main table of any other report, as in `fleet.map(lambda trace: trace.gpu())`."""
        return self._run(ask, details=True)

    def _run(self, ask: Callable[[Trace], Report], details: bool, judges: bool = False) -> FleetResult:
        from assay.fleet._runners import DaskPool, LocalPool, Pool, run
        from assay.fleet._work import Job

        options: LoadOptions = {"details": details, "inline": False, "threads": 1}
        pool: Pool
        if self._scheduler is None:
            pool = LocalPool(max(1, min(self._workers, len(self._members))))
            options["threads"] = self._workers // pool.size
        else:
            pool = DaskPool(self._scheduler)
        options.update(self._options)
        with contextlib.closing(pool):
            return FleetResult(run(pool, Job(ask, options), self._members), judges)

    def __repr__(self) -> str:
        return f"<assay fleet of {len(self._members):,} traces>"
