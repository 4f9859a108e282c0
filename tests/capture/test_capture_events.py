"""What each call writes, and what Assay makes of it."""

import errno
import time

import pytest
from captured import BEGIN, END, INSTANT, Captured

STAGES = ["vertex", "tess_control", "tess_evaluation", "geometry", "fragment", "compute", "task", "mesh"]


def test_every_kind_reaches_its_table(assay, programs):
    [pid] = programs.scenario("every-kind")
    trace = programs.trace
    assert assay.judge(trace) == ("pass", {})
    zones = "select name, category, thread_name, pid, tid = pid from thread_slice where dur > 0 order by ts"
    assert assay.rows(trace, zones) == [("outer", None, "first", pid, 1), ("inner", None, "second", pid, 0)]
    counters = "select t.id, t.name, value from counter c join counter_track t on t.id = c.track_id order by ts"
    [(track, *first), (same_track, *second)] = assay.rows(trace, counters)
    assert (track, first, second) == (same_track, ["level", 3], ["level", -0.5])
    flows = (
        "select a.name, b.name from flow join slice a on a.id = slice_out join slice b on b.id = slice_in order by a.ts"
    )
    assert assay.rows(trace, flows) == [("sent", "passed"), ("passed", "received"), ("sent again", "received again")]
    [(ts, *message)] = assay.rows(trace, "select ts, name, channel, message from log join thread using (utid)")
    assert message == ["first", "net", "connected"]
    assert [ts] == [packet.ts for packet in Captured(trace).packets if packet.log.event]


def test_frames_draws_and_bindings(programs):
    programs.scenario("graphics", ASSAY_CAPTURE_BUFFER_KB=16)
    captured = Captured(programs.trace)
    assert [(event.name, event.annotations) for event in captured.events] == [
        ("shader_source", {"shader": 0, "source": "s" * 1_000_000}),
        *(("bind_shader", {"stage": stage, "shader": number}) for number, stage in enumerate(STAGES)),
        ("draw", {"name": "ground", "pipeline": 1, "vertices": 2, "state": 2**64 - 1}),
        ("bind_shader", {"stage": "vertex", "shader": 9, "context": 0}),
        ("bind_shader", {"stage": "fragment", "context": 0}),
        ("draw", {"name": "", "pipeline": 0, "vertices": 0, "state": 0, "context": 0}),
        ("frame", {}),
        ("bind_shader", {"stage": "mesh"}),
    ]
    [thread] = [track for track in captured.all("track") if track.HasField("thread")]
    assert {(event.type, event.category, event.track) for event in captured.events} == {(INSTANT, "assay", thread.uuid)}


def test_the_decoder_refuses_a_field_that_it_does_not_know(tmp_path):
    path = tmp_path / "trace"
    path.write_bytes(b"\x0a\x02\x50\x01")
    assert Captured(path).packets[0].sequence == 1
    path.write_bytes(b"\x0a\x02\x48\x01")
    with pytest.raises(AssertionError, match="unknown"):
        Captured(path)


def test_text_is_copied_and_long_text_is_cut_at_a_character(assay, programs):
    programs.scenario("names")
    captured, cut = Captured(programs.trace), "€" * 1364 + "...."
    assert captured.zones() == ["before", "xxxxxx", "part", "", "a" * 4096, cut]
    assert [(each.tag, each.message) for log in captured.all("log") for each in log.event] == [("€" * 84 + "....", cut)]
    assert assay.judge(programs.trace) == ("pass", {})


def test_more_names_than_are_interned_through_a_ring_that_wraps(programs):
    programs.scenario("numbered-zones", 17_000, ASSAY_CAPTURE_BUFFER_KB=16)
    captured = Captured(programs.trace)
    assert captured.zones() == [str(number) for number in range(17_000)]
    assert 0 < sum(event.HasField("plain_name") for event in captured.all("event")) < 1000


@pytest.mark.parametrize("clock", ["", "monotonic"])
def test_times_are_of_the_monotonic_clock(programs, clock):
    readings = programs.scenario("timed-zones", ASSAY_CAPTURE_CLOCK=clock)
    times = [event.ts for event in Captured(programs.trace).events]
    slack = 0 if clock else 1000  # Ticks are converted between two readings that are not quite simultaneous.

    def fit(times):
        zones = zip(times[::2], times[1::2], readings[::3], readings[1::3], readings[2::3], strict=True)
        return all(a - slack <= begin <= b and b - slack <= end <= c + slack for begin, end, a, b, c in zones)

    assert fit(times)
    assert not fit([ts + 1_000_000 for ts in times])


