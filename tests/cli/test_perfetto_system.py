"""What Perfetto records of a machine: ftrace, call stacks and logs, and the losses that it declares."""

import pytest
from perfetto_data import (
    BOOTTIME,
    CLEARS_STATE,
    INSTANT,
    NEEDS_STATE,
    REALTIME,
    clocks,
    event,
    interned,
    packet,
    thread,
)
from queries import ASYNC, COUNTERS, CPU_COUNTERS, FINDINGS, LOSSES, SCHED, SLICES, THREADS, arguments, ask

NAMES = {0: "swapper", 11: "main", 12: "worker"}
MAIN = thread(1, 10, 11, "main")
CLONE_THREAD = 0x10000


def bundle(cpu, *events, **fields):
    return packet(ftrace_events={"cpu": cpu, "event": list(events)} | fields)


def switch(ts, previous, state, following):
    fields = {"prev_comm": NAMES[previous], "prev_pid": previous, "prev_prio": 120, "prev_state": state}
    fields |= {"next_comm": NAMES[following], "next_pid": following, "next_prio": 100 + following}
    return {"timestamp": ts, "pid": previous, "sched_switch": fields}


def mark(ts, text, tid=11):
    return {"timestamp": ts, "pid": tid, "print": {"buf": text + "\n"}}


WAKING = {"timestamp": 150, "pid": 11, "sched_waking": {"comm": "worker", "pid": 12, "prio": 112, "target_cpu": 1}}
FULL = bundle(1, switch(170, 0, 0, 12), switch(300, 12, 2, 0)) + bundle(
    0, switch(100, 0, 0, 11), WAKING, switch(200, 11, 1, 0)
)


def compact(cpu, times, state, tid, **waking):
    columns = {"switch_timestamp": times, "switch_prev_state": (0, state), "switch_next_pid": (tid, 0)}
    columns |= {"switch_next_prio": (100 + tid, 100), "switch_next_comm_index": (tid - 10, 0)}
    columns |= {f"waking_{name}": (value,) for name, value in waking.items()}
    return bundle(cpu, compact_sched=columns | {"intern_table": list(NAMES.values())})


COMPACT = compact(1, (170, 130), 2, 12) + compact(
    0, (100, 100), 1, 11, timestamp=150, pid=12, target_cpu=1, prio=112, comm_index=2
)


@pytest.mark.parametrize("trace", [FULL, COMPACT], ids=["full", "compact"])
def test_scheduling(assay, trace):
    states = """select ts, state, w.tid from thread_state s join thread t using (utid)
                left join thread w on w.utid = waker_utid where t.name = 'worker' order by ts"""
    events = "select ts, name, cpu from ftrace_event where ts < 200 order by ts"
    assert ask(assay, trace, SCHED, states, events, FINDINGS) == [
        [(100, 100, 0, 11, "S", 111), (170, 130, 1, 12, "D", 112)],
        [(150, "R", 11), (170, "Running", None), (300, "D", None)],
        [(100, "sched_switch", 0), (150, "sched_waking", 0), (170, "sched_switch", 1)],
        [],
    ]


@pytest.mark.parametrize(
    ("release", "states"),
    [("5.10.1-android", {0: "R", 0x40: "P", 0x80: "I", 0x100: "R+"}), ("4.9.0", {0x40: "x", 0x402: "I", 0x1000: "R+"})],
)
def test_the_bits_of_a_state_depend_on_the_kernel(assay, release, states):
    trace = packet(system_info={"utsname": {"sysname": "Linux", "release": release}})
    for index, state in enumerate(states):
        trace += bundle(0, switch(10 * index + 1, 0, 0, 11), switch(10 * index + 2, 11, state, 0))
    runs, first = ask(assay, trace, SCHED, "select tid, name from thread where utid = 0")
    assert ([row[4] for row in runs], first) == (list(states.values()), [(0, "swapper")])


def test_frequency_and_idle_are_counters_of_the_cpu_that_they_name(assay):
    trace = bundle(
        0,
        {"timestamp": 1, "pid": 0, "cpu_frequency": {"state": 1_800_000, "cpu_id": 3}},
        {"timestamp": 2, "pid": 0, "cpu_idle": {"state": 1, "cpu_id": 0}},
        {"timestamp": 3, "pid": 0, "cpu_idle": {"state": 2**32 - 1, "cpu_id": 0}},
    )
    expected = [("cpufreq", 3, 1, 1_800_000), ("cpuidle", 0, 2, 1), ("cpuidle", 0, 3, 2**32 - 1)]
    assert assay.rows(trace, CPU_COUNTERS) == expected


