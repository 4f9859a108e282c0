"""Converts a trace, and reads a Perfetto trace with protoc rather than with Assay."""

import ast
import json
import subprocess
from collections import defaultdict
from pathlib import Path

SCHEMA = Path(__file__).parents[1] / "perfetto_subset.proto"
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4


class Converted:
    def __init__(self, assay, trace, extension, *words):
        self.path = next(assay.paths).with_suffix(extension)
        self.report = assay.json("convert", trace, "-o", self.path, *words)
        self.changes = {row["code"]: row["count"] for row in self.report["changes"]}
        self.left_out = {row["kind"]: row["left_out"] for row in self.report["rows"] if row["left_out"]}


class Message(dict):
    """Each field's list of values. As an attribute, its last value or None."""

    def __missing__(self, field):
        return []

    def __getattr__(self, field):
        return self[field][-1] if field in self else None


def parse_value(text):
    return ast.literal_eval("b" + text).decode(errors="replace") if text.startswith('"') else json.loads(text)


def decode(path):
    command = ["protoc", f"-I{SCHEMA.parent}", "--decode=Trace", SCHEMA]
    stack = [Message()]
    for line in subprocess.check_output(command, input=path.read_bytes()).decode().splitlines():
        field, _, rest = line.strip().partition(" ")
        assert not field[0].isdigit(), f"unknown field {field}"
        if field == "}":
            stack.pop()
            continue
        value = Message() if rest == "{" else parse_value(rest)
        stack[-1].setdefault(field.rstrip(":"), []).append(value)
        if rest == "{":
            stack.append(value)
    return stack[0]["packet"]


class Perfetto:
    """Follows the rules of Perfetto's own reader: interned data by sequence, and events by time, then by place."""

    def __init__(self, path):
        self.packets, sequences = decode(path), {}
        for packet in self.packets:
            assert bool(packet.flags & 1) == (packet.sequence not in sequences)
            assert 0 <= (packet.ts or 0) < 2**63
            tables = sequences.setdefault(packet.sequence, defaultdict(dict))
            for table, entries in (packet.interned or {}).items():
                tables[table].update({entry.id: entry for entry in entries})
            packet["tables"] = [tables]
        self.tracks = {packet.track.uuid: packet.track for packet in self.packets if packet.track}
        self.threads = [track.thread for track in self.tracks.values() if track.thread]
        self.processes = [track.process for track in self.tracks.values() if track.process]
        self.events = sorted((packet for packet in self.packets if packet.event), key=lambda packet: packet.ts)
        assert all(packet.event.track in {0, *self.tracks} for packet in self.events)

    def all(self, field):
        return [getattr(packet, field) for packet in self.packets if field in packet]

    def slices(self):
        """Each as (name, ts, dur, the name of its parent)."""
        slices, stacks = [], defaultdict(list)
        for packet in self.events:
            event, stack = packet.event, stacks[packet.event.track]
            if event.type == END:
                ended = stack.pop()
                ended[2] = packet.ts - ended[1]
            elif event.type in (BEGIN, INSTANT):
                name = packet.tables["name"][event.name].text
                slices.append([name, packet.ts, -1 if event.type == BEGIN else 0, stack[-1][0] if stack else None])
                stack.extend([slices[-1]] * (event.type == BEGIN))
        return sorted(map(tuple, slices), key=str)

    def arguments(self, packet):
        def members(annotations):
            return {each.plain_name or packet.tables["key"][each.name].text: value(each) for each in annotations}

        def value(annotation):
            if "member" in annotation:
                return members(annotation["member"])
            if "element" in annotation:
                return [value(each) for each in annotation["element"]]
            (kind,) = annotation.keys() - {"name"}
            return json.loads(annotation.json) if kind == "json" else annotation[kind][0]

        return members(packet.event["annotation"])
