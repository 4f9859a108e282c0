"""Katra traces: what they become, and each rule of their verification."""

import gzip
import struct

import pytest
from katra_data import (
    BEGIN,
    COUNTER,
    D3D12,
    END,
    FILE_READ,
    GPU_DRAW,
    GPU_UTILIZATION,
    Capture,
    framed,
    header,
)

SLICES = "select name::text, ts, dur from slice order by ts"


def clean():
    """Three records, with seqs 1 and 2."""
    capture = Capture()
    capture.marker("load", 10)
    capture.span(FILE_READ, 10, 20)
    return capture


def places(report):
    return [(place["code"], place["record"], place["offset"]) for place in report["places"]]


def test_a_clean_trace_passes(assay):
    capture = clean()
    capture.event(GPU_DRAW, 30, seq=7, causes=[1, 2], confidence=1)
    report = assay.verify(capture.file(), "--strict")
    keys = ("verdict", "findings", "event_count", "max_seq", "monotonic", "causal_ok", "unclosed_spans")
    assert [report[key] for key in keys] == ["pass", [], 3, 7, True, True, 0]


def then(*events):
    return lambda capture: [capture.event(kind, ts, **fields) for kind, ts, fields in events]


def draw(ts=30, **fields):
    return GPU_DRAW, ts, fields


# The last record of each breaks the rule.
ERRORS = {
    "seq_not_increasing": then(draw(seq=9), draw(seq=8)),
    "cause_unknown": then(draw(causes=[0])),
    "cause_self": then(draw(causes=[3])),
    "begin_without_span_id": then(draw(phase=BEGIN)),
    "span_unclosed": then(draw(phase=BEGIN, span=5)),
    "span_negative": then(draw(phase=BEGIN, span=5), draw(29, phase=END, span=5)),
    "record_undecodable": lambda capture: capture.marker(b"\xff", 30),
    "bad_timestamp": then(draw(2**63)),
    "bad_duration": then(draw(cost=2**63)),
}
UNPAIRED_ENDS = {"end_without_begin": then(draw(phase=END, span=5)), "end_without_span_id": then(draw(phase=END))}
WARNINGS = [
    ("span_kind_mismatch", then(draw(phase=BEGIN, span=5), (FILE_READ, 40, {"phase": END, "span": 5}))),
    ("bad_confidence", then(draw(confidence=1.5))),
    ("bad_confidence", then(draw(confidence=float("nan")))),
    ("time_reversed", then(draw(19))),
    ("time_reversed", lambda capture: capture.marker("early", 9)),
    ("time_reversed", lambda capture: [capture.counter("bytes", ts, 1) for ts in (5, 4)]),
    ("effect_before_cause", then(draw(19, tid=2, causes=[2]))),
    ("unknown_variant", then((63, 30, {}))),
    ("unknown_variant", then((D3D12, 30, {"call": 19}))),
    ("unknown_variant", then(draw(scope=7))),
    ("unknown_variant", then(draw(phase=4))),
    ("unknown_variant", then(draw(payload=struct.pack("<IQ", 15, 1)))),
    ("unknown_event", lambda capture: capture.add(struct.pack("<IQ", 4, 1))),
    ("trailing_bytes", then(draw(extra=b"xyz"))),
]


@pytest.mark.parametrize(("code", "spoil"), [*ERRORS.items(), *UNPAIRED_ENDS.items(), *WARNINGS])
def test_each_rule_alone(assay, code, spoil):
    capture = clean()
    spoil(capture)
    capture.spans -= code in UNPAIRED_ENDS
    record = len(capture.records) - 1
    report = assay.verify(capture.file())
    assert places(report) == [(code, record, capture.offset(record))]
    assert report["verdict"] == ("fail" if code in ERRORS | UNPAIRED_ENDS else "pass")
    assert report["monotonic"] == (code != "seq_not_increasing")
    assert report["causal_ok"] == (not code.startswith("cause_"))
    assert report["unclosed_spans"] == (code == "span_unclosed")
    assert ("FileRead", 10, 10) in assay.rows(capture.file(), SLICES)


def test_a_repeated_seq_cannot_be_increasing(assay):
    capture = clean()
    capture.event(GPU_DRAW, 30, seq=2)
    assert assay.judge(capture.file()) == ("fail", {"seq_not_increasing": 1, "seq_duplicate": 1})


def test_a_cause_must_be_earlier_in_the_file_and_in_seq(assay):
    capture = clean()
    for seq, causes in ((9, [8]), (8, [9])):
        capture.event(GPU_DRAW, 30, seq=seq, causes=causes)
    assert assay.judge(capture.file()) == ("fail", {"cause_unknown": 2, "seq_not_increasing": 1})


def test_the_summary_is_checked(assay):
    capture = clean()
    assert assay.judge(capture.unfinished()) == ("pass", {"summary_missing": 1})
    assert assay.judge(capture.file() + capture.summary()) == ("pass", {"summary_misplaced": 1})
    assert assay.judge(capture.file() + capture.records[0]) == ("pass", {"summary_misplaced": 1})
    report = assay.verify(capture.unfinished() + capture.summary(dropped=12))
    assert places(report) == [("events_dropped", 3, capture.offset(3))]
    assert (report["verdict"], report["ledger"]["records"]["lost"]) == ("fail", 12)
    for count, wrong in (("events", 9), ("spans", 9), ("counters", 9), ("requests", {1})):
        capture = clean()
        setattr(capture, count, wrong)
        assert assay.judge(capture.file()) == ("pass", {"summary_mismatch": 1})


