"""Perfetto's track events, with their descriptors, interned data and clocks."""

import pytest
from perfetto_data import (
    BEGIN,
    BOOTTIME,
    CLEARS_STATE,
    COUNTER,
    END,
    INSTANT,
    MONOTONIC,
    MONOTONIC_RAW,
    NEEDS_STATE,
    OWN_CLOCK,
    REALTIME,
    clocks,
    encode,
    event,
    field,
    interned,
    packet,
    thread,
    track,
)
from queries import ASYNC, COUNTERS, FINDINGS, SLICES, THREADS, arguments, ask

MAIN = thread(1, 10, 11, "main")
TIMES = "select name, ts from slice order by name"
FLOWS = """select a.name, b.name as next from flow join slice a on a.id = slice_out join slice b on b.id = slice_in
           order by 1, 2"""


def instant(ts, name, sequence=1, **fields):
    return packet(ts, sequence, track_event={"type": INSTANT, "name": name, "track_uuid": 1}, **fields)


def legacy(microseconds, phase, name, annotations=None, **fields):
    body = {"name": name, "categories": "c", "track_uuid": 1, "debug_annotations": annotations}
    return packet(microseconds * 1000, track_event=body | {"legacy_event": {"phase": ord(phase)} | fields})


@pytest.mark.parametrize("are_last", [False, True])
def test_descriptors_place_events_wherever_they_are_in_the_file(assay, are_last):
    descriptors = [
        track(2, process={"pid": 10, "process_name": "app", "process_labels": ["a", "b"]}),
        MAIN,
        track(3, parent_uuid=2, name="requests"),
        track(2**64 - 1, parent_uuid=3, static_name="retries"),
        track(5, name="weather"),
    ]
    events = [
        event(100, BEGIN, "outer"),
        event(110, BEGIN, "inner"),
        event(120, END),
        event(125, INSTANT, "mark"),
        event(130, END),
        event(200, BEGIN, "get", 3),
        event(210, BEGIN, "again", 2**64 - 1),
        event(220, END, uuid=3, sequence=2),
        event(230, END, uuid=2**64 - 1),
        event(300, INSTANT, "rain", 5),
    ]
    trace = b"".join(events + descriptors if are_last else descriptors + events)
    named = "select s.name, t.name as track from slice s join track t on t.id = track_id where ts >= 200 order by ts"
    assert ask(assay, trace, SLICES, ASYNC, named, THREADS, "select labels from process where pid = 10", FINDINGS) == [
        [("outer", 100, 30, 0, 11, 10), ("inner", 110, 10, 1, 11, 10), ("mark", 125, 0, 1, 11, 10)],
        [("get", 200, 20, 10), ("again", 210, 20, 10)],
        [("get", "requests"), ("again", "retries"), ("rain", "weather")],
        [(11, "main", 10, "app")],
        [("a,b",)],
        [],
    ]


def test_tracks_that_are_undescribed_or_their_own_ancestors_keep_their_events(assay):
    trace = track(1, parent_uuid=2) + track(2, parent_uuid=1) + event(1, INSTANT, "a") + event(2, INSTANT, "b", 9)
    assert ask(assay, trace, TIMES, FINDINGS) == [[("a", 1), ("b", 2)], [("undescribed_track", 1)]]


def test_a_process_tree_names_threads_and_processes(assay):
    tree = {
        "processes": {"pid": 10, "cmdline": ["/bin/app", "-v"]},
        "threads": [{"tid": 11, "tgid": 10, "name": "main"}, {"tid": 12, "tgid": 10, "name": "idle"}],
    }
    trace = thread(1, 10, 11) + event(1, INSTANT, "a") + packet(process_tree=tree)
    assert assay.rows(trace, THREADS) == [(11, "main", 10, "/bin/app"), (12, "idle", 10, "/bin/app")]


