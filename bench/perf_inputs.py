"""The perf.data inputs of the benchmark: two that perf records here, and one of generated Arm SPE records."""

import random
import re
import subprocess
from pathlib import Path

from perf_data import spe_record, spe_recording

RATE = 20_000
THREADS = 2


def record(path: Path, workload: Path, samples: int, call_graph: str) -> None:
    """Raises CalledProcessError where perf may not record."""
    seconds = 1.1 * samples / RATE / THREADS
    while True:
        command = ["perf", "record", "-o", str(path), "-F", str(RATE), "--call-graph", call_graph, str(workload)]
        log = subprocess.run([*command, str(seconds)], capture_output=True, text=True, check=True).stderr
        # The kernel may lower the rate, and the machine may be busy.
        recorded = int(re.findall(r"\((\d+) samples\)", log)[0])
        if recorded >= samples:
            return
        seconds *= 1.1 * samples / recorded


def generate_spe(path: Path, workload: Path, records: int) -> None:
    """Two CPUs that run the workload's functions, copied out 4,096 records at a time."""
    symbols = subprocess.run(["nm", workload], capture_output=True, text=True, check=True).stdout
    base = 0xAAAA_0000_0000
    functions = [base + int(address, 16) for address in re.findall(r"^(\w+) [TtW] _Z", symbols, re.MULTILINE)]
    rng = random.Random(1)
    recording = spe_recording()
    recording.name("workload")
    recording.map(str(workload), base, workload.stat().st_size, inode=workload.stat().st_ino)
    notes = subprocess.run(["readelf", "-n", workload], capture_output=True, text=True, check=True).stdout
    recording.build_id(str(workload), bytes.fromhex(re.findall(r"Build ID: (\w+)", notes)[0]))
    positions = [0, 0]
    for batch, first in enumerate(range(0, records, 4096)):
        cpu, start = batch % 2, 10**9 + batch // 2 * 4096_000
        data = b"".join(
            spe_record(
                start + 1000 * index,
                rng.choice(functions) + 4 * rng.randrange(4),
                address=0xFFFF_0000_0000 + 8 * rng.randrange(1 << 20),
                latency=rng.randrange(5, 300),
                events=rng.choice((0x16, 0x16, 0x16, 0x1E)),
            )
            for index in range(min(4096, records - first))
        )
        recording.announce(start + 4096_000, positions[cpu], len(data), cpu=cpu)
        recording.payload(positions[cpu], data, cpu=cpu)
        recording.add(68)
        positions[cpu] += len(data)
    path.write_bytes(recording.file())
