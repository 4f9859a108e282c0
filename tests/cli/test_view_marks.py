"""What the viewer is given to draw, against a plain reading of the same events."""

import itertools
import random

import pytest
from events import event, meta, span
from families import FAMILIES, FTRACE


def draw(served, start, end, pixels, lanes, **more):
    reply = served.json("viewport", **{"from": start}, until=end, pixels=pixels, lanes=lanes, **more)
    for lane in reply["lanes"]:
        lane["marks"] = list(zip(*[iter(lane["marks"])] * 4, strict=True))
    return reply


def all_lanes(tracks):
    return ",".join(f"{track['id']}.0.{track['lanes']}" for track in tracks)


def windows(rng, length):
    for _ in range(40):
        size = 1 + int(length * 10 ** -rng.uniform(0, 3))
        start = rng.randrange(-length // 10, length - size + 2) - length // 2
        yield start, start + size, rng.choice([7, 100, 900])


@pytest.mark.parametrize("seed", range(3))
def test_each_step_shows_its_longest_slice_and_no_other(assay, seed):
    rng = random.Random(seed)
    slices, now = [], -1_500_000
    for _ in range(1500):
        slices.append((now, int(10 ** rng.uniform(0, 4))))
        now += slices[-1][1] + rng.choice([0, 0, 5, 3000])
    with assay.view([span("s", ts / 1000, dur / 1000) for ts, dur in slices]) as served:
        for start, end, pixels in windows(rng, 3_000_000):
            reply = draw(served, start, end, pixels, "0.0.1")
            step = int(reply["step_ns"])
            assert step == 1 or (end - start) / pixels <= step < 2 * (end - start) / pixels
            steps = itertools.groupby(range(len(slices)), lambda row: slices[row][0] // step)  # noqa: B023
            longest = [max(rows, key=lambda row: (slices[row][1], row)) for _, rows in steps]
            first = start // step * step
            expected = [row for row in longest if slices[row][0] <= end and sum(slices[row]) > first]
            marks = reply["lanes"][0]["marks"]
            assert sorted(row for _, _, row, _ in marks) == expected
            for left, _, row, _ in marks:
                assert slices[row][0] < start or abs(left - 8 * pixels * (slices[row][0] - start) / (end - start)) < 1.1


def test_a_counter_keeps_the_least_the_most_and_the_last_of_each_step(assay):
    rng = random.Random(1)
    points = [(ts, rng.uniform(-50, 90)) for ts in sorted(rng.sample(range(-50_000, 50_000), 2000))]
    with assay.view([event("C", "level", ts / 1000, args={"v": value}) for ts, value in points]) as served:
        for start, end, pixels in windows(rng, 100_000):
            reply = draw(served, start, end, pixels, "0.0.1")
            step, kept = int(reply["step_ns"]), set()
            for _, group in itertools.groupby(points, lambda point: point[0] // step):  # noqa: B023
                by_value = sorted(group, key=lambda point: point[1])
                kept |= {by_value[0], by_value[-1], max(by_value)}
            before = sorted(point for point in kept if point[0] < start // step * step)
            within = sorted(point for point in kept if start // step * step <= point[0] <= end)
            assert reply["lanes"][0].get("values", []) == [value for _, value in before[-1:] + within]


def test_a_reply_grows_with_pixels_and_a_rare_long_slice_stays_in_it(assay):
    sizes = []
    for count in (2000, 40_000):
        trace = [span("tiny", n * 100_000 / count, 1) for n in range(count)] + [span("rare", 100_001, 3000)]
        with assay.view(trace) as served:
            [lane] = draw(served, 0, 103_001_000, 800, "0.0.1")["lanes"]
            assert lane["labels"][1::2] == ["rare"]
            sizes.append(len(lane["marks"]))
    assert 400 <= sizes[0] <= sizes[1] <= 801


@pytest.mark.parametrize("seed", range(3))
def test_every_slice_has_a_lane_in_which_nothing_overlaps(assay, seed):
    rng = random.Random(seed)
    trace = [span("crossing", rng.randrange(900), rng.randrange(1, 99), tid=rng.randrange(2)) for _ in range(80)]
    for number in range(60):
        start, name = rng.randrange(900), f"request {number}"
        times = sorted(rng.sample(range(start, start + 99), 4))
        names = [name, "inner", "inner", name]
        trace += [event(*each, cat="c", id=number) for each in zip("bbee", names, times, strict=True)]
    times = {row: (ts, ts + dur) for row, ts, dur in assay.rows(trace, "select id, ts, dur from slice")}
    with assay.view(trace) as served:
        tracks = served.json("tracks")["tracks"]
        assert [(track["name"], track["lanes"] < 60) for track in tracks if track["is_async"]] == [("request *", True)]
        lanes = [
            sorted(mark[2] for mark in lane["marks"])
            for lane in draw(served, 0, 10**6, 4000, all_lanes(tracks))["lanes"]
        ]
        places = [(track["id"], lane) for track in tracks for lane in range(track["lanes"])]
        assert sorted(itertools.chain(*lanes)) == sorted(times)
        for place, rows in zip(places, lanes, strict=True):
            assert all(a[1] <= b[0] for a, b in itertools.pairwise(sorted(times[row] for row in rows)))
            item = served.json("item", kind="slices", row=rows[0])
            assert (item["track"], item["lane"], int(item["start"])) == (*place, times[rows[0]][0])


def test_search_goes_through_the_matches_in_order_of_time_and_round(assay):
    trace = [span("Load A", 30, 1), span("other", 0, 1), span("unLOAD", 10, 1, tid=2), span("load", 10, 1, tid=3)]
    with assay.view(trace) as served:
        for way, ranks in (({}, [3, 1, 2, 3]), ({"backwards": 1}, [2, 1, 3, 2])):
            found, seen = {}, []
            for _ in ranks:
                found = served.json("search", text="loAd", **{"from": 20_000}, **found, **way)
                seen.append((found.pop("rank"), found.pop("count"), served.json("item", **found)["start"]))
            assert seen == [(rank, 3, "30000" if rank == 3 else "10000") for rank in ranks]
        assert served.json("search", text="absent") == {"count": 0, "rank": 0}
        assert sum(served.json("overview", parts=9, search="load")["counts"]) == 3


def test_a_loss_is_on_the_tracks_that_it_can_affect(assay):
    other_cpu = "".join(line.replace("[000]", "[001]").replace("7", "8") + "\n" for line in FTRACE.splitlines()[2:7])
    with assay.view(FTRACE + other_cpu) as served:
        tracks = served.json("tracks")["tracks"]
        losses = draw(served, 10_000_000_000, 10_001_000_000, 1000, all_lanes(tracks))["losses"]
    hatched = {tracks[loss["track"]]["name"]: loss["spans"] for loss in losses}
    assert hatched["CPU 0"] == hatched["app [7]"] == [8 * 500, 8 * 100]
    assert "CPU 1" in {track["name"] for track in tracks} - set(hatched)


def test_tracks_past_the_limit_are_counted_and_can_be_reached(assay):
    trace = [span("s", 0, 1, tid=tid) for tid in range(20_010)] + [meta("thread_name", tid=20_009, name="Needle")]
    with assay.view(trace) as served:
        listed = served.json("tracks")
        assert (len(listed["tracks"]), listed["unlisted"]) == (20_000, 10)
        assert [track["name"] for track in served.json("tracks", filter="needle", also=0)["tracks"]] == [
            "thread 0",
            "Needle [20009]",
        ]


@pytest.mark.parametrize("name", FAMILIES)
def test_every_panel_and_mark_of_each_family_can_be_asked_for(assay, name):
    path = assay.file(FAMILIES[name]())
    with assay.view(path) as served:
        tracks, trace = served.json("tracks")["tracks"], served.json("trace")
        assert trace["verdict"] == assay.verify(path)["verdict"]
        for panel in trace["panels"]:
            assert served.json("report", panel=panel)["tables"]
        assert bool(tracks) == ("start" in trace)
        for track in tracks:
            [lane] = draw(served, int(trace["start"]), int(trace["end"]) + 1, 999, f"{track['id']}.0.1")["lanes"]
            assert served.json("item", kind=track["kind"], row=lane["marks"][0][2])["track"] == track["id"]