def test_interned_names_and_defaults_belong_to_a_sequence_until_it_clears_them(assay):
    def start(sequence, uuid, name, **reset):
        data = {"event_names": interned(name), "event_categories": interned("x", name.upper())}
        defaults = {"track_event_defaults": {"track_uuid": uuid}}
        return packet(None, sequence, interned_data=data, trace_packet_defaults=defaults, **reset)

    def use(ts, sequence, name=1, **fields):
        body = {"type": INSTANT, "name_iid": name, "category_iids": [1, 2]} | fields
        return packet(ts, sequence, sequence_flags=NEEDS_STATE, track_event=body)

    parts = [
        MAIN + thread(2, 10, 12),
        start(1, 1, "a", sequence_flags=CLEARS_STATE),
        start(2, 2, "b", incremental_state_cleared=True),
        packet(interned_data={"event_names": {"iid": 2, "name": "added"}}),
        use(1, 1) + use(2, 2, category_iids=(2, 1)) + use(3, 1, name=2, track_uuid=2, category_iids=2),
        start(1, 2, "c", sequence_flags=CLEARS_STATE),
        use(4, 1) + use(5, 2) + use(6, 1, name=2),
    ]
    assert ask(assay, b"".join(parts), "select name, category, tid from thread_slice order by ts", FINDINGS) == [
        [("a", "x,A", 11), ("b", "B,x", 12), ("added", "A", 12), ("c", "x,C", 12), ("b", "x,B", 12), (None, "x,C", 12)],
        [("lost_state", 1)],
    ]


def test_a_name_may_have_several_categories_and_be_interned_anew(assay):
    far = 2**40
    names = [*interned("a"), {"iid": far, "name": "far"}]
    trace = MAIN + packet(interned_data={"event_names": names, "event_categories": interned("x", "y")})
    uses = [(1, 1), (1, 2), (1, None), (far, 1)] * 2
    trace += b"".join(event(ts, INSTANT, name_iid=name, category_iids=kind) for ts, (name, kind) in enumerate(uses))
    trace += packet(interned_data={"event_names": interned("b")}) + event(9, INSTANT, name_iid=1, category_iids=1)
    expected = [("a", "x"), ("a", "y"), ("a", None), ("far", "x")] * 2 + [("b", "x")]
    assert assay.rows(trace, "select name, category from slice order by ts") == expected


def test_an_event_without_a_track_is_on_its_writers_thread_even_after_a_reset(assay):
    trace = MAIN + packet(5, sequence_flags=CLEARS_STATE, track_event={"type": INSTANT, "name": "a"})
    assert assay.rows(trace, SLICES) == [("a", 5, 0, 0, 11, 10)]


def test_a_time_is_converted_by_the_last_snapshot_before_it(assay):
    parts = [
        MAIN,
        instant(50, "before any", timestamp_clock_id=MONOTONIC),
        packet(clock_snapshot={"clocks": clocks({BOOTTIME: 1000, MONOTONIC: 100, REALTIME: 10**18})}),
        packet(clock_snapshot={"clocks": clocks({BOOTTIME: 5000, MONOTONIC: 200, REALTIME: 10**18 + 4000})}),
        packet(clock_snapshot={"clocks": clocks({MONOTONIC: 300, 128: 7})}),
        instant(150, "between", timestamp_clock_id=MONOTONIC),
        instant(250, "past a suspend", timestamp_clock_id=MONOTONIC),
        instant(8, "two steps", timestamp_clock_id=128),
        instant(1234, "unstated"),
    ]
    assert ask(assay, b"".join(parts), TIMES, "select clock_offset from trace_bounds", FINDINGS) == [
        [("before any", 950), ("between", 1050), ("past a suspend", 5050), ("two steps", 5101), ("unstated", 1234)],
        [(10**18 - 1000,)],
        [],
    ]


def test_a_trace_may_name_its_own_clock_and_use_one_that_nothing_relates(assay):
    snapshot = {"clocks": clocks({BOOTTIME: 1000, MONOTONIC: 100}), "primary_trace_clock": MONOTONIC}
    trace = MAIN + packet(clock_snapshot=snapshot) + instant(1005, "boot")
    trace += instant(7, "raw", timestamp_clock_id=MONOTONIC_RAW)
    assert ask(assay, trace, TIMES, FINDINGS) == [[("boot", 105), ("raw", 7)], [("unrelated_clocks", 1)]]


def test_an_incremental_clock_adds_up_every_packet_of_its_sequence(assay):
    def start(sequence, boot):
        own = {"clock_id": OWN_CLOCK, "timestamp": 50, "is_incremental": True, "unit_multiplier_ns": 1000}
        snapshot = {"clocks": [own, *clocks({BOOTTIME: boot})]}
        defaults = {"timestamp_clock_id": OWN_CLOCK}
        return packet(
            None, sequence, sequence_flags=CLEARS_STATE, clock_snapshot=snapshot, trace_packet_defaults=defaults
        )

    parts = [
        MAIN + start(1, 10**6) + start(2, 2 * 10**6),
        instant(1, "a") + instant(2, "b", 2),
        packet(10, battery=b""),
        instant(77, "c", timestamp_clock_id=BOOTTIME),
        instant(3, "d"),
        start(1, 3 * 10**6) + instant(4, "e"),
        instant(1, "no snapshot", 3, timestamp_clock_id=OWN_CLOCK),
    ]
    assert ask(assay, b"".join(parts), TIMES, FINDINGS) == [
        [("a", 1_001_000), ("b", 2_002_000), ("c", 77), ("d", 1_014_000), ("e", 3_004_000)],
        [("lost_state", 1)],
    ]


