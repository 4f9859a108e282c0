"""Writes Perfetto protobuf, for the tests and the benchmark.

A message is a dict and a repeated field a list. A tuple is packed, and bytes are written as they are.
"""

import io
import struct
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

NAME = "iid=1 name=2"

# Names and numbers are those of protos/perfetto/trace in github.com/google/perfetto. After a colon comes the field's
# type, where Python's does not tell it.
MESSAGES = {
    "TracePacket": """ftrace_events=1:FtraceEventBundle process_tree=2:ProcessTree chrome_events=5:ChromeEventBundle
        clock_snapshot=6:ClockSnapshot sys_stats=7 timestamp=8 trusted_packet_sequence_id=10 track_event=11:TrackEvent
        interned_data=12:InternedData sequence_flags=13 ftrace_stats=34:FtraceStats trace_stats=35:TraceStats battery=38
        android_log=39:AndroidLogPacket incremental_state_cleared=41 previous_packet_dropped=42
        thread_descriptor=44:ThreadDescriptor system_info=45:SystemInfo compressed_packets=50
        streaming_profile_packet=54:StreamingProfilePacket timestamp_clock_id=58
        trace_packet_defaults=59:TracePacketDefaults track_descriptor=60:TrackDescriptor module_symbols=61:ModuleSymbols
        perf_sample=66:PerfSample first_packet_on_sequence=87 machine_id=98 zstd_compressed_packets=133""",
    "TracePacketDefaults": """track_event_defaults=11:TrackEventDefaults perf_sample_defaults=12:PerfSampleDefaults
        timestamp_clock_id=58""",
    "TrackEventDefaults": "track_uuid=11 extra_counter_track_uuids=31",
    "TrackEvent": """timestamp_delta_us=1 thread_time_delta_us=2 category_iids=3 debug_annotations=4:DebugAnnotation
        task_execution=5:TaskExecution legacy_event=6:LegacyEvent type=9 name_iid=10 track_uuid=11
        extra_counter_values=12 timestamp_absolute_us=16 categories=22 name=23 chrome_user_event=25 counter_value=30
        extra_counter_track_uuids=31 source_location=33:SourceLocation flow_ids_old=36 double_counter_value=44
        extra_double_counter_track_uuids=45 extra_double_counter_values=46 flow_ids=47:fixed64
        terminating_flow_ids=48:fixed64""",
    "LegacyEvent": """phase=2 duration_us=3 thread_duration_us=4 unscoped_id=6 bind_id=8 local_id=10
        bind_to_enclosing=12 flow_direction=13 instant_event_scope=14 pid_override=18 tid_override=19""",
    "TaskExecution": "posted_from_iid=1",
    "SourceLocation": "iid=1 file_name=2 function_name=3 line_number=4",
    "DebugAnnotation": """name_iid=1 bool_value=2 uint_value=3 int_value=4 double_value=5 string_value=6
        nested_value=8:NestedValue legacy_json_value=9 name=10 dict_entries=11:DebugAnnotation
        array_values=12:DebugAnnotation string_value_iid=17""",
    "NestedValue": "nested_type=1 dict_keys=2 dict_values=3:NestedValue array_values=4:NestedValue int_value=5",
    "TrackDescriptor": """uuid=1 name=2 process=3:ProcessDescriptor thread=4:ThreadDescriptor parent_uuid=5
        counter=8:CounterDescriptor static_name=10""",
    "ProcessDescriptor": "pid=1 cmdline=2 process_name=6 process_labels=8",
    "ThreadDescriptor": "pid=1 tid=2 thread_name=5 reference_timestamp_us=6 reference_thread_time_us=7",
    "CounterDescriptor": "type=1 unit=3 unit_multiplier=4 is_incremental=5 unit_name=6",
    "InternedData": """event_categories=1:EventCategory event_names=2:EventName
        debug_annotation_names=3:DebugAnnotationName source_locations=4:SourceLocation function_names=5:InternedString
        frames=6:Frame callstacks=7:Callstack build_ids=16:InternedString mapping_paths=17:InternedString
        mappings=19:Mapping debug_annotation_string_values=29:InternedString""",
    "EventCategory": NAME,
    "EventName": NAME,
    "DebugAnnotationName": NAME,
    "InternedString": "iid=1 str=2",
    "Mapping": "iid=1 build_id=2 path_string_ids=7",
    "Frame": "iid=1 function_name_id=2 mapping_id=3 rel_pc=4",
    "Callstack": "iid=1 frame_ids=2",
    "ModuleSymbols": "path=1 build_id=2 address_symbols=3:AddressSymbols",
    "AddressSymbols": "address=1 lines=2:Line",
    "Line": "function_name=1",
    "PerfSample": "cpu=1 pid=2 tid=3 callstack_iid=4 kernel_records_lost=17 sample_skipped_reason=18",
    "PerfSampleDefaults": "timebase=1:Timebase",
    "Timebase": "frequency=2 counter=4",
    "StreamingProfilePacket": "callstack_iid=1 timestamp_delta_us=2",
    "ClockSnapshot": "clocks=1:Clock primary_trace_clock=2",
    "Clock": "clock_id=1 timestamp=2 is_incremental=3 unit_multiplier_ns=4",
    "ProcessTree": "processes=1:Process threads=2:Thread",
    "Process": "pid=1 cmdline=3",
    "Thread": "tid=1 name=2 tgid=3",
    "SystemInfo": "utsname=1:Utsname",
    "Utsname": "sysname=1 release=3",
    "FtraceEventBundle": """cpu=1 event=2:FtraceEvent lost_events=3 compact_sched=4:CompactSched ftrace_clock=5
        ftrace_timestamp=6 boot_timestamp=7""",
    "CompactSched": """switch_timestamp=1 switch_prev_state=2 switch_next_pid=3 switch_next_prio=4 intern_table=5
        switch_next_comm_index=6 waking_timestamp=7 waking_pid=8 waking_target_cpu=9 waking_prio=10
        waking_comm_index=11""",
    "FtraceEvent": """timestamp=1 pid=2 print=3:PrintFtraceEvent sched_switch=4:SchedSwitchFtraceEvent
        cpu_frequency=11:CpuFrequencyFtraceEvent cpu_idle=13:CpuIdleFtraceEvent sched_waking=20:SchedWakingFtraceEvent
        softirq_entry=24:SoftirqEntryFtraceEvent task_newtask=235:TaskNewtaskFtraceEvent
        task_rename=236:TaskRenameFtraceEvent generic=327:GenericFtraceEvent""",
    "PrintFtraceEvent": "buf=2",
    "SchedSwitchFtraceEvent": "prev_comm=1 prev_pid=2 prev_prio=3 prev_state=4 next_comm=5 next_pid=6 next_prio=7",
    "SchedWakingFtraceEvent": "comm=1 pid=2 prio=3 target_cpu=5",
    "CpuFrequencyFtraceEvent": "state=1 cpu_id=2",
    "CpuIdleFtraceEvent": "state=1 cpu_id=2",
    "SoftirqEntryFtraceEvent": "vec=1",
    "TaskNewtaskFtraceEvent": "pid=1 comm=2 clone_flags=3",
    "TaskRenameFtraceEvent": "pid=1 oldcomm=2 newcomm=3",
    "GenericFtraceEvent": "event_name=1 field=2:Field",
    "Field": "name=1 str_value=3 int_value=4",
    "FtraceStats": "phase=1 cpu_stats=2:FtraceCpuStats atrace_errors=5",
    "FtraceCpuStats": "cpu=1 overrun=3",
    "TraceStats": "buffer_stats=1:BufferStats final_flush_outcome=15",
    "BufferStats": "chunks_written=2 chunks_overwritten=3 chunks_discarded=18",
    "AndroidLogPacket": "events=1:LogEvent",
    "LogEvent": "pid=2 tid=3 timestamp=5 tag=6 message=8",
    "ChromeEventBundle": "trace_events=1:ChromeTraceEvent metadata=2:ChromeMetadata legacy_ftrace_output=4",
    "ChromeTraceEvent": "name=1 timestamp=2 phase=3 thread_id=4 duration=5 process_id=11",
    "ChromeMetadata": "name=1 string_value=2",
}
FIELDS = {
    (message, name): (int(rest.partition(":")[0]), rest.partition(":")[2])
    for message, fields in MESSAGES.items()
    for name, rest in (field.split("=") for field in fields.split())
}

BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
CLEARS_STATE, NEEDS_STATE = 1, 2
REALTIME, MONOTONIC, MONOTONIC_RAW, BOOTTIME, OWN_CLOCK = 1, 3, 5, 6, 64


def varint(value: int) -> bytes:
    value %= 2**64
    groups = bytearray()
    while value > 127:
        groups.append(value & 127 | 128)
        value >>= 7
    groups.append(value)
    return bytes(groups)


def field(number: int, value: Any, kind: str = "") -> bytes:
    if isinstance(value, list):
        return b"".join(field(number, each, kind) for each in value)
    if isinstance(value, float) or kind == "fixed64":
        return varint(number << 3 | 1) + struct.pack("<Q" if kind else "<d", value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, tuple):
        value = b"".join(map(varint, value))
    elif isinstance(value, dict):
        value = encode(kind, value)
    data: bytes = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def encode(message: str, fields: Mapping[str, Any]) -> bytes:
    """A field that is None is left out."""
    known = ((FIELDS[message, name], value) for name, value in fields.items() if value is not None)
    return b"".join(field(number, value, kind) for (number, kind), value in known)


def decode(message: bytes) -> dict[int, list[int | bytes]]:
    """The values by field number, of any message that has only integers and bytes."""
    stream = io.BytesIO(message)

    def number() -> int:
        groups = stream.read(1)
        while groups[-1] > 127:
            groups += stream.read(1)
        return sum((group & 127) << 7 * index for index, group in enumerate(groups))

    fields: dict[int, list[int | bytes]] = defaultdict(list)
    while stream.tell() < len(message):
        tag, value = number(), number()
        fields[tag >> 3].append(stream.read(value) if tag & 7 == 2 else value)
    return fields


def packet(timestamp: int | None = None, sequence: int = 1, **fields: Any) -> bytes:
    return field(1, encode("TracePacket", {"timestamp": timestamp, "trusted_packet_sequence_id": sequence} | fields))


def track(uuid: int, **fields: Any) -> bytes:
    return packet(track_descriptor={"uuid": uuid} | fields)


def thread(uuid: int, pid: int, tid: int, name: str | None = None) -> bytes:
    return track(uuid, thread={"pid": pid, "tid": tid, "thread_name": name})


def event(timestamp: int, kind: int, name: str | None = None, uuid: int = 1, sequence: int = 1, **fields: Any) -> bytes:
    return packet(timestamp, sequence, track_event={"type": kind, "name": name, "track_uuid": uuid} | fields)


def clocks(readings: Mapping[int, int]) -> list[dict[str, int]]:
    return [{"clock_id": clock, "timestamp": value} for clock, value in readings.items()]


def interned(*texts: str | bytes, key: str = "name") -> list[dict[str, object]]:
    """Entries that are numbered from 1."""
    return [{"iid": iid, key: text} for iid, text in enumerate(texts, 1)]
