"""Writes TraceRecorder streams, rings, snapshots and text dumps, for the benchmark and the tests."""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

SNAPSHOT_MARKER = bytes.fromhex("01020304 71727374 f1f2f3f4")
RING_MARKER = bytes.fromhex("05060708 75767778 f5f6f7f8")
END_MARKER = bytes.fromhex("0a0b0c0d 71727374 f1f2f3f4")
FREERTOS, ZEPHYR = 0x1AA1, 0x9AA9
QUEUE, SEMAPHORE, MUTEX, TASK, INTERRUPT = range(5)


class Event(NamedTuple):
    ts: int
    id: int
    words: Sequence[int] = ()
    text: str | None = None
    core: int = 0


class Entry(NamedTuple):
    address: int
    name: str
    states: tuple[int, int, int] = (0, 0, 0)
    options: int = 0


def fill(raw: bytes, unit: int) -> bytes:
    return raw + bytes(-len(raw) % unit)


@dataclass
class Psf:
    """One target's streams and rings. It counts the events that it encodes."""

    version: int = 14
    order: str = "<"
    word: int = 4
    platform: int = FREERTOS
    cores: int = 1
    has_stream_per_core: bool = False
    timer: int = 1
    period: int = 0
    frequency: int = 10**9
    counts: list[int] = field(default_factory=lambda: [0] * 16)

    def pack(self, layout: str, *values: int) -> bytes:
        return struct.pack(self.order + layout.replace("W", "I" if self.word == 4 else "Q"), *values)

    def stamp(self, ts: int) -> int:
        period = self.period or 2**32
        phase = ts % period if self.timer % 2 else period - 1 - ts % period
        return ts // period % 256 << 24 | phase if self.timer in (3, 4) else phase

    def preamble(self, ts: int = 0, entries: Sequence[Entry] = ()) -> bytes:
        cores = self.cores | (self.version >= 14) * (2 if self.has_stream_per_core else 3) << 8
        head = self.pack("IHHIII", 0x50534600, self.version, self.platform, 8 * (self.word == 8), cores, 0) + bytes(12)
        head += self.pack("I", self.timer)
        rate = self.pack("W", self.frequency), self.pack("I", self.period)
        head += b"".join(rate if self.version < 13 else reversed(rate))
        cycles = ts // (self.period or 2**32)
        head += self.pack("IIIIWWW", cycles, 1000, self.stamp(ts), cycles, len(entries), 28, 3)
        return head + b"".join(
            self.pack("WWWWI", entry.address, *entry.states, entry.options) + entry.name.encode().ljust(28, b"\0")
            for entry in entries
        )

    def event(self, event: Event) -> bytes:
        body = self.pack(f"{len(event.words)}W", *(word % (1 << 8 * self.word) for word in event.words))
        if event.text is not None:
            body += fill(event.text.encode(errors="surrogateescape") + b"\0", self.word)
        self.counts[event.core] += 1
        count = event.core << 12 | self.counts[event.core] % (65536 if self.cores == 1 else 4096)
        return self.pack("HHI", len(body) // self.word << 12 | event.id, count, self.stamp(event.ts)) + body

    def events(self, events: Iterable[Event]) -> bytes:
        return b"".join(map(self.event, events))

    def stream(self, events: Sequence[Event], entries: Sequence[Entry] = ()) -> bytes:
        return self.preamble(events[0].ts if events else 0, entries) + self.events(events)

    def ring(self, events: Sequence[Event], size: int, entries: Sequence[Entry] = ()) -> bytes:
        """Each core overwrites its oldest events in `size` bytes."""
        shares = b"".join(
            self.share([self.event(event) for event in events if event.core == core], size)
            for core in range(self.cores)
        )
        return RING_MARKER + self.preamble(events[-1].ts, entries) + self.pack("W", len(shares)) + shares + END_MARKER

    def share(self, events: Sequence[bytes], size: int) -> bytes:
        data = bytearray(size)
        head = slack = 0
        starts: list[int] = []  # Of the events that are still whole, in bytes since the ring was empty.
        for event in events:
            if self.version >= 12 and head % size + len(event) >= size:
                slack = size - head % size
                head += slack
            starts = [start for start in starts if start > head + len(event) - size] + [head]
            for byte in event:
                data[head % size] = byte
                head += 1
        tail = starts[0] if starts else 0
        return self.pack("7I", head % size, tail % size, size, 1, 0, size - head + tail, slack).ljust(48, b"\0") + data


class Snapshot:
    """Records are kept in the order that they are added, and time is the sum of their deltas."""

    NAME_SIZE = 16

    def __init__(self, order: str = "<", minor: int = 7, frequency: int = 10**9, has_wide_handles: bool = False):
        self.order, self.minor, self.frequency, self.has_wide_handles = order, minor, frequency, has_wide_handles
        self.classes: list[list[bytes]] = [[] for _ in range(7)]
        self.symbols = b"\0"
        self.events: list[list[bytes]] = []  # The records of each, which no wrap may part.
        self.now = 0
        self.heap = 0
        self.error: str | None = None

    def pack(self, layout: str, *values: float) -> bytes:
        return struct.pack(self.order + layout, *values)

    def object(self, kind: int, name: str, state: int = 0, priority: int = 0) -> int:
        self.classes[kind].append(name.encode().ljust(self.NAME_SIZE, b"\0") + bytes([state, priority]))
        return len(self.classes[kind])

    def symbol(self, text: str, channel: int = 0) -> int:
        reference = len(self.symbols)
        self.symbols += struct.pack("<HH", 0, channel) + text.encode() + b"\0\0"
        return reference

    def raw(self, code: int, byte: int = 0, half: int = 0) -> None:
        self.events.append([self.pack("BBH", code, byte, half)])

    def delta(self, ts: int, bits: int) -> int:
        delta, self.now = ts - self.now, ts
        if delta >> bits:
            self.raw(*((0xA9, 0, delta >> 16) if bits == 16 else (0xA8, delta >> 24, delta >> 8 & 0xFFFF)))
        return delta % (1 << bits)

    def widen(self, parameter: int, bits: int) -> int:
        if parameter >> bits:
            self.raw(0x01, parameter >> 8 & 0xFF, parameter >> 16)
        return parameter % (1 << bits)

    def narrow(self, handle: int) -> int:
        if handle > 255:
            self.raw(0xAE, 0, handle)
        return min(handle, 255)

    def on(self, ts: int, code: int, handle: int) -> None:
        delta = self.delta(ts, 16)
        self.raw(code, self.narrow(handle), delta)

    def on_with(self, ts: int, code: int, handle: int, parameter: int) -> None:
        delta, low = self.delta(ts, 8), self.widen(parameter, 8)
        self.events.append([bytes([code, self.narrow(handle), low, delta])])

    def number(self, ts: int, code: int, parameter: int) -> None:
        self.raw(code, self.delta(ts, 8), self.widen(parameter, 16))

    def memory(self, ts: int, code: int, address: int, size: int) -> None:
        self.number(ts, code, size)
        low = self.widen(address, 24)
        self.raw(code + 1, low >> 16, low & 0xFFFF)

    def message(self, ts: int, format_symbol: int, arguments: bytes = b"") -> None:
        arguments = fill(arguments, 4)
        self.raw(0x98 + len(arguments) // 4, self.delta(ts, 8), format_symbol)
        self.events[-1] += [arguments[at : at + 4] for at in range(0, len(arguments), 4)]

    def ring(self, capacity: int) -> tuple[bytes, int, bool]:
        slots: list[list[bytes]] = [[] for _ in range(capacity)]
        position = 0
        for records in self.events:
            padding = -position % capacity if position % capacity + len(records) > capacity else 0
            empty: list[bytes] = []
            for part in [empty] * padding + [records] + [empty] * (len(records) - 1):
                slots[position % capacity] = part
                position += 1
        data = bytearray(4 * capacity)
        for slot, records in enumerate(slots):
            data[4 * slot : 4 * (slot + len(records))] = b"".join(records)
        return bytes(data), position % capacity, position >= capacity

    def tables(self) -> bytes:
        objects = b"".join(b"".join(each) for each in self.classes)
        counts = [len(each) for each in self.classes]
        size = self.NAME_SIZE + 2
        table = b"" if self.minor == 2 else self.pack("I", self.has_wide_handles)
        table += self.pack("II", 7, len(objects)) + fill(self.pack("7H" if self.has_wide_handles else "7B", *counts), 4)
        table += bytes([self.NAME_SIZE] * 8 + [size] * 8) + self.pack("8H", *(size * sum(counts[:n]) for n in range(8)))
        table += fill(objects, 4) + b"\xf1" * 4 + self.pack("II", len(self.symbols), len(self.symbols))
        table += fill(self.symbols, 4) + bytes(128) + self.pack("fI", 1.0, self.error is not None) + b"\xf2" * 4
        return table + (self.error or "").encode().ljust(80, b"\0") + b"\xf3" * 4

    def file(self, capacity: int = 0) -> bytes:
        written = sum(map(len, self.events))
        capacity = capacity or written + 8
        records, position, has_wrapped = self.ring(capacity)
        seconds, rest = divmod(self.now, self.frequency) if self.frequency else (0, self.now)
        body = self.pack("9I", written, capacity, position, has_wrapped, self.frequency, rest, seconds, 1, 0)
        body += bytes(4 if self.minor >= 7 else 24) + self.pack("I", self.heap) + b"\xf0" * 4
        body += self.tables() + records + bytes(4) + END_MARKER
        return SNAPSHOT_MARKER + self.pack("HBBI", FREERTOS, self.minor, 0, 20 + len(body)) + body


def intel_hex(memory: bytes, address: int = 0x2000_0000) -> str:
    def line(kind: int, offset: int, data: bytes) -> str:
        record = struct.pack(">BHB", len(data), offset, kind) + data
        return f":{record.hex().upper()}{-sum(record) % 256:02X}\n"

    lines = []
    for at in range(0, len(memory), 16):
        high, low = divmod(address + at, 65536)
        if at == 0 or low == 0:
            lines.append(line(4, 0, high.to_bytes(2, "big")))
        lines.append(line(0, low, memory[at : at + 16]))
    return "".join(lines) + line(1, 0, b"")


def s_records(memory: bytes, address: int = 0x2000_0000, address_size: int = 4) -> str:
    def line(kind: int, payload: bytes) -> str:
        record = bytes([len(payload) + 1]) + payload
        return f"S{kind}{record.hex().upper()}{~sum(record) % 256:02X}\n"

    lines = [
        line(address_size - 1, (address + at).to_bytes(address_size, "big") + memory[at : at + 16])
        for at in range(0, len(memory), 16)
    ]
    return "".join([line(0, b"\0\0ram"), *lines, line(11 - address_size, bytes(address_size))])
