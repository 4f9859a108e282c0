"""What the viewer costs: a viewport, the first paint, the tab and the index."""

import random
import re
import statistics
import time
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser
from served import Served, serve, settle

THREADS = 8
PIXELS = 1600
LANES = 48  # A tall window's worth.


def generate(path: Path, slices: int) -> None:
    """Calls nested six deep on eight threads. A larger trace is longer, and no denser."""
    rng = random.Random(1)
    calls: list[tuple[int, str]] = []

    def call(tid: int, start: int, depth: int) -> int:
        end = start + rng.randrange(1, 9)
        for _ in range(rng.randrange(1, 3) if depth < 5 else 0):
            end = call(tid, end, depth + 1) + rng.randrange(1, 9)
        name = f"library::component::function_{rng.randrange(2000)}"
        calls.append((start, f',"dur":{end - start},"ph":"X","pid":1,"tid":{tid},"name":"{name}"}}'))
        return end

    ends = [0] * THREADS
    while len(calls) < min(slices, 100_000):
        tid = ends.index(min(ends))
        ends[tid] = call(tid, ends[tid], 0) + rng.randrange(50)
    with path.open("w", encoding="utf-8") as file:
        for repeat in range(max(round(slices / len(calls)), 1)):
            shift = 1_700_000_000_000_000 + repeat * max(ends)
            file.write(("," if repeat else "[") + ",\n".join(f'{{"ts":{shift + ts}{rest}' for ts, rest in calls))
        file.write("]\n")


class Viewports:
    def __init__(self, served: Served) -> None:
        self.served = served
        tracks = served.json("tracks")["tracks"]
        self.lanes = ",".join(f"{track['id']}.0.{min(track['lanes'], LANES // THREADS)}" for track in tracks)
        trace = served.json("trace")
        self.start, self.length = int(trace["start"]), int(trace["end"]) - int(trace["start"])
        self.rng = random.Random(1)

    def ask(self, length: int) -> tuple[float, int]:
        """Microseconds and bytes for a window of this length, somewhere new."""
        length = min(length, self.length)
        start = self.start + self.rng.randrange(self.length - length + 1)
        window: dict[str, Any] = {"from": start, "until": start + length, "pixels": PIXELS, "lanes": self.lanes}
        began = time.perf_counter()
        size = len(self.served.get("viewport", **window))
        return 1e6 * (time.perf_counter() - began), size


def compare_zooms(large: Served, small: Served, rounds: int) -> list[list[tuple[float, int]]]:
    """For each length of window, from all of the large trace down to 1 µs: the median cost on both."""
    sides = Viewports(large), Viewports(small)
    zooms = []
    length = sides[0].length
    while length >= 1000:
        costs = [[side.ask(length) for side in sides] for _ in range(3 * rounds + 1)]
        zooms.append([statistics.median_low(cost[side] for cost in costs) for side in (0, 1)])
        length //= 3
    return zooms


def megabytes_of(pid: int) -> float:
    """All but the mapped files, most of which are Chromium."""
    found = re.findall(r"^Rss(?:Anon|Shmem):\s+(\d+)", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE)
    return sum(map(int, found)) * 1024 / 1e6


def first_paint(program: Path, trace: Path, browser: Browser) -> float:
    """Milliseconds from the start of the program until the tracks are drawn, in a browser that is open."""
    with browser.new_page(viewport={"width": PIXELS, "height": 1000}) as page:
        page.wait_for_timeout(500)  # For the new tab's own start to be over.
        began = time.perf_counter()
        with serve(program, [trace]) as served:
            page.goto(served.address)
            settle(page, ".timeline")
            return 1000 * (time.perf_counter() - began)


def tab_megabytes(served: Served, browser: Browser) -> float:
    """The most that the tab's process holds, through a zoom and two panels."""
    with browser.new_page(viewport={"width": PIXELS, "height": 1000}) as page:
        page.goto(served.address)
        settle(page)
        processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
        renderers = [each["id"] for each in processes if each["type"] == "renderer"]
        peaks = []
        steps = [("key", key) for key in "w" * 30 + "d" * 10 + "s" * 30] + [("tab", tab) for tab in ("top", "flame")]
        for kind, name in steps:
            page.keyboard.press(name) if kind == "key" else page.click(f"nav [name={name}]")
            settle(page)
            peaks.append(max(megabytes_of(pid) for pid in renderers))
        return max(peaks)
