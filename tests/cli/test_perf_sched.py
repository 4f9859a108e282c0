"""Tracepoints and context switches."""

import struct

import pytest
from perf_data import CPU, IDENTIFIER, IP, RAW, TID, TIME, Event, Recording

FIELDS = IDENTIFIER | IP | TID | TIME | CPU | RAW
RUNS = "select ts, dur, cpu, tid, end_state, priority from sched join thread using (utid) order by ts"
STATES = """select ts, dur, state, waker.tid from thread_state join thread using (utid)
            left join thread waker on waker.utid = waker_utid where thread.tid = 1 order by ts"""


def tracepoint(name, number, fields, print_format='""'):
    common = "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
    lines = "".join(
        f"\tfield:{text};\toffset:{at};\tsize:{size};\tsigned:{signed};\n" for text, at, size, signed in fields
    )
    text = f"name: {name}\nID: {number}\nformat:\n{common}\n{lines}\nprint fmt: {print_format}\n".encode()
    return struct.pack("<Q", len(text)) + text


FORMATS = [
    tracepoint(
        "sched_switch",
        1,
        [
            ("pid_t prev_pid", 4, 4, 1),
            ("long prev_state", 8, 8, 1),
            ("pid_t next_pid", 16, 4, 1),
            ("int next_prio", 20, 4, 1),
        ],
        '"%s", __print_flags(REC->prev_state, "|", { 0x0001, "S" }, { 0x0002, "D" }) ? unknown(syntax',
    ),
    tracepoint("sched_waking", 2, [("pid_t pid", 4, 4, 1)]),
    tracepoint(
        "example",
        3,
        [
            ("char comm[4]", 4, 4, 0),
            ("__data_loc char[] path", 8, 4, 0),
            ("short delta", 12, 2, 1),
            ("__u8 address[2]", 14, 2, 0),
            ("u64 late", 90, 8, 0),
        ],
    ),
]


def traced():
    recording = Recording(*(Event("", type=2, config=number, fields=FIELDS) for number in (1, 2, 3)))
    headers = b"header_page\0" + bytes(8) + b"header_event\0" + bytes(8)
    systems = struct.pack("<II", 0, 1) + b"sched\0" + struct.pack("<I", len(FORMATS)) + b"".join(FORMATS)
    recording.features[1] = b"\x17\x08\x44tracing0.6\0\0\x08" + struct.pack("<I", 4096) + headers + systems
    return recording


def fire(recording, ts, event, raw, tid=1, cpu=0, flags=0):
    raw = struct.pack("<HBx", event + 1, flags) + raw
    raw += bytes((4 - len(raw)) % 8)
    recording.sample(ts, 0x1000, pid=tid, tid=tid, cpu=cpu, event=event, rest=struct.pack("<I", len(raw)) + raw)


def switch(recording, ts, previous, state, following, cpu=0):
    fire(recording, ts, 0, struct.pack("<iqii", previous, state, following, 100 + following), previous, cpu)


def test_fields_become_arguments(assay):
    recording = traced()
    fire(recording, 1, 2, struct.pack("<4sHHh2B5s", b"ab", 16, 5, -3, 10, 200, b"/tmp"))
    sql = "select event, key, display_value from sample join args using (arg_set_id) order by args.id"
    values = {"comm": "ab", "path": "/tmp", "delta": "-3", "address[0]": "10", "address[1]": "200", "late": None}
    assert assay.rows(recording.file(), sql) == [("sched:example", *pair) for pair in values.items()]


def test_sched_switch_fills_both_tables(assay):
    recording = traced()
    switch(recording, 60, 0, 0, 1, cpu=1)
    switch(recording, 70, 1, 4, 0, cpu=1)
    switch(recording, 10, 0, 0, 1)
    switch(recording, 30, 1, 2, 2)
    fire(recording, 50, 1, struct.pack("<i", 1), tid=2)
    switch(recording, 55, 2, 1, 0)
    assert assay.rows(recording.file(), RUNS) == [
        (10, 20, 0, 1, "D", 101),
        (30, 25, 0, 2, "S", 102),
        (55, -1, 0, 0, None, 100),
        (60, 10, 1, 1, "R+", 101),
        (70, -1, 1, 0, None, 100),
    ]
    assert assay.rows(recording.file(), STATES) == [
        (10, 20, "Running", None),
        (30, 20, "D", None),
        (50, 10, "R", 2),
        (60, 10, "Running", None),
        (70, -1, "R+", None),
    ]
    assert "unpaired_switches" not in assay.judge(recording.file())[1]


