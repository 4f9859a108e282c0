"""ftrace text, as the kernel, trace-cmd report and atrace print it, and within Chrome JSON."""

import pytest
from events import span
from queries import ASYNC, COUNTERS, CPU_COUNTERS, FINDINGS, LOSSES, SCHED, SLICES, THREADS, arguments, ask

KERNEL = """\
# tracer: nop
#
# entries-in-buffer/entries-written: 5/5   #P:2
          <idle>-0       [000] d..2.     7.000100: sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 \
prev_state=R ==> next_comm=Web Content next_pid=11 next_prio=110
     Web Content-11      [000] d..3.     7.000150: sched_waking: comm=kworker/1:2 pid=12 prio=120 target_cpu=001
          <idle>-0       [001] d..2.     7.000170: sched_switch: prev_comm=swapper/1 prev_pid=0 prev_prio=120 \
prev_state=R ==> next_comm=kworker/1:2 next_pid=12 next_prio=120
     Web Content-11      [000] d..2.     7.000200: sched_switch: prev_comm=Web Content prev_pid=11 prev_prio=110 \
prev_state=S ==> next_comm=swapper/0 next_pid=0 next_prio=120
     kworker/1:2-12      [001] d..2.     7.000300: sched_switch: prev_comm=kworker/1:2 prev_pid=12 prev_prio=120 \
prev_state=D ==> next_comm=swapper/1 next_pid=0 next_prio=120
"""
TRACE_CMD = """\
version = 6
CPU 2 is empty
cpus=3
          <idle>-0     [000]     7.000100000: sched_switch:         swapper/0:0 [120] R ==> Web Content:11 [110]
     Web Content-11    [000]     7.000150000: sched_wakeup:         kworker/1:2:12 [120] CPU:001
          <idle>-0     [001]     7.000170000: sched_switch:         swapper/1:0 [120] R ==> kworker/1:2:12 [120]
     Web Content-11    [000]     7.000200000: sched_switch:         Web Content:11 [110] S ==> swapper/0:0 [120]
     kworker/1:2-12    [001]     7.000300000: sched_switch:         kworker/1:2:12 [120] D ==> swapper/1:0 [120]
"""
FORMS = {
    "kernel": KERNEL,
    "trace-cmd": TRACE_CMD,
    "trace-cmd -R": KERNEL.replace(" ==>", "").replace("=R", "=0").replace("=S", "=1").replace("=D", "=2"),
    "atrace": "capturing trace... done\nTRACE:\n" + KERNEL.replace(" [00", " (-----) [00"),
    "trace-cmd -l": KERNEL.replace("[000] ", "0").replace("[001] ", "1"),
    "no space after the flags": KERNEL.replace(".     7.", "7."),
    "crlf": KERNEL.replace("\n", "\r\n"),
    "bom": "\ufeff" + TRACE_CMD,
    "blank lines": "\n\n" + KERNEL.replace("\n", "\n \n\n"),
    "no final newline": TRACE_CMD.rstrip(),
    "json": {"traceEvents": [], "systemTraceEvents": KERNEL},
}


def line(microseconds, body, cpu=0, task="app-11 (10)"):
    return f"{task} [{cpu:03}] ...1 0.{microseconds:06}: {body}\n"


def mark(microseconds, text, **fields):
    return line(microseconds, f"tracing_mark_write: {text}", **fields)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_scheduling(assay, form):
    woken = """select ts, dur, t.name, w.name as waker from thread_state join thread t using (utid)
               join thread w on w.utid = waker_utid"""
    assert ask(assay, FORMS[form], SCHED, woken, FINDINGS) == [
        [(7_000_100_000, 100_000, 0, 11, "S", 110), (7_000_170_000, 130_000, 1, 12, "D", 120)],
        [(7_000_150_000, 20_000, "kworker/1:2", "Web Content")],
        [],
    ]


def test_atrace_marks(assay):
    texts = ["B|10|a|b", "B|10|inner", "E", "I|10|now", "E|10", "C|10|queue|-3", "C|10|queue|4|category", "hello"]
    texts += ["S|10|load|1", "S|10|load|2", "F|10|load|1", "F|10|load|2"]
    texts += ["G|10|net|get|5", "N|10|net|ping", "H|10|net|5"]
    trace = "".join(mark(number, text) for number, text in enumerate(texts))
    assert ask(assay, trace, SLICES, ASYNC, COUNTERS, "select ts, message from log", FINDINGS) == [
        [("a|b", 0, 4000, 0, 11, 10), ("inner", 1000, 1000, 1, 11, 10), ("now", 3000, 0, 1, 11, 10)],
        [("load", 8000, 2000, 10), ("load", 9000, 2000, 10), ("get", 12_000, 2000, 10), ("ping", 13_000, 0, 10)],
        [("queue", 5000, -3), ("queue", 6000, 4)],
        [(7000, "hello")],
        [],
    ]


def test_trace_cmd_prints_a_mark_after_its_writer(assay):
    trace = line(1, "print: tracing_mark_write: B|10|a", task="app-11")
    trace += line(3, "print:     0xffff00000819ff24s: E|10", task="<...>-11")
    assert assay.rows(trace, SLICES) == [("a", 1000, 2000, 0, 11, 10)]


