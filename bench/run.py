"""Measures Assay as ratios to peers in the same run, and prints a table in Markdown."""

import argparse
import gzip
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import capture_cost
import causal_inputs
import inputs
import perf_inputs
import perfetto_inputs
import python_cost
import recorder_data
import recorder_inputs
import replay_cost
import scale
import served
import viewer_cost

BUILD = Path(__file__).resolve().parents[1] / "build"
ASSAY = BUILD / "bin/assay"
KATRA_PEER = BUILD / "interop/release/katra-peer"
HTA = [BUILD / "hta/bin/python", Path(__file__).with_name("hta_peer.py")]
KINETO = inputs.SHARED.parent / "corpus/public/chrome-json/kineto-diff-control.json.gz"
PARTS = ["json", "perfetto", "perf", "rtos", "causes", "gpu", "capture", "replay", "python", "viewer", "scale"]

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Row:
    measure: str
    trace: Path
    ours: float
    theirs: float
    unit: str
    target: float | None

    def cells(self) -> list[str]:
        ratio = self.ours / self.theirs
        verdict = "" if self.target is None else f"≤ {self.target:g}: {'met' if ratio <= self.target else 'MISSED'}"
        figures = [f"{figure:,.0f} {self.unit}" for figure in (self.ours, self.theirs)]
        return [self.measure, self.trace.name, *figures, f"{ratio:.{3 if ratio < 0.05 else 2}f}", verdict]


