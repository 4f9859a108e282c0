"""Perfetto's packets as a container: compression, the ledger, damage, and reading side by side."""

import gzip
import random
import subprocess
import zlib

import perfetto_inputs
import pytest
from perfetto_data import INSTANT, event, field, packet, thread
from queries import FINDINGS, ask

MAIN = thread(1, 10, 11, "main")
EVENTS = [event(1000 + number, INSTANT, f"event {number}") for number in range(12)]
TIMES = "select ts - 1000 from slice order by ts"
PLACES = "select code, byte_offset from finding order by code"


def numbers(assay, trace):
    """Which of EVENTS are there, and the findings with their places."""
    rows, places = ask(assay, trace, TIMES, PLACES)
    return [number for (number,) in rows], places


def test_compressed_packets_are_read_in_their_place(assay):
    zstd = subprocess.run(["zstd", "-c"], input=b"".join(EVENTS[6:]), capture_output=True, check=True).stdout
    trace = packet(compressed_packets=zlib.compress(MAIN + b"".join(EVENTS[:5])))
    trace += EVENTS[5] + packet(zstd_compressed_packets=zstd)
    assert numbers(assay, trace) == (list(range(12)), [])
    assert assay.verify(trace)["ledger"]["records"]["imported"] == 13


def test_a_corrupt_compressed_packet_costs_only_itself(assay):
    trace = MAIN + EVENTS[0] + packet(compressed_packets=b"x\x9c" + b"\xff" * 20) + EVENTS[2]
    assert ask(assay, trace, TIMES, FINDINGS) == [[(0,), (2,)], [("corrupt_compression", 1)]]


def test_what_is_not_modelled_is_counted_by_name(assay):
    stats, battery = packet(5, sys_stats=b"\x08\x01"), packet(6, battery=b"")
    foreign = packet(7, machine_id=2, track_event={"type": INSTANT})
    unknown, snapshot = field(1, field(1500, b"?")), event(8, 0, legacy_event={"phase": ord("O")})
    typed = event(9, INSTANT, "a", chrome_user_event=b"\x10\x01")
    report = assay.verify(MAIN + stats + battery + stats + foreign + unknown + snapshot + typed)
    assert (report["verdict"], report["ledger"]["records"]["imported"]) == ("pass", 2)
    assert {row["kind"]: (row["records"], row["bytes"]) for row in report["skipped"]} == {
        "sys_stats packets": (2, 2 * len(stats)),
        "battery packets": (1, len(battery)),
        "packets from other machines": (1, len(foreign)),
        "field_1500 packets": (1, len(unknown)),
        "legacy events of phase 'O'": (1, len(snapshot)),
        "typed arguments of track events": (0, 2),
    }


DAMAGE = {
    "tag": b"\xff" + EVENTS[5][1:],
    "short length": b"\n\x05" + EVENTS[5][2:],
    "length of two": b"\n" + bytes([EVENTS[5][1] + 9]) + EVENTS[5][2:],
    "length past the end": b"\n\xff\xff\x7f" + EVENTS[5][2:],
    "payload": packet(1005, track_event=b"\xba\x01\x7fa"),
    "zeros": bytes(100),
    "noise longer than a window": random.Random(1).randbytes(2_500_000),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_reading_goes_on_after_a_damaged_packet(assay, damage):
    before = MAIN + b"".join(EVENTS[:5])
    kept, [(code, offset)] = numbers(assay, before + DAMAGE[damage] + b"".join(EVENTS[6:]))
    assert (kept, code) == ([*range(5), *range(6, 12)], "malformed")
    assert len(before) <= offset < len(before) + len(EVENTS[5])


def test_a_trace_that_starts_with_damage_is_recognised(assay):
    assert numbers(assay, b"\xff\xff" + MAIN + b"".join(EVENTS)) == (list(range(12)), [("malformed", 0)])


@pytest.mark.parametrize("kept", [1, 2, 6, len(EVENTS[2]) - 1])
def test_a_cut_keeps_every_whole_packet(assay, kept):
    whole = MAIN + EVENTS[0] + EVENTS[1]
    report = assay.verify(whole + EVENTS[2][:kept])
    assert [(each["code"], each["offset"]) for each in report["findings"]] == [("truncated", len(whole))]
    assert (report["ledger"]["bytes"]["damaged"], report["ledger"]["records"]["imported"]) == (kept, 3)


def test_a_damaged_ftrace_event_spares_the_rest_of_its_bundle(assay):
    first, last = ({"timestamp": ts, "pid": 1, "softirq_entry": {"vec": 1}} for ts in (1, 3))
    uneven = {"switch_timestamp": (1, 1), "switch_next_pid": (1,)}
    trace = packet(ftrace_events={"cpu": 0, "event": [first, b"\x08", last], "compact_sched": uneven})
    assert ask(assay, trace, "select ts from ftrace_event order by ts", FINDINGS) == [[(1,), (3,)], [("malformed", 2)]]


def test_damage_says_when_it_may_have_shifted_later_times(assay):
    packets = list(perfetto_inputs.packets(20))
    packets[-5] = bytes(len(packets[-5]))
    assert assay.judge(b"".join(packets)) == ("fail", {"malformed": 1, "lost_state": 1, "unclosed_slice": 1})


def test_the_result_is_the_same_for_any_threads_and_chunks(assay):
    slices = 100_000  # Three windows.
    trace = b"".join(perfetto_inputs.packets(slices))
    digest = """select count(*), min(dur) > 0,
                       bit_xor(hash(id, ts, dur, name::varchar, depth, parent_id, track_id, byte_offset,
                                    extract_arg(arg_set_id, 'debug.size'))) from slice"""
    expected = ask(assay, trace, digest, FINDINGS, options=["--threads", "1"])
    assert (expected[0][0][:2], expected[1]) == ((slices, True), [])
    assert ask(assay, trace, digest, FINDINGS, options=["--threads", "7", "--chunk-bytes", "333"]) == expected
    assert ask(assay, gzip.compress(trace, 1), digest, FINDINGS, options=["--threads", "3"]) == expected
