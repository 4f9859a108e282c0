"""Recorded and synthetic perf.data files, against figures from perf and from another reader."""

from collections import Counter

import pytest
from test_corpus import CORPUS, cases

pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="there is no corpus in ../shared")

SYMFS = ("--symfs", CORPUS / "perf/symfs")


def having(*keys):
    def has_keys(case):
        entry = case.values[1]
        for key in keys:
            entry = entry.get(key, {})
        return entry

    found = [case for case in cases("perf") if CORPUS.is_dir() and has_keys(case)]
    return pytest.mark.parametrize(("path", "expected"), found or [(None, None)])


def query(assay, path, *statements):
    report = assay.json("query", path, ";".join(statements), *SYMFS)
    tables = [report[f"rows_{number}"] for number in range(1, len(statements))] + [report["rows"]]
    return [[tuple(row.values()) for row in table] for table in tables]


def ring_of(row):
    return f"cpu {row['cpu']}" if row["cpu"] is not None else f"tid {row['tid']}"


@having("records")
def test_ledger(assay, path, expected):
    report = assay.verify(path, *SYMFS)
    records, lost = report["ledger"]["records"], expected.get("lost", {})
    assert (records["read"], records["rejected"]) == (sum(expected["records"].values()), 0)
    assert records["lost"] == max(lost.values(), default=0)
    if not any(kind.startswith("COMPRESSED") for kind in expected["records"]):
        assert report["ledger"]["bytes"]["total"] == expected["bytes"]
    assert (report["ledger"]["bytes"]["damaged"] > 0) == ("cut_records" in expected.get("aux", {}))

    streams = expected.get("aux", {}).get("streams", {}).values()
    assert (report["verdict"] == "fail") == (bool(lost) or any(each.get("bytes_without_payload") for each in streams))
    codes = {finding["code"] for finding in report["findings"]}
    assert ("unfinished_recording" in codes) == ("unfinished" in expected)
    assert ("throttled" in codes) == ("THROTTLE" in expected["records"])
    skipped = {row["kind"]: row["bytes"] for row in report["skipped"]}
    assert skipped.get("console text") == expected.get("trailing_bytes")


@having("events")
def test_records_and_samples(assay, path, expected):
    counted = "event not like 'arm_spe%'" if "spe" in expected.get("aux", {}) else "true"
    counted = "false" if "instructions" in expected.get("aux", {}) else counted
    records, events, [span] = query(
        assay,
        path,
        "select substr(name, 14), int_value from metadata where name like 'perf_records.%'",
        f"select event, count(*), sum(weight) from sample where {counted} group by 1",
        f"select min(ts), max(ts), count(distinct tid) from sample left join thread using (utid) where {counted}",
    )
    assert dict(records) == expected["records"]
    assert span == (expected.get("first_sample_ns"), expected.get("last_sample_ns"), expected.get("sampled_tids", 0))
    wanted = [(e["name"], e["sample_records"], e["period_sum"]) for e in expected["events"] if "period_sum" in e]
    wanted += [(name, *sums.values()) for name, sums in expected.get("group_read", {}).items()]
    if wanted and wanted[0][0] is None:
        wanted = [({0: "cycles", 1: "cpu-clock"}[expected["events"][0]["type"]], *wanted[0][1:])]
    assert sorted(events) == sorted(wanted)


@having("self_samples")
def test_functions_threads_and_stacks(assay, path, expected):
    functions, stacks = Counter(), Counter()
    for event in expected["events"]:
        words = [*SYMFS, *(["--event", event["name"]] if event["name"] else [])]
        functions.update({row["name"]: row["samples"] for row in assay.json("samples", path, *words)["rows"]})
        for row in assay.json("flame", path, "--weight", "count", "--no-inline", *words)["rows"]:
            if named := [frame for frame in row["stack"].split(";") if not frame.startswith("[")]:
                stacks[";".join(named)] += row["self_weight"]
    assert functions == expected["self_samples"]
    assert stacks == expected.get("stacks", stacks)
    [threads] = query(
        assay,
        path,
        "select pid || '/' || tid || ' ' || comm, count(*) from sample join thread using (utid) "
        "join process using (upid) group by 1",
    )
    assert dict(threads) == expected["samples_by_pid_tid_comm"]