def test_spans_are_keyed_by_process_thread_and_id(assay):
    capture = Capture()
    keys = [{"pid": 1, "span": 1}, {"pid": 2, "span": 1}, {"tid": 2, "span": 1}, {"span": 2}, {"span": 2}]
    for ts, (phase, key) in enumerate((phase, key) for phase in (BEGIN, END) for key in keys):
        capture.event(FILE_READ, ts, phase, **key)
    assert assay.judge(capture.file()) == ("pass", {})
    assert [dur for _, _, dur in assay.rows(capture.file(), SLICES)] == [5, 5, 5, 6, 4]


def test_findings_come_in_the_order_of_the_file(assay):
    capture = clean()
    then(draw(phase=BEGIN, span=9), draw(causes=[4]), draw(phase=BEGIN, span=3, tid=0), draw(confidence=2))(capture)
    report = assay.verify(capture.file())
    assert [place[:2] for place in places(report)] == [
        ("span_unclosed", 3),
        ("cause_self", 4),
        ("span_unclosed", 5),
        ("bad_confidence", 6),
    ]
    assert [finding["code"] for finding in report["findings"]] == ["span_unclosed", "cause_self", "bad_confidence"]


def test_a_cut_is_one_finding_that_lists_the_open_spans(assay):
    capture = clean()
    report = assay.verify(capture.file()[: capture.offset(2) + 30])
    assert places(report) == [("truncated", 2, capture.offset(2))]
    assert "FileRead" in report["places"][0]["detail"]
    assert report["unclosed_spans"] == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda record: struct.pack("<I", 2**32 - 1) + record[4:],
        lambda record: struct.pack("<I", len(record) - 20) + record[4:],
        lambda record: record[:62] + struct.pack("<Q", 2**60) + record[70:],  # The number of its causes.
        lambda record: record[:60] + b"\2" + record[61:],  # Neither absent nor present.
        lambda record: framed(record[4:-3]),
        lambda record: bytes(len(record)),
    ],
)
def test_a_bad_record_costs_only_itself(assay, damage):
    capture = clean()
    capture.event(GPU_DRAW, 30)
    capture.records[3] = damage(capture.records[3])
    capture.span(GPU_DRAW, 40, 50)
    report = assay.verify(capture.file())
    assert places(report) == [("record_undecodable", 3, capture.offset(3))]
    assert report["ledger"]["bytes"]["damaged"] == len(capture.records[3])
    assert assay.rows(capture.file(), SLICES) == [("FileRead", 10, 10), ("GpuDraw", 40, 10)]


def test_another_version_or_schema_is_refused_with_both_values(assay):
    assert "version 2, and Assay reads version 1" in assay.error(assay.file(header(version=2)))
    assert "0x0000000000000005, and Assay reads 0x3b3fd17ee78230c3" in assay.error(assay.file(header(schema_hash=5)))


def test_a_trace_with_no_events_is_unmeasurable(assay):
    assert assay.judge(Capture().file()) == ("unmeasurable", {})


def test_gzip_and_pipes_give_the_same(assay):
    trace = clean().file()
    expected = assay.text("log", trace)
    assert "FileRead" in expected
    assert assay.text("log", gzip.compress(trace)) == assay.run("log", "-", input=trace).stdout == expected


def test_everything_is_in_the_common_model(assay):
    capture = clean()
    shader = struct.pack("<IIQQ", 10, 1, 2, 2**64 - 1)
    capture.event(D3D12, 30, call=2, tid=2, scope=3, request=8, causes=[2], resource=(8, 77), payload=shader, cost=5)
    capture.event(GPU_UTILIZATION, 40, COUNTER, payload=struct.pack("<IIQ", 7, 2, 87))
    capture.counter("bytes", 50, 4096)
    capture.marker("frame", 45)
    trace = capture.file()
    assert dict(
        assay.rows(trace, "select key, display_value from slice join args using (arg_set_id) where ts = 30")
    ) == {
        "args.seq": "3",
        "args.request_id": "8",
        "args.causes[0]": "2",
        "args.resource.domain": "8",
        "args.resource.kind": "fence",
        "args.resource.id": "77",
        "args.payload.type": "Shader",
        "args.payload.stage": "1",
        "args.payload.input_hash": "2",
        "args.payload.output_hash": str(2**64 - 1),
        "args.cost_estimate_ns": "5",
    }
    flows = "select ts_out, ts_in, name::text, category::text, tid from flow join thread_slice s on s.id = slice_in"
    assert assay.rows(trace, flows) == [(20, 30, "D3d12.Wait", "D3d12Vkd3d", 2)]
    assert assay.rows(trace, "select ts, int_value from counter order by ts") == [(40, 87), (50, 4096)]
    assert assay.rows(trace, "select ts, dur, label from epoch") == [(10, 35, "load"), (45, 5, "frame")]
