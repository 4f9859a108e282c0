"""Frame times, against a game loop whose times are known."""

import random

import pytest
from events import event, span
from katra_data import PRESENT, Capture


def game(lengths, slow_zone="physics", marks=False):
    """A frame is 4 ms of physics, 5 ms of draw within render, and 1 ms of its own. Any more goes to one zone."""
    events, now = [event("i", "frame", 0, cat="assay")] if marks else [], 0
    for length in lengths:
        extra = {slow_zone: length - 10_000}
        physics, draw = 4000 + extra.get("physics", 0), 5000 + extra.get("draw", 0)
        events += [span("physics", now, physics), *(span(name, now + physics, draw) for name in ("render", "draw"))]
        events.append(event("i", "frame", now + length, cat="assay") if marks else span("Frame", now, length))
        now += length
    return events


def test_percentiles_lows_and_the_histogram(assay):
    rng = random.Random(1)
    lengths = [10_000 + int(rng.expovariate(1 / 3000)) for _ in range(2000)]
    report, ordered = assay.json("frames", game(lengths), "--name", "Frame"), sorted(1000 * us for us in lengths)
    assert [row["dur_ns"] for row in report["rows"]] == [1000 * us for us in lengths]
    assert [report[f"{key}_ns"] for key in ("min", "p50", "p99", "max")] == [ordered[at] for at in (0, 999, 1979, -1)]
    for key, count in (("mean", 2000), ("low_1_percent", 20), ("low_0_1_percent", 2)):
        assert report[f"{key}_fps"] == pytest.approx(1e9 * count / sum(ordered[-count:]))
    assert len(report["histogram"]) <= 11
    assert sum(row["frames"] for row in report["histogram"]) == 2000
    for row in report["histogram"]:
        assert row["frames"] == sum(row["from_ns"] <= ns < row["until_ns"] for ns in ordered)
    assert report["hitch_count"] == sum(ns > 2 * ordered[999] for ns in ordered) > 0


@pytest.mark.parametrize(("zone", "marks"), [("physics", False), ("draw", True)])
def test_a_hitch_names_the_zone_that_grew_and_not_its_caller(assay, zone, marks):
    trace, words = game([10_000] * 5 + [40_000] + [10_000] * 5, zone, marks), () if marks else ("--name", "Frame")
    [hitch] = assay.json("frames", trace, *words)["hitches"]
    assert (hitch["frame"], hitch["ts_ns"], hitch["dur_ns"]) == (5 + marks, 50_000_000, 40_000_000)
    assert [(row["name"], row["grew_ns"]) for row in hitch["zones"]] == [(zone, 30_000_000)]
    assert f"{zone} +30.0 ms" in assay.text("frames", trace, *words)
    assert assay.json("frames", trace, *words, "--hitch", "40ms")["hitches"] == []


def test_a_zone_on_several_threads_may_add_up_past_64_bits(assay):
    length = 4 * 10**15
    trace = [event("i", "frame", ts, cat="assay") for ts in (0, 10, 20, 20 + length)]
    [hitch] = assay.json("frames", trace + [span("physics", 20, length, tid=tid) for tid in range(3)])["hitches"]
    assert [row["grew_ns"] for row in hitch["zones"]] == [3000 * length]


def test_instants_mark_the_ends_of_frames(assay):
    report = assay.json("frames", [event("i", "vsync", ts) for ts in (0, 16, 33)], "--name", "vsync")
    assert [row["dur_ns"] for row in report["rows"]] == [None, 16_000, 17_000]


def test_only_whole_frames_count(assay):
    trace = [*game([10_000] * 4), event("B", "Frame", 40_000)]
    report = assay.json("frames", trace, "--name", "Frame", "--from", "5ms")
    assert [row["frame"] for row in report["rows"]] == [1, 2, 3]
    assert "1 frame that never ends" in str(report["caveats"])
    assert assay.json("frames", trace, "--name", "Frame", "--until", "35ms")["frames"] == 3


def test_katra_presents(assay):
    capture = Capture()
    for ts in (100, 200, 350):
        capture.event(PRESENT, ts)
    assert assay.rows(capture.file(), "select ts, dur from frame") == [(None, None), (100, 100), (200, 150)]


def test_no_frames_is_unmeasurable(assay):
    result = assay.run("frames", assay.file(game([10_000])), status=(3,))
    assert "--name" in result.stderr
