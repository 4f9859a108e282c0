"""Critical paths through causes, flows and wake-ups.

The reference is an experiment: a task is critical if making it longer delays the end.
"""

import random
import struct

import pytest
from events import event, span
from katra_data import BEGIN, DECOMPRESS, END, FENCE_WAIT, FILE_READ, GPU_DRAW, SYSCALL, Capture
from test_perf_sched import fire, switch, traced

SEEDS = range(12)


class Plan:
    """Each task starts once its thread is free and those that it needs are done."""

    def __init__(self, seed):
        rng = random.Random(seed)
        self.threads = [rng.randrange(1, 5) for _ in range(25)]
        self.lengths = [10 * rng.randrange(1, 10**6) for _ in self.threads]
        self.needs = [rng.sample(range(task), min(task, rng.randrange(3))) for task in range(25)]
        for task, thread in enumerate(self.threads):
            self.needs[task] += [before for before in range(task) if self.threads[before] == thread][-1:]
        self.starts, self.ends = self.run()
        self.critical = [task for task in range(25) if max(self.run(task)[1]) > max(self.ends)]

    def run(self, slowed=None):
        starts, ends = [], []
        for task, length in enumerate(self.lengths):
            starts.append(max([100] + [ends[need] for need in self.needs[task]]))
            ends.append(starts[-1] + length + (task == slowed))
        return starts, ends


def flow(number, start, finish, name="message"):
    """Each end is a time and a thread."""
    return [
        event("s", name, start[0], tid=start[1], id=number),
        event("f", name, finish[0], tid=finish[1], id=number, bp="e"),
    ]


def chain(epoch, unit=1000):
    return [(node["name"], node["activity"], node["duration_ns"] / unit) for node in epoch["nodes"]]


def only_path(assay, trace, *words):
    report = assay.json("critical-path", trace, *words)
    [epoch] = report["epochs"]
    for parts, key in ((epoch["nodes"], "duration_ns"), (epoch["names"], "total_ns"), (report["rows"], "total_ns")):
        assert sum(part[key] for part in parts if part["activity"] == "work") == epoch["work_ns"]
        assert sum(part[key] for part in parts) == epoch["total_ns"] == epoch["work_ns"] + epoch["wait_ns"]
    assert report["via"] == "causes" or epoch["total_ns"] == epoch["end_ns"] - epoch["start_ns"]
    return epoch


@pytest.mark.parametrize("seed", SEEDS)
def test_causes_lead_through_the_critical_tasks(assay, seed):
    plan, capture, seqs = Plan(seed), Capture(), []
    for task, needs in enumerate(plan.needs):
        times = plan.starts[task], plan.ends[task]
        seqs.append(capture.span(FILE_READ, *times, plan.threads[task], [seqs[need] for need in needs]))
    nodes = only_path(assay, capture.file())["nodes"]
    assert [node["seq"] for node in nodes] == [seqs[task] - 1 for task in plan.critical]


@pytest.mark.parametrize("seed", SEEDS)
def test_flows_lead_through_the_critical_tasks(assay, seed):
    plan, trace = Plan(seed), []
    points = list(zip(plan.starts, plan.threads, strict=True))
    for task, (start, thread) in enumerate(points):
        trace.append(span(f"task {task}", start, plan.lengths[task], tid=thread))
        for need in plan.needs[task]:
            trace += flow(len(trace), points[need], points[task]) if plan.threads[need] != thread else []
    assert chain(only_path(assay, trace)) == [(f"task {task}", "work", plan.lengths[task]) for task in plan.critical]


@pytest.mark.parametrize("seed", SEEDS)
def test_wakeups_lead_through_the_critical_tasks(assay, seed):
    plan, recording = Plan(seed), traced()
    for task, thread in enumerate(plan.threads):
        start, end = plan.starts[task], plan.ends[task]
        if not any(plan.threads[other] == thread and plan.ends[other] == start for other in range(task)):
            if start > 100:
                waker = plan.threads[plan.ends.index(start)]
                fire(recording, start - 1, 1, struct.pack("<i", thread), tid=waker, cpu=waker)
            switch(recording, start, 0, 0, thread, cpu=thread)
        if not any(plan.threads[other] == thread and plan.starts[other] == end for other in range(task, 25)):
            switch(recording, end, thread, 1, 0, cpu=thread)
    expected = dict.fromkeys(range(1, 5), 0)
    for task in plan.critical:
        expected[plan.threads[task]] += plan.lengths[task]
    for node in only_path(assay, recording.file())["nodes"]:
        assert node["activity"] == "work" or node["duration_ns"] == 1
        expected[node["thread_id"]] -= node["duration_ns"]
    assert all(abs(difference) <= len(plan.critical) for difference in expected.values())


@pytest.mark.parametrize(("flags", "threads"), [(0, [2, 1, 1]), (0x08, [1, 1, 1, 1])])
def test_an_interrupt_does_not_blame_the_thread_that_it_lands_on(assay, flags, threads):
    recording = traced()
    switch(recording, 10, 0, 0, 2, cpu=1)
    switch(recording, 10, 0, 0, 1)
    switch(recording, 20, 1, 2, 0)
    fire(recording, 25, 1, struct.pack("<i", 3), tid=2, cpu=1)
    fire(recording, 50, 1, struct.pack("<i", 1), tid=2, cpu=1, flags=flags)
    switch(recording, 55, 2, 1, 0, cpu=1)
    switch(recording, 60, 0, 0, 1)
    switch(recording, 90, 1, 1, 0)
    assert [node["thread_id"] for node in only_path(assay, recording.file())["nodes"]] == threads


