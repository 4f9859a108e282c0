"""Times whole processes, and holds a row of the table."""

import json
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[1] / "build"
ASSAY = BUILD / "bin/assay"

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Row:
    measure: str
    trace: Path
    ours: float
    theirs: float
    unit: str
    target: float | None

    def cells(self) -> list[str]:
        ratio = self.ours / self.theirs
        verdict = "" if self.target is None else f"≤ {self.target:g}: {'met' if ratio <= self.target else 'MISSED'}"
        figures = [f"{figure:,.0f} {self.unit}" for figure in (self.ours, self.theirs)]
        return [self.measure, self.trace.name, *figures, f"{ratio:.{3 if ratio < 0.05 else 2}f}", verdict]


class Bench:
    def __init__(self, rounds: int, scratch: Path) -> None:
        self.rounds = rounds
        self.scratch = scratch

    @staticmethod
    def milliseconds(command: Command, runs: int = 3, statuses: Sequence[int] = (0,)) -> float:
        """The fastest of `runs` whole processes, as the baseline is the best of three passes."""

        def once() -> float:
            start = time.perf_counter()
            status = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode
            if status not in statuses:
                raise subprocess.CalledProcessError(status, command)
            return 1000 * (time.perf_counter() - start)

        return fastest(once, runs)

    def compare(self, ours: Command, theirs: Callable[[], float]) -> tuple[float, float]:
        """The round with the median ratio. A shared machine drifts, so only neighbouring times are compared."""
        rounds = [(self.milliseconds(ours), theirs()) for _ in range(self.rounds)]
        return sorted(rounds, key=lambda times: times[0] / times[1])[len(rounds) // 2]

    def peak_of(self, command: Command) -> float:
        report = self.scratch / "peak"
        self.milliseconds(["time", "-f", "%M", "-o", report, *command], runs=1)
        return int(report.read_text()) * 1024 / 1e6

    def peak_megabytes(self, trace: Path) -> float:
        return self.peak_of([ASSAY, "summary", trace])


def fastest(measure: Callable[[], float], runs: int) -> float:
    return min(measure() for _ in range(runs))


def json_from(command: Command) -> Any:
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
