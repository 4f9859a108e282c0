"""Real Perfetto and ftrace files, against figures counted without Assay. Skipped where the corpus is absent."""

import json
import re
from pathlib import Path

import pytest
from queries import ask
from test_corpus import CORPUS, cases

pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="there is no corpus in ../shared")

EVENTS = "select name, count(*) from ftrace_event group by name"
# Chrome's one chrome_metadata is empty, and shares its packet with the chrome_events.
UNMODELLED = {"extension_descriptor", "service_event", "trace_config"}


def read_whole(assay, path, entry):
    report = assay.verify(path)
    size = report["ledger"]["bytes"]
    assert (report["format"], size["total"], size["damaged"]) == (entry["format"], entry["unpacked_bytes"], 0)
    return report


@pytest.mark.parametrize(("path", "entry"), cases("public", "perfetto/"))
def test_perfetto(assay, path, entry):
    expected, stated = entry["computed"], entry["stated_by_upstream_tests"]
    types = expected["track_events_by_type"]
    report = read_whole(assay, path, entry)
    assert report["ledger"]["records"]["read"] == expected["packets"]
    skipped = {f"{kind} packets": n for kind, n in expected["packets_by_payload"].items() if kind in UNMODELLED}
    skipped |= {
        f"legacy events of phase '{each}'": types[f"legacy_{each}"] for each in "()O" if f"legacy_{each}" in types
    }
    assert {row["kind"]: row["records"] for row in report["skipped"] if row["records"]} == skipped

    tables = {"slices": "slice", "processes": "process", "sched_slices": "sched", "ftrace_events": "ftrace_event"}
    figures = [key for key in stated if key != "from"]
    events, [(cpus,)], [(drops,)], counters, *counts = ask(
        assay,
        path,
        EVENTS,
        "select count(distinct cpu) from ftrace_event",
        "select count(*) from loss where reason like 'packets were dropped%'",
        "select name, count(*) from counter join cpu_counter_track t on t.id = track_id group by name",
        *(f"select count(*) from {tables[key]}" for key in figures),
    )
    assert counts == [[(stated[key],)] for key in figures]
    by_name = expected.get("ftrace_events_by_name", {})
    assert (dict(events), cpus, drops) == (by_name, expected.get("ftrace_cpus", 0), 0)
    sources = {"cpufreq": "cpu_frequency", "cpuidle": "cpu_idle"}
    assert dict(counters) == {name: by_name[source] for name, source in sources.items() if source in by_name}


@pytest.mark.parametrize(("path", "entry"), cases("public", "ftrace-text/"))
def test_ftrace_text(assay, path, entry):
    expected = entry["computed"]
    marks = dict.fromkeys("BCS", 0) | expected.get("atrace_marks", {})
    assert read_whole(assay, path, entry)["ledger"]["records"]["imported"] == expected["event_lines"]
    events, *figures = ask(
        assay,
        path,
        EVENTS,
        "select count(distinct cpu), min(ts), max(ts) from ftrace_event",
        *(f"select count(*) from {table}" for table in ("sched", "thread_slice", "counter", "process_slice")),
    )
    assert dict(events) == expected["events_by_name"]
    assert figures == [
        [(expected["cpus"], expected["min_ts_ns"], expected["max_ts_ns"])],
        [(expected["events_by_name"].get("sched_switch", 0),)],
        *([(marks[letter],)] for letter in "BCS"),
    ]


def test_every_public_file_is_a_case_of_some_test():
    public = CORPUS / "public"
    sources = "".join(path.read_text() for path in Path(__file__).parent.glob("test_*corpus.py"))
    folders = tuple(re.findall(r'cases\("public", "([\w-]+/)"\)', sources))
    tested = {name for name in json.loads((public / "expected.json").read_text()) if name.startswith(folders)}
    assert {str(path.relative_to(public)) for path in public.glob("*/*") if path.parent.name != "licences"} == tested
