"""The RTOS inputs of the benchmark: a long stream, and a large dump of memory with a snapshot at its end."""

import random
from pathlib import Path

from recorder_data import TASK, Psf, Snapshot
from rtos_simulator import Truth, controller


def generate_stream(path: Path, events: int) -> None:
    """With a clock whose ticks are no whole number of nanoseconds."""
    kernel, psf = controller(seed=1), Psf(frequency=168_000_000)
    with path.open("wb") as output:
        output.write(psf.preamble())
        for written in range(0, events, 100_000):
            count = min(100_000, events - written)
            kernel.run(count)
            output.write(psf.events(kernel.events[:count]))
            kernel.events, kernel.truth = kernel.events[count:], Truth()


def generate_dump(path: Path, megabytes: int) -> None:
    """Memory is random, so that nothing lets a search skip ahead."""
    rng = random.Random(1)
    snapshot = Snapshot()
    tasks = [snapshot.object(TASK, name) for name in ("Control", "IDLE")]
    for index in range(10_000):
        snapshot.on(100 * index, 0x06, tasks[index % 2])
    with path.open("wb") as output:
        for _ in range(megabytes):
            output.write(rng.randbytes(10**6))
        output.write(b"odd" + snapshot.file())
