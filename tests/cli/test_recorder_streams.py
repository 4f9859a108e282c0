"""PSF streams and rings: cores, restarts, damage, messages and Zephyr."""

import pytest
from recorder_data import ZEPHYR, Entry, Event, Psf
from simulated import running

A, B, C, LOCK, QUEUE, HEAP = range(0x100, 0x700, 0x100)
TABLE = [Entry(A, "A", (1, 0, 0)), Entry(B, "B", (2, 0, 0)), Entry(C, "C", (3, 0, 0))]
TABLE += [Entry(LOCK, "Lock"), Entry(QUEUE, "Queue"), Entry(HEAP, "Heap")]


def turns(start, count, tasks=(A, B), core=0):
    return [Event(start + 10 * index, 0x37, [tasks[index % len(tasks)]], core=core) for index in range(count)]


@pytest.mark.parametrize(("timer", "start"), [(1, 3 * 2**32 - 25), (2, 2**32 - 25)])
def test_the_timer_wraps(assay, timer, start):
    trace = Psf(timer=timer).stream(turns(start, 7), TABLE)
    assert assay.rows(trace, "from trace_bounds")[0][:2] == (start, start + 60)
    assert running(assay, trace) == {"A": 30, "B": 30}


def test_a_restart_is_no_loss_and_its_pause_is_nobody_s(assay):
    trace = b"boot text" + Psf().stream(turns(0, 3), TABLE) + Psf().stream(turns(1000, 3), TABLE)
    assert assay.judge(trace) == ("pass", {"restarted_recording": 1})
    assert running(assay, trace) == {"A": 20, "B": 20}
    assert assay.rows(trace, "select ts, dur from loss") == [(20, 980)]


def two_cores():
    return turns(0, 41, (A, B), core=0) + turns(5, 21, (C,), core=1)


def test_cores_are_put_in_order_of_time(assay):
    report = assay.json("sched", Psf(cores=2).stream(two_cores(), TABLE))
    assert {row["name"]: row["running_ns"] for row in report["rows"]} == {"A": 200, "B": 200, "C": 395}
    assert [(row["cpu"], row["switches"]) for row in report["cpus"]] == [(0, 41), (1, 1)]


def test_a_task_moves_within_one_tick(assay):
    events = [Event(0, 0x37, [B]), Event(0, 0x37, [A], core=1), Event(5, 0x7A, [1], core=1), Event(10, 0x30, [A])]
    events += [Event(20, 0x37, [A]), Event(20, 0x37, [B], core=1), Event(30, 0x7A, [1]), Event(31, 0x37, [C])]
    trace = Psf(cores=2).stream(events, TABLE)
    assert running(assay, trace) == {"A": 31, "B": 31, "C": 0}
    assert assay.rows(trace, "select ready_ts, end_ts, execution_dur from task_instance") == [(10, 31, 21)]


def test_each_core_has_its_own_file(assay, tmp_path):
    psf = Psf(cores=2, has_stream_per_core=True)
    (tmp_path / "trace0.psf").write_bytes(psf.stream(two_cores()[:41], TABLE))
    assert assay.judge(tmp_path / "trace0.psf") == ("fail", {"truncated": 1})
    (tmp_path / "trace1.psf").write_bytes(psf.events(two_cores()[41:]))
    assert assay.judge(tmp_path / "trace0.psf") == ("pass", {})
    assert running(assay, tmp_path / "trace0.psf")["C"] == 395
    assert "open " + str(tmp_path / "trace0.psf") in assay.error(tmp_path / "trace1.psf")


def test_each_core_has_its_own_ring(assay):
    events = sorted(two_cores())
    assert running(assay, Psf(cores=2).ring(events, 1000, TABLE)) == {"A": 200, "B": 200, "C": 395}
    wrapped = Psf(cores=2).ring(events, 304, TABLE)
    assert assay.rows(wrapped, "select cpu, min(ts) from sched group by 1 order by 1") == [(0, 170), (1, 5)]


def test_reading_goes_on_after_damage(assay):
    psf = Psf()
    start, end = psf.stream(turns(0, 9), TABLE), psf.events(turns(100, 9))
    [finding] = assay.verify(start + b"\xff" * 7 + end)["findings"]
    assert (finding["code"], finding["offset"]) == ("malformed", len(start))
    assert running(assay, start + b"\xff" * 7 + end) == {"A": 80, "B": 80}


def test_an_unknown_id_or_a_missing_object_costs_one_event(assay):
    odd = [Event(11, 0xABC, [1, 2]), Event(12, 0x50, [0, 1])]
    trace = Psf().stream(sorted(turns(0, 5) + odd), TABLE)
    assert assay.judge(trace) == ("fail", {"unknown_event": 1, "bad_record": 1})
    assert running(assay, trace) == {"A": 20, "B": 20}


