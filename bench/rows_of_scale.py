"""Inputs ten times as large, and one too large for a disk."""

from collections.abc import Iterator
from pathlib import Path

import scale
from harness import ASSAY, Bench, Row


def tenfold(bench: Bench, count: int) -> Iterator[Row]:
    """For each shape and format, the command that grows the most."""
    for name, make in (scale.SHAPES | scale.FORMATS).items():
        large, small = bench.scratch / name, bench.scratch / f"tenth-{name}"
        make(large, count)
        make(small, count // 10)
        rows = []
        for command in ("summary", *scale.COMMANDS[name]):
            times = [
                bench.milliseconds([ASSAY, *command.split(), trace], runs=min(bench.rounds, runs), statuses=(0, 3))
                for trace, runs in ((large, 2), (small, 3))
            ]
            rows.append(Row(f"Time of `{command}` / on a tenth", large, times[0], times[1], "ms", 15))
        yield max(rows, key=lambda row: row.ours / row.theirs)


def piped(bench: Bench, trace: Path) -> Iterator[Row]:
    cap = 4 * 10**9
    size = 33 * trace.stat().st_size
    peaks = [
        scale.piped([ASSAY, command, "-"], scale.repeated(trace, size), cap) for command in ("summary", "verify", "top")
    ]
    yield Row(f"Peak memory on {size / 1e9:.1f} GB in a pipe / 4 GB", trace, max(peaks), cap / 1e6, "MB", 1)
