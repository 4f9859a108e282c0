"""Runs the programs of this folder, and reads what they capture with Google's protobuf rather than with Assay."""

import functools
import os
import subprocess
from collections import defaultdict, namedtuple
from pathlib import Path

from google.protobuf import descriptor_pb2, message_factory

SCHEMA = Path(__file__).parents[1] / "perfetto_subset.proto"
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4

Event = namedtuple("Event", "ts type category name annotations track")
Frame = namedtuple("Frame", "function address path build_id")


class Programs:
    """They are built beside Assay, and run in a folder of their own."""

    def __init__(self, binaries, folder):
        self.binaries, self.folder = binaries, folder
        self.trace = folder / "run.pftrace"

    def environment(self, **variables):
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("ASSAY_CAPTURE")}
        return inherited | {key: str(value) for key, value in ({"ASSAY_CAPTURE": self.trace} | variables).items()}

    def run(self, program, *words, prefix=(), warning="", **variables):
        """The numbers that it prints. It captures to `trace`, unless ASSAY_CAPTURE is given."""
        command = [*prefix, self.binaries / program, *map(str, words)]
        environment = self.environment(**variables)
        result = subprocess.run(command, env=environment, cwd=self.folder, capture_output=True, text=True, timeout=60)
        assert (result.returncode, result.stderr) == (0, warning)
        return [int(line) for line in result.stdout.split()]

    def scenario(self, *words, **options):
        return self.run("capture_scenarios", *words, **options)

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())


@functools.cache
def trace_class():
    described = subprocess.check_output(["protoc", f"-I{SCHEMA.parent}", "-o/dev/stdout", SCHEMA])
    return message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(described).file)["Trace"]


class Captured:
    """Follows Perfetto's rules: interned data and defaults hold for the later packets of their own sequence."""

    def __init__(self, path):
        trace = trace_class().FromString(path.read_bytes())
        size = trace.ByteSize()
        trace.DiscardUnknownFields()
        assert trace.ByteSize() == size, "a field is unknown, or has the wrong type"
        self.packets, self.events, self.stacks = trace.packet, [], []
        tables, tracks = defaultdict(dict), {}
        for packet in self.packets:
            known = tables[packet.sequence]
            for field, entries in packet.interned.ListFields():
                known.update({(field.name, entry.id): entry for entry in entries})
            if packet.defaults.HasField("for_events"):
                tracks[packet.sequence] = packet.defaults.for_events.track
            if packet.HasField("event"):
                self.events.append(read_event(packet, known, tracks[packet.sequence]))
            if packet.sample.HasField("stack"):
                self.stacks.append([read_frame(known, frame) for frame in known["stack", packet.sample.stack].frame])

    def zones(self):
        return [event.name for event in self.events if event.type == BEGIN]

    def all(self, field):
        return [getattr(packet, field) for packet in self.packets if packet.HasField(field)]


def read_event(packet, known, default_track):
    event = packet.event
    annotations = {
        known["key", each.name].text.decode(): each.uint if each.HasField("uint") else each.text
        for each in event.annotation
    }
    category = ",".join(known["category", each].text.decode() for each in event.category)
    name = known["name", event.name].text.decode() if event.HasField("name") else event.plain_name
    return Event(packet.ts, event.type, category, name, annotations, event.track or default_track)


def read_frame(known, number):
    frame = known["frame", number]
    mapping = known["mapping", frame.mapping]
    return Frame(
        known["function", frame.function].text.decode() if frame.function else None,
        frame.address,
        "".join(known["path", part].text.decode() for part in mapping.path),
        known["build_id", mapping.build_id].text.hex() if mapping.build_id else None,
    )