def test_each_epoch_has_its_own_path(assay):
    capture = Capture()
    early = capture.span(FILE_READ, 0, 50)
    capture.marker("frame 1", 100)
    fence = capture.span(FENCE_WAIT, 100, 130, causes=[early])
    call = capture.span(SYSCALL, 130, 190, causes=[fence])
    capture.event(GPU_DRAW, 190, causes=[call], cost=7)
    capture.marker("frame 2", 200)
    epochs = assay.json("critical-path", capture.file())["epochs"]
    assert [(epoch["label"], chain(epoch, 1)) for epoch in epochs] == [
        ("before the first marker", [("FileRead", "work", 50)]),
        ("frame 1", [("FenceWait", "wait", 30), ("GpuDraw", "work", 7)]),
        ("frame 2", []),
    ]
    assert only_path(assay, capture.file(), "--name", "*1")["total_ns"] == 37


def test_a_cycle_is_a_finding_and_the_path_goes_on(assay):
    capture = Capture()
    first = capture.event(FILE_READ, 0, BEGIN, span=1)
    second = capture.span(DECOMPRESS, 10, 20, tid=2, causes=[first])
    capture.event(FILE_READ, 30, END, span=1, causes=[second])
    report = assay.json("critical-path", capture.file())
    assert [finding["code"] for finding in report["findings"]] == ["dependency_cycle"]
    assert report["total_ns"] == 40


def test_flows_in_a_circle_end(assay):
    trace = [span("a", 0, 20), span("b", 0, 20, tid=2), *flow(1, (10, 1), (10, 2)), *flow(2, (10, 2), (10, 1))]
    assert only_path(assay, trace)["total_ns"] == 20_000
    assert [finding["code"] for finding in assay.json("critical-path", trace)["findings"]] == ["dependency_cycle"]


@pytest.mark.parametrize("other", [1, 2])
def test_work_that_starts_just_as_its_cause_ends_is_no_cycle(assay, other):
    trace = [span(name, ts, 10, tid=tid) for tid in {1, other} for name, ts in (("send", 0), ("receive", 10))]
    trace += [*flow(1, (0, 1), (10, other)), *flow(2, (0, other), (10, 1))]
    report = assay.json("critical-path", trace)
    assert (report["findings"], report["work_ns"]) == ([], 20_000)


def test_an_effect_before_its_cause_is_a_finding(assay):
    trace = [span("a", 0, 20), span("b", 0, 30, tid=2), *flow(1, (15, 1), (5, 2)), *flow(2, (16, 1), (17, 2))]
    assert [finding["code"] for finding in assay.json("critical-path", trace)["findings"]] == ["effect_before_cause"]


REQUESTS = [
    span("request", 0, 100),
    span("send", 10, 10),
    span("receive", 80, 15),
    span("serve", 30, 40, tid=2),
    span("lookup", 35, 20, tid=2),
    span("request", 200, 10),
    span("unrelated", 0, 150, tid=3),
    *flow(1, (15, 1), (30, 2), "call"),
    *flow(2, (65, 2), (80, 1), "reply"),
]


def test_each_named_slice_has_a_path_through_nesting_and_flows(assay):
    first, second = assay.json("critical-path", REQUESTS, "--name", "req*")["epochs"]
    assert chain(first) == [
        ("request", "work", 10),
        ("send", "work", 5),
        ("call", "wait", 15),
        ("serve", "work", 5),
        ("lookup", "work", 20),
        ("serve", "work", 10),
        ("reply", "wait", 15),
        ("receive", "work", 15),
        ("request", "work", 5),
    ]
    assert chain(second) == [("request", "work", 10)]


def test_filters_choose_the_window_and_where_it_ends(assay):
    assert chain(only_path(assay, REQUESTS))[-2:] == [("idle or untraced", "wait", 100), ("request", "work", 10)]
    assert chain(only_path(assay, REQUESTS, "--from", "40us", "--until", "60us", "--thread", "2")) == [
        ("lookup", "work", 15),
        ("serve", "work", 5),
    ]


def test_a_limit_keeps_the_longest_and_the_totals(assay):
    report = assay.json("critical-path", REQUESTS, "--name", "request", "-n", "1")
    [epoch] = report["epochs"]
    assert (report["total_ns"], epoch["node_count"], chain(epoch)) == (110_000, 9, [("lookup", "work", 20)])


def test_text_and_csv_show_the_chain(assay):
    text = assay.text("critical-path", REQUESTS, "--name", "request")
    assert "110 µs over 2 paths = 80.0 µs of work + 30.0 µs of waiting" in text
    assert [row[1] for row in assay.csv("critical-path", REQUESTS)[:4]] == ["name", "request", "send", "call"]


@pytest.mark.parametrize(
    ("trace", "words", "advice"),
    [
        ([span("a", 0, 1)], [], "record flow events"),
        (REQUESTS, ["--via", "wakeups"], "perf sched record"),
        (REQUESTS, ["--name", "nothing"], "matches the filters"),
    ],
)
def test_no_dependencies_are_unmeasurable_with_advice(assay, trace, words, advice):
    assert advice in assay.run("critical-path", assay.file(trace), *words, status=(3,)).stderr
