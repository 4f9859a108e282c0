"""Chrome JSON: the headline, compressed and stored traces, and growth."""

import gzip
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import inputs
import python_cost
from harness import ASSAY, BUILD, Bench, Command, Row, json_from


def baseline_milliseconds(trace: Path) -> float:
    output = subprocess.run([BUILD / "bin/simdjson_pass", trace], capture_output=True, check=True).stdout
    return 1000 * float(output.split()[0])


def headline(bench: Bench, trace: Path) -> Iterator[Row]:
    baseline = partial(baseline_milliseconds, trace)
    yield Row("Time of `summary` / baseline", trace, *bench.compare([ASSAY, trace], baseline), "ms", 0.5)
    yield Row("Peak memory / file size", trace, bench.peak_megabytes(trace), trace.stat().st_size / 1e6, "MB", 0.5)
    alone = partial(bench.milliseconds, [ASSAY, trace, "--threads=1"])
    yield Row("Time of `summary` on two threads / on one", trace, *bench.compare([ASSAY, trace], alone), "ms", 0.525)
    load: Command = [ASSAY, "verify", trace]
    times = bench.compare([ASSAY, "diff", trace, trace], lambda: 2 * bench.milliseconds(load, statuses=(0, 1)))
    yield Row("Time of `diff` / loading both", trace, *times, "ms", 1.2)
    queries = inputs.SHARED / "queries.sql"
    if queries.exists() and trace.name == "kineto.json":
        times = bench.compare([ASSAY, "query", trace, "-f", queries], baseline)
        yield Row("Load and five queries / baseline", trace, *times, "ms", 2)
        asking = python_cost.queries(trace, queries, bench.rounds)
        yield Row("Five queries, once loaded / baseline", trace, asking, baseline(), "ms", 0.25)


def compressed(bench: Bench, trace: Path) -> Iterator[Row]:
    packed = bench.scratch / f"{trace.name}.gz"
    with trace.open("rb") as plain, gzip.open(packed, "wb", compresslevel=6) as output:
        shutil.copyfileobj(plain, output)
    peers = [["igzip", "-dc", str(packed)], ["libdeflate-gunzip", "-c", str(packed)]]
    times = bench.compare([ASSAY, packed], lambda: min(map(bench.milliseconds, peers)))
    yield Row("Time on gzip / fastest inflate alone", trace, *times, "ms", 1.2)
    yield from stored(bench, trace, packed)


def stored(bench: Bench, trace: Path, packed: Path) -> Iterator[Row]:
    folder = bench.scratch / "trace.assay"
    size = json_from([ASSAY, "convert", trace, "-o", folder, "--format", "json"])["bytes"]
    times = bench.compare([ASSAY, folder], partial(bench.milliseconds, [ASSAY, trace]))
    yield Row("Time on the stored form / on JSON", trace, *times, "ms", 0.33)
    yield Row("Size of the stored form / of gzip", trace, size / 1e3, packed.stat().st_size / 1e3, "kB", 1)


def growth(bench: Bench, trace: Path, tenth: Path) -> Iterator[Row]:
    # Generated sizes are approximate, so the smaller file's figures are scaled to exactly a tenth.
    scale = trace.stat().st_size / tenth.stat().st_size / 10
    large, small = bench.compare([ASSAY, trace], partial(bench.milliseconds, [ASSAY, tenth]))
    yield Row("Time / time on a tenth", trace, large, small * scale, "ms", 12)
    yield Row(
        "Memory / memory on a tenth",
        trace,
        bench.peak_megabytes(trace),
        bench.peak_megabytes(tenth) * scale,
        "MB",
        12,
    )


def small(bench: Bench, trace: Path) -> Iterator[Row]:
    times = bench.compare([ASSAY, trace], lambda: bench.milliseconds(["cat", trace]) + 20)
    yield Row("Time on 1 MB / (`cat` + 20 ms)", trace, *times, "ms", 1)
