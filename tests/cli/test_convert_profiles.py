"""pprof as Go's own tool reads it, speedscope by the rules of its format, and folded stacks."""

import json
import re
import subprocess

from converted import Converted
from events import event, meta, span
from perf_data import Event, Recording

SLICES = [
    meta("thread_name", name="main"),
    *(span("outer", 100, 10), span("inner<int>(char)", 102, 3), span("inner<int>(char)", 106, 1)),
    *(span("crossing", 108, 4), span("outer", 100, 1, tid=2), event("B", "open", 111, tid=2)),
    *(event("b", "load", 100, id=1), event("e", "load", 105, id=1)),
]
ROWS = [("cycles", "2", 1, 5), ("cycles", "2", 1, 6), ("cycles", "1", 2, 7), ("misses", "2", 1, 3)]
SAMPLES = {
    "traceEvents": [],
    "stackFrames": {"1": {"name": "main", "category": "/bin/app"}, "2": {"name": "work", "parent": "1", "line": 12}},
    "samples": [{"ts": 1, "name": name, "sf": sf, "pid": 1, "tid": tid, "weight": w} for name, sf, tid, w in ROWS],
}


def go_pprof(path):
    """The types; the values by (thread, locations from the root), with inlined functions after a "+"; and all text."""
    result = subprocess.run(["go", "tool", "pprof", "-raw", path], capture_output=True, text=True, check=True)
    assert result.stderr == ""
    _, samples, locations, _ = re.split(r"^(?:Samples:|Locations|Mappings)\n", result.stdout, flags=re.M)
    names = {}
    for number, lines in re.findall(r"^ *(\d+): 0x0 M=\d+ (.*\n(?: {13}.*\n)*)", locations, re.M):
        names[number] = "+".join(reversed(re.findall(r"^ *(.*?) :\d+", lines, re.M)))
    values = {}
    for numbers, stack, labels in re.findall(r"^([- \d]+): ([ \d]*)\n(?: +(\D.*)\n)?", samples, re.M):
        thread = re.search(r"thread:\[(.*)\]", labels)
        key = (thread and thread[1], ";".join(names[each] for each in reversed(stack.split())))
        values[key] = [int(number) for number in numbers.split()]
    return samples.splitlines()[0], values, result.stdout


def test_pprof_has_the_self_time_of_slices(assay):
    converted = Converted(assay, SLICES, ".pprof")
    types, values, _ = go_pprof(converted.path)
    assert types == "wall/nanoseconds"
    assert values == {
        ("main [1]", "outer"): [6000],
        ("main [1]", "outer;inner<int>(char)"): [4000],
        ("main [1]", "crossing"): [4000],
        ("thread 2", "outer"): [1000],
        ("thread 2", "open"): [1000],
    }
    assert (converted.left_out, converted.changes) == ({"slices": 1}, {"closed_slice": 1, "summed": 6})
    assert go_pprof(Converted(assay, SLICES, ".pprof", "--tracks", "async").path)[1] == {(None, "load"): [5000]}


def test_pprof_has_each_kind_of_sample(assay):
    types, values, text = go_pprof(Converted(assay, SAMPLES, ".pb.gz").path)
    assert types == "cycles/count[dflt] misses/count"
    assert values == {("thread 1", "main;work"): [11, 3], ("thread 2", "main"): [7, 0]}
    assert ("work :12" in text, "/bin/app" in text) == (True, True)

    converted = Converted(assay, SAMPLES, ".pb.gz", "--event", "cycles", "--weight", "count")
    assert go_pprof(converted.path)[1] == {("thread 1", "main;work"): [2], ("thread 2", "main"): [1]}
    assert converted.left_out == {"samples": 1}


def test_pprof_knows_that_a_clock_counts_nanoseconds(assay):
    recording = Recording(Event("cpu-clock"))
    recording.sample(5, 0x1000, period=250)
    types, values, _ = go_pprof(Converted(assay, recording.file(), ".pprof").path)
    assert (types, list(values.values())) == ("cpu-clock/nanoseconds[dflt]", [[250]])


def test_pprof_keeps_inlined_functions_in_one_location(assay):
    frames = "".join(f"\t{line} (/bin/app)\n" for line in ("10 leaf+0x1 (inlined)", "10 work+0x1", "20 main+0x1"))
    text = "app 1 1.000000: 7 cycles:\n" + frames.replace(" (inlined) (/bin/app)", " (inlined)") + "\n"
    assert go_pprof(Converted(assay, text, ".pprof").path)[1] == {("app [1]", "main;work+leaf"): [7]}


def speedscope(converted):
    document = json.loads(converted.path.read_text())
    assert document["$schema"] == "https://www.speedscope.app/file-format-schema.json"
    return [frame["name"] for frame in document["shared"]["frames"]], document["profiles"]


def test_speedscope_has_a_profile_for_each_track(assay):
    converted = Converted(assay, SLICES, ".speedscope.json")
    names, profiles = speedscope(converted)
    found = {}
    for profile in profiles:
        assert (profile["type"], profile["unit"]) == ("evented", "nanoseconds")
        times = [profile["startValue"], *(each["at"] for each in profile["events"]), profile["endValue"]]
        assert times == sorted(times)
        found[profile["name"]] = " ".join(f"{e['type']}{names[e['frame']][:5]}@{e['at']}" for e in profile["events"])
    assert found == {
        "main [1] (process 1)": "Oouter@0 Oinner@2000 Cinner@5000 Oinner@6000 Cinner@7000 Couter@10000",
        "main [1] (process 1), track 2": "Ocross@8000 Ccross@12000",
        "thread 2 (process 1)": "Oouter@0 Couter@1000 Oopen@11000 Copen@12000",
    }
    assert converted.report["time_shift_ns"] == -100_000


def test_speedscope_has_the_samples_of_one_kind(assay):
    converted = Converted(assay, SAMPLES, ".speedscope.json")
    names, profiles = speedscope(converted)
    stacks = [[[names[frame] for frame in stack] for stack in each["samples"]] for each in profiles]
    assert stacks == [[["main", "work"]] * 2, [["main"]]]
    figures = [(each["type"], each["unit"], each["weights"], each["endValue"]) for each in profiles]
    assert figures == [("sampled", "none", [5, 6], 11), ("sampled", "none", [7], 7)]
    assert converted.left_out == {"samples": 1}


def test_folded_stacks(assay):
    assert assay.text("convert", SAMPLES, "--to", "folded") == "main 7\nmain;work 11\n"
    assert assay.text("convert", SAMPLES, "--to", "folded", "--event", "misses", "--weight", "count") == "main;work 1\n"
