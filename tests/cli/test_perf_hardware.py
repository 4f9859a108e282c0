"""Hardware traces whose contents are known by construction."""

import platform
import random
import struct

import pytest
from perf_data import COLLISION, NONE, OVERWRITE, PARTIAL, TRUNCATED, Recording, spe_record, spe_recording
from programs import CODE, elf, install

AT = 0x40_0000
SIZE = len(spe_record(0, 0))
STREAM = ("cpu", "tid", "type", "bytes", "missing_bytes", "truncated", "partial", "collisions")


def records(times):
    return b"".join(spe_record(ts, AT) for ts in times)


def times(assay, recording):
    return [ts for (ts,) in assay.rows(recording.file(), "select ts from spe_record")]


def streams(assay, recording):
    return [tuple(row[key] for key in STREAM) for row in assay.json("aux", recording.file())["rows"]]


def with_program(recording, root, functions):
    install(root, "/bin/app", elf(functions, b"\7" * 20))
    recording.build_id("/bin/app", b"\7" * 20)
    recording.map("/bin/app", AT, 0x1000, offset=CODE)
    return recording


def test_spe_latency_and_misses_by_function_and_address(assay, tmp_path):
    recording = with_program(spe_recording(), tmp_path, {"near": 16, "far": 16})
    data = spe_record(1, AT, latency=4) + spe_record(2, AT + 4, address=0x5008, latency=7)
    data += spe_record(3, AT + 16, address=0xAB << 56 | 0x9000, latency=200, events=1 << 3 | 1 << 9)
    recording.payload(0, data)
    recording.announce(9, 0, len(data))
    report = assay.json("aux", recording.file(), "--symfs", tmp_path)
    keys = ("records", "latency_cycles", "max_latency_cycles", "l1d_misses", "llc_misses")
    costs = [[1, 200, 200, 1, 1], [2, 11, 7, 0, 0]]
    for table, key, names in [
        ("spe_functions", "name", ["far", "near"]),
        ("spe_addresses", "address", ["0x9000", "0x5000"]),
    ]:
        assert [row[key] for row in report[table]] == names
        assert [[row[key] for key in keys] for row in report[table]] == costs
    assert assay.text("flame", recording.file(), "--folded", "--symfs", tmp_path) == "far 1\nnear 2\n"
    assert assay.judge(recording.file())[0] == "pass"


def test_spe_packets(assay):
    kernel_pc = b"\x20\xb0" + struct.pack("<Q", 2 << 61 | 0xFF_8000_0000_1000)
    data = kernel_pc + b"\0\0\x4a\x01\x99\x05\0\x21\x98\x09\0\x43\x0e\x7f" + bytes(8) + b"\x01"
    recording = spe_recording()
    recording.announce(50, 0, len(data), tid=4)
    recording.payload(0, data)
    sql = """select ts, ts_is_exact, tid, pc, exception_level, operation, issue_latency, total_latency,
             data_source, retired from spe_record join thread using (utid)"""
    assert assay.rows(recording.file(), sql) == [(50, 0, 4, 0xFFFF_8000_0000_1000, 2, "branch", 5, None, 14, None)]


def test_spe_threads_come_from_switches_or_from_the_start_of_tracing(assay):
    def without_context(ts):
        return struct.pack("<BQBQ", 0xB0, AT, 0x71, ts)

    recording = spe_recording()
    recording.notice(12, recording.pack("II", 7, 7), 1)
    recording.announce(50, 0, 2 * len(without_context(0)))
    recording.payload(0, without_context(10) + without_context(30))
    recording.notice(15, bytes(8), 20, pid=8, tid=8)
    assert assay.rows(recording.file(), "select tid from spe_record join thread using (utid) order by ts") == [
        (7,),
        (8,),
    ]


