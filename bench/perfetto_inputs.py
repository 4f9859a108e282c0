"""The benchmark's Perfetto trace, as the SDK writes one: interned names, default tracks, and times as differences."""

import random
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from perfetto_data import (
    BEGIN,
    BOOTTIME,
    CLEARS_STATE,
    END,
    NEEDS_STATE,
    OWN_CLOCK,
    clocks,
    encode,
    field,
    interned,
    packet,
    thread,
    varint,
)

THREADS = 8
NAMES = [f"library::component::function_{number}" for number in range(2000)]
SLICES_PER_CHUNK = 100  # About the 4 kB that a writer fills before the next has its turn.


def preamble(sequence: int) -> bytes:
    own = {"clock_id": OWN_CLOCK, "timestamp": 10**9, "is_incremental": True}
    return thread(sequence, 100, 100 + sequence, f"worker {sequence}") + packet(
        sequence=sequence,
        sequence_flags=CLEARS_STATE,
        clock_snapshot={"clocks": [*clocks({BOOTTIME: 10**9}), own]},
        trace_packet_defaults={"timestamp_clock_id": OWN_CLOCK, "track_event_defaults": {"track_uuid": sequence}},
        interned_data={
            "event_names": interned(*NAMES),
            "event_categories": interned("library"),
            "debug_annotation_names": interned("size"),
        },
    )


@cache
def after_time(sequence: int, name: int | None) -> bytes:
    """The fields of a begin, of which every fourth has an argument, or without a name those of an end."""
    event: dict[str, object] = {"type": END}
    if name is not None:
        argument = {"name_iid": 1, "int_value": name} if name % 4 == 0 else None
        event = {"type": BEGIN, "category_iids": 1, "name_iid": name, "debug_annotations": argument}
    fields = {"track_event": event, "sequence_flags": NEEDS_STATE, "trusted_packet_sequence_id": sequence}
    return encode("TracePacket", fields)


def packets(slices: int) -> Iterator[bytes]:
    rng = random.Random(1)
    times = [encode("TracePacket", {"timestamp": delay}) for delay in range(20, 900)]
    tag = field(1, b"")[:1]
    yield from map(preamble, range(1, THREADS + 1))
    for first in range(0, slices, SLICES_PER_CHUNK):
        sequence, left = rng.randint(1, THREADS), min(SLICES_PER_CHUNK, slices - first)
        while left > 0:
            depth = min(left, rng.randrange(1, 20))
            left -= depth
            names = [*rng.choices(range(1, len(NAMES) + 1), k=depth), *[None] * depth]
            for time, name in zip(rng.choices(times, k=len(names)), names, strict=True):
                body = time + after_time(sequence, name)
                yield tag + varint(len(body)) + body


def generate(path: Path, slices: int) -> None:
    with path.open("wb") as output:
        output.writelines(packets(slices))
