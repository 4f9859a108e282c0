"""Real traces, against figures that were counted without Assay. Skipped where the corpus is absent."""

import gzip
import json
import re
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"
CORPUS = SHARED / "corpus"

pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="there is no corpus in ../shared")


def cases(folder, prefix=""):
    if not CORPUS.is_dir():
        return [(None, None)]
    expected = json.loads((CORPUS / folder / "expected.json").read_text())
    found = [
        pytest.param(CORPUS / folder / name, entry, id=name)
        for name, entry in expected.items()
        if name.startswith(prefix)
    ]
    assert found
    return found


@pytest.mark.parametrize(("path", "expected"), cases("quirks"))
def test_quirks(assay, path, expected):
    sql = "select count(*), sum(dur) filter (dur >= 0), min(ts) from slice"
    assert assay.rows(path, sql) == [(expected["slices"], expected["dur_sum_ns"], expected["min_ts_ns"])]
    assert assay.verify(path)["verdict"] == expected["verdict"]


def phase_at(text, offset):
    """The phase of the event that starts there. No argument in these files has a key "ph"."""
    return re.compile(rb'"ph": ?"(.)"').search(text, offset)[1].decode()


@pytest.mark.parametrize(("path", "entry"), cases("public", "chrome-json/"))
def test_public_traces(assay, path, entry):
    expected = entry["computed"]
    phases = expected["events_by_phase"]
    text = gzip.decompress(path.read_bytes())

    report = assay.verify(path)
    assert report["ledger"]["bytes"]["total"] == len(text)
    assert report["ledger"]["bytes"]["damaged"] == 0
    assert report["ledger"]["records"]["read"] == expected["events"]
    assert report["ledger"]["records"]["skipped"] == sum(phases.get(phase, 0) for phase in "NOD")
    findings = {finding["code"]: finding["count"] for finding in report["findings"]}
    assert findings.get("end_name_mismatch", 0) == expected.get("be_name_mismatches", 0)
    if "B" not in phases:
        assert findings.get("crossing_slices", 0) == expected["x_crossing"]

    sql = """select byte_offset, ts, dur, s.name, utid from slice s left join thread_track t on t.id = track_id;
             select count(*), sum(weight) from sample; select count(*) from slice_step"""
    tables = assay.json("query", path, sql)
    by_phase = {phase: [] for phase in "XBiIRbnS"}
    for row in tables["rows_1"]:
        by_phase[phase_at(text, row["byte_offset"])].append(row)
    assert {phase: len(rows) for phase, rows in by_phase.items()} == {phase: phases.get(phase, 0) for phase in by_phase}

    whole = [row for row in by_phase["X"] if row["dur"] >= 0]
    frequent = [row["dur"] for row in whole if row["name"] == expected["x_most_frequent"]["name"]]
    pairs = [row["dur"] for row in by_phase["B"] if row["dur"] >= 0]
    ends = sum(phases.get(phase, 0) for phase in "EeFT")
    matched = sum(row["dur"] >= 0 for phase in "BbS" for row in by_phase[phase]) + tables["rows"][0]["count_star()"]
    figures = {
        "x_complete": len(whole),
        "x_without_dur": len(by_phase["X"]) - len(whole),
        "x_dur_sum_ns": sum(row["dur"] for row in whole),
        "x_threads": len({row["utid"] for row in whole}),
        "x_min_ts_ns": min(row["ts"] for row in whole),
        "x_max_end_ns": max(row["ts"] + row["dur"] for row in whole),
        "x_most_frequent": expected["x_most_frequent"] | {"count": len(frequent), "dur_sum_ns": sum(frequent)},
        "be_pairs": len(pairs),
        "be_dur_sum_ns": sum(pairs),
        "b_unclosed": len(by_phase["B"]) - len(pairs),
        "e_unmatched": phases.get("E", 0) - len(pairs),
    }
    assert figures == {key: expected.get(key, 0) for key in figures}
    assert report["ledger"]["records"]["rejected"] == ends - matched

    count, weight = tables["rows_2"][0].values()
    assert count == expected.get("v8_samples", 0) + expected.get("top_level_samples", 0)
    assert (weight or 0) == expected.get("v8_samples", 0) + expected.get("top_level_sample_weight", 0)

    tree = assay.json("tree", path, "--tracks", "all", "--limit", "1", "--threads", "3", "--chunk-bytes", "9999")
    assert tree["reconciles"]
    assert tree == assay.json("tree", path, "--tracks", "all", "--limit", "1", "--threads", "1")


def test_kineto_flows_dangle_only_where_the_file_has_no_start(assay):
    path = CORPUS / "public/chrome-json/kineto-alexnet.json.gz"
    assert assay.judge(path) == ("pass", {"crossing_slices": 8, "flow_without_start": 206, "flow_without_end": 16})


def test_perfetto_queries_run_unchanged(assay):
    path = CORPUS / "public/chrome-json/kineto-ns-epoch.json.gz"
    report = assay.json("query", path, "-f", SHARED / "bench/queries.sql")
    events = [each for each in json.loads(gzip.decompress(path.read_bytes()))["traceEvents"] if each["ph"] in "Xi"]
    hottest = assay.json("top", path, "--tracks", "all", "--limit", "20")["rows"]
    assert [tuple(row.values()) for row in report["rows_2"]] == [(row["name"], row["self_ns"]) for row in hottest]
    assert report["rows_4"] == [{"count_star()": sum("a" in each["name"] for each in events)}]
    assert report["rows"] == [
        {"count_star()": sum(each.get("args", {}).get("External id", 0) > 100 for each in events)}
    ]