def test_counters(assay):
    def sums(ts, value, **fields):
        return packet(ts, track_event={"type": COUNTER, "track_uuid": 3, "counter_value": value}, **fields)

    extras = {"extra_counter_track_uuids": 2, "extra_counter_values": 9}
    extras |= {"extra_double_counter_track_uuids": 4, "extra_double_counter_values": 0.25}
    parts = [
        MAIN + track(2, name="heap", parent_uuid=1, counter={"unit": 3, "unit_multiplier": 1024}),
        track(3, name="sum", counter={"is_incremental": True}) + track(4, name="volts", counter={"unit_name": "V"}),
        event(1, COUNTER, uuid=2, counter_value=-2) + event(2, COUNTER, uuid=4, double_counter_value=1.5),
        event(3, INSTANT, "a", **extras),
        sums(4, 5) + sums(5, 6) + sums(6, 1, sequence_flags=CLEARS_STATE),
        event(7, COUNTER, uuid=2),
    ]
    assert ask(assay, b"".join(parts), COUNTERS, "select name, unit from counter_track order by name", FINDINGS) == [
        [
            *[("heap", 1, -2048), ("heap", 3, 9216)],
            *[("sum", 4, 5), ("sum", 5, 11), ("sum", 6, 1)],
            *[("volts", 2, 1.5), ("volts", 3, 0.25)],
        ],
        [("heap", "bytes"), ("sum", None), ("volts", "V")],
        [("bad_counter_value", 1)],
    ]


def test_the_thread_time_counter_is_a_column_of_slices(assay):
    trace = MAIN + track(2, parent_uuid=1, counter={"type": 1, "is_incremental": True, "unit_multiplier": 1000})
    trace += packet(trace_packet_defaults={"track_event_defaults": {"extra_counter_track_uuids": 2}})
    trace += event(10_000, BEGIN, "a", extra_counter_values=5) + event(20_000, END, extra_counter_values=3)
    assert assay.rows(trace, "select thread_ts, thread_dur from slice") == [(5000, 3000)]


def test_a_flow_goes_through_the_slices_with_its_id_until_it_is_ended(assay):
    far = 2**63 + 1
    parts = [
        MAIN + thread(2, 10, 12),
        event(30, INSTANT, "c", terminating_flow_ids=far),
        event(10, BEGIN, "a", flow_ids=[far, 7]) + event(15, END),
        event(20, INSTANT, "b", 2, sequence=2, flow_ids=far),
        event(40, INSTANT, "d", flow_ids=far),
        event(50, INSTANT, "e", 2, flow_ids_old=[far, 7]),
    ]
    assert ask(assay, b"".join(parts), FLOWS, FINDINGS) == [[("a", "b"), ("a", "e"), ("b", "c"), ("d", "e")], []]


def test_annotations_and_source_locations_are_arguments(assay):
    data = {
        "debug_annotation_names": interned("known"),
        "debug_annotation_string_values": interned("text", key="str"),
        "source_locations": {"iid": 1, "file_name": "a.cc", "function_name": "Post"},
    }
    old = {"nested_type": 1, "dict_keys": "k", "dict_values": {"nested_type": 2, "array_values": {"int_value": 4}}}
    annotations = [
        {"name_iid": 1, "string_value_iid": 1},
        {"name": "int", "int_value": -3},
        {"name": "bool", "bool_value": True},
        {"name": "real", "double_value": 0.5},
        {"name": "dict", "dict_entries": {"name": "list", "array_values": [{"uint_value": 1}, {"string_value": "é"}]}},
        {"name": "json", "legacy_json_value": '{"a": [7]}'},
        {"name": "old", "nested_value": old},
    ]
    trace = MAIN + packet(interned_data=data)
    trace += event(1, BEGIN, "a", debug_annotations=annotations, task_execution={"posted_from_iid": 1})
    trace += event(2, END, debug_annotations={"name": "result", "int_value": 0}, source_location={"line_number": 9})
    assert dict(assay.rows(trace, arguments("slice"))) == {
        "debug.known": "text",
        "debug.int": "-3",
        "debug.bool": "true",
        "debug.real": "0.5",
        "debug.dict.list[0]": "1",
        "debug.dict.list[1]": "é",
        "debug.json.a[0]": "7",
        "debug.old.k[0]": "4",
        "debug.result": "0",
        "task.posted_from.file_name": "a.cc",
        "task.posted_from.function_name": "Post",
        "source.line_number": "9",
    }


