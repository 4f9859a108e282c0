"""Writes Katra traces, for the tests and the benchmark. `make interop` compares its bytes with those of Katra."""

import struct
from collections.abc import Sequence

SCHEMA_HASH = 0x3B3FD17EE78230C3
INSTANT, BEGIN, END, COUNTER = range(4)

# Some kinds of event. Those in the last line make no node.
FILE_READ, PRESENT, FENCE_WAIT, GPU_DRAW, DECOMPRESS = 2, 18, 39, 52, 58
D3D12, SYSCALL, GPU_UTILIZATION = 13, 23, 51

NO_PAYLOAD = struct.pack("<I", 0)


def text(value: str | bytes) -> bytes:
    data = value.encode() if isinstance(value, str) else value
    return struct.pack("<Q", len(data)) + data


def optional(layout: str, value: float | None) -> bytes:
    return b"\0" if value is None else b"\1" + struct.pack("<" + layout, value)


def framed(body: bytes) -> bytes:
    return struct.pack("<I", len(body)) + body


def header(workload: str = "test", version: int = 1, schema_hash: int = SCHEMA_HASH, extra: bytes = b"") -> bytes:
    options = struct.pack("<QQQ??", 2048, 512, 0, False, True)
    body = struct.pack("<IQ", version, schema_hash) + text("0.1.0") + options + struct.pack("<QQQ", 0, 0, 1)
    no_host, no_notes = bytes(5), bytes(8)
    return b"KATRATRC" + struct.pack("<I", version) + framed(body + text(workload) + no_host + no_notes + extra)


class Capture:
    """Numbers its events and keeps its summary true, unless it is told otherwise."""

    def __init__(self) -> None:
        self.header = header()
        self.records: list[bytes] = []
        self.seq = self.events = self.spans = self.counters = 0
        self.requests: set[int] = set()

    def add(self, body: bytes) -> None:
        self.records.append(framed(body))

    def event(
        self,
        kind: int,
        ts: int,
        phase: int = INSTANT,
        *,
        seq: int | None = None,
        tid: int = 1,
        pid: int = 1,
        scope: int = 6,
        call: int = 0,
        span: int | None = None,
        request: int | None = None,
        causes: Sequence[int] = (),
        resource: tuple[int, int] | None = None,
        payload: bytes = NO_PAYLOAD,
        cost: int | None = None,
        confidence: float | None = None,
        extra: bytes = b"",
    ) -> int:
        """Gives the event's seq."""
        self.seq = self.seq + 1 if seq is None else seq
        self.events += 1
        self.spans += phase == END
        if request is not None:
            self.requests.add(request)
        fields = [
            struct.pack("<I5QII", 0, self.seq, ts, 0, tid, pid, scope, kind),
            struct.pack("<II", call, phase) if kind == D3D12 else struct.pack("<I", phase),
            optional("Q", span),
            optional("Q", request),
            struct.pack(f"<Q{len(causes)}Q", len(causes), *causes),
            b"\0" if resource is None else struct.pack("<BIQ", 1, *resource),
            payload,
            optional("Q", cost),
            optional("f", confidence),
            extra,
        ]
        self.add(b"".join(fields))
        return self.seq

    def span(self, kind: int, start: int, end: int, tid: int = 1, causes: Sequence[int] = ()) -> int:
        """Gives the seq of its end, which is one above that of its begin."""
        span = self.event(kind, start, BEGIN, tid=tid, span=self.seq + 1, causes=causes)
        return self.event(kind, end, END, tid=tid, span=span)

    def marker(self, label: str | bytes, ts: int) -> None:
        self.add(struct.pack("<I", 1) + text(label) + struct.pack("<QQ", ts, 0))

    def counter(self, name: str, ts: int, value: int) -> None:
        self.counters += 1
        self.add(struct.pack("<I", 2) + text(name) + struct.pack("<QQ", value, ts))

    def summary(self, dropped: int = 0) -> bytes:
        counts = self.events, 0, self.spans, len(self.requests), self.counters, 0, dropped
        return framed(struct.pack("<I7Q", 3, *counts))

    def offset(self, record: int) -> int:
        return len(self.header) + sum(map(len, self.records[:record]))

    def unfinished(self) -> bytes:
        return self.header + b"".join(self.records)

    def file(self) -> bytes:
        return self.unfinished() + self.summary()
