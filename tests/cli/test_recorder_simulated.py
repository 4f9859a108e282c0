"""Every container against the simulated kernel's own account of its run."""

from collections import Counter
from itertools import pairwise

import pytest
from recorder_data import Psf, intel_hex, s_records
from simulated import running, simulate, snapshot_of

RUNS = "select ts, name from sched join thread using (utid) order by sched.id"
INSTANCES = """select name, ready_ts, i.start_ts, i.end_ts, execution_dur from task_instance i join thread using (utid)
               where role = 'task'"""

CONTAINERS = {
    "stream": lambda kernel: Psf().stream(kernel.events),
    "format 10, big-endian": lambda kernel: Psf(10, ">").stream(kernel.events),
    "format 12, counting down": lambda kernel: Psf(12, timer=2).stream(kernel.events),
    "64 bits": lambda kernel: Psf(word=8).stream(kernel.events),
    "tick timer, up": lambda kernel: Psf(timer=3, period=1000).stream(kernel.events),
    "tick timer, down": lambda kernel: Psf(13, timer=4, period=1000).stream(kernel.events),
    "custom timer, up": lambda kernel: Psf(timer=5, period=50_000).stream(kernel.events),
    "custom timer, down": lambda kernel: Psf(timer=6, period=50_000).stream(kernel.events),
    "ring": lambda kernel: Psf().ring(kernel.events, 100_000, kernel.table()),
    "snapshot": lambda kernel: snapshot_of(kernel).file(),
    "minor 2": lambda kernel: snapshot_of(kernel, minor=2).file(),
    "minor 5, big-endian": lambda kernel: snapshot_of(kernel, minor=5, order=">", has_wide_handles=True).file(),
    "Intel HEX": lambda kernel: intel_hex(bytes(60_000) + snapshot_of(kernel).file()),
    "S-records": lambda kernel: s_records(b"odd" + Psf().ring(kernel.events, 70_000, kernel.table())),
}