def test_every_loss_is_in_the_ledger_and_costs_no_whole_record(assay):
    recording = spe_recording()
    data = records([1, 2]) + spe_record(3, AT)[:20] + records([4, 5, 6, 7])
    cut = 2 * SIZE + 20
    recording.payload(0, data[:50])
    recording.announce(10, 0, cut, PARTIAL)
    recording.payload(50, data[50 : cut + SIZE])
    recording.announce(20, cut, SIZE, COLLISION)
    recording.announce(25, cut + SIZE, 0, TRUNCATED)
    recording.announce(30, cut + SIZE, SIZE)  # Never copied.
    recording.payload(cut + 2 * SIZE, data[cut + 2 * SIZE :])  # The first of these is never announced.
    recording.announce(40, cut + 3 * SIZE, SIZE)
    assert times(assay, recording) == [1, 2, 4, 6, 7]
    assert streams(assay, recording) == [(0, None, "arm_spe", cut + 2 * SIZE, SIZE, 1, 1, 1)]
    assert assay.rows(recording.file(), "select ts, dur, bytes, code from loss") == [
        (None, None, None, "aux_loss"),
        (10, 10, None, "aux_collision"),
        (25, 5, None, "aux_loss"),
        (25, 5, SIZE, "aux_loss"),
    ]
    report = assay.verify(recording.file())
    assert (report["verdict"], report["ledger"]["bytes"]["damaged"]) == ("fail", 20)
    assert "never copied" in assay.run("top", assay.file(recording.file())).stderr


def test_rings_of_threads(assay):
    recording = spe_recording()
    for tid in (5, 6):
        recording.announce(9, 0, SIZE, tid=tid)
        recording.payload(0, records([tid]), tid=tid, cpu=NONE)
    assert streams(assay, recording) == [(None, tid, "arm_spe", SIZE, 0, 0, 0, 0) for tid in (5, 6)]


@pytest.mark.parametrize("latency", [10, 11], ids=["same bytes", "same times"])
def test_snapshots_count_each_record_once(assay, latency):
    recording = spe_recording()
    recording.announce(10, 5 * SIZE, 5 * SIZE, OVERWRITE)
    recording.payload(0x800, records(range(1, 6)))
    recording.announce(20, 7 * SIZE, 2 * SIZE, OVERWRITE)
    recording.payload(0, b"".join(spe_record(ts, AT, latency=latency) for ts in range(3, 8)))
    assert times(assay, recording) == [1, 2, 3, 4, 5, 6, 7]
    verdict, codes = assay.judge(recording.file())
    assert (verdict, codes["aux_snapshot"]) == ("pass", 1)


def test_an_unknown_kind_is_counted_and_skipped(assay):
    recording = Recording()
    recording.aux_info(6)
    recording.announce(1, 0, 100)
    recording.payload(0, b"x" * 100)
    assert streams(assay, recording) == [(0, None, "hisi_ptt", 100, 0, 0, 0, 0)]
    assert {"kind": "hisi_ptt hardware trace", "records": 0, "bytes": 100} in assay.verify(recording.file())["skipped"]


def test_no_streams_is_unmeasurable(assay):
    assert assay.json("aux", Recording().file(), status=(3,))["rows"] == []


@pytest.mark.parametrize("kind", [1, 3, 4, 99])
@pytest.mark.parametrize("claimed", [None, 0, 8, 4096 + 72, 2**63])
def test_damage_in_a_payload_never_costs_a_sample(assay, kind, claimed):
    recording = Recording()
    recording.aux_info(kind, *etm_info(0x4040404040404040))
    recording.sample(1, AT)
    recording.announce(2, 0, 4096)
    recording.payload(0, PSB + ETM_START + random.Random(kind).randbytes(4096 - len(PSB + ETM_START)))
    if claimed is not None:
        recording.records[-1] = recording.records[-1][:8] + struct.pack("<Q", claimed) + recording.records[-1][16:]
    for ts in range(3, 12):
        recording.sample(ts, AT)
    assert assay.rows(recording.file(), "select count(*) from sample where callsite_id notnull and weight = 1000") == [
        (10,)
    ]
    assert assay.verify(recording.file())["verdict"] == "fail" or claimed is None


LAPS = 6
PSB = b"\x02\x82" * 8
ETM_START = bytes(11) + b"\x80\x01\x00"


