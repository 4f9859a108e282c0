"""Which trace differs from the others, and in what."""

import collections
import functools
import statistics
from collections.abc import Iterator, Mapping

import pyarrow

from assay import _core
from assay.fleet._columns import CAVEAT, ERROR, TRACE, error_row
from assay.fleet._result import FleetResult
from assay.fleet._work import Outcome, Piece

FEWEST_TRACES = 3
CUTOFF = 5  # In robust standard deviations.
SMALLEST_SHARE = 0.01  # Of a typical trace's total.
MAD_TO_DEVIATION = 1.4826
TOTAL = "(total)"

SelfTimes = Mapping[str, int]  # By trace. A trace that lacks the name has 0.


def centre_and_spread(times: SelfTimes, count: int) -> tuple[int, float]:
    if 2 * len(times) < count:
        return 0, 0
    values = [*times.values(), *[0] * (count - len(times))]
    centre = round(statistics.median(values))
    return centre, MAD_TO_DEVIATION * statistics.median(abs(value - centre) for value in values)


def strays(names: Mapping[str, SelfTimes], threshold: float) -> Iterator[tuple[str, str, int, int, float]]:
    """The trace, name, self time, typical self time and score of each."""
    traces = names[TOTAL]
    shapes = {name: centre_and_spread(times, len(traces)) for name, times in names.items()}
    smallest = max(SMALLEST_SHARE * shapes[TOTAL][0], 1)
    # Among a few traces, one name's spread is often small by luck, so none counts as steadier than most are.
    usual = statistics.median([spread / centre for centre, spread in shapes.values() if centre >= smallest] or [0])
    for name, times in names.items():
        centre, spread = shapes[name]
        scale = max(spread, usual * centre, threshold * centre / CUTOFF, smallest / CUTOFF)
        for trace in traces if centre > 0 else times:
            if abs(score := (times.get(trace, 0) - centre) / scale) >= CUTOFF:
                yield trace, name, times.get(trace, 0), centre, round(score, 1)


def find_outliers(top: FleetResult, threshold: float) -> FleetResult:
    comparable = functools.lru_cache(1 << 16)(_core.comparable_name)
    by_unit: dict[str, dict[str, collections.Counter[str]]] = {}
    caveats = {}
    for row in top:
        if row[ERROR] is None:
            unit = "weight" if row.get("self_weight") is not None else "ns"
            names = by_unit.setdefault(unit, collections.defaultdict(collections.Counter))
            for name in (TOTAL, comparable(row["name"] or "(unnamed)")):
                names[name][row[TRACE]] += int(row[f"self_{unit}"] or 0)
            caveats[row[TRACE]] = row[CAVEAT]

    unit = max(by_unit, key=lambda each: len(by_unit[each][TOTAL]), default="ns")
    compared = by_unit[unit][TOTAL] if by_unit else collections.Counter()
    errors = top.errors | {
        trace: "it has samples where most have slices, or the reverse" for trace in caveats if trace not in compared
    }
    if len(compared) < FEWEST_TRACES:
        errors |= dict.fromkeys(compared, f"unmeasurable: an outlier needs at least {FEWEST_TRACES} traces")
        compared.clear()

    found = sorted(strays(by_unit[unit], threshold), key=lambda row: -abs(row[2] - row[3])) if compared else []
    text, integer = pyarrow.large_string(), pyarrow.int64()
    schema = pyarrow.schema(
        [(TRACE, text), ("name", text)]
        + [(f"{figure}_{unit}", integer) for figure in ("self", "typical", "excess")]
        + [("score", pyarrow.float64()), (CAVEAT, text)]
    )
    cells = (
        (trace, name, own, typical, own - typical, score, caveats[trace]) for trace, name, own, typical, score in found
    )
    table = pyarrow.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in cells], schema)
    listed = set(table[TRACE].to_pylist())
    outcomes = [
        Outcome(trace, notes=[caveats[trace]] if caveats[trace] and trace not in listed else []) for trace in compared
    ]
    outcomes += [Outcome(trace, error=error) for trace, error in errors.items()]
    return FleetResult([Piece.of([table, *(error_row(*each) for each in errors.items())], outcomes)])
