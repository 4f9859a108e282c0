"""Inputs of any size: awkward shapes, each format, and a trace too large for a disk."""

import json
import os
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path

import causal_inputs
import perfetto_inputs
import recorder_inputs
import replay_cost
from harness import ASSAY
from perf_data import Recording

Maker = Callable[[Path, int], object]


def lines(make: Callable[[int, int], str], opening: str = "") -> Maker:
    def write(path: Path, count: int) -> None:
        with path.open("w", encoding="utf-8") as file:
            file.write(opening)
            file.writelines(make(n, count) + "\n" for n in range(count))

    return write


def span(name: str, ts: int, dur: int, tid: int = 1) -> str:
    return f'{{"ph":"X","name":"{name}","pid":1,"tid":{tid},"ts":{ts},"dur":{dur}}}'


def open_flow(n: int, _: int) -> str:
    return span("s", 2 * n, 1) + f'\n{{"ph":"s","name":"f","id":{n},"pid":1,"tid":1,"ts":{2 * n}}}'


def switch(n: int, _: int) -> str:
    old, new, at = 1 + n % 999, 1 + (n + 1) % 999, f"[000] d..2 {10 + n / 1e6:.6f}"
    return (
        f" t-{old} {at}: sched_wakeup: comm=t pid={new} prio=120 target_cpu=000\n t-{old} {at}: sched_switch: "
        f"prev_comm=t prev_pid={old} prev_prio=120 prev_state=S ==> next_comm=t next_pid={new} next_prio=120"
    )


def script_sample(n: int, _: int) -> str:
    return f"app 7/7 [000] {10 + n / 1e6:.6f}: 1 cycles: \n\t{n + 1:x} f{n} (/app)\n\t10 main (/app)\n"


def vulkan_call(n: int, count: int) -> str:
    name, arguments = "vkCmdDraw", f'"commandBuffer":1,"vertexCount":{n},"instanceCount":1'
    if n in (0, count - 2):
        name, arguments = "vkEndCommandBuffer" if n else "vkBeginCommandBuffer", '"commandBuffer":1'
    elif n == count - 1:
        name, arguments = "vkQueueSubmit", '"queue":2,"pSubmits":[{"pCommandBuffers":[1]}]'
    return f'{{"index":{n + 1},"vkFunc":{{"name":"{name}","args":{{{arguments}}}}}}}'


def cpu_profile(path: Path, count: int) -> None:
    def node(n: int) -> dict[str, object]:
        children = [child for child in (2 * n, 2 * n + 1) if child <= count]
        return {"id": n, "callFrame": {"functionName": f"f{n}"}, "children": children}

    ids = list(range(1, count + 1))
    path.write_text(
        json.dumps({"nodes": [node(n) for n in ids], "startTime": 0, "samples": ids, "timeDeltas": [9] * count})
    )


def recording(path: Path, count: int) -> None:
    perf = Recording()
    for n in range(count):
        if n % 10 == 0:
            perf.map(f"/absent/{n % 1000}.so", 0x1000 * (n + 1), 0x1000, pid=40)
        perf.sample(1000 + n, 0x1000 * (n - n % 10 + 1) + n % 999, 0x1000, pid=40, tid=40 + n % 999)
    path.write_bytes(perf.file())


def pprof(path: Path, count: int) -> None:
    stacks = path.with_suffix(".source")
    FORMATS["stacks.folded"](stacks, count)
    subprocess.run([ASSAY, "convert", stacks, "--to", "pprof", "-o", path], check=True, capture_output=True)


SHAPES: dict[str, Maker] = {
    "threads.json": lines(lambda n, _: span("s", n, 1, tid=n)),
    "names.json": lines(lambda n, _: span(f"name {n}", n, 1)),
    "nested.json": lines(lambda n, count: span("s", n, 2 * (count - n))),
    "crossing.json": lines(lambda n, count: span("s", n, count)),
    "open-flows.json": lines(open_flow),
}
FORMATS: dict[str, Maker] = {
    "calls.pftrace": perfetto_inputs.generate,
    "graph.katra": causal_inputs.generate_katra,
    "maps.data": recording,
    "nodes.cpuprofile": cpu_profile,
    "samples.txt": lines(script_sample),
    "scene.trace": lambda path, count: replay_cost.generate(path, path.with_suffix(".other"), count),
    "stacks.folded": lines(lambda n, _: f"main;f{n % 1000};g{n} 1"),
    "stacks.pprof": pprof,
    "stream.psf": recorder_inputs.generate_stream,
    "switches.txt": lines(switch, "# tracer: nop\n"),
    "vulkan.jsonl": lines(
        vulkan_call, '{"header":{"source-path":"a","json-version":"0.8.0","gfxrecon-version":"0.9.18"}}\n'
    ),
}
OF_STACKS = ["top", "tree --bottom-up", "flame", "convert --to perfetto"]
COMMANDS = {
    **dict.fromkeys(SHAPES, (*OF_STACKS, "critical-path", "frames --name s", "log -n 9", "convert --to json")),
    **dict.fromkeys(("calls.pftrace", "nodes.cpuprofile", "samples.txt", "stacks.folded", "stacks.pprof"), ("top",)),
    "graph.katra": ("critical-path",),
    "maps.data": ("samples", "flame"),
    "scene.trace": ("frames", "replay", "draws"),
    "stream.psf": ("sched", "log"),
    "switches.txt": ("sched", "critical-path"),
    "vulkan.jsonl": ("replay",),
}


def repeated(trace: Path, size: int) -> Iterable[bytes]:
    """The events of a trace with PyTorch's times, again and again, each time later."""
    text = trace.read_bytes()
    start, end = text.index(b"[", text.index(b'"traceEvents"')) + 1, text.rindex(b"]")
    yield text[:start]
    events = text[start:end]
    for repeat in range(max(round(size / len(events)), 1)):
        yield b"," if repeat else b""
        yield events.replace(b'"ts": 1712195', b'"ts": %d' % (1712195 + repeat))
    yield b"]}"


def piped(command: list[str | Path], pieces: Iterable[bytes], cap: int) -> float:
    """Peak megabytes, with the address space capped."""
    limited = ["prlimit", f"--as={cap}", *command]
    process = subprocess.Popen(limited, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert process.stdin is not None
    assert process.stderr is not None
    with process.stdin, process.stderr:
        process.stdin.writelines(pieces)
        process.stdin.close()
        complaints = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        raise subprocess.CalledProcessError(status, limited, stderr=complaints)
    return int(usage.ru_maxrss) * 1024 / 1e6
