"""The corpus's Kineto traces, against HolisticTraceAnalysis 0.5.0 and against a plain union of their kernels."""

import gzip
import json
from decimal import Decimal

import pytest
from test_corpus import CORPUS

pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="there is no corpus in ../shared")

# What bench/hta_peer.py prints: the span, compute and idle time in µs, and the percentage of hidden communication.
HTA = {
    "diff-control": (464_594, 281_336, 76_007, 46.24),
    "rank0": (1_222_847, 210_320, 675_191, 14.95),
    "rank1": (1_231_186, 271_973, 651_136, 19.93),
}


def kineto(name):
    return CORPUS / f"public/chrome-json/kineto-{name}.json.gz"


def union_ns(events):
    total, until = 0, 0
    for start, end in sorted((event["ts"], event["ts"] + event["dur"]) for event in events):
        total, until = total + max(end - max(start, until), 0), max(until, end)
    return 1000 * total


@pytest.mark.parametrize(("name", "expected"), HTA.items())
def test_the_figures_of_hta(assay, name, expected):
    [device] = assay.json("gpu", kineto(name))["devices"]
    times = [device[key] / 1000 for key in ("span_ns", "compute_ns", "idle_ns")]
    assert (*times, round(100 * device["hidden_share"], 2)) == expected


def test_the_count_that_the_tests_of_hta_state(assay):
    """It leaves out the last step."""
    assert sum(row["count"] for row in assay.json("gpu", kineto("ns-epoch"))["rows"][:-1]) == 4876


@pytest.mark.parametrize("name", ["alexnet", "diff-test", "ns-epoch", "rocm"])
def test_where_hta_rounds_or_leaves_out(assay, name):
    events = json.loads(gzip.decompress(kineto(name).read_bytes()), parse_float=Decimal)["traceEvents"]
    work = [event for event in events if event.get("cat") in ("kernel", "gpu_memcpy", "gpu_memset")]
    compute = [event for event in work if event["cat"] == "kernel" and "nccl" not in event["name"]]
    [device] = assay.json("gpu", kineto(name))["devices"]
    assert [device["count"], device["busy_ns"], device["compute_ns"]] == [len(work), union_ns(work), union_ns(compute)]


@pytest.mark.parametrize("name", ["diff-control", "ns-epoch", "rank0", "rocm"])
def test_the_path_of_each_step_tiles_it(assay, name):
    for epoch in assay.json("critical-path", kineto(name), "--name", "ProfilerStep*")["epochs"]:
        ends = [epoch["start_ns"]] + [node["start_ns"] + node["duration_ns"] for node in epoch["nodes"]]
        assert [node["start_ns"] for node in epoch["nodes"]] + [epoch["end_ns"]] == ends


def test_the_path_of_a_busy_gpu_is_on_it(assay):
    """Its launches block on a full queue, and take over half of the host's time."""
    [epoch] = assay.json("critical-path", kineto("ns-epoch"), "--name", "ProfilerStep#105")["epochs"]
    on_gpu = sum(node["duration_ns"] for node in epoch["nodes"] if node["thread"].startswith("stream"))
    assert on_gpu > 0.9 * epoch["total_ns"]
