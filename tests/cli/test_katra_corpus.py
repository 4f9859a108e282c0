"""The corpus's Katra files, against their expected findings, counts, graph and paths."""

import pytest
from test_corpus import CORPUS, cases

pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="there is no corpus in ../shared")


@pytest.mark.parametrize(("path", "expected"), cases("katra"))
def test_findings_and_counts(assay, path, expected):
    report, counts = assay.verify(path), expected["counts"]
    keys = ("code", "severity", "record", "offset", "seq")
    assert [[each[key] for key in keys] for each in report["findings"]] == [
        [each.get(key) for key in keys] for each in expected["findings"]
    ]
    assert (report["verdict"] == "pass") == expected["clean"]
    assert (report["monotonic"], report["causal_ok"]) == (expected["monotonic"], expected["causal_ok"])
    found = [
        report["event_count"],
        report["max_seq"],
        report["unclosed_spans"],
        report["ledger"]["records"]["imported"],
    ]
    assert found == [counts[key] for key in ("events", "max_seq", "open_spans", "records")]
    sql = """select (select count(*) from epoch), (select count(*) from thread), count(*) filter (dur > 0),
             count(distinct extract_arg(arg_set_id, 'args.request_id')) from slice"""
    assert assay.rows(path, sql) == [
        tuple(counts[key] for key in ("epoch_markers", "threads", "closed_spans", "requests"))
    ]


@pytest.mark.parametrize(("path", "expected"), cases("katra", "clean"))
def test_graph_and_paths(assay, path, expected):
    edges = """select extract_arg(a.arg_set_id, 'args.seq'), extract_arg(b.arg_set_id, 'args.seq') from flow
               join slice a on a.id = slice_out join slice b on b.id = slice_in where b.name != 'D3d12.QueueSubmit'"""
    assert sorted(map(list, assay.rows(path, edges))) == expected["graph"]["edges"]
    for found, epoch in zip(assay.json("critical-path", path)["epochs"], expected["epochs"], strict=True):
        wanted = epoch["critical_path"]
        assert (found["label"], found["start_ns"]) == (epoch["label"], epoch["start_ns"])
        assert found["total_ns"] == wanted["total_ns"]
        assert [{key: node[key] for key in wanted["nodes"][0]} for node in found["nodes"]] == wanted["nodes"]
