"""Writes perf.data files, for the benchmark and the tests."""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, _, RAW, BRANCHES, REGISTERS, STACK = (1 << n for n in range(14))
IDENTIFIER = 1 << 16
KERNEL, USER = 1, 2
KERNEL_MARKER, USER_MARKER = 2**64 - 128, 2**64 - 512
TRUNCATED, OVERWRITE, PARTIAL, COLLISION = 1, 2, 4, 8
NONE = 2**32 - 1


@dataclass(frozen=True)
class Event:
    name: str = "cpu-clock"
    type: int = 1
    config: int = 0
    period: int = 1000
    fields: int = IDENTIFIER | IP | TID | TIME | CPU | PERIOD | CALLCHAIN
    read_format: int = 0
    branch_type: int = 0
    registers: int = 0


def padded(text: str | bytes, unit: int = 8) -> bytes:
    raw = text.encode() if isinstance(text, str) else text
    return raw + bytes(unit - len(raw) % unit)


class Recording:
    """Records are kept in the order that they are added. Event n has the id n + 1."""

    def __init__(self, *events: Event, order: str = "<", architecture: str = "x86_64") -> None:
        self.events = events or (Event(),)
        self.order = order
        self.records: list[bytes] = []
        self.features = {3: self.string("elsewhere"), 6: self.string(architecture), 12: self.event_names()}

    def pack(self, layout: str, *values: int) -> bytes:
        return struct.pack(self.order + layout, *values)

    def words(self, values: Sequence[int]) -> bytes:
        return self.pack(f"{len(values)}Q", *values)

    def string(self, text: str) -> bytes:
        return self.pack("I", len(padded(text))) + padded(text)

    def attr(self, event: Event) -> bytes:
        sample_id_all = bytes([0, 0, 4 if self.order == "<" else 0x20, 0, 0, 0, 0, 0])
        head = self.pack("IIQQQQ", event.type, 112, event.config, event.period, event.fields, event.read_format)
        return head + sample_id_all + bytes(24) + self.pack("QQ", event.branch_type, event.registers) + bytes(24)

    def event_names(self) -> bytes:
        return self.pack("II", len(self.events), 112) + b"".join(
            self.attr(event) + self.pack("I", 1) + self.string(event.name) + self.pack("Q", number)
            for number, event in enumerate(self.events, 1)
        )

    def record(self, kind: int, body: bytes = b"", misc: int = 0) -> bytes:
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind: int, body: bytes = b"", misc: int = 0) -> None:
        self.records.append(self.record(kind, body, misc))

    def present(self, event: Event, fields: Iterable[tuple[int, bytes]]) -> bytes:
        return b"".join(value for bit, value in fields if event.fields & bit)

    def notice(
        self, kind: int, body: bytes, ts: int, *, misc: int = 0, pid: int = 1, tid: int = 1, cpu: int = 0
    ) -> None:
        """A record of the kernel's, with its trailer."""
        trailer = [(TID, self.pack("II", pid, tid)), (TIME, self.pack("Q", ts)), (ID, self.pack("Q", 1))]
        trailer += [(CPU, self.pack("II", cpu, 0)), (IDENTIFIER, self.pack("Q", 1))]
        self.add(kind, body + self.present(self.events[0], trailer), misc)

    def name(self, name: str, ts: int = 0, *, pid: int = 1, tid: int = 1, is_exec: bool = False) -> None:
        self.notice(3, self.pack("II", pid, tid) + padded(name), ts, misc=is_exec << 13, pid=pid, tid=tid)

    def fork(self, ts: int, pid: int, tid: int, parent: int = 1) -> None:
        self.notice(7, self.pack("IIIIQ", pid, parent, tid, parent, ts), ts)

    def exit(self, ts: int, pid: int = 1, tid: int = 1) -> None:
        self.notice(4, self.pack("IIIIQ", pid, 0, tid, 0, ts), ts, pid=pid, tid=tid)

    def map(
        self, path: str, start: int, size: int, ts: int = 0, *, offset: int = 0, pid: int = 1, inode: int = 0
    ) -> None:
        body = self.pack("IIQQQQQQII", pid, pid, start, size, offset, 0, inode, 0, 5, 2) + padded(path)
        self.notice(10, body, ts, misc=KERNEL if pid == NONE else USER, pid=pid, tid=pid)

    def build_id(self, path: str, build_id: bytes, mode: int = USER) -> None:
        entry = self.record(0, self.pack("I", NONE) + build_id.ljust(24, b"\0") + padded(path), mode)
        self.features[2] = self.features.get(2, b"") + entry

    def sample(
        self,
        ts: int,
        *stack: int,
        pid: int = 1,
        tid: int = 1,
        cpu: int = 0,
        period: int = 1000,
        event: int = 0,
        mode: int = USER,
        counters: Sequence[int] = (),
        rest: bytes = b"",
    ) -> None:
        """The stack is leaf first. `rest` holds the fields that follow the call chain."""
        chain = [KERNEL_MARKER if mode == KERNEL else USER_MARKER, *stack]
        fields = [
            (IDENTIFIER, self.pack("Q", event + 1)),
            (IP, self.pack("Q", stack[0])),
            (TID, self.pack("II", pid, tid)),
            (TIME, self.pack("Q", ts)),
            (ADDR, self.pack("Q", stack[0] + 1)),
            (ID, self.pack("Q", event + 1)),
            (CPU, self.pack("II", cpu, 0)),
            (PERIOD, self.pack("Q", period)),
            (READ, self.words(counters)),
            (CALLCHAIN, self.words([len(chain), *chain])),
        ]
        self.add(9, self.present(self.events[event], fields) + rest, mode)

    def aux_info(self, kind: int, *words: int) -> None:
        self.add(70, self.pack("II", kind, 0) + self.words(words))

    def announce(self, ts: int, position: int, size: int, flags: int = 0, *, tid: int = 1, cpu: int = 0) -> None:
        self.notice(11, self.words([position, size, flags]), ts, tid=tid, cpu=cpu)

    def payload(self, position: int, data: bytes, *, tid: int = 1, cpu: int = 0) -> None:
        data += bytes(-len(data) % 8)
        self.records.append(
            self.record(71, self.pack("QQQIIII", len(data), position, 0, cpu % NONE, tid, cpu, 0)) + data
        )

    def magic(self) -> bytes:
        return self.pack("Q", int.from_bytes(b"PERFILE2", "little"))

    def payload_index(self, offset: int) -> dict[int, bytes]:
        """Without this feature, perf stops at the end of each ring's first payload."""
        entries = []
        for record in self.records:
            entries += [offset, 48] if record.startswith(self.pack("I", 71)) else []
            offset += len(record)
        return {18: self.words([len(entries) // 2, *entries])} if entries else {}

    def file(self) -> bytes:
        count = len(self.events)
        attrs = b"".join(self.attr(event) + self.pack("QQ", 104 + 8 * n, 8) for n, event in enumerate(self.events))
        start = 104 + 8 * count + len(attrs)
        data = b"".join(self.records)
        features = self.features | self.payload_index(start)
        bits = sum(1 << number for number in features)
        header = self.words([104, 128, 104 + 8 * count, len(attrs), start, len(data), 0, 0])
        header += self.words([bits >> shift & 2**64 - 1 for shift in range(0, 256, 64)])
        table, bodies = b"", b""
        for _, body in sorted(features.items()):
            table += self.pack("QQ", start + len(data) + 16 * len(features) + len(bodies), len(body))
            bodies += body
        return self.magic() + header + self.words(range(1, count + 1)) + attrs + data + table + bodies

    def pipe(self) -> bytes:
        head = [self.record(64, self.attr(event) + self.pack("Q", n)) for n, event in enumerate(self.events, 1)]
        head += [self.record(80, self.pack("Q", number) + body) for number, body in self.features.items()]
        return self.magic() + self.pack("Q", 16) + b"".join(head + self.records)


SPE_EVENT = Event("arm_spe_0//", type=8, config=1, fields=IDENTIFIER | IP | TID | TIME | CPU)


def spe_recording() -> Recording:
    """With a counter whose ticks are nanoseconds."""
    recording = Recording(SPE_EVENT, architecture="aarch64")
    recording.add(79, recording.words([0, 1, 0]))
    recording.aux_info(4, SPE_EVENT.type, 1)
    return recording


def spe_record(ts: int, pc: int, *, address: int = 0x5000, latency: int = 10, events: int = 6, tid: int = 1) -> bytes:
    """A load: its address, thread, operation, events, latency, data address and time."""
    return struct.pack(
        "<BQBIBBBHBHBQBQ", 0xB0, pc, 0x64, tid, 0x49, 0, 0x52, events, 0x98, latency, 0xB2, address, 0x71, ts
    )
