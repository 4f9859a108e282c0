"""Asks HolisticTraceAnalysis what `assay gpu` answers, and prints its figures and how long that took, as JSON."""

import json
import sys
import time
from pathlib import Path

from hta.trace_analysis import TraceAnalysis


def main() -> None:
    trace = Path(sys.argv[1])
    start = time.perf_counter()  # Starting Python and importing pandas are not counted.
    analysis = TraceAnalysis({0: trace.name}, str(trace.parent), include_last_profiler_step=True)
    times = analysis.get_temporal_breakdown(visualize=False).iloc[0]
    overlap = analysis.get_comm_comp_overlap(visualize=False).iloc[0]
    analysis.get_idle_time_breakdown(visualize=False)
    analysis.get_gpu_kernel_breakdown(visualize=False)
    analysis.get_cuda_kernel_launch_stats(visualize=False)
    figures = {
        "seconds": time.perf_counter() - start,
        "span_ns": 1000 * float(times["kernel_time(us)"]),
        "compute_ns": 1000 * float(times["compute_time(us)"]),
        "idle_ns": 1000 * float(times["idle_time(us)"]),
        "hidden_share": float(overlap["comp_comm_overlap_pctg"]) / 100,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
