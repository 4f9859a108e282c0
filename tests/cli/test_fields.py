"""Numbers, strings, ids and arguments."""

import pytest
from events import event, meta, span

GOOD = '{"ph":"X","name":"good","pid":1,"tid":1,"ts":5,"dur":1}'


def test_times_are_exact(assay):
    spellings = {
        "1712195495520833.313": 1712195495520833313,
        "102.95699890136719": 102957,
        "1.0000000000000000000005": 1000,
        "0.0005": 1,
        "-0.0005": -1,
        "1.5E+3": 1500000,
        '"142867379"': 142867379000,
    }
    events = ",".join(f'{{"ph":"i","ts":{text}}}' for text in spellings)
    trace = f'{{"displayTimeUnit":"ns","baseTimeNanoseconds":77,"traceEvents":[{events}]}}'
    assert assay.rows(trace, "select ts from slice order by byte_offset") == [(ns,) for ns in spellings.values()]
    assert assay.json("summary", trace)["clock_offset_ns"] == 77


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ('"dur":1', "bad_timestamp"),
        ('"ts":null,"dur":1', "bad_timestamp"),
        ('"ts":"soon","dur":1', "bad_timestamp"),
        ('"ts":NaN,"dur":1', "bad_timestamp"),
        ('"ts":9223372036854776,"dur":1', "bad_timestamp"),
        ('"ts":1,"dur":1,"tts":[]', "bad_timestamp"),
        ('"ts":1,"dur":-1', "bad_duration"),
        ('"ts":1,"dur":"long"', "bad_duration"),
        ('"ts":1,"dur":1,"tdur":true', "bad_duration"),
        ('"ts":9000000000000000,"dur":9000000000000000', "bad_duration"),
    ],
)
def test_a_bad_time_rejects_its_event_only(assay, fields, code):
    bad = f'{{"ph":"X",{fields}}}'
    report = assay.verify(f"[{GOOD},\n{bad},\n{bad},\n{GOOD}]")
    finding = report["findings"][0]
    assert (report["verdict"], finding["code"], finding["count"]) == ("fail", code, 2)
    assert (finding["offset"], finding["line"]) == (len(GOOD) + 3, 2)
    assert report["ledger"]["records"] == {"read": 4, "imported": 2, "skipped": 0, "rejected": 2, "lost": 0}


@pytest.mark.parametrize(
    ("spelling", "name", "findings"),
    [
        (rb"\ud83d\ude00 \u00e9 \"\/\n", '😀 é "/\n', {}),
        ("日本語".encode(), "日本語", {}),
        (rb"a\ud83db", "a\ufffdb", {"invalid_text": 1}),
        (b"a\xffb\xe2\x82", "a\ufffdb\ufffd", {"invalid_text": 1}),
        (b"a\x01\tb\0", "a\x01\tb\0", {"invalid_text": 1}),
        (rb"C:\Users\me\u12", r"C:\Users\me\u12", {"invalid_escape": 1}),
    ],
)
def test_text(assay, spelling, name, findings):
    trace = b'[{"ph":"i","ts":1,"name":"' + spelling + b'"}]'
    assert assay.judge(trace) == ("pass", findings)
    assert assay.rows(trace, "select name from slice") == [(name,)]


def test_arguments_keep_their_types_and_digits(assay):
    trace = """[{"ph":"i","ts":1,"args":{"i":-3,"u":18446744073709551615,"wide":123456789012345678901234567890,
        "r":0.5,"inf":-Infinity,"nan":nan,"s":"x","b":true,"n":null,"o":{"list":[1,{"k":2}]}}}]"""
    assert assay.judge(trace) == ("pass", {"non_finite_number": 1})
    sql = "select key, flat_key, value_type, int_value, real_value, string_value from args"
    assert assay.rows(trace, sql) == [
        ("args.i", "args.i", "int", -3, None, None),
        ("args.u", "args.u", "uint", 2**64 - 1, None, None),
        ("args.wide", "args.wide", "string", None, None, "123456789012345678901234567890"),
        ("args.r", "args.r", "real", None, 0.5, None),
        ("args.inf", "args.inf", "real", None, "-Infinity", None),
        ("args.nan", "args.nan", "real", None, "NaN", None),
        ("args.s", "args.s", "string", None, None, "x"),
        ("args.b", "args.b", "bool", 1, None, None),
        ("args.n", "args.n", "null", None, None, None),
        ("args.o.list[0]", "args.o.list", "int", 1, None, None),
        ("args.o.list[1].k", "args.o.list.k", "int", 2, None, None),
    ]


