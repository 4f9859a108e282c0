"""Tables reach data frames exactly."""

import gc

import assay
import pyarrow
import pytest
from events import span
from families import FAMILIES

pytestmark = pytest.mark.filterwarnings("ignore::assay.LossWarning")


@pytest.mark.parametrize("family", FAMILIES)
def test_each_table_is_what_sql_sees(command, family):
    trace = assay.open(command.file(FAMILIES[family]()))
    assert "slice" in trace.tables
    for name in trace.tables:
        table = trace.table(name).to_arrow()
        table.validate(full=True)
        assert table.to_pylist() == trace.query(f'from "{name}"').rows, name


def test_times_are_exact_in_every_library(command):
    trace = assay.open(command.file('[{"ph": "X", "name": "é", "ts": 1700000000000000.123, "dur": 1, "pid": 1}]'))
    result = trace.query("select ts, name from slice union all select null, null order by ts desc")
    exact = 1_700_000_000_000_000_123
    assert result.to_polars().rows() == [(exact, "é"), (None, None)]
    assert int(result.to_pandas()["ts"][0]) == exact


def test_types_do_not_depend_on_the_rows(command):
    trace = assay.open(command.file([span("a", 0, 1)]))
    sql = "select ts, name, dur / 2.0 as half, dur > 0 as lasts from slice"
    types = [pyarrow.int64(), pyarrow.large_string(), pyarrow.float64(), pyarrow.bool_()]
    assert trace.query(sql).to_arrow().schema.types == trace.query(sql + " limit 0").to_arrow().schema.types == types
    assert trace.query(f"select -{2**100} as n").to_arrow()["n"].to_pylist() == [-(2**100)]


def test_a_stream_of_many_batches_outlives_its_trace(command):
    count = 140_000
    trace = assay.open(
        command.file([span(f"n{call % 7}", call, 1, cat="c" * (call % 3) or None) for call in range(count)])
    )
    reader = pyarrow.RecordBatchReader.from_stream(trace.table("slice"))
    del trace
    gc.collect()
    table = reader.read_all()
    del reader
    assert table["ts"].num_chunks > 1
    assert table["ts"].to_pylist() == list(range(0, 1000 * count, 1000))
    assert table["category"].to_pylist() == ["c" * (call % 3) or None for call in range(count)]
