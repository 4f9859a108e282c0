"""From the Arrow C stream interface to the data frame libraries, none of which is imported until it is asked for."""

import abc
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow


class Tabular(abc.ABC):
    """Rows that any reader of Arrow streams takes, such as `polars.DataFrame(rows)` or DuckDB."""

    @abc.abstractmethod
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...

    def to_arrow(self) -> "pyarrow.Table":
        import pyarrow

        return pyarrow.RecordBatchReader.from_stream(self).read_all()

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self)

    def to_pandas(self) -> "pandas.DataFrame":
        """Integers are nullable: by default one unknown time would turn its column to floats, and round the rest."""
        import pandas
        import pyarrow

        nullable = {pyarrow.int64(): pandas.Int64Dtype(), pyarrow.bool_(): pandas.BooleanDtype()}
        return self.to_arrow().to_pandas(types_mapper=nullable.get)