def test_the_snapshot_relates_the_clocks(programs):
    clocks = {1: time.CLOCK_REALTIME, 3: time.CLOCK_MONOTONIC, 5: time.CLOCK_MONOTONIC_RAW, 6: time.CLOCK_BOOTTIME}
    before = {number: time.clock_gettime_ns(clock) for number, clock in clocks.items()}
    programs.scenario("zone", "a")
    [snapshot] = Captured(programs.trace).all("snapshot")
    assert (snapshot.primary, {each.id for each in snapshot.clock}) == (3, set(clocks))
    assert all(before[each.id] < each.ts < time.clock_gettime_ns(clocks[each.id]) for each in snapshot.clock)


def test_drops_are_counted_and_zones_stay_whole(assay, programs):
    start, events, end = programs.scenario("flood", 100_000, ASSAY_CAPTURE_BUFFER_KB=16)
    captured, report = Captured(programs.trace), assay.verify(programs.trace)
    lost = events - len(captured.events)
    assert (report["verdict"], [finding["code"] for finding in report["findings"]]) == ("fail", ["producer_loss"])
    assert report["ledger"]["records"]["lost"] == lost == sum(each.lost for each in captured.all("sample")) > 0
    losses = assay.rows(programs.trace, "select ts, ts + dur, records from loss")
    assert sum(records for _, _, records in losses) == lost
    assert all(start - 1000 < first < last < end + 1000 for first, last, _ in losses)

    # A zone may have lost its parent, but never closes in another's place.
    depths = []
    for event in captured.events:
        if event.type == BEGIN:
            depths.append(0 if event.name == "all" else int(event.name))
            assert depths == sorted(set(depths))
        elif event.type == END:
            depths.pop()
    assert depths == []
    assert [(event.type, event.name) for event in captured.events[-2:]] == [(INSTANT, "shader_source"), (END, "")]


def test_a_buffer_that_is_large_enough_drops_nothing(assay, programs):
    _, events, _ = programs.scenario("flood", 10_000)
    assert len(Captured(programs.trace).events) == events
    assert assay.judge(programs.trace) == ("pass", {})


@pytest.mark.parametrize(
    ("steps", "codes"), [("(())", []), ("())", ["end_without_begin"]), ("(()", ["unclosed_slice"])]
)
def test_unbalanced_zones_are_left_for_verify_to_find(assay, programs, steps, codes):
    programs.scenario("unbalanced", steps)
    assert list(assay.judge(programs.trace)[1]) == codes


def test_threads_that_end_lose_nothing(assay, programs):
    programs.scenario("short-threads", 200, ASSAY_CAPTURE_BUFFER_KB=16, ASSAY_CAPTURE_SAMPLE_HZ=100)
    sql = "select name, count(*), count(distinct utid) from thread_slice group by 1 order by 1"
    assert assay.rows(programs.trace, sql) == [("job", 200, 200), ("while exiting", 200, 200)]


def test_a_capture_may_start_inside_a_zone_and_again_after_it_stops(assay, programs):
    results = programs.scenario("two-captures", "a", "b", ASSAY_CAPTURE="")
    assert results == [0, *[0, errno.EALREADY, 1, 0] * 2, 0]
    for name in "ab":
        captured = Captured(programs.folder / name)
        assert [(event.annotations["name"], event.annotations["context"]) for event in captured.events] == [(name, 5)]
        assert [track.thread.name for track in captured.all("track") if track.HasField("thread")] == ["named before"]


def test_captures_come_and_go_while_threads_record(programs):
    names = [f"{number}.pftrace" for number in range(20)]
    assert set(programs.scenario("restarts", *names, ASSAY_CAPTURE="")) == {0}
    for name in names:
        assert set(Captured(programs.folder / name).zones()) == {"busy"}


def test_the_hot_path_neither_allocates_nor_locks(assay, programs):
    numbers = programs.run("capture_allocator")
    first, ordinary, source = numbers[:2], numbers[2:4], numbers[4:]
    assert ordinary == [0, 0]
    assert min(first + source) > 0
    assert {"zone", "allocate"} <= set(Captured(programs.trace).zones())
    assert assay.judge(programs.trace) == ("pass", {})
