"""Slices, nesting and flows come back from Chrome JSON and Perfetto traces as they were."""

import random
from collections import Counter

import pytest
from converted import BEGIN, END, INSTANT, Converted, Perfetto
from events import event, span
from test_corpus import CORPUS

# JSON shows scheduling and messages as further slices. Times count from the first slice, as Perfetto's may be moved.
SHAPE = """
create view own as select slice.*, ts - min(ts) over () as start from slice
    where coalesce(category::text, '') not in ('sched', 'log');
select s.name, s.start, s.dur, p.name as parent, p.start as parent_start, s.depth, s.category
    from own s left join own p on p.id = s.parent_id;
select a.name, a.start, a.depth, b.name as target, b.start as target_start, b.depth as target_depth,
    ts_out - a.ts as leaves, ts_in - b.ts as arrives
    from flow join own a on a.id = slice_out join own b on b.id = slice_in"""


class Shape:
    def __init__(self, assay, trace):
        report = assay.json("query", trace, SHAPE)
        self.slices, self.flows = (Counter(tuple(row.values()) for row in report[key]) for key in ("rows_1", "rows"))
        self.links = Counter(flow[:6] for flow in self.flows.elements())


def round_trip(assay, source, before, extension):
    """Checks that nothing differs but what the report admits."""
    converted = Converted(assay, source, extension, "--no-inline")
    after = Shape(assay, converted.path)
    assert after.slices == before.slices
    assert not after.links - before.links
    assert (before.links - after.links).total() == converted.left_out.get("flows", 0)
    assert (after.flows - before.flows).total() <= converted.changes.get("flow_time", 0)
    return converted


def random_json(rng):
    """Few distinct times, so that slices share their edges, cross and are empty."""
    events = []
    for index in range(150):
        name, ts, dur, tid = f"s{index}", rng.randrange(40), rng.choice([0, 0, 1, 2, 3, 9]), rng.randrange(1, 4)
        way = rng.choice([{}, {"flow_out": True}, {"flow_in": True}]) | {"bind_id": rng.randrange(9)}
        shape = rng.randrange(20)
        if shape < 14:
            events.append(span(name, ts, dur, tid=tid, **way))
        elif shape < 18:
            events += [event("b", name, ts, id=tid, **way), event("e", name, ts + dur, id=tid)]
        else:
            events.append(event("i", name, ts, s=rng.choice("pg"), **way) if shape == 18 else span(name, ts, None))
    for index in range(100):
        ts = rng.randrange(40)
        for phase in rng.choice(["sf", "stf"]):
            ts += rng.choice([0, 0, 1, 5])
            events.append(event(phase, "link", ts, id=index, tid=rng.randrange(1, 4), bp=rng.choice(["e", None])))
    return events


@pytest.mark.parametrize("seed", range(3))
def test_random_json(assay, seed):
    source = assay.file(random_json(random.Random(seed)))
    before = Shape(assay, source)
    assert before.flows.total() > 100
    converted = round_trip(assay, source, before, ".json")
    assert (converted.left_out, converted.changes) == ({}, {})
    converted = round_trip(assay, source, before, ".pftrace")
    assert converted.left_out.get("flows", 0) <= 3  # Those that take no time and run against their track's order.
    first = min(ts for _, ts, _, _ in Perfetto(converted.path).slices())
    expected = sorted(((name, start + first, dur, parent) for name, start, dur, parent, *_ in before.slices), key=str)
    assert Perfetto(converted.path).slices() == expected


def field(number, value):
    def varint(n):
        return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)

    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def random_perfetto(rng):
    """Any number of flows on any edge, of threads and async tracks. Many take no time."""
    threads = [field(1, tid) + field(4, field(1, 1) + field(2, tid)) for tid in (1, 2, 3)]
    packets = [field(60, track) for track in [*threads, field(1, 4) + field(2, b"queue")]]
    depths, running, ts = Counter(), [], 1000
    for index in range(300):
        track, ts = rng.randrange(1, 5), ts + rng.choice([0, 0, 0, 1, 7])
        kind = rng.choice([BEGIN, INSTANT, END, END] if depths[track] else [BEGIN, INSTANT])
        depths[track] += {BEGIN: 1, END: -1, INSTANT: 0}[kind]
        fields = field(9, kind) + field(11, track) + (field(23, b"s%d" % index) if kind != END else b"")
        fields += b"".join(field(42, running.pop()) for _ in range(min(len(running), rng.choice([0, 0, 1, 3]))))
        started = [3 * index + each + 1 for each in range(rng.choice([0, 0, 1, 2]))]
        running += started
        packets.append(field(8, ts) + field(11, fields + b"".join(field(36, flow) for flow in started)))
    return b"".join(field(1, packet + field(10, 1)) for packet in packets)


@pytest.mark.parametrize("seed", range(3))
def test_random_perfetto(assay, seed):
    source = assay.file(random_perfetto(random.Random(seed)))
    before = Shape(assay, source)
    assert before.flows.total() > 150
    assert round_trip(assay, source, before, ".pftrace").left_out.get("flows", 0) < 20
    assert round_trip(assay, source, before, ".json").left_out["flows"] < before.flows.total() / 2


@pytest.mark.skipif(not CORPUS.is_dir(), reason="there is no corpus in ../shared")
@pytest.mark.parametrize(
    "name",
    [
        "public/chrome-json/devtools-chrome116.json.gz",
        "public/chrome-json/kineto-alexnet.json.gz",
        "katra/clean_two_epochs.katra",
        "tracerecorder/recorded/psf_mixed.psf",
    ],
)
def test_the_corpus(assay, name):
    before = Shape(assay, CORPUS / name)
    assert before.flows
    for extension in (".json", ".pftrace"):
        converted = round_trip(assay, CORPUS / name, before, extension)
        assert "flows" not in converted.left_out
    assert "flow_time" not in converted.changes