def test_a_value_may_nest_deeper_than_any_stack(assay):
    value = encode("DebugAnnotation", {"int_value": 1})
    for _ in range(20_000):
        value = field(12, value)
    [(_, shown)] = assay.rows(MAIN + event(1, INSTANT, "a", debug_annotations=value), arguments("slice"))
    assert "nested too deeply" in shown


def test_legacy_phases(assay):
    parts = [
        MAIN,
        legacy(1, "B", "pair") + legacy(2, "X", "whole", duration_us=3) + legacy(6, "E", None),
        legacy(7, "I", "elsewhere", pid_override=20, tid_override=21),
        legacy(8, "i", "everywhere", instant_event_scope=2),
        legacy(10, "b", "new", local_id=5) + legacy(11, "n", "note", local_id=5) + legacy(12, "e", "new", local_id=5),
        legacy(20, "S", "old", unscoped_id=5),
        legacy(21, "T", "old", {"name": "step", "string_value": "halfway"}, unscoped_id=5),
        legacy(24, "F", "old", unscoped_id=5),
        legacy(30, "C", "cats", {"name": "black", "int_value": 2}),
        legacy(0, "M", "thread_name", {"name": "name", "string_value": "renamed"}),
    ]
    assert ask(assay, b"".join(parts), SLICES, ASYNC, COUNTERS, "select name from thread where tid = 11", FINDINGS) == [
        [("pair", 1000, 5000, 0, 11, 10), ("whole", 2000, 3000, 1, 11, 10), ("elsewhere", 7000, 0, 0, 21, 20)],
        [
            ("everywhere", 8000, 0, 10),
            *[("new", 10_000, 2000, 10), ("note", 11_000, 0, 10)],
            *[("old", 20_000, 4000, 10), ("halfway", 21_000, 0, 10)],
        ],
        [("cats black", 30_000, 2)],
        [("renamed",)],
        [],
    ]


def test_legacy_flows(assay):
    parts = [
        MAIN,
        legacy(10, "X", "a", duration_us=5, bind_id=3, flow_direction=2) + legacy(11, "s", "f", unscoped_id=1),
        legacy(20, "X", "b", duration_us=5) + legacy(21, "t", "f", unscoped_id=1),
        legacy(28, "f", "f", unscoped_id=1) + legacy(30, "X", "c", duration_us=5),
        legacy(40, "X", "d", duration_us=5, bind_id=3, flow_direction=1),
    ]
    assert ask(assay, b"".join(parts), FLOWS, FINDINGS) == [[("a", "b"), ("a", "d"), ("b", "c")], []]


def test_old_writers_count_microseconds_from_their_thread_descriptor(assay):
    start = {"pid": 10, "tid": 11, "reference_timestamp_us": 100, "reference_thread_time_us": 50}
    parts = [
        packet(incremental_state_cleared=True, thread_descriptor=start),
        packet(track_event={"timestamp_delta_us": 1, "thread_time_delta_us": 2, "type": BEGIN, "name": "a"}),
        packet(track_event={"timestamp_absolute_us": 500, "type": INSTANT, "name": "b"}),
        packet(track_event={"timestamp_delta_us": 9, "thread_time_delta_us": 4, "type": END}),
    ]
    sql = "select name, ts, dur, thread_ts, tid from thread_slice order by ts"
    assert assay.rows(b"".join(parts), sql) == [("a", 101_000, 9000, 52_000, 11), ("b", 500_000, 0, None, 11)]


def test_chrome_bundles_hold_events_metadata_and_ftrace_text_that_is_cut_anywhere(assay):
    whole = {"name": "a", "timestamp": 5, "phase": ord("X"), "duration": 2, "process_id": 10, "thread_id": 11}
    trace = packet(chrome_events={"trace_events": whole, "metadata": {"name": "os", "string_value": "Linux"}})
    for text in ("app-12 (10) [000] .... 1.000000: tracing_ma", "rk_write: I|10|b\n"):
        trace += packet(chrome_events={"legacy_ftrace_output": text})
    assert ask(assay, trace, SLICES, "select str_value from metadata where name = 'cr-os'") == [
        [("a", 5000, 2000, 0, 11, 10), ("b", 10**9, 0, 0, 12, 10)],
        [("Linux",)],
    ]