@pytest.mark.parametrize(("psf", "cause"), [(Psf(9), "format 9"), (Psf(platform=0xEAAE), "ThreadX")])
def test_what_cannot_be_read_is_named(assay, psf, cause):
    assert cause in assay.error(assay.file(psf.stream(turns(0, 3))))


def test_messages(assay):
    strings = [Entry(0x10, "Net"), Entry(0x20, "got %s at %#x"), Entry(0x30, "#WFR")]
    events = [Event(1, 0x93, [0x10, -5, 0x10], "%+4d %s %n"), Event(2, 0x9A, [0x10, 0x20, A, 255])]
    events += [Event(3, 0x99, [0x10, 0x8000, 7]), Event(4, 0x91, [0x30], "\x1b[2J\udcff")]
    trace = Psf().stream(events, TABLE + strings)
    assert assay.rows(trace, "select channel, message from log") == [
        ("Net", "  -5 Net %n"),
        ("Net", "got A at 0xff"),
        ("Net", "<0x8000> 0x7"),
        ("#WFR", "\x1b[2J\ufffd"),
    ]
    assert assay.judge(trace)[1] == {"unresolved_text": 1, "producer_warning": 1, "invalid_text": 1}
    assert "\x1b" not in assay.text("log", trace)


def test_heap_queue_and_stack_troubles(assay):
    calls = [(0x11, QUEUE, 1), (0x50, QUEUE, 1), (0x53, QUEUE, 1), (0x38, 0x9000, 64), (0x38, 0x9100, 32)]
    calls += [(0x39, 0x9000, 64), (0xE9, 0, 5000), (0xEB, B, 40), (0xEB, B, 12), (0x60, QUEUE, 0, 0)]
    events = turns(0, 1) + [Event(10 * index, call, words) for index, (call, *words) in enumerate(calls, 1)]
    report = assay.json("sched", Psf().stream(events, TABLE))
    [queue], [heap], [block], [stack] = (report[key] for key in ("queues", "heaps", "unfreed_blocks", "stacks"))
    assert [queue[key] for key in ("max_fill", "full_ns", "failed_sends", "latency_max_ns")] == [1, 80, 1, 80]
    assert [heap[key] for key in ("peak_bytes", "final_bytes", "failed", "largest_failed_bytes")] == [96, 32, 1, 5000]
    assert (block["address"], block["bytes"], block["task"]) == (0x9100, 32, "A")
    assert (stack["name"], stack["least_unused"]) == ("B", 12)


def test_zephyr_counts_priorities_the_other_way(assay):
    """C is the least urgent. It holds the lock that A wants, and B runs before it inherits."""
    script = [(0, 0x37, C, 3), (10, 0x62, LOCK, 0), (20, 0x37, A, 1), (30, 0x68, LOCK, -1), (31, 0x37, B, 2)]
    script += [(50, 0x37, C, 3), (60, 0x52, LOCK, 0), (61, 0x37, A, 1), (62, 0x62, LOCK, 0)]
    events = [Event(ts, call, words) for ts, call, *words in script]
    [row] = assay.json("sched", Psf(platform=ZEPHYR).stream(events, TABLE))["inversions"]
    assert [row[key] for key in ("waiter", "holder", "wait_ns", "unbounded_ns")] == ["A", "C", 32, 19]
    swapped = [event._replace(words=[event.words[0], 4 - event.words[1]]) for event in events]
    assert assay.json("sched", Psf(platform=ZEPHYR).stream(swapped, TABLE))["inversions"] == []


def test_zephyr_s_wrapped_calls_count_once(assay):
    script = [(0x1D, HEAP, 0x9000, 999), (0x5C, HEAP, 40), (0xFA, HEAP, 40, 0), (0x87, HEAP, 0x9010)]
    script += [(0x59, HEAP, 0x9010), (0x63, HEAP), (0x88, HEAP, 0x9010), (0x66, HEAP)]
    events = turns(0, 1) + [Event(ts, call, words) for ts, (call, *words) in enumerate(script, 1)]
    [heap] = assay.json("sched", Psf(platform=ZEPHYR).stream(events, TABLE))["heaps"]
    assert [heap[key] for key in ("allocs", "frees", "peak_bytes", "final_bytes")] == [1, 1, 40, 0]


def test_a_semaphore_that_signals_is_no_lock(assay):
    """A takes it and never gives it back, so that B does not wait for A."""
    script = [(0, 0x37, A, 1), (1, 0x61, LOCK, -1, 0), (2, 0x37, B, 2), (3, 0x67, LOCK, -1, 0), (4, 0x37, C, 3)]
    script += [(5, 0x51, LOCK, 1), (6, 0x37, B, 2), (7, 0x61, LOCK, -1, 0)]
    report = assay.json("sched", Psf().stream([Event(ts, call, words) for ts, call, *words in script], TABLE))
    assert (report["inversions"], report["blocking"][0]["total_ns"]) == ([], 4)
