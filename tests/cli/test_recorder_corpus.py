"""TraceRecorder files against the logs that their workloads kept. Skipped where the corpus is absent."""

import csv
import json
from collections import Counter

import pytest
from test_corpus import CORPUS, cases

pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="there is no corpus in ../shared")

FOLDER = CORPUS / "tracerecorder"
# At this frequency a nanosecond is a tick, so that figures compare exactly.
IN_TICKS = ("--frequency", "1GHz")
every_file = pytest.mark.parametrize(("path", "entry"), cases("tracerecorder"))


def figures(entry):
    if "same_figures_as" not in entry:
        return entry
    return json.loads((FOLDER / "expected.json").read_text())[entry["same_figures_as"]]


def query(assay, path, sql):
    return [list(row.values()) for row in assay.json("query", path, sql, *IN_TICKS)["rows"]]


@every_file
def test_every_record_is_accounted_for(assay, path, entry):
    expected = figures(entry)
    report = assay.verify(path)
    lost = expected.get("lost_events", 0)
    assert report["verdict"] == ("fail" if lost else "pass")
    assert report["ledger"]["records"]["lost"] == lost
    assert report["ledger"]["records"]["rejected"] == report["ledger"]["bytes"]["damaged"] == 0
    if "user_buffer" not in path.name:
        assert report["ledger"]["records"]["read"] == expected.get("records", expected["events"])
    codes = query(assay, path, "select name[8:], int_value from metadata where name like 'events.%'")
    assert dict(codes) == expected["events_by_code"]
    gaps = query(assay, path, "select records, ts, ts + dur from loss where code = 'producer_loss'")
    assert gaps == [[gap["lost"], gap["after"], gap["before"]] for gap in expected.get("gaps", [])]
    warnings = {finding["code"] for finding in report["findings"]} - {"producer_loss", "producer_discarded"}
    assert warnings == {
        "psf_v13_restart.psf": {"restarted_recording"},
        "crate_v14.psf": {"restarted_recording", "unknown_event"},
    }.get(path.name, set())


@every_file
def test_ticks_become_nanoseconds(assay, path, entry):
    expected = figures(entry)
    summary = assay.json("summary", path)
    hertz = expected["frequency_hz"]
    assert summary["time_unit"] == ("ns" if hertz else "ticks")
    assert [summary["start_ns"], summary["end_ns"]] == [
        expected[key] * 10**9 // (hertz or 10**9) for key in ("first_timestamp", "last_timestamp")
    ]


@every_file
def test_tasks_and_interrupts(assay, path, entry):
    expected = figures(entry)
    report = assay.json("sched", path, *IN_TICKS)
    assert report["switches"] == expected["task_switches"]
    rows = {row["name"]: row for row in report["rows"]}
    assert rows.keys() == expected["tasks"].keys() | expected["isrs"].keys()
    for name, actor in (expected["tasks"] | expected["isrs"]).items():
        assert (rows[name]["kind"] == "interrupt") == (name in expected["isrs"])
        assert rows[name]["switch_ins"] == actor.get("switch_ins", actor.get("entries")), name
        assert rows[name]["running_ns"] == actor.get("running", rows[name]["running_ns"]), name


@pytest.mark.parametrize(("path", "entry"), cases("tracerecorder", "recorded/"))
def test_schedule_row_for_row(assay, path, entry):
    sql = """select ts::text, if(role = 'interrupt', 'isr', 'task') || if(is_return, '_resume', ''), name, cpu::text
             from sched join thread using (utid) order by sched.id"""
    with (FOLDER / figures(entry)["schedule"]).open() as schedule:
        assert query(assay, path, sql) == list(csv.reader(schedule, delimiter="\t"))[1:]


@every_file
def test_messages(assay, path, entry):
    expected = figures(entry)["user_events"]
    assert query(assay, path, "select ts, channel, message from log") == expected
    rows = assay.json("log", path, "--kind", "message", *IN_TICKS, status=(0 if expected else 3,))["rows"]
    assert [[row["ts_ns"], row["channel"], row["message"]] for row in rows] == expected


def stating(key):
    found = [case for case in cases("tracerecorder") if CORPUS.is_dir() and key in figures(case.values[1])]
    return pytest.mark.parametrize(("path", "entry"), found or [(None, None)])