def test_a_task_may_be_named_anything(assay):
    names = ["a-1", "[7] x", "(sd-pam)", "b: c", "#1", "=> d"]
    trace = "".join(line(tid, "irq: n=1", task=f"  {name}-{tid} ( 90)") for tid, name in enumerate(names, 1))
    assert assay.rows(trace, THREADS) == [(tid, name, 90, None) for tid, name in enumerate(names, 1)]


def test_a_reused_tid_is_another_thread(assay):
    trace = line(1, "task_newtask: pid=12 comm=first clone_flags=3d0f00 oom_score_adj=0")
    trace += line(2, "sched_process_exit: comm=first pid=12 prio=120", task="first-12")
    trace += line(3, "task_newtask: pid=12 comm=second clone_flags=1200000 oom_score_adj=0")
    sql = "select t.name, pid, t.start_ts, t.end_ts from thread t join process using (upid) where tid = 12 order by 3"
    assert assay.rows(trace, sql) == [("first", 10, 1000, 2000), ("second", 12, 3000, None)]


def test_counters_and_other_events(assay):
    trace = line(1, "cpu_frequency: state=950000 cpu_id=2") + line(2, "cpu_idle: state=4294967295 cpu_id=0")
    trace += line(3, "irq_handler_entry: irq=5 name=arch timer") + line(4, "vfs_read <-ksys_read")
    trace += line(5, "<stack trace>") + " => vfs_read\n => ksys_read\n"
    irq = arguments("(select * from ftrace_event where ts = 3000)")
    assert ask(assay, trace, CPU_COUNTERS, irq, "select name from ftrace_event where ts = 4000", FINDINGS) == [
        [("cpufreq", 2, 1000, 950_000), ("cpuidle", 0, 2000, 2**32 - 1)],
        [("irq", "5"), ("name", "arch timer")],
        [("function",)],
        [],
    ]


@pytest.mark.parametrize(
    ("notice", "count"),
    [("CPU:1 [LOST 12 EVENTS]", 12), ("CPU:1 [12 EVENTS DROPPED]", 12), ("CPU:1 [EVENTS DROPPED]", None)],
)
def test_lost_events_lie_between_their_cpus_neighbours(assay, notice, count):
    trace = mark(1, "a", cpu=1) + mark(2, "b") + f"{notice}\n" + mark(5, "c") + mark(9, "d", cpu=1)
    assert ask(assay, trace, LOSSES, FINDINGS) == [[(1000, 8000, 1, count)], [("producer_loss", 1)]]


def test_many_notices_of_loss_do_not_hide_the_format(assay):
    trace = "CPU:0 [LOST 2 EVENTS]\nCPU:1 [LOST 3 EVENTS]\n" + mark(1, "a")
    assert assay.verify(trace)["ledger"]["records"]["lost"] == 5


def test_a_ring_that_wrapped_is_whole_once_every_cpu_has_started(assay):
    trace = "# tracer: nop\n# entries-in-buffer/entries-written: 3/50   #P:2\n"
    trace += mark(1, "a") + "##### CPU 1 buffer started ####\n" + mark(4, "b", cpu=1) + mark(9, "c")
    report = assay.verify(trace)
    assert (report["verdict"], report["ledger"]["records"]["lost"]) == ("fail", 47)
    early, late = (assay.json("log", trace, *bound)["caveats"] for bound in (["--until", "2us"], ["--from", "5us"]))
    assert (len(early), late) == (1, [])


def test_a_damaged_line_costs_only_itself(assay):
    bad = ["no event", line(2, "sched_switch: prev_comm=a prev_pid=").strip()]
    report = assay.verify(mark(1, "B|10|a") + "\n".join(bad) + "\n" + mark(3, "E"), "--chunk-bytes", "7")
    assert {each["code"]: each["line"] for each in report["findings"]} == {"malformed": 2, "bad_record": 3}
    assert (report["ledger"]["bytes"]["damaged"], report["ledger"]["records"]["imported"]) == (len("".join(bad)), 2)


def test_times_without_a_fraction_are_ticks_of_the_given_frequency(assay):
    ticks = "app-11 [000] .... 6000000000000000: irq: n=1\n"
    assert "ticks" in assay.text("summary", ticks)
    for trace, expected in ((ticks, 2 * 10**15), (line(5, "irq: n=1"), 5000)):
        assert ask(assay, trace, "select ts from ftrace_event", options=["--frequency", "3000MHz"]) == [[(expected,)]]


def test_a_heading_alone_is_unmeasurable(assay):
    assert assay.judge("# tracer: nop\n#\n") == ("unmeasurable", {})


def test_system_trace_events_are_moved_to_the_clock_of_the_json(assay):
    marks = mark(20, "B|10|kernel") + mark(25, "E")
    trace = {"systemTraceEvents": marks, "traceEvents": [span("own", 2_000_000, 100, pid=10, tid=11)]}
    assert assay.judge(trace) == ("pass", {"unrelated_clocks": 1})
    trace["systemTraceEvents"] = mark(10, "trace_event_clock_sync: parent_ts=2.0") + marks
    assert ask(assay, trace, SLICES, FINDINGS) == [
        [("own", 2_000_000_000, 100_000, 0, 11, 10), ("kernel", 2_000_010_000, 5000, 1, 11, 10)],
        [],
    ]
