"""Sampled profiles inside JSON."""

import pytest
from events import event, meta, span

FRAMES = {"1": {"name": "main"}, "2": {"name": "work", "parent": 1}, "3": {"name": "work", "parent": "2"}}


def node(number, name, **links):
    return {"id": number, "callFrame": {"functionName": name}} | links


def chunk(ts, nodes, samples, deltas):
    data = {"cpuProfile": {"nodes": nodes, "samples": samples}, "timeDeltas": deltas}
    return event("P", "ProfileChunk", ts, tid=99, id="0x1", args={"data": data})


PROFILE = event("P", "Profile", 100, tid=7, id="0x1", args={"data": {"startTime": 100}})


def test_top_level_samples(assay):
    samples = [
        {"ts": "1", "tid": "7", "sf": 2, "weight": "10", "name": "cycles", "cpu": 3},
        {"ts": 3, "tid": 7, "sf": "3", "weight": 5, "name": "cycles", "cpu": "-1"},
        {"ts": 2, "tid": 8, "sf": 1, "name": "faults", "comm": "other"},
    ]
    trace = {"traceEvents": [meta("thread_name", tid=7, name="js")], "samples": samples, "stackFrames": FRAMES}
    assert assay.rows(
        trace, "select ts, name, cpu, event, weight from sample join thread using (utid) order by ts"
    ) == [
        (1000, "js", 3, "cycles", 10),
        (2000, "other", None, "faults", 1),
        (3000, "js", None, "cycles", 5),
    ]
    assert assay.text("flame", trace, "--folded") == "main;work 10\nmain;work;work 5\n"
    assert assay.text("flame", trace, "--folded", "--weight", "count", "--name", "work") == "work 1\nwork;work 1\n"
    assert assay.text("flame", trace, "--folded", "--event", "faults") == "main 1\n"
    top = assay.json("top", trace)
    assert [(row["name"], row["self_weight"], row["total_weight"]) for row in top["rows"]] == [
        ("work", 15, 15),
        ("main", 0, 15),
    ]
    assert top["interval_ns"] == 2000
    assert any("faults" in caveat for caveat in top["caveats"])


def test_slices_come_first_and_say_that_there_are_samples(assay):
    trace = {"traceEvents": [span("zone", 0, 9), event("P", "tick", 1, sf=2)], "stackFrames": FRAMES}
    assert assay.text("flame", trace, "--folded") == "zone 9000\n"
    assert "--samples" in assay.json("top", trace)["caveats"][0]
    assert assay.text("flame", trace, "--folded", "--samples") == "main;work 1\n"


@pytest.mark.parametrize(
    ("frames", "folded"),
    [
        ({"1": {"name": "a", "parent": 2}, "2": {"name": "b", "parent": 1}}, "(missing frames);b;a 1\n"),
        ({"1": {"name": "a", "parent": 9}}, "(missing frames);a 1\n"),
        ({}, "(unnamed) 1\n"),
    ],
)
def test_a_broken_stack_fails_and_keeps_its_sample(assay, frames, folded):
    trace = {"stackFrames": frames, "samples": [{"ts": 1, "tid": 1, "sf": 1}]}
    assert assay.judge(trace) == ("fail", {"bad_stack": 1})
    assert assay.text("flame", trace, "--folded") == folded


def test_two_frames_with_one_id_fail(assay):
    trace = '{"stackFrames":{"1":{"name":"a"},"1":{"name":"b"}},"samples":[{"ts":1,"sf":1}]}'
    assert assay.judge(trace) == ("fail", {"bad_stack": 1})


def test_a_sample_without_a_time_fails(assay):
    assert assay.judge({"stackFrames": FRAMES, "samples": [{"sf": 1}]}) == ("fail", {"bad_sample": 1})


def test_v8_chunks_carry_nodes_and_time_over_and_belong_to_the_profiled_thread(assay):
    first = chunk(110, [node(1, "(root)", children=[2]), node(2, "f")], [2, 2], [10, -4])
    second = chunk(120, [node(3, "", parent=2)], [3], [1])
    trace = [second, first, PROFILE]
    assert assay.judge(trace) == ("pass", {})
    assert assay.rows(trace, "select ts / 1000, tid from sample join thread using (utid) order by sample.id") == [
        (106, 7),
        (107, 7),
        (110, 7),
    ]
    assert assay.text("flame", trace, "--folded") == "(root);f 2\n(root);f;(anonymous) 1\n"


def test_v8_samples_whose_times_are_unknown_fail_and_get_none(assay):
    unequal = [PROFILE, chunk(110, [node(1, "f")], [1, 1], [10])]
    assert assay.judge(unequal) == ("fail", {"bad_sample": 1})
    assert assay.rows(unequal, "select ts from sample") == [(None,), (110_000,)]
    orphan = [chunk(110, [node(1, "f")], [1], [10])]
    assert assay.judge(orphan) == ("fail", {"bad_sample": 1})
    assert assay.rows(orphan, "select ts from sample") == [(None,)]


def test_a_whole_profile_in_one_instant(assay):
    profile = {"nodes": [node(1, "f")], "startTime": 50, "samples": [1, 1], "timeDeltas": [1, 2]}
    trace = [event("I", "CpuProfile", 90, args={"data": {"cpuProfile": profile}})]
    assert assay.rows(trace, "select ts from sample") == [(51_000,), (53_000,)]
    assert assay.verify(trace)["ledger"]["records"]["imported"] == 1


def test_unnamed_functions_are_told_apart_by_their_place(assay):
    frames = [{"functionName": "", "url": "https://example.com/js/app.js?v=1/2", "lineNumber": line} for line in (0, 9)]
    trace = [
        PROFILE,
        chunk(110, [{"id": 1, "callFrame": frames[0]}, {"id": 2, "callFrame": frames[1]}], [1, 2], [1, 1]),
    ]
    assert assay.text("flame", trace, "--folded") == "(anonymous) app.js:1 1\n(anonymous) app.js:10 1\n"