def test_an_instance_lasts_from_a_wake_up_to_the_next_sleep(assay):
    recording = traced()
    switch(recording, 0, 0, 0, 1)
    for start in (100, 200, 310):
        switch(recording, start - 50, 1, 1, 2)
        fire(recording, start, 1, struct.pack("<i", 1), tid=2)
        switch(recording, start + 5, 2, 0, 1)
        switch(recording, start + 20, 1, 0, 2)
        switch(recording, start + 30, 2, 0, 1)
    switch(recording, 350, 1, 1, 2)
    [row] = assay.json("sched", recording.file(), "--thread", "1")["rows"]
    keys = ["running_ns", "switch_ins", "instances", "left_out", "execution_max_ns", "response_max_ns"]
    keys += ["response_worst_at_ns", "startup_max_ns", "period_min_ns", "jitter_ns"]
    assert [row[key] for key in keys] == [50 + 35 + 45 + 25, 7, 3, 1, 45, 60, 200, 5, 100, 10]
    assert assay.json("sched", recording.file())["inversion_count"] is None
    assert len(assay.json("log", recording.file(), "--kind", "ready")["rows"]) == 3


def test_one_sided_switches_invent_no_runs(assay):
    recording = traced()
    for ts in (10, 20, 30):
        switch(recording, ts, 1, 1, 99)
    assert assay.rows(recording.file(), RUNS) == []
    assert assay.rows(recording.file(), STATES) == [(30, -1, "S", None)]
    assert "2 runs" in assay.verify(recording.file())["findings"][-1]["message"]


@pytest.mark.parametrize("has_tracepoint", [False, True])
def test_switch_records(assay, has_tracepoint):
    out, preempted = 1 << 13, 1 << 14
    recording = traced()
    for ts, misc in [(10, 0), (20, out | preempted), (30, 0), (40, out), (50, 0)]:
        recording.notice(14, b"", ts, misc=misc)
    recording.exit(60)
    if has_tracepoint:
        switch(recording, 39, 1, 2, 0)
    assert assay.rows(recording.file(), RUNS) == [
        (10, 10, 0, 1, "R", None),
        (30, 10, 0, 1, "D" if has_tracepoint else "S", None),
        (50, 10, 0, 1, "X", None),
    ]


def test_the_first_run_starts_at_the_exec(assay):
    recording = traced()
    recording.name("app", 5, is_exec=True)
    recording.notice(14, b"", 20, misc=1 << 13)
    assert assay.rows(recording.file(), RUNS) == [(5, 15, 0, 1, "S", None)]


@pytest.mark.parametrize(("sound", "damaged"), [(b"comm[4]", b"comm[\xff]"), (b"char[] path", b"char[\0 path")])
def test_a_damaged_format_costs_only_its_arguments(assay, sound, damaged):
    recording = traced()
    fire(recording, 1, 2, bytes(20))
    trace = recording.file().replace(sound, damaged)
    assert assay.judge(trace)[1]["malformed"] == 1
    assert assay.rows(trace, "select ts, arg_set_id from sample") == [(1, None)]


def test_a_run_across_a_loss_is_left_out(assay):
    recording = traced()
    for ts, misc in [(10, 0), (40, 1 << 13), (50, 0), (60, 1 << 13)]:
        recording.notice(14, b"", ts, misc=misc)
    assert len(assay.rows(recording.file(), RUNS)) == 2
    recording.notice(2, recording.words([1, 2]), 39)
    assert assay.rows(recording.file(), RUNS) == [(50, 10, 0, 1, "S", None)]
    assert [row[0] for row in assay.rows(recording.file(), STATES)] == [40, 50, 60]
