"""A piece that convert cuts holds what the same filters select in the whole."""

import random

import pytest
from converted import Converted
from events import event, meta, span
from families import FAMILIES, FTRACE
from test_convert_round_trip import random_json

TRACE = [
    meta("thread_name", name="Main"),
    span("frame", 0, 100),
    span("physics", 10, 20, args={"bodies": 3}),
    span("solve", 15, 5),
    span("audio", 40, 30, tid=2),
    event("s", "link", 17, id=1),
    event("f", "link", 45, id=1, tid=2, bp="e"),
    event("C", "memory", 5, args={"used": 1}),
    event("C", "memory", 25, args={"used": 2}),
]
SLICES = "select name, ts / 1000 as start, dur / 1000 as length, depth from slice order by ts, depth"


@pytest.mark.parametrize("extension", [".json", ".pftrace", ".assay"])
def test_a_window(assay, extension):
    piece = Converted(assay, TRACE, extension, "--from", "18us", "--until", "50us")
    expected = [("frame", 18, 32, 0), ("physics", 18, 12, 1), ("solve", 18, 2, 2), ("audio", 40, 10, 0)]
    assert assay.rows(piece.path, SLICES) == expected
    rest = "select (select count(*) from flow) as flows, sum(value), (select int_value from args) as n from counter"
    assert assay.rows(piece.path, rest) == [(0, 2, 3)]
    assert "4 slices shortened" in str(piece.report["caveats"])


def test_a_stored_piece_says_that_it_is_one(assay):
    piece = Converted(assay, TRACE, ".assay", "--thread", "Main").path
    assert "cut to --thread Main" in str(assay.json("top", piece)["caveats"])


def test_names_keep_what_is_under_them_and_the_flows_between(assay):
    piece = Converted(assay, TRACE, ".json", "--name", "physics", "--name", "audio").path
    assert assay.rows(piece, SLICES) == [("physics", 10, 20, 0), ("solve", 15, 5, 1), ("audio", 40, 30, 0)]
    assert assay.rows(piece, "select ts_out, ts_in from flow") == [(17_000, 45_000)]


def test_an_empty_piece_is_not_written(assay, tmp_path):
    report = assay.json("convert", TRACE, "-o", tmp_path / "piece.json", "--name", "absent", status=(3,))
    assert (report["output"], (tmp_path / "piece.json").exists()) == (None, False)


def self_times(assay, trace, *words):
    rows = assay.json("top", trace, "--tracks", "all", *words)["rows"]
    return {row["name"]: row["total_ns"] for row in rows if row["total_ns"]}


@pytest.mark.parametrize("seed", range(3))
def test_random_pieces(assay, seed):
    rng = random.Random(seed)
    source = assay.file(random_json(rng))
    window = "--from", str(rng.randrange(1, 15_000)), "--until", str(rng.randrange(25_000, 39_000))
    expected = self_times(assay, source, *window)
    assert len(expected) > 20
    assert self_times(assay, Converted(assay, source, ".assay", *window).path) == expected


def test_scheduling_and_loss_are_cut_too(assay):
    window = "--from", "10000250000", "--until", "10000450000"
    piece = Converted(assay, FTRACE, ".assay", *window).path
    assert assay.rows(piece, "select ts, dur from sched") == [(10_000_250_000, 200_000)]
    assert assay.rows(piece, "from loss") == []
    assert assay.verify(piece)["verdict"] == "fail"  # The ledger is that of the whole.


@pytest.mark.parametrize("name", ["training.json", "controller.psf", "game.katra", "perf.data"])
def test_every_analysis_runs_on_a_piece(assay, name):
    source = assay.file(FAMILIES[name]())
    whole = assay.json("summary", source)
    start, end = (whole["start_ns"] + whole["duration_ns"] * part // 8 for part in (1, 6))
    piece = Converted(assay, source, ".assay", "--from", str(start), "--until", str(end)).path
    report = assay.json("summary", piece)
    assert start <= report["start_ns"] < report["end_ns"] <= end
    for command in ("tree", "sched", "critical-path", "gpu", "log"):
        assay.run(command, piece, status=(0, 3))
