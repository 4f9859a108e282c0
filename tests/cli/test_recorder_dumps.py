"""Snapshots, and finding a recording in a dump of memory."""

import gzip
import random
import struct

import pytest
from recorder_data import RING_MARKER, SEMAPHORE, SNAPSHOT_MARKER, TASK, Psf, Snapshot, intel_hex, s_records
from simulated import running, simulate, snapshot_of, two_tasks

TIMES = {"A": 200, "B": 300}
MESSAGES = "select channel, message from log"


@pytest.mark.parametrize("offset", [1, 4095, 256 * 1024 - 5, 600_001])
def test_decoys_are_passed_over(assay, offset):
    real = two_tasks().file()
    decoys = SNAPSHOT_MARKER + RING_MARKER + b"\0FSP" + real[:70] + bytes(900) + real[:-12] + bytes(12)
    dump = decoys + random.Random(offset).randbytes(offset) + real + bytes(100)
    assert running(assay, dump) == running(assay, gzip.compress(dump)) == TIMES
    report = assay.verify(dump)
    assert (report["verdict"], report["findings"]) == ("pass", [])


def test_a_marker_is_found_in_every_lane_of_the_search(assay):
    assert all(running(assay, bytes(offset) + two_tasks().file()) == TIMES for offset in range(32))


def test_a_second_recording_is_reported(assay):
    first = two_tasks().file()
    [finding] = assay.verify(first + two_tasks(order=">").file())["findings"]
    assert (finding["code"], finding["offset"]) == ("multiple_documents", len(first))


def test_a_marker_alone_is_refused_with_the_reason(assay):
    assert "at byte 3, but it is cut short" in assay.error(assay.file(b"ram" + two_tasks().file()[:100]))
    assert "not in a known trace format" in assay.error(assay.file(random.Random(1).randbytes(100_000)))


def test_a_dump_that_stops_short_keeps_its_whole_records(assay):
    whole = two_tasks().file()
    assert assay.judge(whole[:-12] + bytes(12)) == ("pass", {"unfinished_recording": 1})
    cut = whole[: -16 - 8 * 4 - 1]
    assert assay.judge(cut) == ("fail", {"truncated": 1})
    assert running(assay, cut) == {"A": 200, "B": 0}


@pytest.mark.parametrize("encode", [intel_hex, s_records, lambda memory: s_records(memory, 0x100, 2)])
def test_text_as_tools_save_it(assay, encode):
    text = encode(two_tasks().file())
    for saved in (text.lower(), "\ufeff" + text.replace("\n", "\r\n"), text.replace("\n", " \n\n"), text.rstrip()):
        assert assay.judge(saved) == ("pass", {})
        assert running(assay, saved) == TIMES


@pytest.mark.parametrize("encode", [intel_hex, s_records])
def test_a_bad_checksum_names_its_line(assay, encode):
    lines = encode(bytes(160) + two_tasks().file()).splitlines()

    def spoil(number):
        spoilt = lines[number - 1][:-1] + "01"[lines[number - 1].endswith("0")]
        return assay.file("\n".join([*lines[: number - 1], spoilt, *lines[number:]]))

    [finding] = assay.verify(spoil(4))["findings"]
    assert (finding["code"], finding["line"]) == ("malformed", 4)
    assert running(assay, spoil(4)) == TIMES
    assert "line 14 is left out, as its checksum" in assay.error(spoil(14))


def test_ranges_far_apart_take_no_memory(assay):
    text = s_records(two_tasks().file(), 0xF000_0000) + s_records(bytes(32), 0)
    assert running(assay, text) == TIMES


def test_a_reused_handle_has_each_owner_s_name_and_priority(assay):
    snapshot = Snapshot()
    main, handle = snapshot.object(TASK, "Main"), snapshot.object(TASK, "Second", priority=7)
    for ts, code, task in (
        (0, 0x06, main),
        (10, 0x1B, handle),
        (20, 0x06, handle),
        (50, 0x07, main),
        (60, 0x83, handle),
    ):
        snapshot.on(ts, code, task)
    snapshot.raw(0x0B, handle, snapshot.symbol("First"))
    snapshot.raw(0x13, 3)
    for ts, code, task in ((70, 0x1B, handle), (80, 0x06, handle), (85, 0x07, main)):
        snapshot.on(ts, code, task)
    rows = assay.json("sched", snapshot.file())["rows"]
    assert [(row["name"], row["running_ns"], row["priority"]) for row in rows[1:]] == [
        ("First", 30, 3),
        ("Second", 5, 7),
    ]