def test_arguments_that_are_no_object_are_kept(assay):
    trace = [span("a", 0, 1, args="__stripped__"), span("b", 1, 1, args=[4]), span("c", 2, 1, args=5)]
    assert assay.judge(trace) == ("pass", {"odd_arguments": 3})
    assert assay.rows(trace, "select key, display_value from args") == [
        ("args", "__stripped__"),
        ("args[0]", "4"),
        ("args", "5"),
    ]


def test_a_thread_is_its_pid_and_tid_as_text(assay):
    ids = [(1, 7), ("1", "7"), (2, 7), (1, 0), (1, 1), (1, 2**32 + 7), (1, -7), (1, "stream 7"), (1, ""), (1, None)]
    trace = [span("s", index, 1, pid=pid, tid=tid) for index, (pid, tid) in enumerate([*ids, (None, 7)])]
    sql = "select pid, tid, thread_name, count(*) from thread_slice group by utid, pid, tid, thread_name order by utid"
    assert assay.rows(trace, sql) == [
        (1, 7, None, 2),
        (2, 7, None, 1),
        (1, 0, None, 1),
        (1, 1, None, 1),
        (1, 2**32 + 7, None, 1),
        (1, -7, None, 1),
        (1, None, "stream 7", 1),
        (1, None, "", 1),
        (1, None, None, 1),
        (None, 7, None, 1),
    ]


def test_metadata_may_come_last_and_stays_out_of_the_bounds(assay):
    trace = [
        span("a", 100, 1),
        meta("process_name", name="app") | {"ts": 0},
        meta("thread_name", name="main") | {"ts": 999},
        meta("num_cpus", number=8),
    ]
    assert assay.rows(trace, "select process_name, thread_name from thread_slice") == [("app", "main")]
    assert assay.rows(trace, "select start_ts, end_ts from trace_bounds") == [(100_000, 101_000)]
    assert assay.rows(trace, "select name, int_value from metadata") == [("process.1.num_cpus.number", 8)]


def test_phases_that_are_not_modelled_are_counted(assay):
    report = assay.verify([span("a", 0, 1)] + [event(ph, "x", 0) for ph in [*"NODvVc()P?", "long"]])
    assert report["verdict"] == "pass"
    assert report["ledger"]["records"]["skipped"] == 11 == sum(kind["records"] for kind in report["skipped"])


def test_counters(assay):
    trace = [
        event("C", "heap", 2, args={"used": 2**63 + 1, "free": "0.5"}),
        event("C", "heap", 1, tid=2, args={"used": 1}),
        event("C", "heap", 1, id=7, args={"used": 2}),
        event("C", "heap", 1, pid=2, args={"": 3}),
    ]
    sql = """select pid, t.name, ts, coalesce(int_value::varchar, value::varchar) from counter
             join process_counter_track t on t.id = track_id join process using (upid) order by counter.id"""
    assert assay.rows(trace, sql) == [
        (1, "heap used", 1000, "1"),
        (1, "heap used", 2000, str(2**63 + 1)),
        (1, "heap free", 2000, "0.5"),
        (1, "heap id: 7 used", 1000, "2"),
        (2, "heap", 1000, "3"),
    ]
    assert assay.judge(trace) == ("pass", {})
    assert assay.judge([event("C", "heap", 1, args={"a": 1, "b": "full"})]) == ("fail", {"bad_counter_value": 1})