@stating("instances")
def test_instances(assay, path, entry):
    sql = (
        "select ready_ts, i.start_ts, i.end_ts, execution_dur, fragments from task_instance i join thread using (utid)"
    )
    for name, instances in entry["instances"].items():
        assert query(assay, path, f"{sql} where name = '{name}' order by i.id") == instances
    rows = {row["name"]: row for row in assay.json("sched", path)["rows"]}
    # As response-time analysis predicts for this workload.
    for name, response, period in (("Fast", 1, 5), ("Medium", 3.5, 10), ("Slow", 14, 20)):
        timing = [rows[name][key] for key in ("response_max_ns", "period_p50_ns", "jitter_ns")]
        assert timing == [response * 1e6, period * 1e6, 0]


@stating("lock_waits")
def test_planted_inversions(assay, path, entry):
    report = assay.json("sched", path, *IN_TICKS)
    found = []
    for row in sorted(report["inversions"], key=lambda row: row["ts_ns"]):
        ran = {
            each["name"]: each["running_ns"] for each in report["inversion_runners"] if each["inversion"] == row["id"]
        }
        found.append(
            {
                "task": row["waiter"],
                "object": row["object"],
                "blocked_at": row["ts_ns"],
                "acquired_at": row["end_ns"],
                "ran_meanwhile": ran,
            }
        )
        assert (row["holder"], row["holder_priority"], row["waiter_priority"]) == ("Low", 1, 5)
        assert row["inherited"] == (row["object"] == "BusMutex")
        assert row["unbounded_ns"] == sum(ran.get(name, 0) for name in ("Mid", "Producer", "Consumer"))
    assert found == figures(entry)["lock_waits"]


@stating("priority_changes")
def test_priority_changes(assay, path, entry):
    sql = """select ts, o.name, case e.name[:3] when 'len' then 'inherit' when 'res' then 'disinherit' else 'set' end,
                    extract_arg(arg_set_id, 'priority')
             from kernel_event e join kernel_object o on o.id = object_id
             where e.name like '%priority%' order by e.id"""
    assert query(assay, path, sql) == figures(entry)["priority_changes"]


@stating("queues")
def test_queues(assay, path, entry):
    queues = {row["name"]: row for row in assay.json("sched", path)["queues"]}
    for name, expected in figures(entry)["queues"].items():
        assert {key: queues[name][key] for key in expected} == expected
        assert query(assay, path, f"select count(*) from flow where flow_name = '{name}'") == [[expected["receives"]]]
        peak = f"select max(value) from counter join counter_track t on t.id = track_id where name = '{name} fill'"
        assert query(assay, path, peak) == [[expected["max_fill"]]]


@stating("heap")
def test_heap(assay, path, entry):
    expected = figures(entry)["heap"]
    report = assay.json("sched", path)
    [heap] = report["heaps"]
    assert {key: heap[key] for key in expected} == expected
    assert sum(block["bytes"] for block in report["unfreed_blocks"]) == expected["final_bytes"]


@pytest.mark.parametrize("name", ["snap_wrapped.bin", "ring_wrapped.bin", "ring_v10_wrapped.bin"])
def test_levels_are_counted_back_from_the_end_of_a_ring(assay, name):
    """The same workload as the whole trace, less its start."""
    whole, ring = (assay.json("sched", FOLDER / "recorded" / each) for each in ("snap_mixed.bin", name))
    for key in ("peak_bytes", "final_bytes"):
        assert ring["heaps"][0][key] == whole["heaps"][0][key]
    assert [queue["max_fill"] for queue in ring["queues"] if queue["name"] == "Samples"] == [4]


@stating("semaphores_given")
def test_wide_handles(assay, path, entry):
    sql = "select o.name from kernel_event e join kernel_object o on o.id = object_id where e.name = 'give'"
    given = Counter(name for [name] in query(assay, path, sql))
    assert {name: given[name] for name in entry["semaphores_given"]} == dict.fromkeys(entry["semaphores_given"], 1)


def test_the_file_of_the_other_core_names_the_one_to_open(assay):
    assert "psf_per_core.core0.psf" in assay.error(FOLDER / "recorded/psf_per_core.core1.psf")
