"""The benchmark's graphs. Every node has a cause, so a path is about as long as the trace."""

import random
import struct
from collections.abc import Iterator
from pathlib import Path

from katra_data import DECOMPRESS, FILE_READ, GPU_DRAW, PRESENT, Capture

NODES_PER_EPOCH = 1_000_000


def chain(nodes: int) -> Iterator[tuple[int, int, int, int]]:
    """The number, start, length and thread of each node, one after another on eight threads."""
    rng, now = random.Random(1), 1000
    for number in range(nodes):
        bits = rng.getrandbits(20)
        length = 100 + bits % 1024
        yield number, now, length, 100 + (bits >> 17)
        now += length + (bits >> 10) % 64


def generate_katra(path: Path, nodes: int) -> None:
    """Half are spans and half instants with a cost. Each names the node before it, and every fourth an older one."""
    capture, seqs = Capture(), [0] * 61
    payload = struct.pack("<IQII", 2, 4096, 16, 0)
    with path.open("wb") as output:
        output.write(capture.header)
        for number, start, length, tid in chain(nodes):
            if number % NODES_PER_EPOCH == 0:
                capture.marker(f"frame {number // NODES_PER_EPOCH}", start)
            causes = [seq for seq in (capture.seq, seqs[number % len(seqs)] if number % 4 == 0 else 0) if seq]
            kind = (FILE_READ, DECOMPRESS, GPU_DRAW, PRESENT)[length % 4]
            if number % 2 == 0:
                capture.span(kind, start, start + length, tid, causes)
            else:
                capture.event(kind, start, tid=tid, causes=causes, cost=length, request=number // 64, payload=payload)
            seqs[number % len(seqs)] = capture.seq
            output.writelines(capture.records)
            capture.records.clear()
        output.write(capture.summary())


def generate_flows(path: Path, nodes: int) -> None:
    """Chrome JSON, in which a flow leads through each run of a thousand slices."""
    with path.open("w", encoding="utf-8") as output:
        output.write('{"traceEvents":[')
        for number, start, length, tid in chain(nodes):
            output.write(
                f'{"," if number else ""}\n{{"ph":"X","name":"task_{length % 200}","pid":1,"tid":{tid},'
                f'"ts":{start // 1000}.{start % 1000:03},"dur":{length // 1000}.{length % 1000:03},'
                f'"bind_id":{number // 1000},"flow_in":{"true" if number % 1000 else "false"},"flow_out":true}}'
            )
        output.write("\n]}\n")
