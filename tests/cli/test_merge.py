"""Several inputs as one trace: labels, clocks, and two views of one process."""

import json
import struct

import pytest
from events import event, span
from families import FAMILIES, FTRACE, gl_capture
from perf_data import Recording
from simulated import two_tasks
from training import random_training

STARTS = """select input, slice.ts from slice join thread_track on thread_track.id = track_id join thread using (utid)
            join process using (upid) order by 1, 2"""
MONOTONIC = {"metadata": {"clock-domain": "LINUX_CLOCK_MONOTONIC"}}


@pytest.fixture
def save(assay, tmp_path):
    return lambda name, trace: assay.file(trace).rename(tmp_path / name)


def rows(assay, paths, sql, *words):
    report = json.loads(assay.run("query", *paths, sql, "--format", "json", *words).stdout)
    return [tuple(row.values()) for row in report["rows"]]


def alignment(report):
    return [(row["label"], row["shift_ns"], row["aligned_by"]) for row in report["inputs"]]


def rank(number, base_ns):
    return {"distributedInfo": {"rank": number}, "baseTimeNanoseconds": base_ns, "traceEvents": [span("step", 1, 2)]}


def test_ranks_are_labelled_kept_apart_and_aligned_by_the_wall_clock(assay, save):
    paths = save("a.json", rank(0, 10**18)), save("b.json", rank(1, 10**18 + 7))
    report = assay.json("summary", *paths)
    assert alignment(report) == [("rank 0", 0, "reference"), ("rank 1", 7, "wall clock")]
    assert (report["verdict"], report["caveats"], report["counts"]["processes"]) == ("pass", [], 2)
    assert rows(assay, paths, STARTS) == [("rank 0", 1000), ("rank 1", 1007)]
    assert assay.json("top", *paths, "--process", "rank 1")["rows"][0]["count"] == 1


def test_unrelated_clocks_are_a_caveat_until_an_offset_relates_them(assay, save):
    paths = save("a.json", rank(0, 10**18)), save("b.json", [span("other", 5, 1)])
    assert "no clock in common" in str(assay.json("top", *paths)["caveats"])
    assert assay.verify(*paths, "--strict")["verdict"] == "fail"
    assert rows(assay, paths, STARTS) == [("b.json", 5000), ("rank 0", 1000)]
    assert rows(assay, paths, STARTS, "--offset", "-2us") == [("b.json", 3000), ("rank 0", 1000)]
    report = assay.verify(*paths, "--strict", "--offset", "rank 0=+1s")
    assert (report["verdict"], alignment(report)) == ("pass", [("rank 0", 10**9, "offset"), ("b.json", 0, "reference")])


@pytest.mark.parametrize(
    ("offset", "message"), [("c.json=1s", "no input"), ("soon", "takes a time"), (str(2**63 - 1), "do not fit")]
)
def test_a_bad_offset(assay, save, offset, message):
    paths = save("a.json", [span("a", 1, 1)]), save("b.json", [span("b", 1, 1)])
    assert message in assay.error("summary", *paths, "--offset", offset)


def sampled(wall_at_zero, pid=1):
    recording = Recording()
    recording.features[29] = struct.pack("<IiQQ", 1, 1, wall_at_zero, 0)
    for ts in (2000, 6000, 7000, 12000):
        recording.sample(ts, 0x1000, pid=pid, tid=pid)
    return recording.file()


@pytest.mark.parametrize(("apart", "expected"), [(5000, (0, "monotonic clock")), (10**12, (10**12, "wall clock"))])
def test_a_machines_clock_holds_within_one_boot(assay, save, apart, expected):
    paths = save("a.data", sampled(10**18)), save("b.data", sampled(10**18 + apart))
    assert alignment(assay.json("summary", *paths))[1] == ("b.data", *expected)


