"""Measures Assay as ratios to peers in the same run, and prints a table in Markdown."""

import argparse
import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import inputs
import rows_of_formats
import rows_of_interfaces
import rows_of_json
import rows_of_scale
from harness import BUILD, Bench, Row

KINETO = inputs.SHARED.parent / "corpus/public/chrome-json/kineto-diff-control.json.gz"
PARTS = ["json", "perfetto", "perf", "rtos", "causes", "gpu", "capture", "replay", "python", "viewer", "scale"]


def measure(bench: Bench, options: argparse.Namespace) -> Iterator[Row]:
    use_shared = inputs.SHARED.is_dir() and not options.generated
    parts = ["json"] if options.traces else [options.only] if options.only else PARTS

    def named(*stems: str) -> Path:
        traces = inputs.prepare(options.cache, options.megabytes, use_shared)
        return next(trace for trace in traces if trace.stem in stems)

    calls = partial(named, "calls", "functions")
    if "perfetto" in parts:
        yield from rows_of_formats.protobuf(bench, named("kineto", "operators"))
    if "perf" in parts:
        yield from rows_of_formats.profiles(bench, options.samples)
    if "rtos" in parts:
        yield from rows_of_formats.scheduling(bench, options.events, calls())
        yield from rows_of_formats.search(bench, options.megabytes * 10 // 3)
    if "causes" in parts:
        yield from rows_of_formats.paths(bench, options.events, calls())
    if "gpu" in parts and use_shared:
        yield from rows_of_formats.gpu(bench, KINETO)
    if "capture" in parts:
        yield from rows_of_interfaces.zones(bench)
    if "replay" in parts:
        yield from rows_of_formats.replay(bench, calls=options.events // 10)
    if "python" in parts:
        yield from rows_of_interfaces.python(
            bench, named("kineto", "operators"), traces=max(10, options.events // 10_000)
        )
    if "viewer" in parts:
        yield from rows_of_interfaces.viewer(bench, options.events, [named("kineto", "operators")])
    if "scale" in parts:
        yield from rows_of_scale.tenfold(bench, options.events // 10)
        yield from rows_of_scale.piped(bench, named("kineto", "operators"))
    if "interop" in parts:
        yield from rows_of_formats.katra(bench, options.events // 4)
    if "json" in parts:
        yield from measure_json(bench, options, use_shared)


def measure_json(bench: Bench, options: argparse.Namespace, use_shared: bool) -> Iterator[Row]:
    traces: list[Path] = options.traces or inputs.prepare(options.cache, options.megabytes, use_shared)
    for trace in traces:
        yield from rows_of_json.headline(bench, trace)
        yield from rows_of_json.compressed(bench, trace)
    if options.traces:
        return
    for trace, tenth in zip(traces, inputs.prepare(options.cache, options.megabytes // 10, use_shared), strict=True):
        yield from rows_of_json.growth(bench, trace, tenth)
    for trace in inputs.prepare(options.cache, 1, use_shared=False):
        yield from rows_of_json.small(bench, trace)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", nargs="*", type=Path, help="plain, valid JSON with a traceEvents key")
    parser.add_argument("--megabytes", type=int, default=300, help="of each made trace; at least 10")
    parser.add_argument("--samples", type=int, default=300_000, help="in each recording that perf makes")
    parser.add_argument("--events", type=int, default=10_000_000, help="in the RTOS stream, each graph and the viewer")
    parser.add_argument("--only", choices=[*PARTS, "interop"])
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--generated", action="store_true", help="do not use ../shared")
    parser.add_argument("--cache", type=Path, default=BUILD / "bench-inputs")
    options = parser.parse_args()
    # The targets are for two cores.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])

    with tempfile.TemporaryDirectory() as scratch:
        rows = list(measure(Bench(options.rounds, Path(scratch)), options))
    order = list(dict.fromkeys(row.measure for row in rows))
    print("| Measure | Trace | Assay | Against | Ratio | Target |\n|---|---|--:|--:|--:|---|")
    for row in sorted(rows, key=lambda row: order.index(row.measure)):
        print(f"| {' | '.join(row.cells())} |")


if __name__ == "__main__":
    main()
