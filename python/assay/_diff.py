"""What got slower between two sets of runs."""

import os
from collections.abc import Iterable, Iterator
from typing import Literal, TypeAlias, Unpack

from assay import _core
from assay._flame import framed
from assay._options import Filters, Path, Weight, choose, most, to_filter
from assay._report import Report, warn_of_losses
from assay._trace import Trace, open

Runs: TypeAlias = Trace | Path | Iterable[Trace | Path]


class Comparison(Report):
    """The report of `diff`. Its verdict is fail if something got slower."""

    def __init__(self, comparison: _core.Diff, has_flame: bool) -> None:
        super().__init__(comparison.judge())
        self._comparison = comparison
        self._has_flame = has_flame and self.facts["comparable"]

    def to_svg(self) -> str:
        """The head's flame graph in the colours of change."""
        if not self._has_flame:
            raise _core.Error("a flame graph needs diff(..., flame=True), and traces with something in common")
        return self._comparison.svg()

    def _repr_html_(self) -> str:
        return super()._repr_html_() + (framed(self.to_svg()) if self._has_flame else "")


def each_run(runs: Runs) -> Iterator[Trace | Path]:
    return iter([runs] if isinstance(runs, Trace | str | os.PathLike) else runs)


def diff(
    base: Runs,
    head: Runs,
    *,
    by: Literal["name", "path"] = "name",
    threshold: float = 0.05,
    exact_names: bool = False,
    flame: bool = False,
    limit: int | None = None,
    weight: Weight = "period",
    inline: bool = False,
    **filters: Unpack[Filters],
) -> Comparison:
    """Compares self times, and says which changes are beyond noise. Paths are loaded one at a time."""
    key, counted = choose(_core.DiffKey, by), choose(_core.Weight, weight)
    comparison = _core.Diff(to_filter(filters), key, counted, threshold, exact_names, inline, flame, most(limit))
    for add, runs in ((comparison.add_base, base), (comparison.add_head, head)):
        for run in each_run(runs):
            add((run if isinstance(run, Trace) else open(run, details=False, inline=inline))._session)
    result = Comparison(comparison, flame)
    warn_of_losses(result._report, depth=1)
    return result
