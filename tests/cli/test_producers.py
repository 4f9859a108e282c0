"""What producers declare about their own losses, and what they add to a trace."""

import json
import subprocess

import pytest
from events import meta, span

EPOCH = 1712195495520833


def test_chrome_overflow_is_a_caveat_from_its_time_on(assay):
    trace = [span("a", 0, 10), span("b", 90, 10), meta("trace_buffer_overflowed", overflowed_at_ts=50)]
    assert assay.judge(trace) == ("fail", {"producer_loss": 1})
    assert assay.verify(trace)["ledger"]["records"]["lost"] is None
    assert assay.rows(trace, "select ts, dur, records from loss") == [(50_000, None, None)]
    assert assay.json("top", trace, "--until", "50us")["caveats"] == []
    assert "overflowed" in assay.json("top", trace, "--until", "51us")["caveats"][0]


@pytest.mark.parametrize("key", ["chunks_discarded", "chunks_overwritten", "trace_writer_packet_loss"])
@pytest.mark.parametrize(("count", "verdict"), [(844, "fail"), (0, "pass")])
def test_chrome_buffer_statistics(assay, key, count, verdict):
    statistics = {"traced_buf": [{"chunks_written": 100}, {key: count}]}
    assert (
        assay.judge({"traceEvents": [span("a", 0, 1)], "metadata": {"trace_processor_stats": statistics}})[0] == verdict
    )


@pytest.mark.parametrize(("overflow", "verdict"), [(True, "fail"), (False, "pass")])
def test_viztracer_overflow(assay, overflow, verdict):
    assert assay.judge({"traceEvents": [span("a", 0, 1)], "viztracer_metadata": {"overflow": overflow}})[0] == verdict


@pytest.mark.parametrize(("stopped", "verdict"), [(1, "fail"), (0, "pass")])
def test_kineto_counts_are_shown_and_fail_only_if_it_stopped_early(assay, stopped, verdict):
    line = f"INFO: Record counts: Out-of-range = 3829, Invalid ext correlations = 0, CUPTI stopped early? = {stopped}"
    report = assay.verify({"traceEvents": [span("a", 0, 1)], "INFO": [line]})
    assert report["verdict"] == verdict
    assert report["findings"][-1]["message"].endswith("Out-of-range = 3,829")


def test_kernels_at_zero_have_lost_their_times_only_in_a_trace_far_from_zero(assay):
    far = [span("op", EPOCH, 5), span("gemm", 0, 0, cat="kernel", tid=7)]
    assert assay.judge(far) == ("fail", {"lost_timing": 1})
    summary = assay.json("summary", far)
    assert (summary["start_ns"], summary["counts"]["slices"]) == (EPOCH * 1000, 2)
    near = [span("op", 10, 5), far[1]]
    assert assay.judge(near) == ("pass", {})
    assert assay.json("summary", near)["start_ns"] == 0


def test_a_real_clang_trace_agrees_with_clangs_own_totals(assay, tmp_path):
    source = tmp_path / "input.cc"
    source.write_text("#include <map>\nint count(std::map<int, int>& map) { return map[1]; }\n")
    compiler = ["clang++-16", "-O1", "-ftime-trace", "-ftime-trace-granularity=0", "-c", source.name]
    subprocess.run(compiler, cwd=tmp_path, check=True)
    trace = tmp_path / "input.json"
    totals = {each["name"]: each for each in json.loads(trace.read_text())["traceEvents"]}

    top = {row["name"]: row for row in assay.json("top", trace)["rows"]}
    for name in ("Frontend", "Backend", "CodeGen Function"):
        theirs = totals[f"Total {name}"]
        assert top[name]["count"] == theirs["args"]["count"]
        # Clang rounds both ends of each slice to microseconds, but not the parts of its totals.
        assert abs(top[name]["total_ns"] - theirs["dur"] * 1000) <= 1000 * (top[name]["count"] + 1)
    assert "Total Frontend" not in top
    assert "Total Frontend" in assay.text("top", trace, "--tracks", "all", "--limit", "0")
