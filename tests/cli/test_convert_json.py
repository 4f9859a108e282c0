"""Chrome JSON as Python's parser reads it."""

import json
from decimal import Decimal

from converted import Converted
from events import event, meta, span
from katra_data import FILE_READ, Capture
from recorder_data import Psf
from simulated import simulate
from training import random_training


def convert(assay, trace):
    converted = Converted(assay, trace, ".json")
    document = json.loads(converted.path.read_text(), parse_float=Decimal, parse_constant=lambda word: 1 / 0)
    return converted, document, document["traceEvents"]


def test_plain_events_come_back_as_they_were(assay):
    events = [
        meta("process_name", pid="GPU", tid=None, name='a "b"\n\x1b é'),
        meta("process_labels", pid="GPU", tid=None, labels="first"),
        meta("process_sort_index", pid="GPU", tid=None, sort_index=-2),
        meta("thread_name", pid="GPU", tid=-7, name="stream"),
        meta("thread_sort_index", pid="GPU", tid=-7, sort_index=5),
        span("crossed", -5, 10, pid="GPU", tid=-7, cat="a,b", tts=3, tdur=4),
        span("crossing", 0, 10, pid="GPU", tid=-7),
        event("B", "open", 20),
        event("i", "here", 21, s="t"),
        event("i", "process", 22, s="p", tid=None),
        event("i", "everywhere", 23, s="g", pid=None, tid=None),
    ]
    converted, document, written = convert(assay, {"traceEvents": events, "baseTimeNanoseconds": 2**62 + 1})
    assert (written, document["baseTimeNanoseconds"]) == (events, 2**62 + 1)
    assert (converted.changes, converted.left_out) == ({}, {})


def test_numbers_are_exact(assay):
    values = [2**64 - 1, -(2**63), 0.5, 3.0, "inf"]
    counters = json.dumps([event("C", "level", ts, args={"used": value}) for ts, value in enumerate(values)])
    times = '{"ph": "X", "name": "late", "ts": 9000000000000000.001, "dur": 0.01}, {"ph": "i", "ts": -0.007}'
    _, _, (late, early, *points) = convert(assay, f"[{times}, {counters[1:]}")
    assert {late["ts"], early["ts"]} == {Decimal("9000000000000000.001"), Decimal("-0.007")}
    assert [(point["name"], str(point["args"][""])) for point in points] == [("level used", str(v)) for v in values]


def test_arguments_nest_again(assay):
    wide = {f"k{index}": {"v": list(range(30))} for index in range(30)}
    deep = {"leaf": 1}
    for _ in range(60):
        deep = {"d": deep}
    nested = {"data": {"frames": [{"url": "u", "ok": True}, None, [[], [1]]]}, "": 0, "wide": wide}
    odd = [{"a": 1, "a.b": 2}, {"a.b": 2, "a": 1}, {"row[4000000000]": 1}, {"x[01]": 1}, {"x[": 1}]
    merged = [event("B", "", 0, args={"a": {"b": 1, "c": 2}, "z": 0}), event("E", "", 1, args={"a": {"b": 3}})]
    spans = [span("", ts, 1, args=args) for ts, args in enumerate([nested, *odd, deep], 1)]
    _, _, written = convert(assay, merged + spans)
    expected = [{"a": {"b": 3, "c": 2}, "z": 0}, nested, *odd, {"d." * 60 + "leaf": 1}]
    assert [each["args"] for each in written] == expected


def test_steps(assay):
    phases = [("S", 1, None), ("T", 2, {"step": "dns"}), ("p", 3, {"step": "body", "bytes": 9}), ("F", 4, None)]
    _, _, written = convert(assay, [event(ph, "load", ts, id=5, args=args) for ph, ts, args in phases])
    assert [(each["ph"], each["ts"], each.get("args")) for each in written] == phases
    assert len({(each["name"], str(each["id2"])) for each in written}) == 1


def test_samples_are_written_once(assay):
    nodes = [{"id": 1, "callFrame": {"functionName": "main"}, "children": [2]}]
    nodes += [{"id": 2, "callFrame": {"functionName": "work"}}]
    profile = {"nodes": nodes, "startTime": 10, "endTime": 20, "samples": [2, 1], "timeDeltas": [1, 2]}
    converted, document, _ = convert(assay, [event("I", "CpuProfile", 30, args={"data": {"cpuProfile": profile}})])
    frames = document["stackFrames"]
    first, second = document["samples"]
    assert (first["ts"], frames[first["sf"]]["name"], frames[first["sf"]]["parent"]) == (11, "work", second["sf"])
    assert assay.rows(converted.path, "select count(*) from sample") == [(2,)]


def test_a_flow_from_the_end_of_a_slice_moves_just_inside_it(assay):
    capture = Capture()
    capture.span(FILE_READ, 3000, 4000, tid=2, causes=[capture.span(FILE_READ, 1000, 2000)])
    converted, _, written = convert(assay, capture.file())
    points = [(each["ph"], each["tid"], each["ts"], each.get("bp")) for each in written if each["ph"] in "sf"]
    assert points == [("s", 1, Decimal("1.999"), None), ("f", 2, 3, "e")]
    assert converted.changes == {"flow_time": 1}


def test_scheduling_and_messages_are_visible(assay):
    kernel = simulate(1)
    converted, _, written = convert(assay, Psf().stream(kernel.events))
    runs, messages = ([each for each in written if each.get("cat") == cat] for cat in ("sched", "log"))
    assert [(each["ts"] * 1000, each["name"]) for each in runs] == kernel.truth.runs
    assert [(each["ts"] * 1000, each["name"]) for each in messages] == kernel.truth.messages
    assert meta("thread_name", runs[0]["pid"], runs[0]["tid"], name="CPU 0") in written
    assert converted.changes["run_as_slice"] == len(runs)
    assert converted.left_out["thread_states"] > 0


def test_a_pytorch_trace_keeps_its_meaning(assay):
    source = assay.file(random_training(1, 30).trace() | {"distributedInfo": {"rank": 3}})
    converted, document, _ = convert(assay, source)
    assert document["distributedInfo"] == {"rank": 3}
    for command in ("gpu", "critical-path"):
        assert assay.text(command, converted.path) == assay.text(command, source)
