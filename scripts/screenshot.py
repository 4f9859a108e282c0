"""Takes the README's picture, of a simulated RTOS whose recorder drops some events.

PYTHONPATH=bench build/tools/bin/python scripts/screenshot.py
"""

import tempfile
from pathlib import Path

from recorder_data import Psf
from rtos_simulator import controller
from served import chromium, serve, settle

ROOT = Path(__file__).resolve().parents[1]


def record(path: Path) -> None:
    kernel, psf = controller(seed=4), Psf(frequency=4_000_000)
    kernel.run(6000)
    preamble, events = psf.preamble(), [psf.event(event) for event in kernel.events]
    path.write_bytes(preamble + b"".join(events[:3210] + events[3250:]))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        record(trace := Path(folder) / "controller.psf")
        with serve(ROOT / "build/bin/assay", [trace]) as served:
            [loss] = served.json("overview", parts=1)["losses"]
            start, length = int(loss["start"]), int(loss["end"]) - int(loss["start"])
            page = browser.new_page(
                viewport={"width": 1280, "height": 720}, device_scale_factor=1.5, color_scheme="dark"
            )
            page.goto(f"{served.address}#panel=sched&window={start - 8 * length}_{start + 5 * length}")
            settle(page)
            page.screenshot(path=ROOT / "docs/viewer.png")


if __name__ == "__main__":
    main()
