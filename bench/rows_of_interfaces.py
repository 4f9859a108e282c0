"""The capture library, Python and the viewer."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import capture_cost
import python_cost
import served
import viewer_cost
from harness import ASSAY, BUILD, Bench, Row, fastest


def zones(bench: Bench) -> Iterator[Row]:
    trace = bench.scratch / "zones.pftrace"
    for each in capture_cost.measure(BUILD / "bin", trace, bursts=10 * bench.rounds):
        yield Row(each.measure, trace, each.ours_ns, each.theirs_ns, "ns", each.target)


def python(bench: Bench, operators: Path, traces: int) -> Iterator[Row]:
    moving, loading = python_cost.to_polars(operators, bench.rounds)
    yield Row("Time to Polars / to load", operators, moving, loading, "ms", 1)
    folder = bench.scratch / "fleet"
    python_cost.make_fleet(folder, traces)
    for question in ("summary", "query"):
        one, two = (python_cost.ask(folder / "*", question, workers) for workers in (1, 2))
        yield Row(f"Time of a fleet's {question}, two workers / one", folder, two.ms, one.ms, "ms", 0.59)
    tenth = python_cost.ask(folder / "*0.json", "query", 2)
    yield Row("Peak memory of a fleet / of a tenth", folder, two.megabytes, tenth.megabytes, "MB", 1.1)


def viewer(bench: Bench, slices: int, others: Sequence[Path]) -> Iterator[Row]:
    large, small = bench.scratch / "nested.json", bench.scratch / "hundredth.json"
    viewer_cost.generate(large, slices)
    viewer_cost.generate(small, slices // 100)
    with served.chromium() as browser:
        for trace in (large, *others):
            paint = partial(viewer_cost.first_paint, ASSAY, trace, browser)
            summary, painted = bench.compare([ASSAY, trace], partial(fastest, paint, min(bench.rounds, 3)))
            yield Row("Time to first paint / `summary`", trace, painted, summary, "ms", 1.5)
        with served.serve(ASSAY, [large]) as ours, served.serve(ASSAY, [small]) as theirs:
            zooms = viewer_cost.compare_zooms(ours, theirs, bench.rounds)
            (spent, _), (against, _) = max(zooms, key=lambda zoom: zoom[0][0] / zoom[1][0])
            yield Row("A viewport at its worst zoom / on a hundredth", large, spent, against, "µs", 2)
            yield Row("The slowest viewport / a 60 Hz frame", large, max(zooms)[0][0], 1e6 / 60, "µs", 1)
            sizes = [max(zoom[side][1] for zoom in zooms) / 1e3 for side in (0, 1)]
            yield Row("The largest reply / on a hundredth", large, sizes[0], sizes[1], "kB", None)
            index = ours.json("overview", parts=1)["index_bytes"] / 1e3
            yield Row("Levels of detail / 40 B a slice", large, index, 40 * slices / 1e3, "kB", 0.25)
            yield Row("Memory of the tab / 200 MB", large, viewer_cost.tab_megabytes(ours, browser), 200, "MB", 1)
