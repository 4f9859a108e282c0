"""Opens a trace, says whether it can be trusted, and answers where the time went.

>>> trace = assay.open("trace.json.gz")
>>> trace.verify().verdict
>>> trace.top(name="aten::*").to_pandas()
>>> trace.query("select name, max(dur) from slice group by name").to_polars()
"""

from assay._core import Error
from assay._core import version as __version__
from assay._diff import Comparison, diff
from assay._flame import Flame
from assay._options import Filters, LoadOptions
from assay._report import LossWarning, Report, Table
from assay._tabular import Tabular
from assay._trace import Trace, TraceTable, open
from assay.fleet import Fleet, FleetResult

__all__ = [
    "Comparison",
    "Error",
    "Filters",
    "Flame",
    "Fleet",
    "FleetResult",
    "LoadOptions",
    "LossWarning",
    "Report",
    "Table",
    "Tabular",
    "Trace",
    "TraceTable",
    "__version__",
    "diff",
    "open",
]
