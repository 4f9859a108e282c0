"""A simulated kernel's run in each of the recorder's containers."""

import struct
from functools import cache

from recorder_data import TASK, Snapshot
from rtos_simulator import controller

# From a stream's ids, for the events that a snapshot stores as a handle and a time.
CODES = {0x30: 0x02, 0x33: 0x04, 0x10: 0x1B, 0x11: 0x18, 0x12: 0x19, 0x13: 0x1A, 0x56: 0x70, 0x5A: 0x31}
CODES |= {first + kind: code + kind for first, code in ((0x50, 0x20), (0x60, 0x28), (0x66, 0x68)) for kind in range(3)}


@cache
def simulate(seed, events=3000):
    kernel = controller(seed)
    kernel.run(events)
    return kernel


def snapshot_of(kernel, **options):
    snapshot = Snapshot(**options)
    priorities = {task.address: task.priority for task in kernel.tasks}
    handles = {
        each.address: snapshot.object(each.kind, each.name, each.level, priorities.get(each.address, 5))
        for each in kernel.objects
    }
    priorities = {task.address: task.own_priority for task in kernel.tasks}
    running, unfinished = None, set()
    for ts, event, words, text, _ in kernel.events:
        if event in (0x66, 0x67, 0x79):
            unfinished.discard(running)
        if event in CODES:
            snapshot.on(ts, CODES[event], handles[words[0]])
        elif event == 0x37:
            running = words[0]
            snapshot.on(ts, 0x07 if running in unfinished else 0x06, handles[running])
            unfinished.add(running)
        elif event == 0x79:
            snapshot.number(ts, 0x88, words[0])
        elif event in (0x05, 0x06):
            snapshot.on_with(ts, 0x89 + event, handles[words[0]], priorities[words[0]])
            priorities[words[0]] = words[1]
        elif event in (0x38, 0x39):
            snapshot.memory(ts, 0x94 if event == 0x38 else 0x96, *words)
        elif event == 0x92:
            snapshot.message(ts, snapshot.symbol(text), struct.pack(snapshot.order + "i", words[1]))
    snapshot.heap = kernel.heap
    return snapshot


def two_tasks(**options):
    """A runs from 100 to 300, and B from then until 600."""
    snapshot = Snapshot(**options)
    first, second = snapshot.object(TASK, "A", priority=1), snapshot.object(TASK, "B", priority=2)
    for ts, task in ((100, first), (300, second), (600, first)):
        snapshot.on(ts, 0x06, task)
    return snapshot


def running(assay, trace, *words, **options):
    return {row["name"]: row["running_ns"] for row in assay.json("sched", trace, *words, **options)["rows"]}
