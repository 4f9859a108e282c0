"""One table from many whose columns may differ."""

import struct
from collections.abc import Iterable

import pyarrow

TRACE, CAVEAT, ERROR = OWN_COLUMNS = "trace", "caveat", "error"


def wider(one: pyarrow.DataType, other: pyarrow.DataType) -> pyarrow.DataType:
    try:
        schemas = [pyarrow.schema([("column", each)]) for each in (one, other)]
        return pyarrow.unify_schemas(schemas, promote_options="permissive")[0].type
    except pyarrow.ArrowTypeError:
        return pyarrow.large_string()


def common_schema(schemas: Iterable[pyarrow.Schema]) -> pyarrow.Schema:
    types = dict.fromkeys(OWN_COLUMNS, pyarrow.large_string())
    last = None
    for schema in schemas:
        if last is None or not schema.equals(last):
            for field in (last := schema):
                known = types.setdefault(field.name, field.type)
                types[field.name] = known if known == field.type else wider(known, field.type)
    order = [TRACE, *(name for name in types if name not in OWN_COLUMNS), CAVEAT, ERROR]
    return pyarrow.schema([(name, types[name]) for name in order])


def conform(table: pyarrow.Table, schema: pyarrow.Schema) -> pyarrow.Table:
    if table.schema.equals(schema):
        return table
    present = set(table.column_names)
    columns = [
        table[field.name].cast(field.type, safe=False)
        if field.name in present
        else pyarrow.nulls(len(table), field.type)
        for field in schema
    ]
    return pyarrow.Table.from_arrays(columns, schema=schema)


def repeated(text: str | None, count: int) -> pyarrow.Array:
    """From buffers: converting a Python value makes PyArrow import pandas, which would double a worker's start."""
    if text is None:
        return pyarrow.nulls(count, pyarrow.large_string())
    data = text.encode()
    buffers = map(pyarrow.py_buffer, (struct.pack("=qq", 0, len(data)), data))
    return pyarrow.repeat(pyarrow.LargeStringArray.from_buffers(1, *buffers)[0], count)


def labelled(table: pyarrow.Table, trace: str, caveat: str | None) -> pyarrow.Table:
    """A column whose name is taken gets a suffix, as in a join."""
    names = table.column_names
    for index, name in enumerate(names):
        while name in OWN_COLUMNS or name in names[:index]:
            name = names[index] = name + "_1"
    first, *last = (repeated(text, len(table)) for text in (trace, caveat, None))
    return pyarrow.Table.from_arrays([first, *table.columns, *last], [TRACE, *names, CAVEAT, ERROR])


def error_row(trace: str, error: str) -> pyarrow.Table:
    return pyarrow.Table.from_pylist([{TRACE: trace, ERROR: error}], common_schema([]))
