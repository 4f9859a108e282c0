"""One question over thousands of traces, on local processes or on Dask."""

from assay.fleet._fleet import Fleet
from assay.fleet._result import FleetResult

__all__ = ["Fleet", "FleetResult"]
