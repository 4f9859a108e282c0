"""Assay against Katra's own writer, profiler and verifier. `make interop` builds the peer, and runs these."""

import itertools
import json
import random
import struct
import subprocess
from collections import Counter
from pathlib import Path

import katra_data
import pytest
from katra_data import BEGIN, D3D12, END, FILE_READ, INSTANT, Capture

PEER = Path(__file__).resolve().parents[2] / "build/interop/release/katra-peer"
WIDTHS = {"layer": 8, "subsystem": 16, "state": 16}
WIDTHS |= dict.fromkeys(["flags", "align", "arena", "kind", "action", "counter", "queue_depth", "op", "stage"], 32)
WIDTHS |= {"present_mode": 32, "format": 32}
RULES = {
    "not monotonic": "seq_not_increasing",
    "duplicate sequence": "seq_duplicate",
    "unknown/future cause": "cause_unknown",
    "Begin without span_id": "begin_without_span_id",
    "End without matching": "end_without_begin",
}


def peer(*words, given=None):
    return json.loads(
        subprocess.run([PEER, *words], input=json.dumps(given), text=True, capture_output=True, check=True).stdout
    )


@pytest.fixture(scope="module")
def words():
    return peer("vocabulary")


def name_of(variant):
    """The name in Rust. Katra's JSON has it in snake case."""
    parts = [variant] if isinstance(variant, str) else next(iter(variant.items()))
    return ".".join("".join(word.capitalize() for word in part.split("_")) for part in parts)


def event(seq, **fields):
    absent = dict.fromkeys(["span_id", "request_id", "resource", "cost_estimate_ns", "confidence"])
    usual = {"seq": seq, "ts_mono_ns": seq, "ts_wall_ns": 0, "thread_id": 1, "process_id": 1, "causes": []}
    return absent | usual | {"scope": "katra", "kind": "file_read", "phase": "instant", "payload": "None"} | fields


def write(path, header, records):
    peer("write", path, given=[header, records])
    return path


def filled(payload, rng):
    if payload == "None":
        return payload
    [(name, fields)] = payload.items()

    def value(key):
        return rng.random() < 0.5 if key == "hit" else rng.getrandbits(WIDTHS.get(key, 64)) - (key == "result") * 2**63

    return {name: {key: value(key) for key in fields}}


def arguments_of(each):
    expected = {key: each[key] for key in ("seq", "ts_wall_ns", "request_id", "cost_estimate_ns", "confidence")}
    expected |= {f"causes[{index}]": cause for index, cause in enumerate(each["causes"])}
    expected |= dict(zip(["resource.domain", "resource.id"], each["resource"] or [], strict=False))
    if each["payload"] != "None":
        [(expected["payload.type"], fields)] = each["payload"].items()
        expected |= {f"payload.{key}": value for key, value in fields.items()}
    return {f"args.{key}": str(value).lower() for key, value in expected.items() if value is not None}


def test_every_kind_scope_payload_and_resource(assay, words, tmp_path):
    assert [len(words[key]) for key in ("scopes", "phases", "kinds", "payloads")] == [7, 4, 63 + 18, 15]
    rng = random.Random(1)
    events = [
        event(
            seq,
            kind=kind,
            scope=words["scopes"][seq % 7],
            payload=filled(payload, rng),
            ts_wall_ns=rng.getrandbits(62),
            request_id=rng.choice([None, rng.getrandbits(64)]),
            causes=rng.sample(range(1, seq), min(seq - 1, seq % 5)),
            resource=None if seq % 11 == 0 else [seq % 11 - 1, rng.getrandbits(64)],
            cost_estimate_ns=rng.choice([None, rng.getrandbits(40)]),
            confidence=rng.choice([None, 0.25, 0.75]),
        )
        for seq, (kind, payload) in enumerate(itertools.product(words["kinds"], words["payloads"]), 1)
    ]
    trace = write(tmp_path / "all.katra", words["header"], [{"Event": each} for each in events])
    assert assay.judge(trace) == ("pass", {"summary_missing": 1})
    assert assay.rows(trace, "select name::text, category::text from slice order by ts") == [
        (name_of(each["kind"]), name_of(each["scope"])) for each in events
    ]
    found = {each["seq"]: {} for each in events}
    sql = (
        "select ts, key, lower(display_value) from slice join args using (arg_set_id) where key != 'args.resource.kind'"
    )
    for seq, key, value in assay.rows(trace, sql):
        found[seq][key] = value
    assert found == {each["seq"]: arguments_of(each) for each in events}


