"""The benchmark's traces: from ../shared if it is there, and otherwise generated in three common shapes."""

import json
import random
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared/bench"


def operators(rng: random.Random) -> Iterator[str]:
    """Like PyTorch's: indented, with arguments, epoch times, and a flow from each launch to its kernel."""
    now = 1_712_195_495_000_000
    for number in range(sys.maxsize):
        now += rng.randrange(30, 60)
        kernel = f"void kernel<{rng.randrange(80)}, float, float2>(float const*, float*, int, at::Array<char*, 3>)"
        for category, name, tid, start, length in (
            ("cpu_op", f"aten::operator_{rng.randrange(150)}", 1102, 0, 25),
            ("cuda_runtime", "cudaLaunchKernel", 1102, 5, 8),
            ("kernel", kernel, 7, 20, 9),
        ):
            yield (
                f'  {{\n    "ph": "X", "cat": "{category}", "name": "{name}", "pid": 1102, "tid": {tid},\n'
                f'    "ts": {now + start}.125, "dur": {length}.{rng.randrange(1000):03},\n'
                f'    "args": {{\n      "External id": {number}, "correlation": {3 * number}\n    }}\n  }}'
            )
        for phase, tid, start in (("s", 1102, 5), ("f", 7, 20)):
            yield (
                f'  {{\n    "ph": "{phase}", "id": {number}, "pid": 1102, "tid": {tid}, "ts": {now + start}.125,\n'
                f'    "cat": "ac2g", "name": "ac2g", "bp": "e"\n  }}'
            )


def tasks(rng: random.Random) -> Iterator[str]:
    """Like a browser's: sorted keys, thread clocks, nested arguments and async slices."""
    now = 102_856_781_225
    while True:
        now += rng.randrange(20, 60)
        common = {"cat": "disabled-by-default-devtools.timeline", "pid": 7431, "tid": rng.randrange(12), "ts": now}
        frame = {"frame": f"{rng.getrandbits(128):X}", "nodes": list(range(rng.randrange(5)))}
        stage = {"name": f"Stage{rng.randrange(20)}", "id2": {"local": hex(rng.randrange(500))}}
        events: tuple[dict[str, object], ...] = (
            {"ph": "X", "name": "RunTask", "dur": 15, "tts": now // 100_000, "tdur": 9, "args": {}},
            {"ph": "I", "name": "Update", "s": "t", "args": {"data": frame}},
            {"ph": "b", "args": {}} | stage,
            {"ph": "e", "args": {}, "ts": now + 10} | stage,
        )
        for fields in events:
            yield json.dumps(common | fields, separators=(",", ":"), sort_keys=True)


def functions(rng: random.Random) -> Iterator[str]:
    """Like a function tracer's: small begins and ends with many names."""
    now = 1_000_000_000
    while True:
        tid = rng.randrange(101, 109)
        stack = [f"library::component::function_{rng.randrange(2000)}" for _ in range(rng.randrange(1, 20))]
        for phase, name in [("B", name) for name in stack] + [("E", name) for name in reversed(stack)]:
            now += rng.randrange(20, 900)
            yield f'{{"ts":{now // 1000}.{now % 1000:03},"ph":"{phase}","pid":100,"tid":{tid},"name":"{name}"}}'


def generate(path: Path, shape: Callable[[random.Random], Iterator[str]], size: int) -> None:
    events = shape(random.Random(1))
    with path.open("w", encoding="utf-8") as file:
        written = file.write('{"traceEvents":[\n' + next(events))
        while written < size:
            written += file.write(",\n" + next(events))
        file.write("\n]}\n")


def prepare(cache: Path, megabytes: int, use_shared: bool) -> list[Path]:
    """Three traces of about this size each, made once and then kept."""
    folder = cache / f"{'shared' if use_shared else 'generated'}-{megabytes}"
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        partial.mkdir(parents=True, exist_ok=True)
        if use_shared:
            subprocess.run([sys.executable, SHARED / "make_inputs.py", partial, str(megabytes)], check=True)
        else:
            for shape in (operators, tasks, functions):
                generate(partial / f"{shape.__name__}.json", shape, megabytes * 10**6)
        partial.rename(folder)
    return sorted(folder.glob("*.json"))