def test_atrace_marks_share_a_thread_with_track_events(assay):
    marks = [mark(10, "B|10|draw"), mark(11, "S|10|load|7"), mark(12, "C|10|queue|3"), mark(20, "E|10")]
    trace = MAIN + event(15, INSTANT, "own") + bundle(0, *marks) + bundle(1, mark(30, "F|10|load|7", 12))
    assert ask(assay, trace, SLICES, ASYNC, COUNTERS, FINDINGS) == [
        [("draw", 10, 10, 0, 11, 10), ("own", 15, 0, 1, 11, 10)],
        [("load", 11, 19, 10)],
        [("queue", 12, 3)],
        [],
    ]


def test_a_new_thread_joins_the_process_that_made_it(assay):
    trace = packet(process_tree={"processes": {"pid": 10, "cmdline": "app"}}) + bundle(
        0,
        {"timestamp": 1, "pid": 10, "task_newtask": {"pid": 12, "comm": "app", "clone_flags": CLONE_THREAD}},
        {"timestamp": 2, "pid": 12, "task_rename": {"pid": 12, "oldcomm": "app", "newcomm": "worker"}},
        {"timestamp": 3, "pid": 10, "task_newtask": {"pid": 13, "comm": "child", "clone_flags": 0}},
    )
    assert assay.rows(trace, THREADS)[1:] == [(12, "worker", 10, "app"), (13, "child", 13, "child")]


def test_other_ftrace_events_keep_their_names_and_fields(assay):
    generic = {"event_name": "mine", "field": [{"name": "n", "int_value": -1}, {"name": "s", "str_value": "x"}]}
    trace = bundle(2, {"timestamp": 1, "pid": 5, "softirq_entry": {"vec": 7}}, {"timestamp": 2, "generic": generic})
    assert ask(assay, trace, "select name, cpu from ftrace_event order by ts", arguments("ftrace_event")) == [
        [("softirq_entry", 2), ("mine", 2)],
        [("field_1", "7"), ("n", "-1"), ("s", "x")],
    ]


def test_the_kernels_own_clock_is_moved_to_boot_time_also_before_its_first_reading(assay):
    local = 3
    trace = bundle(1, mark(10, "I|10|a"), ftrace_clock=local)
    trace += bundle(0, mark(20, "I|10|b"), ftrace_clock=local, ftrace_timestamp=100, boot_timestamp=1100)
    trace += bundle(1, mark(30, "I|10|c"), ftrace_clock=local)
    assert assay.rows(trace, "select name, ts from slice order by name") == [("a", 1010), ("b", 1020), ("c", 1030)]


def test_android_logs_are_in_wall_time(assay):
    trace = packet(clock_snapshot={"clocks": clocks({BOOTTIME: 100, REALTIME: 10**18})})
    trace += packet(android_log={"events": {"pid": 1, "tid": 2, "timestamp": 10**18 + 5, "tag": "T", "message": "hi"}})
    sql = "select ts, tid, channel, message from log join thread using (utid)"
    assert assay.rows(trace, sql) == [(105, 2, "T", "hi")]


STACKS = {
    "function_names": interned("main", "work", key="str"),
    "mapping_paths": interned("lib", "libx.so", key="str"),
    "build_ids": interned(b"\xab\x01", key="str"),
    "mappings": {"iid": 1, "build_id": 1, "path_string_ids": [1, 2]},
    "frames": [
        {"iid": 1, "function_name_id": 1, "mapping_id": 1},
        {"iid": 2, "function_name_id": 2, "mapping_id": 1},
        {"iid": 3, "mapping_id": 1, "rel_pc": 0x40},
    ],
    "callstacks": [{"iid": 1, "frame_ids": [1, 2]}, {"iid": 2, "frame_ids": [1, 3]}],
}


def sample(ts, stack, **fields):
    return packet(ts, perf_sample={"cpu": 1, "pid": 10, "tid": 11, "callstack_iid": stack} | fields)


def test_samples_have_stacks_that_later_symbols_name(assay):
    defaults = {"perf_sample_defaults": {"timebase": {"frequency": 100, "counter": 10}}}
    trace = packet(sequence_flags=CLEARS_STATE, interned_data=STACKS, trace_packet_defaults=defaults)
    trace += sample(1, 1) + sample(2, 1) + sample(3, 2)
    lines = {"address": 0x40, "lines": {"function_name": "late"}}
    trace += packet(module_symbols={"path": "/lib/libx.so", "build_id": b"\xab\x01", "address_symbols": lines})
    folded = assay.text("flame", trace, "--folded").splitlines()
    assert [line[line.index("main;") :] for line in folded] == ["main;late 1", "main;work 2"]
    samples = "select ts, tid, cpu, event, weight from sample join thread using (utid) order by ts"
    assert ask(assay, trace, samples, "select name, build_id from stack_profile_mapping") == [
        [(ts, 11, 1, "cycles", 1) for ts in (1, 2, 3)],
        [("/lib/libx.so", "ab01")],
    ]