@pytest.mark.parametrize("order", "<>")
def test_wide_handles_and_long_silences(assay, order):
    snapshot = two_tasks(order=order, has_wide_handles=True)
    handles = [snapshot.object(SEMAPHORE, f"S{number}") for number in range(1, 301)]
    snapshot.on(2**31, 0x21, handles[254])
    snapshot.on(2**32, 0x21, handles[299])
    snapshot.number(2**32 + 2**30, 0x89, 70_000)
    rows = assay.json("log", snapshot.file(), "--kind", "call")["rows"]
    assert [(row["ts_ns"], row["name"]) for row in rows[:2]] == [(2**31, "give S255"), (2**32, "give S300")]
    assert (rows[2]["ts_ns"], rows[2]["message"]) == (2**32 + 2**30, "ticks=70000")


@pytest.mark.parametrize("order", "<>")
def test_arguments_are_aligned_as_the_recorder_stores_them(assay, order):
    snapshot = two_tasks(order=order)
    channel, word = snapshot.symbol("Sensor"), snapshot.symbol("warm")
    arguments = struct.pack(order + "Hxxibxhdf", word, -42, -3, 300, 0.25, 21.5)
    snapshot.message(700, snapshot.symbol("%s %05d %bd %hu %.3lf %f%% %n %p", channel), arguments)
    snapshot.message(701, snapshot.symbol("100%d"))
    assert assay.rows(snapshot.file(), MESSAGES) == [
        ("Sensor", "warm -0042 -3 300 0.250 21.500000% %n %p"),
        (None, "100%d"),
    ]


@pytest.mark.parametrize(
    ("spoil", "verdict", "code"),
    [
        (lambda snapshot: snapshot.raw(0xF7), "pass", "unknown_event"),
        (lambda snapshot: snapshot.on(600, 0x20, 9), "fail", "bad_record"),
        (lambda snapshot: snapshot.message(600, 999), "fail", "bad_record"),
    ],
)
def test_an_unknown_code_object_or_symbol_costs_one_event(assay, spoil, verdict, code):
    snapshot = two_tasks()
    spoil(snapshot)
    snapshot.on(650, 0x06, 2)
    assert assay.judge(snapshot.file()) == (verdict, {code: 1})
    assert assay.verify(snapshot.file())["ledger"]["records"]["imported"] == 4
    assert running(assay, snapshot.file()) == {"A": 250, "B": 300}


def test_the_header_checks_the_times_and_tells_of_errors(assay):
    snapshot = two_tasks()
    snapshot.now += 1
    assert assay.judge(snapshot.file()) == ("pass", {"clock_mismatch": 1})
    snapshot.now, snapshot.error = 600, "Not enough TASK handles"
    [finding] = assay.verify(snapshot.file())["findings"]
    assert finding["code"] == "producer_error"
    assert snapshot.error in finding["message"]


def test_without_a_frequency_results_are_in_ticks(assay):
    trace = assay.file(two_tasks(frequency=0).file())
    result = assay.run("sched", trace)
    assert "300 ticks" in result.stdout
    assert "--frequency" in result.stderr
    assert assay.json("sched", trace)["time_unit"] == "ticks"
    # Each time is rounded once, so that the error does not add up.
    assert running(assay, trace, "--frequency", "3 kHz") == {"A": 10**8 - 33_333_333, "B": 10**8}
    assert "48MHz" in assay.error("sched", trace, "--frequency", "fast")


@pytest.mark.parametrize("container", ["snapshot", "ring"])
def test_random_damage_keeps_the_ledger_balanced(assay, container):
    kernel, rng = simulate(1, 300), random.Random(1)
    whole = (
        snapshot_of(kernel).file(250) if container == "snapshot" else Psf().ring(kernel.events, 3000, kernel.table())
    )
    answered = 0
    for _ in range(40):
        damaged = bytearray(whole[: rng.choice([len(whole), rng.randrange(len(whole))])])
        for _ in range(rng.randrange(1, 8)):
            damaged[rng.randrange(len(damaged))] = rng.randrange(256)
        trace = assay.file(bytes(damaged))
        if assay.run("sched", trace, status=(0, 2, 3)).returncode != 2:
            answered += 1
            assert "unbalanced_ledger" not in assay.judge(trace)[1]
    assert answered > 15