@having("tracepoint_count_field_sum")
def test_tracepoint_fields(assay, path, expected):
    [rows] = query(assay, path, "select sum(extract_arg(arg_set_id, 'count')) from sample")
    assert rows == [(expected["tracepoint_count_field_sum"],)]


@having("records", "SWITCH")
def test_every_sample_of_a_followed_run_is_within_it(assay, path, expected):
    [[(runs, outside)]] = query(
        assay,
        path,
        "select (select count(*) from sched), count(*) from sample join thread_state t using (utid) "
        "where state != 'Running' and state != 'X' and sample.ts > t.ts and sample.ts < t.ts + t.dur",
    )
    assert abs(runs - expected["records"]["SWITCH"] / 2) <= expected["sampled_tids"]
    assert outside == 0


def test_java_frames_have_the_names_that_simpleperf_embedded(assay):
    stacks = assay.text("flame", CORPUS / "perf/public/simpleperf-offcpu.data", "--folded")
    assert ";android.app.ActivityThread.main;" in stacks
    assert ";android.os.MessageQueue.next;" in stacks
    assert ".jar]" not in stacks


@having("aux", "streams")
def test_streams(assay, path, expected):
    report = assay.json("aux", path, *SYMFS)
    streams = {ring_of(row): row for row in report["rows"]}
    assert streams.keys() == expected["aux"]["streams"].keys()
    for ring, wanted in expected["aux"]["streams"].items():
        row = streams[ring]
        assert row["type"] == expected["aux"]["type"]
        assert [row[key] for key in ("truncated", "partial", "collisions", "snapshot")] == [
            *(wanted[key] for key in ("truncated", "partial", "collision")),
            wanted["overwrite"] > 0,
        ]
        if "matched_bytes" in wanted:
            sizes = [wanted[key] for key in ("matched_bytes", "bytes_without_payload", "unannounced_bytes")]
            assert [row["bytes"], row["missing_bytes"], row["unannounced_bytes"]] == sizes
        if "etm_packets_by_trace_id" in wanted:
            assert row["packets"] == sum(wanted["etm_packets_by_trace_id"].values())
        packets = {each["kind"]: each["count"] for each in report["packets"] if ring_of(each) == ring}
        for kind, count in wanted.get("pt_packets", {}).items():
            assert (row["branches"] if kind == "tnt_bits" else packets.get(kind, 0)) == count
        if row["packets"] and "instructions" not in expected["aux"]:
            assert (row["instructions"], "binaries" in row["limit"]) == (None, True)
    instructions = {row["name"]: row["instructions"] for row in report["functions"]}
    total = {"total": sum(row["instructions"] for row in report["rows"])} if instructions else {}
    assert instructions | total == expected["aux"].get("instructions", {})


@having("aux", "spe")
def test_spe_records(assay, path, expected):
    spe = expected["aux"]["spe"]
    by_op, by_tid, by_symbol, by_cpu, [sums], [events] = query(
        assay,
        path,
        *(
            f"select {key}::varchar, count(*) from spe_record join thread using (utid) where {key} notnull group by 1"
            for key in ("operation", "tid", "function", "cpu")
        ),
        "select count(*), sum(total_latency), sum(pc), sum(data_va), min(ts), max(ts) from spe_record",
        f"select {', '.join(f'sum({name})' for name in spe['events'])} from spe_record",
    )
    assert [dict(by_op), dict(by_tid), dict(by_symbol), dict(by_cpu)] == [
        spe.get(key, {}) for key in ("by_op", "by_tid", "by_symbol", "by_cpu")
    ]
    assert sums[:2] == (spe["records"], spe["total_latency_sum"])
    assert [hex(total % 2**64) for total in sums[2:4]] == [spe["pc_sum_mod_2_64"], spe["data_va_sum_mod_2_64"]]
    assert sums[4:] == (spe.get("first_ns"), spe.get("last_ns"))
    assert list(events) == list(spe["events"].values())

    report = assay.json("aux", path, *SYMFS)
    assert {row["name"]: row["records"] for row in report["spe_functions"]} == spe["by_symbol"]
    assert sum(row["latency_cycles"] for row in report["spe_functions"]) == spe["total_latency_sum"]
    assert sum(row["llc_misses"] for row in report["spe_addresses"]) == spe["events"]["llc_miss"]
