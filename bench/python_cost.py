"""What the Python package costs: a table's way to Polars, queries, and fleets."""

import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import inputs

PACKAGE = Path(__file__).resolve().parents[1] / "build/python"
SMALL_TRACE_BYTES = 500_000

TO_POLARS = """
import sys, time, assay, polars
start = time.perf_counter()
trace = assay.open(sys.argv[1])
loaded = time.perf_counter()
frame = trace.table("slice").to_polars()
print(1000 * (time.perf_counter() - loaded), 1000 * (loaded - start))
assert frame.height == trace.summary()["counts"]["slices"]
"""

QUERIES = """
import pathlib, sys, time, assay
trace, sql = assay.open(sys.argv[1]), pathlib.Path(sys.argv[2]).read_text()
for _ in range(1 + int(sys.argv[3])):
    start = time.perf_counter()
    trace.query(sql)
    print(1000 * (time.perf_counter() - start))
"""

ASK = """
import resource, sys, time, assay, fsspec, loky, pyarrow
start = time.perf_counter()
fleet = assay.Fleet(sys.argv[1], workers=int(sys.argv[3]))
sql = "select name, count(*), sum(dur) from slice group by name"
result = fleet.query(sql) if sys.argv[2] == "query" else fleet.summary()
peak = sum(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
print(1000 * (time.perf_counter() - start), peak * 1024 / 1e6)
assert len(result) >= result.traces > 0 and not result.errors
"""


class Cost(NamedTuple):
    ms: float
    megabytes: float  # The caller's peak and the largest worker's.


def run(script: str, *words: str | Path) -> list[float]:
    environment = os.environ | {"PYTHONPATH": str(PACKAGE)}
    output = subprocess.run([sys.executable, "-c", script, *words], env=environment, stdout=subprocess.PIPE, check=True)
    return [float(word) for word in output.stdout.split()]


def to_polars(trace: Path, rounds: int) -> list[float]:
    """The time of all slices to Polars and that of their load, in the round with the median ratio."""
    return sorted((run(TO_POLARS, trace) for _ in range(rounds)), key=lambda times: times[0] / times[1])[rounds // 2]


def make_fleet(folder: Path, traces: int) -> None:
    folder.mkdir()
    first = folder / "run-0.json"
    inputs.generate(first, inputs.operators, SMALL_TRACE_BYTES)
    for number in range(1, traces):
        (folder / f"run-{number}.json").hardlink_to(first)


def ask(pattern: Path, question: str, workers: int) -> Cost:
    return Cost(*run(ASK, pattern, question, str(workers)))


def queries(trace: Path, script: Path, rounds: int) -> float:
    """The median time of a script once it has run, and so has started DuckDB and decoded the arguments."""
    return statistics.median(run(QUERIES, trace, script, str(rounds))[1:])