def etm_info(magic):
    registers = [0, 0x10, 0x28000EA1, 0x4100F403, 0x488, 0, 0, 0x47705A13]
    return [1, 8 << 32 | 1, 0, magic, 0, len(registers), *registers]


def frames(data, trace_id=0x10):
    """Fourteen bytes to a frame, after its id. Even bytes keep their lowest bit in the last."""
    framed = b""
    for start in range(0, len(data), 14):
        frame = bytearray([trace_id << 1 | 1]) + data[start : start + 14].ljust(14, b"\x04") + b"\0"
        for index in range(2, 15, 2):
            frame[15] |= (frame[index] & 1) << index // 2
            frame[index] &= 0xFE
        framed += frame
    return framed


def arm_loop(magic, is_raw):
    """`spin` counts down and runs on into `leave`, which does nothing and jumps."""
    functions = {
        "spin": struct.pack("<II", 0xF1000400, 0x54FFFFE1),
        "leave": struct.pack("<II", 0xD503201F, 0x14000000),
    }
    address = bytes([AT >> 2 & 0x7F, AT >> 9 & 0x7F]) + struct.pack("<Q", AT)[2:]
    data = ETM_START + b"\x85" + address + b"\x30" + b"\xf7" * (LAPS - 1) + b"\xf6\xf7"
    return 3, etm_info(magic), functions, data if is_raw else frames(data), is_raw << 8


def x86_loop():
    functions = {"spin": b"\xff\xc9\x75\xfc", "leave": b"\x90\x0f\x05"}
    data = PSB + b"\x02\x23\x99\x01\xd1" + struct.pack("<Q", AT) + b"\x06" * (LAPS - 1) + b"\x04\x01"
    return 1, [8], functions, data, 0


@pytest.mark.parametrize(
    "loop",
    [
        pytest.param(arm_loop(0x4040404040404040, True), id="raw ETM"),
        pytest.param(arm_loop(0x4040404040404040, False), id="framed ETM"),
        pytest.param(arm_loop(0x5050505050505050, True), id="ETE"),
        pytest.param(x86_loop(), id="PT", marks=pytest.mark.skipif(platform.machine() != "x86_64", reason="no libipt")),
    ],
)
def test_instructions_by_function_or_why_not(assay, tmp_path, loop):
    kind, info, functions, data, flags = loop
    recording = with_program(Recording(), tmp_path, functions)
    recording.aux_info(kind, *info)
    recording.payload(0, data[:19])
    recording.payload(19, data[19:])
    recording.announce(5, 0, len(data), flags)
    report = assay.json("aux", recording.file(), "--symfs", tmp_path)
    assert [(row["name"], row["instructions"]) for row in report["functions"]] == [("spin", 2 * LAPS), ("leave", 2)]
    assert assay.text("flame", recording.file(), "--folded", "--symfs", tmp_path) == f"leave 2\nspin {2 * LAPS}\n"
    assert f" {2 * LAPS}  " in assay.text("summary", recording.file(), "--symfs", tmp_path).split("Hottest")[1]
    assert assay.verify(recording.file(), "--strict", "--symfs", tmp_path)["verdict"] == "pass"

    [stream] = assay.json("aux", recording.file())["rows"]
    assert (stream["packets"], stream["instructions"]) == (report["rows"][0]["packets"], None)
    assert stream["packets"] > LAPS
    assert "/bin/app is not on this machine" in stream["limit"]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="no libipt")
def test_a_jump_to_itself_is_not_followed_for_ever(assay, tmp_path):
    kind, info, _, data, _ = x86_loop()
    recording = with_program(Recording(), tmp_path, {"stuck": b"\xeb\xfe"})
    recording.aux_info(kind, *info)
    recording.payload(0, data)
    recording.announce(5, 0, len(data))
    report = assay.json("aux", recording.file(), "--symfs", tmp_path)
    assert report["rows"][0]["instructions"] < 10
    assert any("bad_aux_data" in caveat for caveat in report["caveats"])
