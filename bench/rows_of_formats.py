"""The other formats, and the analyses that go with them."""

import json
import math
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import causal_inputs
import perf_inputs
import perfetto_inputs
import recorder_data
import recorder_inputs
import replay_cost
from harness import ASSAY, BUILD, Bench, Command, Row, json_from

KATRA_PEER = BUILD / "interop/release/katra-peer"
HTA = [BUILD / "hta/bin/python", Path(__file__).with_name("hta_peer.py")]


def check_agreement(key: str, ours: dict[str, float], theirs: dict[str, float], tolerance: float = 0) -> None:
    if not math.isclose(ours[key], theirs[key], rel_tol=tolerance):
        raise ValueError(f"{key}: Assay has {ours[key]}, and its peer {theirs[key]}")


def slices_in(trace: Path) -> int:
    return int(json_from([ASSAY, trace, "--format", "json"])["counts"]["slices"])


def protobuf(bench: Bench, operators: Path) -> Iterator[Row]:
    # Both have as many slices, so that the cost of starting weighs the same.
    trace, slices = bench.scratch / "calls.pftrace", slices_in(operators)
    perfetto_inputs.generate(trace, slices)
    check_agreement("slices", {"slices": slices_in(trace)}, {"slices": slices})
    ours, theirs = bench.compare([ASSAY, trace], partial(bench.milliseconds, [ASSAY, operators]))
    yield Row(f"Time a slice / on {operators.name}", trace, 1e6 * ours / slices, 1e6 * theirs / slices, "ns", 1)
    ours, theirs = (1e6 * bench.peak_megabytes(each) / slices for each in (trace, operators))
    yield Row(f"Peak memory a slice / on {operators.name}", trace, ours, theirs, "B", 1)


def check_same_samples(recording: Path, one_line_each: Command) -> None:
    """A peer that gave up early would look fast."""
    ours = json_from([ASSAY, recording, "--format", "json"])["counts"]["samples"]
    theirs = subprocess.run(one_line_each, capture_output=True, check=True).stdout.count(b"\n")
    if ours != theirs:
        raise ValueError(f"{recording.name}: Assay has {ours} samples, and perf has {theirs}")


def profile(bench: Bench, recording: Path, *perf_options: str) -> Iterator[Row]:
    # perf is spared its slowest part, asking addr2line for inlined frames. Assay finds them.
    ours: Command = [ASSAY, "flame", "--folded", recording]
    theirs: Command = ["--no-inline", "-i", recording, *perf_options]
    check_same_samples(recording, ["perf", "script", "-G", "-F", "tid", *theirs])
    times = bench.compare(ours, partial(bench.milliseconds, ["perf", "script", *theirs], runs=1))
    yield Row("Time of `flame --folded` / `perf script`", recording, *times, "ms", 0.1)
    peaks = bench.peak_of(ours), bench.peak_of(["perf", "report", "--stdio", *theirs])
    yield Row("Peak memory / `perf report`", recording, *peaks, "MB", 1)


def profiles(bench: Bench, samples: int) -> Iterator[Row]:
    workload = BUILD / "bin/workload"
    os.environ["HOME"] = str(bench.scratch)  # For perf's build-id cache.
    for name, call_graph in (("fp.data", "fp"), ("dwarf.data", "dwarf,2048")):
        try:
            perf_inputs.record(bench.scratch / name, workload, samples, call_graph)
        except subprocess.CalledProcessError as error:
            print(f"{name} is left out, as perf cannot record here: {error.stderr}", file=sys.stderr)
            continue
        yield from profile(bench, bench.scratch / name)
    perf_inputs.generate_spe(bench.scratch / "spe.data", workload, samples * 10 // 3)
    yield from profile(bench, bench.scratch / "spe.data", "--itrace=i1i")


def records_in(trace: Path) -> int:
    report = subprocess.run([ASSAY, "verify", trace, "--format", "json"], capture_output=True).stdout
    return int(json.loads(report)["ledger"]["records"]["imported"])


def time_an_event(bench: Bench, command: str, trace: Path, calls: Path) -> Row:
    ours, theirs = bench.compare([ASSAY, command, trace], partial(bench.milliseconds, [ASSAY, calls]))
    times = 1e6 * ours / records_in(trace), 1e6 * theirs / records_in(calls)
    return Row(f"Time an event of `{command}` / of `summary` on {calls.name}", trace, *times, "ns", 1)


def scheduling(bench: Bench, events: int, calls: Path) -> Iterator[Row]:
    stream = bench.scratch / "stream.psf"
    recorder_inputs.generate_stream(stream, events)
    yield time_an_event(bench, "sched", stream, calls)
    peak = 1e6 * bench.peak_of([ASSAY, "sched", stream]) / events
    yield Row("Peak memory an event of `sched` / 100 B", stream, peak, 100, "B", 1)


def search(bench: Bench, megabytes: int) -> Iterator[Row]:
    dump, pattern = bench.scratch / "ram.bin", bench.scratch / "marker"
    recorder_inputs.generate_dump(dump, megabytes)
    pattern.write_bytes(recorder_data.SNAPSHOT_MARKER)
    grep: Command = ["env", "LC_ALL=C", "grep", "-caFf", pattern, dump]
    times = bench.compare([ASSAY, dump], partial(bench.milliseconds, grep))
    yield Row("Time to find a snapshot / `grep -c`", dump, *times, "ms", 1.2)


def paths(bench: Bench, nodes: int, calls: Path) -> Iterator[Row]:
    katra, flows = bench.scratch / "graph.katra", bench.scratch / "flows.json"
    for trace, generate in ((katra, causal_inputs.generate_katra), (flows, causal_inputs.generate_flows)):
        generate(trace, nodes)
        times = bench.compare([ASSAY, "critical-path", trace], partial(bench.milliseconds, [ASSAY, trace]))
        yield Row("Time of `critical-path`, with its load / `summary`", trace, *times, "ms", 2)
    yield time_an_event(bench, "verify", katra, calls)


def katra(bench: Bench, nodes: int) -> Iterator[Row]:
    trace = bench.scratch / "graph.katra"
    causal_inputs.generate_katra(trace, nodes)
    ours: Command = [ASSAY, "verify", trace]
    theirs: Command = [KATRA_PEER, "verify", trace]
    check_agreement("event_count", json_from([*ours, "--format", "json"]), json_from(theirs))
    times = bench.compare(ours, partial(bench.milliseconds, theirs, runs=1))
    yield Row("Time of `verify` / Katra's", trace, *times, "ms", 0.5)


def gpu(bench: Bench, trace: Path) -> Iterator[Row]:
    ours: Command = [ASSAY, "gpu", trace]
    [device] = json_from([*ours, "--format", "json"])["devices"]
    theirs = json_from([*HTA, trace])
    for key in ("span_ns", "compute_ns", "idle_ns", "hidden_share"):
        check_agreement(key, device, theirs, tolerance=0.01)
    times = bench.compare(ours, lambda: 1000 * float(json_from([*HTA, trace])["seconds"]))
    yield Row("Time of `gpu` / HolisticTraceAnalysis", trace, *times, "ms", 0.033)


def replay(bench: Bench, calls: int) -> Iterator[Row]:
    for name, trace, ours, theirs, target in replay_cost.measure(bench.scratch, calls):
        yield Row(name, trace, ours, theirs, "ms", target)
