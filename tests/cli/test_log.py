"""The events of each format, in order."""

from perf_data import Recording
from recorder_data import Psf
from simulated import simulate


def lines(assay, trace, *words, **options):
    rows = assay.json("log", trace, *words, **options)["rows"]
    return [(row["ts_ns"], row["kind"], row["name"], row["message"]) for row in rows]


def test_slices_and_counters(assay):
    trace = [
        {"ph": "X", "name": "late", "pid": 1, "tid": 1, "ts": 3, "dur": 1, "args": {"size": 4}},
        {"ph": "C", "name": "heap", "pid": 1, "ts": 2, "args": {"used": 7}},
        {"ph": "X", "name": "early", "pid": 1, "tid": 2, "ts": 1, "dur": 9},
    ]
    early, counter, late = (
        (1000, "slice", "early", None),
        (2000, "counter", "heap used", "7"),
        (3000, "slice", "late", "size=4"),
    )
    assert lines(assay, trace) == [early, counter, late]
    assert lines(assay, trace, "--thread", "1") == lines(assay, trace, "--from", "2us") == [late]
    assert lines(assay, trace, "--limit", "1") == lines(assay, trace, "--name", "e*") == [early]
    assert lines(assay, trace, "--kind", "sample", status=(3,)) == []
    assert "message" in assay.error("log", assay.file(trace), "--kind", "mesage")


def test_samples(assay):
    recording = Recording()
    recording.sample(20, 0x1000)
    recording.sample(10, 0x1000)
    assert lines(assay, recording.file()) == [(ts, "sample", "cpu-clock", "[unknown]") for ts in (10, 20)]


def test_a_kernel_s_events_are_all_there(assay):
    kernel = simulate(1)
    trace = assay.file(Psf().stream(kernel.events))
    assert [ts for ts, *_ in lines(assay, trace)] == [event.ts for event in kernel.events]
    assert [(ts, text) for ts, _, _, text in lines(assay, trace, "--kind", "message")] == kernel.truth.messages
    assert {name.split()[1] for _, _, name, _ in lines(assay, trace, "--name", "Bus")} == {"Bus"}
    assert lines(assay, trace, "--channel", "Net", status=(3,)) == []


def test_a_loss_shows_whatever_the_thread(assay):
    kernel, psf = simulate(1), Psf()
    encoded = [psf.event(event) for event in kernel.events]
    found = lines(assay, psf.preamble() + b"".join(encoded[:100] + encoded[105:]), "--thread", "Consumer")
    [(ts, _, name, message)] = [line for line in found if line[1] == "loss"]
    assert (ts, name) == (kernel.events[99].ts, "producer_loss")
    assert message.endswith("5 records")