def nearest_ranks(values):
    values = sorted(values)
    return [values[0], values[(len(values) - 1) // 2], values[-1 - len(values) // 100], values[-1]]


def figures(row, prefix):
    return [row[f"{prefix}{key}_ns"] for key in ("min", "p50", "p99", "max")]


@pytest.mark.parametrize(("seed", "container"), list(enumerate(CONTAINERS)))
def test_what_happened(assay, seed, container):
    kernel = simulate(seed)
    truth, trace = kernel.truth, assay.file(CONTAINERS[container](kernel))
    assert assay.judge(trace) == ("pass", {})
    assert assay.rows(trace, RUNS) == truth.runs
    assert assay.rows(trace, INSTANCES) == truth.instances
    assert assay.rows(trace, "select ts, message from log") == truth.messages

    report = assay.json("sched", trace)
    assert Counter({row["name"]: row["running_ns"] for row in report["rows"]}) == truth.running
    keys = ("ts_ns", "end_ns", "object", "waiter", "holder")
    inversions = [tuple(row[key] for key in keys) for row in report["inversions"] if row["acquired"]]
    assert sorted(inversions) == sorted(truth.inversions)
    waits = Counter()
    for task, name, duration in truth.waits:
        waits[task, name] += duration
    assert Counter({(row["task"], row["object"]): row["total_ns"] for row in report["blocking"]}) == waits
    assert report["queues"][0]["max_fill"] == truth.peaks["Samples"]
    assert report["heaps"][0]["peak_bytes"] == truth.peaks["heap"]


def test_the_figures_of_each_task(assay):
    kernel = simulate(1, 20_000)
    report = assay.json("sched", Psf().stream(kernel.events))
    assert {row["object"]: row["inherited"] for row in report["inversions"]} == {"Bus": True, "Flash": False}
    tasks = [row for row in report["rows"] if row["kind"] == "task"]
    assert len(tasks) == 11
    for row in tasks:
        instances = [each[1:] for each in kernel.truth.instances if each[0] == row["name"]]
        responses = {ready: end - ready for ready, _, end, _ in instances}
        periods = [later[0] - earlier[0] for earlier, later in pairwise(instances[1:])]
        assert row["instances"] == len(instances)
        assert figures(row, "execution_") == nearest_ranks(execution for *_, execution in instances)
        assert figures(row, "response_") == nearest_ranks(end - ready for ready, _, end, _ in instances)
        assert figures(row, "startup_") == nearest_ranks(start - ready for ready, start, *_ in instances)
        assert figures(row, "period_") == nearest_ranks(periods)
        assert row["jitter_ns"] == max(periods) - min(periods)
        assert responses[row["response_worst_at_ns"]] == row["response_max_ns"]


@pytest.mark.parametrize("container", ["snapshot", "ring", "format 10", "tick timer"])
def test_a_wrapped_buffer_gives_the_end_of_the_run(assay, container):
    kernel = simulate(3)
    psf = {"format 10": Psf(10), "tick timer": Psf(timer=4, period=1000)}.get(container, Psf())
    trace = (
        snapshot_of(kernel).file(999) if container == "snapshot" else psf.ring(kernel.events, 14_000, kernel.table())
    )
    assert assay.judge(trace) == ("pass", {"producer_discarded": 1})
    runs, instances = assay.rows(trace, RUNS), assay.rows(trace, INSTANCES)
    assert 200 < len(runs) < len(kernel.truth.runs)
    assert runs == kernel.truth.runs[-len(runs) :]
    assert len(instances) > 50
    assert set(instances) <= set(kernel.truth.instances)


@pytest.mark.parametrize("seed", range(4))
def test_losses_invent_nothing(assay, seed):
    kernel, psf = simulate(seed), Psf()
    encoded = [psf.event(event) for event in kernel.events]
    kept = [event for index, event in enumerate(encoded) if not 200 + seed <= index % 450 < 210 + 9 * seed]
    trace = assay.file(psf.preamble() + b"".join(kept))
    report = assay.verify(trace)
    assert (report["verdict"], report["ledger"]["records"]["lost"]) == ("fail", len(encoded) - len(kept))
    instances = assay.rows(trace, INSTANCES)
    assert len(kernel.truth.instances) / 2 < len(instances) < len(kernel.truth.instances)
    assert set(instances) <= set(kernel.truth.instances)
    assert all(time <= kernel.truth.running[name] for name, time in running(assay, trace).items())
    result = assay.run("sched", trace)
    assert "warning:" in result.stderr
    assert "which a loss or an edge cuts short" in result.stderr


def test_a_window_takes_whole_instances_and_parts_of_runs(assay):
    kernel = simulate(1)
    trace, start, end = Psf().stream(kernel.events), 200_123, 700_456
    report = assay.json("sched", trace, "--from", str(start), "--until", str(end))
    assert sum(row["running_ns"] for row in report["rows"]) == report["known_ns"] == end - start
    inside = Counter(name for name, ready, _, done, _ in kernel.truth.instances if start <= ready and done <= end)
    assert {row["name"]: row["instances"] for row in report["rows"] if row["kind"] == "task"} == inside
    assert list(running(assay, trace, "--thread", "Cons*")) == ["Consumer"]
    assert running(assay, trace, "--thread", "Nobody", status=(3,)) == {}


def test_the_common_tables_need_no_special_case(assay):
    kernel = simulate(1)
    trace = assay.file(Psf().stream(kernel.events))
    receives = sum(event.id == 0x60 for event in kernel.events)
    ends = """select o.thread_name, i.thread_name, count(*) from flow join thread_slice o on o.id = slice_out
              join thread_slice i on i.id = slice_in where flow_name = 'Samples' group by all"""
    assert assay.rows(trace, ends) == [("Producer", "Consumer", receives)]
    peaks = "select name, max(int_value) from counter join counter_track t on t.id = track_id group by 1 order by 1"
    assert assay.rows(trace, peaks) == [("Samples fill", 4), ("heap bytes in use", kernel.truth.peaks["heap"])]
    states = "select name, sum(dur) from thread_state join thread using (utid) where state = 'Running' group by 1"
    assert dict(assay.rows(trace, states)) == kernel.truth.running
    [row] = assay.json("top", trace, "--name", "take Bus (blocked)")["rows"]
    assert row["total_ns"] == sum(duration for _, name, duration in kernel.truth.waits if name == "Bus")
    assert assay.json("tree", trace)["reconciles"]