def test_every_record_phase_and_header_field(assay, words, tmp_path):
    header = words["header"] | {"notes": ["één", "two"], "workload": "game"}
    header["capture_options"] = header["capture_options"] | {"enable_domains": ["gpu", "linux"]}
    counts = {"event_count": 4, "span_count": 1, "request_count": 0, "counter_events": 1, "dropped": 0}
    records = [
        {"EpochMarker": {"label": "load", "ts_mono_ns": 1, "ts_wall_ns": 9}},
        *({"Event": event(seq, phase=phase, span_id=7)} for seq, phase in enumerate(words["phases"], 1)),
        {"Counter": {"name": "bytes", "value": 2**40, "ts_mono_ns": 5}},
        {"SessionSummary": counts | {"duration_ns": 6, "overhead_ns": 8}},
    ]
    trace = write(tmp_path / "records.katra", header, records)
    assert assay.judge(trace) == ("pass", {})
    assert assay.rows(trace, "select ts, dur from slice order by ts") == [(1, 0), (2, 1), (4, 0)]
    assert assay.rows(trace, "select ts, int_value from counter") == [(5, 2**40)]
    assert assay.rows(trace, "select ts, label from epoch") == [(1, "load")]
    metadata = dict(assay.rows(trace, "select name, coalesce(str_value, int_value::text) from metadata"))
    expected = {f"host.{key}": str(value) for key, value in header["host"].items() if value is not None}
    expected |= {"notes[0]": "één", "capture_options.enable_domains[1]": "Linux", "summary.overhead_ns": "8"}
    assert metadata.items() >= (expected | {"start_wall_ns": str(header["start_wall_ns"])}).items()


def test_the_same_kinds_make_nodes(assay, words, tmp_path):
    chain = [
        {"Event": event(seq, kind=kind, causes=[seq - 1][: seq - 1], cost_estimate_ns=1)}
        for seq, kind in enumerate(words["kinds"], 1)
    ]
    [epoch] = assay.json("critical-path", write(tmp_path / "chain.katra", words["header"], chain))["epochs"]
    assert [node["kind"] for node in epoch["nodes"]] == list(map(name_of, words["graph_kinds"]))


def test_our_writer_gives_katras_bytes(assay, tmp_path):
    capture = Capture()
    capture.marker("load", 1)
    capture.span(FILE_READ, 2, 3)
    capture.counter("bytes", 4, 5)
    fields = {"request": 3, "causes": [1, 2], "resource": (1, 2), "cost": 9, "confidence": 0.5}
    capture.event(D3D12, 6, call=4, payload=struct.pack("<IIQ", 7, 2, 87), **fields)
    header, records = peer("read", assay.file(capture.file()))
    assert records[4]["Event"]["kind"] == {"d3d12": "resource_upload"}
    assert header["schema_hash"] == katra_data.SCHEMA_HASH
    assert write(tmp_path / "again.katra", header, records).read_bytes() == capture.file()


@pytest.mark.parametrize("seed", range(200))
def test_katras_rules_give_the_same_counts(assay, seed):
    """Katra's known defects are avoided: no cause has a later seq, and every end has a span id."""
    rng, capture, seq = random.Random(seed), Capture(), 0
    for ts in range(rng.randrange(1, 4 + seed // 4)):
        seq = max(1, seq + rng.choice([1] * 12 + [3, 0, -2]))
        phase = rng.choice([INSTANT, INSTANT, BEGIN, END])
        span = None if phase != END and rng.random() < 0.1 else rng.randrange(3)
        causes = rng.choices(range(1, seq), k=rng.randrange(3)) if seq > 1 else []
        capture.event(FILE_READ, ts, phase, seq=seq, tid=rng.randrange(2), span=span, causes=causes)
    trace = assay.file(capture.file())
    theirs, ours = peer("verify", trace), assay.verify(trace)
    expected = Counter(code for error in theirs["errors"] for text, code in RULES.items() if text in error)
    expected += Counter(span_unclosed=theirs["unclosed_spans"])
    assert {each["code"]: each["count"] for each in ours["findings"] if each["severity"] == "error"} == expected
    assert all(ours[key] == theirs[key] for key in ("event_count", "max_seq", "unclosed_spans"))


def test_a_cut_that_katra_misses(assay):
    capture = Capture()
    capture.span(FILE_READ, 1, 2)
    in_length, in_body = (assay.file(capture.file()[: capture.offset(2) + kept]) for kept in (2, 10))
    assert (peer("verify", in_length)["errors"], len(peer("verify", in_body)["errors"])) == ([], 1)
    assert assay.judge(in_length) == assay.judge(in_body) == ("fail", {"truncated": 1})


def test_the_profiler_writes_threads_out_of_order_and_the_path_is_whole(assay, tmp_path):
    trace = tmp_path / "profile.katra"
    summary = peer("profile", trace)
    assert summary["event_count"] == assay.verify(trace)["event_count"] == 900
    assert len(peer("verify", trace)["errors"]) == 2
    assert assay.judge(trace) == ("fail", {"seq_not_increasing": 1, "cause_unknown": 1})
    [epoch] = assay.json("critical-path", trace)["epochs"]
    assert (epoch["label"], epoch["node_count"], epoch["total_ns"]) == ("chain", 300, 3000)
