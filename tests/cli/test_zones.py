"""Samples by zone: each belongs to the innermost slice of its own thread, or to none."""

import pytest
from events import event, span

TREE = [span("A", 0, 1000), span("B", 100, 300), span("C", 500, 400)]


def sampled(events, *times, tid=1):
    samples = [{"ts": ts, "pid": 1, "tid": tid, "sf": 1} for ts in times]
    return {"traceEvents": events, "samples": samples, "stackFrames": {"1": {"name": "main"}}}


def by_zone(assay, trace, *words):
    report = assay.json("samples", trace, "--by", "zone", *words)
    return {row["name"]: row["samples"] for row in report["rows"]}, report["total"], report["unzoned"]


def test_only_the_innermost_zone_gets_a_sample(assay):
    trace = sampled(TREE, 200, 600, 950, 5000)
    assert by_zone(assay, trace) == ({"A": 1, "B": 1, "C": 1}, 4, 1)
    assert by_zone(assay, trace, "--name", "B") == ({"B": 1}, 4, 1)
    assert [row["share"] for row in assay.json("samples", trace, "--by", "zone")["rows"]] == [0.25] * 3
    assert "Unzoned   1  25.0% of the samples" in assay.text("samples", trace, "--by", "zone")


def test_samples_that_are_all_inside_leave_none_unzoned(assay):
    assert by_zone(assay, sampled(TREE, 200, 600, 950)) == ({"A": 1, "B": 1, "C": 1}, 3, 0)


def test_a_zone_holds_its_start_and_not_its_end(assay):
    assert by_zone(assay, sampled(TREE, 100, 400, 1000)) == ({"A": 1, "B": 1}, 3, 1)


def test_another_threads_zones_and_empty_ones_get_nothing(assay):
    assert by_zone(assay, sampled(TREE, 200, tid=2)) == ({}, 1, 1)
    assert by_zone(assay, sampled([*TREE, span("empty", 200, 0)], 200)) == ({"B": 1}, 1, 0)


def test_a_zone_that_never_ends_keeps_its_samples(assay):
    trace = sampled([*TREE, event("B", "hang", 2000)], 1500, 2500, 9000)
    assert by_zone(assay, trace) == ({"hang": 2}, 3, 1)
    assert assay.json("samples", trace, "--by", "zone")["open_slices"] == 1


def test_counts_never_come_without_their_horizon(assay):
    trace = sampled(TREE, 0, 350, 700)
    keys = ("declared_interval_ns", "interval_ns", "horizon_ns", "zones_below_horizon")
    report = assay.json("samples", trace, "--by", "zone")
    assert [report[key] for key in keys] == [None, 350_000, 350_000, 1]
    report = assay.json("samples", trace, "--by", "zone", "--interval", "1ms")
    assert [report[key] for key in keys] == [1_000_000, 350_000, 1_000_000, 2]
    assert any("no samples does not mean no cost" in caveat for caveat in report["caveats"])
    assert "declared 1.00 ms, observed 350 µs" in assay.text("samples", trace, "--interval", "1ms")
    assert "above 0" in assay.error("samples", assay.file(trace), "--interval", "0")


@pytest.mark.parametrize(("trace", "why"), [(sampled(TREE), "no samples"), (sampled([], 100), "no zones")])
def test_nothing_to_attribute_is_unmeasurable(assay, trace, why):
    report = assay.json("samples", trace, "--by", "zone", status=(3,))
    assert report["verdict"] == "unmeasurable"
    assert any(why in caveat for caveat in report["caveats"])
