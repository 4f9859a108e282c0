"""Pairing, nesting, async slices and flows."""

from events import event, span

SLICES = "select name, ts / 1000, iif(dur < 0, -1, dur / 1000), depth from slice order by ts, depth, id"
FLOWS = """select a.name, b.name from flow join slice a on a.id = slice_out join slice b on b.id = slice_in
           order by 1, 2"""


def test_only_file_order_tells_an_empty_pair_from_touching_slices(assay):
    trace = [span("x", 0, 50), event("B", "empty", 5), event("E", None, 5)]
    trace += [event("B", "a", 10), event("E", None, 20), event("B", "b", 20), event("E", None, 30)]
    assert assay.rows(trace, SLICES) == [("x", 0, 50, 0), ("empty", 5, 0, 1), ("a", 10, 10, 1), ("b", 20, 10, 1)]


def test_ends_may_be_written_first_and_their_arguments_win(assay):
    trace = [event("E", None, 9, tts=7, args={"k": 2, "e": 3}), event("B", "a", 1, tts=4, args={"k": 1, "b": 0})]
    assert assay.rows(trace, "select dur, thread_ts, thread_dur from slice") == [(8000, 4000, 3000)]
    assert assay.rows(trace, "select key, int_value from args") == [("args.k", 2), ("args.b", 0), ("args.e", 3)]


def test_instants_go_innermost_and_have_a_scope(assay):
    trace = [event("i", "t", 0), span("inner", 0, 5), span("outer", 0, 9), event("R", "end", 9)]
    trace += [event("I", "p", 1, s="p"), event("i", "g", 2, s="g")]
    assert assay.rows(
        trace, "select s.name, depth, type from slice s join track t on t.id = track_id order by s.id"
    ) == [
        ("outer", 0, "thread"),
        ("inner", 1, "thread"),
        ("t", 2, "thread"),
        ("end", 0, "thread"),
        ("p", 0, "process"),
        ("g", 0, "global"),
    ]


def test_loose_ends(assay):
    trace = [event("E", "early", 0), event("B", "a", 1), span("running", 2, None, tid=2), event("E", None, 3, tid=2)]
    trace += [event("B", "b", 4), event("E", "a", 6)]
    assert assay.judge(trace) == ("fail", {"end_without_begin": 2, "end_name_mismatch": 1, "unclosed_slice": 2})
    assert assay.rows(trace, SLICES) == [("a", 1, -1, 0), ("running", 2, -1, 0), ("b", 4, 2, 1)]


def test_a_crossing_slice_is_kept_whole_on_a_further_track_of_its_thread(assay):
    trace = [span("a", 0, 10), span("b", 5, 15), span("in b", 12, 2), span("later", 30, 1)]
    sql = """select s.name, dur / 1000, self_dur / 1000, lane, utid from slice s join thread_track t on t.id = track_id
             order by ts"""
    assert assay.rows(trace, sql) == [
        ("a", 10, 10, 0, 0),
        ("b", 15, 13, 1, 0),
        ("in b", 2, 2, 1, 0),
        ("later", 1, 1, 0, 0),
    ]
    assert assay.judge(trace) == ("pass", {"crossing_slices": 1})
    assert assay.verify(trace, "--strict")["verdict"] == "fail"


def test_async_keys(assay):
    def pair(begin, end):
        return assay.judge([event("b", "a", 0, **begin), event("e", "a", 1, **end)])[0]

    assert pair({"id": 0}, {"id": "0", "pid": 2, "tid": 2}) == "pass"
    assert pair({"id": "0x1"}, {"id2": {"global": "0x1"}, "pid": 2}) == "pass"
    assert pair({"id2": {"local": 1}}, {"id2": {"local": 1}, "tid": 2}) == "pass"
    assert pair({"id2": {"local": 1}}, {"id2": {"local": 1}, "pid": 2}) == "fail"
    assert pair({}, {"pid": 2}) == "fail"
    assert pair({"id": 1}, {"id": "0x1"}) == "fail"
    assert pair({"id": 1, "cat": "x"}, {"id": 1, "cat": "y"}) == "fail"
    assert pair({"id": 1, "scope": "x"}, {"id": 1}) == "fail"


def test_async_slices_of_one_key_pair_by_name_and_may_overlap(assay):
    order = [("b", "a"), ("b", "b"), ("n", "mark"), ("e", "a"), ("e", None), ("b", "a"), ("e", "a")]
    trace = [event(ph, name, ts, id=0) for ts, (ph, name) in enumerate(order)]
    assert assay.judge(trace) == ("pass", {})
    assert [row[:3] for row in assay.rows(trace, SLICES)] == [("a", 0, 3), ("b", 1, 3), ("mark", 2, 0), ("a", 5, 1)]


def test_old_async_events_keep_their_steps(assay):
    trace = [event("S", "load", 0, id=1), event("T", "load", 1, id=1, args={"step": "dns"})]
    trace += [event("p", "load", 2, id=1, args={"step": "tls"}), event("F", "load", 3, id=1, cat="other")]
    assert assay.rows(trace, SLICES) == [("load", 0, 3, 0)]
    assert assay.rows(trace, "select slice_id, ts, step, is_past from slice_step") == [
        (0, 1000, "dns", 0),
        (0, 2000, "tls", 1),
    ]
    assert assay.judge([*trace, event("T", "load", 4, id=1)]) == ("fail", {"step_without_begin": 1})


def test_flows_bind_to_the_enclosing_or_the_next_slice(assay):
    trace = [span("outer", 0, 9), span("source", 2, 2), span("step", 10, 5), span("here", 20, 5), span("next", 30, 5)]
    for number, finish in enumerate([{}, {"bp": "e"}, {"cat": "x,input"}]):
        common = {"id": number, "cat": finish.get("cat")}
        trace += [event("s", "f", 2, **common), event("t", "f", 11, **common), event("f", "f", 21, **common | finish)]
    assert assay.rows(trace, FLOWS) == [("source", "step")] * 3 + [("step", "here")] * 2 + [("step", "next")]
    assert assay.judge(trace) == ("pass", {})


def test_a_finish_frees_the_key_and_no_end_is_invented(assay):
    trace = [span(name, 10 * index, 5) for index, name in enumerate("abcdef")]
    trace += [event(ph, "f", 10 * index, id=1, bp="e") for index, ph in enumerate("sffsfs")]
    trace += [event("f", "other name", 50, id=1, bp="e"), event("s", "f", 7, id=2), event("f", "f", 10, id=2)]
    assert assay.rows(trace, FLOWS) == [("a", "b"), ("d", "e")]
    assert assay.judge(trace) == ("pass", {"flow_without_start": 2, "flow_without_end": 1, "flow_without_slice": 1})


def test_a_finish_may_be_written_before_a_start_of_the_same_time(assay):
    trace = [span("kernel", 5, 1, tid=2), event("f", "f", 5, id=1, tid=2, bp="e")]
    trace += [span("launch", 5, 0), event("s", "f", 5, id=1)]
    assert assay.rows(trace, FLOWS) == [("launch", "kernel")]


def test_flows_on_the_slices_themselves(assay):
    trace = [span("a", 0, 5, bind_id="0x1", flow_out=True), span("inside a", 0, 1)]
    trace += [event("B", "b", 10, bind_id="0x1", flow_in=True, flow_out=True), event("E", None, 15)]
    trace += [span(name, 20, 5, tid=name, bind_id="0x1", flow_in=True) for name in "cd"]
    assert assay.rows(trace, FLOWS) == [("a", "b"), ("b", "c"), ("b", "d")]
    assert assay.judge(trace) == ("pass", {})