class Bench:
    def __init__(self, rounds: int, scratch: Path) -> None:
        self.rounds = rounds
        self.scratch = scratch

    @staticmethod
    def milliseconds(command: Command, runs: int = 3, statuses: Sequence[int] = (0,)) -> float:
        """The fastest of `runs` whole processes, as the baseline is the best of three passes."""

        def once() -> float:
            start = time.perf_counter()
            status = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode
            if status not in statuses:
                raise subprocess.CalledProcessError(status, command)
            return 1000 * (time.perf_counter() - start)

        return fastest(once, runs)

    def compare(self, ours: Command, theirs: Callable[[], float]) -> tuple[float, float]:
        """The round with the median ratio. A shared machine drifts, so only neighbouring times are compared."""
        rounds = [(self.milliseconds(ours), theirs()) for _ in range(self.rounds)]
        return sorted(rounds, key=lambda times: times[0] / times[1])[len(rounds) // 2]

    def peak_of(self, command: Command) -> float:
        report = self.scratch / "peak"
        self.milliseconds(["time", "-f", "%M", "-o", report, *command], runs=1)
        return int(report.read_text()) * 1024 / 1e6

    def peak_megabytes(self, trace: Path) -> float:
        return self.peak_of([ASSAY, "summary", trace])

    @staticmethod
    def baseline_milliseconds(trace: Path) -> float:
        output = subprocess.run([BUILD / "bin/simdjson_pass", trace], capture_output=True, check=True).stdout
        return 1000 * float(output.split()[0])

    def headline(self, trace: Path) -> Iterator[Row]:
        baseline = partial(self.baseline_milliseconds, trace)
        yield Row("Time of `summary` / baseline", trace, *self.compare([ASSAY, trace], baseline), "ms", 0.5)
        yield Row("Peak memory / file size", trace, self.peak_megabytes(trace), trace.stat().st_size / 1e6, "MB", 0.5)
        alone = partial(self.milliseconds, [ASSAY, trace, "--threads=1"])
        yield Row("Time of `summary` on two threads / on one", trace, *self.compare([ASSAY, trace], alone), "ms", 0.525)
        load: Command = [ASSAY, "verify", trace]
        times = self.compare([ASSAY, "diff", trace, trace], lambda: 2 * self.milliseconds(load, statuses=(0, 1)))
        yield Row("Time of `diff` / loading both", trace, *times, "ms", 1.2)
        queries = inputs.SHARED / "queries.sql"
        if queries.exists() and trace.name == "kineto.json":
            times = self.compare([ASSAY, "query", trace, "-f", queries], baseline)
            yield Row("Load and five queries / baseline", trace, *times, "ms", 2)
            asking = python_cost.queries(trace, queries, self.rounds)
            yield Row("Five queries, once loaded / baseline", trace, asking, baseline(), "ms", 0.25)

    def compressed(self, trace: Path) -> Iterator[Row]:
        packed = self.scratch / f"{trace.name}.gz"
        with trace.open("rb") as plain, gzip.open(packed, "wb", compresslevel=6) as output:
            shutil.copyfileobj(plain, output)
        peers = [["igzip", "-dc", str(packed)], ["libdeflate-gunzip", "-c", str(packed)]]
        times = self.compare([ASSAY, packed], lambda: min(map(self.milliseconds, peers)))
        yield Row("Time on gzip / fastest inflate alone", trace, *times, "ms", 1.2)
        yield from self.stored(trace, packed)

    def stored(self, trace: Path, packed: Path) -> Iterator[Row]:
        folder = self.scratch / "trace.assay"
        size = json_from([ASSAY, "convert", trace, "-o", folder, "--format", "json"])["bytes"]
        times = self.compare([ASSAY, folder], partial(self.milliseconds, [ASSAY, trace]))
        yield Row("Time on the stored form / on JSON", trace, *times, "ms", 0.33)
        yield Row("Size of the stored form / of gzip", trace, size / 1e3, packed.stat().st_size / 1e3, "kB", 1)

    def growth(self, trace: Path, tenth: Path) -> Iterator[Row]:
        # Generated sizes are approximate, so the smaller file's figures are scaled to exactly a tenth.
        scale = trace.stat().st_size / tenth.stat().st_size / 10
        large, small = self.compare([ASSAY, trace], partial(self.milliseconds, [ASSAY, tenth]))
        yield Row("Time / time on a tenth", trace, large, small * scale, "ms", 12)
        yield Row(
            "Memory / memory on a tenth",
            trace,
            self.peak_megabytes(trace),
            self.peak_megabytes(tenth) * scale,
            "MB",
            12,
        )

    def small(self, trace: Path) -> Iterator[Row]:
        times = self.compare([ASSAY, trace], lambda: self.milliseconds(["cat", trace]) + 20)
        yield Row("Time on 1 MB / (`cat` + 20 ms)", trace, *times, "ms", 1)

    @staticmethod
    def slices_in(trace: Path) -> int:
        return int(json_from([ASSAY, trace, "--format", "json"])["counts"]["slices"])

    def protobuf(self, operators: Path) -> Iterator[Row]:
        # Both have as many slices, so that the cost of starting weighs the same.
        trace, slices = self.scratch / "calls.pftrace", self.slices_in(operators)
        perfetto_inputs.generate(trace, slices)
        check_agreement("slices", {"slices": self.slices_in(trace)}, {"slices": slices})
        ours, theirs = self.compare([ASSAY, trace], partial(self.milliseconds, [ASSAY, operators]))
        yield Row(f"Time a slice / on {operators.name}", trace, 1e6 * ours / slices, 1e6 * theirs / slices, "ns", 1)
        ours, theirs = (1e6 * self.peak_megabytes(each) / slices for each in (trace, operators))
        yield Row(f"Peak memory a slice / on {operators.name}", trace, ours, theirs, "B", 1)

    @staticmethod
    def check_same_samples(recording: Path, one_line_each: Command) -> None:
        """A peer that gave up early would look fast."""
        ours = json_from([ASSAY, recording, "--format", "json"])["counts"]["samples"]
        theirs = subprocess.run(one_line_each, capture_output=True, check=True).stdout.count(b"\n")
        if ours != theirs:
            raise ValueError(f"{recording.name}: Assay has {ours} samples, and perf has {theirs}")

    def profile(self, recording: Path, *perf_options: str) -> Iterator[Row]:
        # perf is spared its slowest part, asking addr2line for inlined frames. Assay finds them.
        ours: Command = [ASSAY, "flame", "--folded", recording]
        theirs: Command = ["--no-inline", "-i", recording, *perf_options]
        self.check_same_samples(recording, ["perf", "script", "-G", "-F", "tid", *theirs])
        times = self.compare(ours, partial(self.milliseconds, ["perf", "script", *theirs], runs=1))
        yield Row("Time of `flame --folded` / `perf script`", recording, *times, "ms", 0.1)
        peaks = self.peak_of(ours), self.peak_of(["perf", "report", "--stdio", *theirs])
        yield Row("Peak memory / `perf report`", recording, *peaks, "MB", 1)

    def profiles(self, samples: int) -> Iterator[Row]:
        workload = BUILD / "bin/workload"
        os.environ["HOME"] = str(self.scratch)  # For perf's build-id cache.
        for name, call_graph in (("fp.data", "fp"), ("dwarf.data", "dwarf,2048")):
            try:
                perf_inputs.record(self.scratch / name, workload, samples, call_graph)
            except subprocess.CalledProcessError as error:
                print(f"{name} is left out, as perf cannot record here: {error.stderr}", file=sys.stderr)
                continue
            yield from self.profile(self.scratch / name)
        perf_inputs.generate_spe(self.scratch / "spe.data", workload, samples * 10 // 3)
        yield from self.profile(self.scratch / "spe.data", "--itrace=i1i")

    @staticmethod
    def records_in(trace: Path) -> int:
        report = subprocess.run([ASSAY, "verify", trace, "--format", "json"], capture_output=True).stdout
        return int(json.loads(report)["ledger"]["records"]["imported"])

    def time_an_event(self, command: str, trace: Path, calls: Path) -> Row:
        ours, theirs = self.compare([ASSAY, command, trace], partial(self.milliseconds, [ASSAY, calls]))
        times = 1e6 * ours / self.records_in(trace), 1e6 * theirs / self.records_in(calls)
        return Row(f"Time an event of `{command}` / of `summary` on {calls.name}", trace, *times, "ns", 1)

    def zones(self) -> Iterator[Row]:
        trace = self.scratch / "zones.pftrace"
        for each in capture_cost.measure(BUILD / "bin", trace, bursts=10 * self.rounds):
            yield Row(each.measure, trace, each.ours_ns, each.theirs_ns, "ns", each.target)

    def replay(self, calls: int) -> Iterator[Row]:
        for name, trace, ours, theirs, target in replay_cost.measure(self.scratch, calls):
            yield Row(name, trace, ours, theirs, "ms", target)

    def python(self, operators: Path, traces: int) -> Iterator[Row]:
        moving, loading = python_cost.to_polars(operators, self.rounds)
        yield Row("Time to Polars / to load", operators, moving, loading, "ms", 1)
        folder = self.scratch / "fleet"
        python_cost.make_fleet(folder, traces)
        for question in ("summary", "query"):
            one, two = (python_cost.ask(folder / "*", question, workers) for workers in (1, 2))
            yield Row(f"Time of a fleet's {question}, two workers / one", folder, two.ms, one.ms, "ms", 0.59)
        tenth = python_cost.ask(folder / "*0.json", "query", 2)
        yield Row("Peak memory of a fleet / of a tenth", folder, two.megabytes, tenth.megabytes, "MB", 1.1)

    def viewer(self, slices: int, others: Sequence[Path]) -> Iterator[Row]:
        large, small = self.scratch / "nested.json", self.scratch / "hundredth.json"
        viewer_cost.generate(large, slices)
        viewer_cost.generate(small, slices // 100)
        with served.chromium() as browser:
            for trace in (large, *others):
                paint = partial(viewer_cost.first_paint, ASSAY, trace, browser)
                summary, painted = self.compare([ASSAY, trace], partial(fastest, paint, min(self.rounds, 3)))
                yield Row("Time to first paint / `summary`", trace, painted, summary, "ms", 1.5)
            with served.serve(ASSAY, [large]) as ours, served.serve(ASSAY, [small]) as theirs:
                zooms = viewer_cost.compare_zooms(ours, theirs, self.rounds)
                (spent, _), (against, _) = max(zooms, key=lambda zoom: zoom[0][0] / zoom[1][0])
                yield Row("A viewport at its worst zoom / on a hundredth", large, spent, against, "µs", 2)
                yield Row("The slowest viewport / a 60 Hz frame", large, max(zooms)[0][0], 1e6 / 60, "µs", 1)
                sizes = [max(zoom[side][1] for zoom in zooms) / 1e3 for side in (0, 1)]
                yield Row("The largest reply / on a hundredth", large, sizes[0], sizes[1], "kB", None)
                index = ours.json("overview", parts=1)["index_bytes"] / 1e3
                yield Row("Levels of detail / 40 B a slice", large, index, 40 * slices / 1e3, "kB", 0.25)
                yield Row("Memory of the tab / 200 MB", large, viewer_cost.tab_megabytes(ours, browser), 200, "MB", 1)

    def tenfold(self, count: int) -> Iterator[Row]:
        """For each shape and format, the command that grows the most."""
        for name, make in (scale.SHAPES | scale.FORMATS).items():
            large, small = self.scratch / name, self.scratch / f"tenth-{name}"
            make(large, count)
            make(small, count // 10)
            rows = []
            for command in ("summary", *scale.COMMANDS[name]):
                times = [
                    self.milliseconds([ASSAY, *command.split(), trace], runs=min(self.rounds, runs), statuses=(0, 3))
                    for trace, runs in ((large, 2), (small, 3))
                ]
                rows.append(Row(f"Time of `{command}` / on a tenth", large, times[0], times[1], "ms", 15))
            yield max(rows, key=lambda row: row.ours / row.theirs)

    def piped(self, trace: Path) -> Iterator[Row]:
        cap = 4 * 10**9
        size = 33 * trace.stat().st_size
        peaks = [
            scale.piped([ASSAY, command, "-"], scale.repeated(trace, size), cap)
            for command in ("summary", "verify", "top")
        ]
        yield Row(f"Peak memory on {size / 1e9:.1f} GB in a pipe / 4 GB", trace, max(peaks), cap / 1e6, "MB", 1)

    def scheduling(self, events: int, calls: Path) -> Iterator[Row]:
        stream = self.scratch / "stream.psf"
        recorder_inputs.generate_stream(stream, events)
        yield self.time_an_event("sched", stream, calls)
        peak = 1e6 * self.peak_of([ASSAY, "sched", stream]) / events
        yield Row("Peak memory an event of `sched` / 100 B", stream, peak, 100, "B", 1)

    def search(self, megabytes: int) -> Iterator[Row]:
        dump, pattern = self.scratch / "ram.bin", self.scratch / "marker"
        recorder_inputs.generate_dump(dump, megabytes)
        pattern.write_bytes(recorder_data.SNAPSHOT_MARKER)
        grep: Command = ["env", "LC_ALL=C", "grep", "-caFf", pattern, dump]
        times = self.compare([ASSAY, dump], partial(self.milliseconds, grep))
        yield Row("Time to find a snapshot / `grep -c`", dump, *times, "ms", 1.2)

    def paths(self, nodes: int, calls: Path) -> Iterator[Row]:
        katra, flows = self.scratch / "graph.katra", self.scratch / "flows.json"
        for trace, generate in ((katra, causal_inputs.generate_katra), (flows, causal_inputs.generate_flows)):
            generate(trace, nodes)
            times = self.compare([ASSAY, "critical-path", trace], partial(self.milliseconds, [ASSAY, trace]))
            yield Row("Time of `critical-path`, with its load / `summary`", trace, *times, "ms", 2)
        yield self.time_an_event("verify", katra, calls)

    def katra(self, nodes: int) -> Iterator[Row]:
        trace = self.scratch / "graph.katra"
        causal_inputs.generate_katra(trace, nodes)
        ours: Command = [ASSAY, "verify", trace]
        theirs: Command = [KATRA_PEER, "verify", trace]
        check_agreement("event_count", json_from([*ours, "--format", "json"]), json_from(theirs))
        times = self.compare(ours, partial(self.milliseconds, theirs, runs=1))
        yield Row("Time of `verify` / Katra's", trace, *times, "ms", 0.5)

    def gpu(self, trace: Path) -> Iterator[Row]:
        ours: Command = [ASSAY, "gpu", trace]
        [device] = json_from([*ours, "--format", "json"])["devices"]
        theirs = json_from([*HTA, trace])
        for key in ("span_ns", "compute_ns", "idle_ns", "hidden_share"):
            check_agreement(key, device, theirs, tolerance=0.01)
        times = self.compare(ours, lambda: 1000 * float(json_from([*HTA, trace])["seconds"]))
        yield Row("Time of `gpu` / HolisticTraceAnalysis", trace, *times, "ms", 0.033)


def fastest(measure: Callable[[], float], runs: int) -> float:
    return min(measure() for _ in range(runs))


def json_from(command: Command) -> Any:
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def check_agreement(key: str, ours: dict[str, float], theirs: dict[str, float], tolerance: float = 0) -> None:
    if not math.isclose(ours[key], theirs[key], rel_tol=tolerance):
        raise ValueError(f"{key}: Assay has {ours[key]}, and its peer {theirs[key]}")


def measure(bench: Bench, options: argparse.Namespace) -> Iterator[Row]:
    use_shared = inputs.SHARED.is_dir() and not options.generated
    parts = ["json"] if options.traces else [options.only] if options.only else PARTS

    def named(*stems: str) -> Path:
        traces = inputs.prepare(options.cache, options.megabytes, use_shared)
        return next(trace for trace in traces if trace.stem in stems)

    calls = partial(named, "calls", "functions")
    if "perfetto" in parts:
        yield from bench.protobuf(named("kineto", "operators"))
    if "perf" in parts:
        yield from bench.profiles(options.samples)
    if "rtos" in parts:
        yield from bench.scheduling(options.events, calls())
        yield from bench.search(options.megabytes * 10 // 3)
    if "causes" in parts:
        yield from bench.paths(options.events, calls())
    if "gpu" in parts and use_shared:
        yield from bench.gpu(KINETO)
    if "capture" in parts:
        yield from bench.zones()
    if "replay" in parts:
        yield from bench.replay(calls=options.events // 10)
    if "python" in parts:
        yield from bench.python(named("kineto", "operators"), traces=max(10, options.events // 10_000))
    if "viewer" in parts:
        yield from bench.viewer(options.events, [named("kineto", "operators")])
    if "scale" in parts:
        yield from bench.tenfold(options.events // 10)
        yield from bench.piped(named("kineto", "operators"))
    if "interop" in parts:
        yield from bench.katra(options.events // 4)
    if "json" in parts:
        yield from measure_json(bench, options, use_shared)


def measure_json(bench: Bench, options: argparse.Namespace, use_shared: bool) -> Iterator[Row]:
    traces: list[Path] = options.traces or inputs.prepare(options.cache, options.megabytes, use_shared)
    for trace in traces:
        yield from bench.headline(trace)
        yield from bench.compressed(trace)
    if options.traces:
        return
    for trace, tenth in zip(traces, inputs.prepare(options.cache, options.megabytes // 10, use_shared), strict=True):
        yield from bench.growth(trace, tenth)
    for trace in inputs.prepare(options.cache, 1, use_shared=False):
        yield from bench.small(trace)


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
