"""Tables, EXTRACT_ARG and the dialect."""

import pytest
from events import span

TRACE = [
    span("b", 0, 7, args={"n": 5, "r": 1, "s": "x", "mixed": 1, "u": 2**64 - 1}),
    span("a", 1, 2, args={"n": 200, "r": 0.5, "mixed": "y"}),
    span(None, 10, 1),
]


def test_extract_arg_has_the_type_of_its_key(assay):
    columns = ", ".join(f"extract_arg(arg_set_id, 'args.{key}')" for key in ("n", "r", "s", "mixed", "u", "absent"))
    assert assay.rows(TRACE, f"select {columns} from slice") == [
        (5, 1, "x", "1", 2**64 - 1, None),
        (200, 0.5, None, "y", None, None),
        (None,) * 6,
    ]
    sql = """select name from slice where EXTRACT_ARG(arg_set_id, 'args.n') > 100
             or extract_arg(arg_set_id, 'args.absent') = 'x' or extract_arg(arg_set_id, 'args.absent') > 1"""
    assert assay.rows(TRACE, sql) == [("a",)]


def test_keys_that_are_decoded_alone_and_those_after_them_agree_with_the_args_table(assay):
    trace = [span("a", ts, 1, args={f"k{key}": 10 * ts + key for key in range(ts % 7)}) for ts in range(20)]
    total = " + ".join(f"sum(extract_arg(arg_set_id, 'args.k{key}'))" for key in range(6))
    expected = sum(sum(each["args"].values()) for each in trace)
    assert assay.rows(trace, f"select {total} from slice") == [(expected,)]
    assert assay.rows(trace, "select sum(int_value) from args") == [(expected,)]


def test_a_computed_key_needs_the_text_form(assay):
    key = "'args.' || iif(name = 'a', 'n', 's')"
    assert "EXTRACT_ARG_TEXT" in assay.error("query", assay.file(TRACE), f"select extract_arg(0, {key}) from slice")
    assert assay.rows(TRACE, f"select extract_arg_text(arg_set_id, {key}) from slice") == [("x",), ("200",), (None,)]


def test_the_dialect_is_close_to_perfettos(assay):
    assert assay.rows(TRACE, "select 7 / 2, 7 / 2.0, sum(dur) / 3, trace_dur() from slice") == [(3, 3.5, 3333, 11_000)]
    assert assay.rows(TRACE, "select name from slice order by name") == [(None,), ("a",), ("b",)]
    assert assay.rows(TRACE, "select count(*) from slice where name = 'absent' or name glob 'a*'") == [(1,)]


@pytest.mark.parametrize("count", [255, 256, 257, 65535, 65536, 250_000])
def test_names_are_right_at_each_width_of_dictionary(assay, count):
    trace = [span(str(number), number, 1) for number in range(count)]
    assert assay.rows(trace, "select count(*) from slice where name = (ts / 1000)::varchar") == [(count,)]


def test_every_type_of_result_is_shown(assay):
    sql = "select [1, 2], {'a': 1}, date '2026-01-02', 1.25, true, 3::utinyint, null, 1 as x, 2 as x"
    assert assay.rows(TRACE, sql) == [("[1, 2]", "{'a': 1}", "2026-01-02", 1.25, True, 3, None, 1, 2)]


def test_scripts_come_from_an_argument_a_file_or_standard_input(assay):
    script = "\ufeff-- comment\r\ncreate table t as select 1 as one;\r\nfrom t;\r\nselect count(*) n from slice\r\n"
    expected = {"rows_1": [{"one": 1}], "rows": [{"n": 3}], "caveats": []}
    assert assay.json("query", TRACE, "-f", assay.file(script)) == expected
    assert assay.json("query", TRACE, input=script.encode()) == expected
    assert assay.text("query", TRACE, script[1:].partition("\n")[2]) == "one\n  1\n\nn\n3\n"


def test_every_table_can_be_read(assay):
    tables = [name for (name,) in assay.rows(TRACE, "show tables")]
    assert {"slice", "thread_slice", "args", "flow", "sched", "thread_state", "perf_sample", "loss"} <= set(tables)
    report = assay.json("query", TRACE, "".join(f"select * from {table};" for table in tables))
    assert len(report[f"rows_{tables.index('args') + 1}"]) == 8


def test_errors_name_their_cause(assay):
    assert "nmae" in assay.error("query", assay.file(TRACE), "select nmae from slice")
    assert "CREATE VIEW" in assay.error("query", assay.file(TRACE), "create Perfetto view v as select 1")
    assert "empty" in assay.error("query", assay.file(TRACE))
    assert "syntax error" in assay.error("query", assay.file(TRACE), "selcet 1")


def test_results_on_a_damaged_trace_carry_a_caveat(assay):
    report = assay.json("query", '[{"ph":"i","ts":1},{"ph"', "select code, byte_offset from finding")
    assert report["rows"] == [{"code": "truncated", "byte_offset": 19}]
    assert "truncated" in report["caveats"][0]