def test_samples_fall_in_the_zones_of_their_own_thread(assay, save):
    zones = save("zones.json", MONOTONIC | {"traceEvents": [span("frame", 1, 9), span("physics", 5, 3)]})
    same, other = save("same.data", sampled(10**18)), save("other.data", sampled(10**18, pid=2))
    for paths in ((zones, same), (same, zones)):
        report = assay.json("samples", *paths, "--by", "zone")
        assert {row["name"]: row["samples"] for row in report["rows"]} == {"physics": 2, "frame": 1}
        assert report["unzoned"] == 1
    assert assay.json("samples", zones, other, "--by", "zone", status=(0, 3))["unzoned"] == 4


def test_nothing_is_lost_or_added(assay, save):
    paths = [save(name, make()) for name, make in FAMILIES.items()]
    tables = ["slice", "flow", "counter", "sample", "sched", "thread_state", "log", "args", "loss", "spe_record"]
    sql = "select " + ", ".join(f"(select count(*) from {table}) as n_{table}" for table in tables)
    sums = tuple(map(sum, zip(*(assay.rows(path, sql)[0] for path in paths), strict=True)))
    assert all(sums)
    assert rows(assay, paths, sql) == [sums]
    # The ledger counts after decompression, and apitrace's container is Snappy.
    sizes = {path.name: path.stat().st_size for path in paths} | {"gl.trace": len(gl_capture().stream)}
    assert assay.verify(*paths)["ledger"]["bytes"]["total"] == sum(sizes.values())


def test_flows_and_findings_stay_with_their_input(assay, save):
    source = save("a.json", [span("from", 0, 5), event("s", "link", 1, id=1)])
    target = save("b.json", [span("to", 10, 5), event("f", "link", 11, id=1, bp="e"), event("E", "stray", 20)])
    assert rows(assay, (source, target), "select count(*) from flow") == [(0,)]
    places = assay.verify(source, target)["places"]
    assert [place["input"] for place in places if place["code"] == "end_without_begin"] == ["b.json"]


def test_an_open_slice_ends_with_its_own_input(assay, save):
    paths = save("a.json", [event("B", "open", 0), span("a", 5, 5)]), save("b.json", [span("b", 900, 100)])
    for words in ((), ("--until", "500us")):
        assert assay.json("top", *paths, "--name", "open", *words)["rows"][0]["total_ns"] == 10_000
    assert assay.json("tree", *paths)["reconciles"]


def test_each_rank_keeps_its_gpu_figures(assay, save):
    paths = [save(f"{seed}.json", random_training(seed, 30).trace()) for seed in (1, 2)]
    alone = [row | {"input": path.name} for path in paths for row in assay.json("gpu", path)["rows"]]
    assert assay.json("gpu", *paths)["rows"] == alone


def test_machines_that_ran_at_once_keep_their_cpus_apart(assay, save):
    paths = save("a.txt", FTRACE), save("b.txt", FTRACE)
    assert rows(assay, paths, "select distinct cpu from sched order by 1") == [(0,), (1,)]
    assert rows(assay, paths, "select distinct cpu from sched", "--offset", "1s") == [(0,)]


def test_profiles_add_up(assay, save):
    paths = save("a.folded", "main;work 3\n"), save("b.folded", "main;work 4\nmain 1\n")
    assert assay.text("flame", *paths, "--folded") == "main 1\nmain;work 7\n"
    assert assay.text("flame", *paths, "--folded", "--process", "a.folded") == "main;work 3\n"


def test_ticks_and_nanoseconds_do_not_mix(assay, save):
    paths = save("ram.bin", two_tasks(frequency=0).file()), save("a.json", [span("a", 1, 1)])
    assert "--frequency" in assay.error("summary", *paths)
    assay.run("summary", *paths, "--frequency", "1MHz")


def test_names_are_taken_as_they_are(assay, save, tmp_path):
    for name in ("[a,b]", "top"):
        save(name, [span(name, 1, 1)])
    result = assay.run("query", "[a,b]", "top", "--format", "csv", "--", "-- all\nselect name from slice", cwd=tmp_path)
    assert result.stdout.split() == ["name", '"[a,b]"', "top"]
    assert "absent.json" in assay.error("summary", "top", "absent.json", cwd=tmp_path)
