"""Perfetto traces as protoc decodes them."""

from itertools import pairwise

from converted import COUNTER, Converted, Perfetto
from events import event, meta, span
from recorder_data import Psf
from simulated import simulate


def convert(assay, trace):
    converted = Converted(assay, trace, ".pftrace")
    return converted, Perfetto(converted.path)


def test_tracks(assay):
    names = [meta("process_name", name="app"), meta("process_labels", labels="tab"), meta("thread_name", name="main")]
    slices = [span("a", 1, 4), span("crossing", 3, 4), event("i", "p", 1, s="p"), event("i", "g", 2, s="g")]
    _, trace = convert(assay, [*names, *slices, event("b", "load", 3, id=1)])
    assert trace.processes == [{"pid": [1], "name": ["app"], "labels": ["tab"]}]
    assert trace.threads == [{"pid": [1], "tid": [1], "name": ["main"]}] * 2
    begins = (packet for packet in trace.events if packet.event.name)
    track = {packet.tables["name"][packet.event.name].text: trace.tracks.get(packet.event.track) for packet in begins}
    assert (track["a"].is_separate, track["crossing"].is_separate, track["g"]) == (None, True, None)
    assert (track["load"].name, track["load"].parent) == ("load", track["p"].uuid)


def test_arguments_and_thread_clocks(assay):
    args = {"data": {"frames": [{"url": "é"}, None, [[], [-1]]]}, "big": 2**64 - 1, "real": 0.5, "no": False, "": ""}
    _, trace = convert(assay, [span("work", 1, 9, tts=100, tdur=7, args=args)])
    assert trace.arguments(trace.events[0]) == args
    assert [packet.event.extra_value for packet in trace.events] == [100_000, 107_000]
    assert trace.tracks[trace.events[0].event.extra_track].counter.type == 1


def test_steps_become_an_argument(assay):
    converted, trace = convert(assay, [event("S", "load", 1, id=5), event("p", "load", 2, id=5, args={"step": "dns"})])
    assert trace.arguments(trace.events[0]) == {"steps": [{"ts": 2000, "is_past": True, "step": "dns"}]}
    assert converted.changes == {"step_as_argument": 1}


def test_counters(assay):
    values = [-(2**63), 2**63 - 1, 0.25, 2**64 - 1]
    converted, trace = convert(assay, [event("C", "heap", ts, args={"used": v}) for ts, v in enumerate(values)])
    points = [packet.event for packet in trace.events if packet.event.type == COUNTER]
    assert [point.value or point.real_value for point in points] == [*values[:3], 2.0**64]
    track = trace.tracks[points[0].track]
    assert (track.name, "counter" in track, converted.changes) == ("heap used", True, {"rounded": 1})


def test_ids_that_perfetto_cannot_take(assay):
    places = [("Spans", "steps"), (-1, 5), (0, 0), (2**40, 6), (1, 7), (2, 7), (1, 2**40), (None, None)]
    spans = [span("work", 1, 1, pid=pid, tid=tid) for pid, tid in places]
    converted, trace = convert(assay, spans)
    ids = [(thread.pid, thread.tid) for thread in trace.threads]
    assert all(pid > 0 and tid > 0 for pid, tid in ids)
    assert (len(set(ids)), ids[4:7]) == (len(places), places[4:7])
    assert [track.thread.pid for track in trace.tracks.values() if track.chrome_thread] == [2]
    assert (trace.processes[0].name, trace.threads[0].name) == ("Spans", "steps")
    assert converted.changes == {"renumbered": 8}

    # A sample knows its thread by the tid alone.
    _, trace = convert(assay, {"traceEvents": spans, "samples": [{"ts": 1, "pid": 2, "tid": 7}]})
    tids = [thread.tid for thread in trace.threads]
    assert (len(set(tids)), max(tids) < 2**31) == (len(places), True)
    assert [(sample.pid, sample.tid) for sample in trace.all("sample")] == [(2, tids[5])]


def test_negative_times_move_and_keep_their_date(assay):
    converted, trace = convert(assay, {"traceEvents": [span("early", -5, 8)], "baseTimeNanoseconds": 10**18})
    assert (trace.slices(), converted.report["time_shift_ns"]) == ([("early", 0, 8000, None)], 5000)
    clocks = {clock.id: clock.ts for clock in trace.all("snapshot")[0]["clock"]}
    assert clocks[1] - clocks[6] == 10**18 - 5000


def test_samples(assay):
    frames = {"1": {"name": "main", "category": "/bin/app"}, "2": {"name": "work", "parent": "1"}}
    rows = [("cycles", "2", 5), ("misses", "1", 1), ("cycles", "1", 7)]
    samples = [{"ts": 1, "pid": 3, "tid": 4, "cpu": 2, "name": n, "sf": sf, "weight": w} for n, sf, w in rows]
    _, trace = convert(assay, {"traceEvents": [], "stackFrames": frames, "samples": samples})
    kinds = {packet.sequence: packet.defaults.for_samples.timebase.name for packet in trace.packets if packet.defaults}
    found = []
    for packet in (packet for packet in trace.packets if packet.sample):
        tables, sample = packet.tables, packet.sample
        stack = [tables["frame"][frame] for frame in tables["stack"][sample.stack]["frame"]]
        mappings = [tables["mapping"][frame.mapping] for frame in stack]
        assert (sample.pid, sample.tid, sample.cpu, tables["path"][mappings[0].path].text) == (3, 4, 2, "bin/app")
        found.append((kinds[packet.sequence], [tables["function"][f.function].text for f in stack], sample.count))
    assert found == [("cycles", ["main", "work"], 5), ("cycles", ["main"], 12), ("misses", ["main"], 1)]


def test_an_rtos_has_cpu_lanes_states_and_a_log(assay):
    kernel = simulate(1)
    source = assay.file(Psf().stream(kernel.events))
    converted, trace = convert(assay, source)
    names = {thread.tid: thread.name for thread in trace.threads}
    events = [each for bundle in trace.all("ftrace") for each in bundle["event"]]
    *switches, last = (each for each in events if each.switch)
    assert [(each.ts, names[each.switch.next_pid]) for each in switches] == kernel.truth.runs
    assert all(one.switch.next_pid == other.switch.prev_pid for one, other in pairwise([*switches, last]))
    wakings = {(each.ts, names[each.waking.pid]) for each in events if each.waking}
    assert wakings >= {(ready, name) for name, ready, *_ in kernel.truth.instances if ready is not None} != set()
    assert [(log.event.ts, log.event.message) for log in trace.all("log")] == kernel.truth.messages

    asleep = "select ts, name from thread_state join thread using (utid) where state = 'S' order by all"
    assert assay.rows(converted.path, asleep) == assay.rows(source, asleep)
