"""What the capture library costs a program, against the clock and against Tracy in the same process."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# Tracy's client listens on a port and announces itself to the network, so it is given an empty network of its own.
WITHOUT_NETWORK = ["unshare", "--map-root-user", "--net"]
TRACY_ZONES_ONLY = {"TRACY_ONLY_LOCALHOST": "1", "TRACY_NO_SYS_TRACE": "1"}
ALLOWANCE_NS = 15


class Comparison(NamedTuple):
    measure: str
    ours_ns: float
    theirs_ns: float
    target: float | None


def command_in(binaries: Path) -> list[str | Path]:
    with_tracy = binaries / "zone_cost_tracy"
    if with_tracy.exists() and shutil.which("unshare") and subprocess.run([*WITHOUT_NETWORK, "true"]).returncode == 0:
        return [*WITHOUT_NETWORK, with_tracy]
    return [binaries / "zone_cost"]


def check_all_kept(assay: Path, trace: Path, slices: float) -> None:
    """A zone that is dropped would look cheap."""
    summary = json.loads(subprocess.check_output([assay, trace, "--format", "json"]))
    if (summary["verdict"], summary["counts"]["slices"]) != ("pass", slices):
        raise ValueError(f"{trace.name} has {summary['counts']['slices']} of {slices} slices: {summary['verdict']}")


def measure(binaries: Path, trace: Path, bursts: int) -> Iterator[Comparison]:
    environment = {key: value for key, value in os.environ.items() if key != "ASSAY_CAPTURE"} | TRACY_ZONES_ONLY
    ns = json.loads(subprocess.check_output([*command_in(binaries), trace, str(bursts)], env=environment))
    check_all_kept(binaries / "assay", trace, ns["slices"])
    allowed = ns["two_clock_reads"] + ALLOWANCE_NS
    yield Comparison(f"A zone / (two clock reads + {ALLOWANCE_NS} ns)", ns["zone"], allowed, 1)
    if "tracy_zone" in ns:
        yield Comparison("A zone / Tracy's", ns["zone"], ns["tracy_zone"], 1)
    for key, name in [
        ("named_zone", "A zone named at run time"),
        ("idle_zone", "A zone while nothing is captured"),
        ("draw", "A draw"),
        ("writer", "The writer's time for a zone"),
    ]:
        yield Comparison(f"{name} / a zone", ns[key], ns["zone"], None)