def test_chromes_samples_count_microseconds_from_their_thread_descriptor(assay):
    start = {"pid": 10, "tid": 11, "reference_timestamp_us": 100}
    trace = packet(sequence_flags=CLEARS_STATE, interned_data=STACKS, thread_descriptor=start)
    trace += packet(streaming_profile_packet={"callstack_iid": [1, 1], "timestamp_delta_us": [5, 10]}) * 2
    sql = """select ts, tid, f.name from sample join thread using (utid) join stack_profile_callsite c
             on c.id = callsite_id join stack_profile_frame f on f.id = frame_id order by ts"""
    assert assay.rows(trace, sql) == [(1000 * us, 11, "work") for us in (105, 115, 120, 130)]


def test_lost_samples(assay):
    trace = packet(interned_data=STACKS) + sample(10, 1) + packet(30, perf_sample={"cpu": 2, "kernel_records_lost": 5})
    trace += sample(40, None, sample_skipped_reason=3) + sample(50, None, sample_skipped_reason=4)
    assert ask(assay, trace, LOSSES, "select ts from sample") == [[(10, 20, 2, 5), (30, 10, 1, 1)], [(10,)]]


def test_dropped_packets_are_a_loss_that_lasts_until_the_state_is_sent_again(assay):
    def use(ts, **fields):
        body = {"type": INSTANT, "name_iid": 1, "track_uuid": 1}
        return packet(ts, 2, **{"sequence_flags": NEEDS_STATE, "track_event": body} | fields)

    fresh = {"sequence_flags": CLEARS_STATE | NEEDS_STATE, "interned_data": {"event_names": interned("a")}}
    trace = MAIN + use(10, previous_packet_dropped=1, **fresh) + use(20)
    assert assay.judge(trace) == ("pass", {})
    trace += use(50, previous_packet_dropped=1) + use(60) + use(70, **fresh)
    assert ask(assay, trace, LOSSES, "select ts from slice order by ts", FINDINGS) == [
        [(20, 50, None, None)],
        [(10,), (20,), (70,)],
        [("lost_state", 2), ("producer_loss", 1)],
    ]


def overruns(phase, *counts):
    stats = [{"cpu": cpu, "overrun": count} for cpu, count in enumerate(counts)]
    return packet(ftrace_stats={"phase": phase, "cpu_stats": stats})


def test_ftrace_overruns_count_from_the_start_and_take_the_time_of_their_gap(assay):
    trace = overruns(1, 3, 100, 0) + bundle(0, mark(10, "a")) + bundle(1, mark(20, "b"))
    trace += bundle(1, mark(50, "c"), lost_events=True) + bundle(0, mark(90, "d")) + overruns(2, 3, 107, 4)
    assert assay.rows(trace, LOSSES) == [(10, 80, 2, 4), (20, 30, 1, 7)]
    assert assay.verify(trace)["ledger"]["records"]["lost"] == 11


def test_a_bundle_with_only_a_loss_puts_it_between_its_neighbours(assay):
    trace = bundle(0, mark(100, "a")) + bundle(0, lost_events=True) + bundle(1, mark(120, "b"))
    assert assay.rows(trace + bundle(0, mark(150, "c")), LOSSES) == [(100, 50, 0, None)]


@pytest.mark.parametrize(
    ("stats", "expected"),
    [
        ({"buffer_stats": {"chunks_written": 9, "chunks_overwritten": 0}, "final_flush_outcome": 1}, []),
        ({"buffer_stats": {"chunks_overwritten": 2}}, [(10, 20, None, None)]),
        ({"buffer_stats": {"chunks_discarded": 2}}, [(60, 30, None, None)]),
        ({"final_flush_outcome": 2}, [(10, 80, None, None)]),
    ],
)
def test_buffer_statistics_are_a_loss_where_some_writer_is_silent(assay, stats, expected):
    events = [event(ts, INSTANT, "a", sequence=sequence) for ts, sequence in ((10, 2), (30, 3), (60, 2), (90, 3))]
    assert assay.rows(MAIN + b"".join(events) + packet(trace_stats=stats) * 2, LOSSES) == expected
