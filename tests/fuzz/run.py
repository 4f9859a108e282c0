"""Runs each fuzz target for a length of processor time, seeded with the files that the tests make."""

import argparse
import hashlib
import json
import os
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build/fuzz"
FORMATS = "perf katra perfetto pprof gfxreconstruct cpuprofile ftrace-text perf-script folded apitrace tracerecorder"
TARGETS = [*FORMATS.split(), "parquet", "manifest", "merged", "budgets", "chrome-json"]
LARGEST = 16_384
STORED = ROOT / "tests/cli/version1.assay"


def target_of(path):
    if path.suffix in (".parquet", ".toml"):
        return "parquet" if path.suffix == ".parquet" else "budgets"
    report = subprocess.run([ROOT / "build/bin/assay", "verify", path, "--format", "json"], capture_output=True).stdout
    return json.loads(report)["format"] if report else None


def make_seeds(fixtures):
    if not fixtures.exists():
        own = "not corpus and not live and not producers"
        subprocess.run([sys.executable, "-m", "pytest", "-nauto", "tests/cli", "-k", own, f"--basetemp={fixtures}"])
    small = (path for path in fixtures.rglob("*") if path.is_file() and 0 < path.stat().st_size <= LARGEST)
    for digest, path in {hashlib.sha1(path.read_bytes()).hexdigest(): path for path in small}.items():
        if (target := target_of(path)) in TARGETS:
            (WORK / "inputs" / target).mkdir(parents=True, exist_ok=True)
            shutil.copy(path, WORK / "inputs" / target / digest)


def make_seeds_of_several_files():
    traces = [sorted((WORK / "inputs" / name).iterdir()) for name in (*FORMATS.split(), "chrome-json")]
    for target in ("merged", "manifest"):
        (WORK / "inputs" / target).mkdir()
    choose = random.Random(0).choice
    for number in range(400):
        pair = (choose(choose(traces)).read_bytes() for _ in range(2))
        (WORK / "inputs/merged" / str(number)).write_bytes(b"\n<and>\n".join(pair))
    shutil.copytree(STORED, WORK / "stored.assay", dirs_exist_ok=True)
    (WORK / "inputs/manifest/0").write_text(json.dumps(json.loads((STORED / "manifest.json").read_text())))


def fuzz(target, seconds):
    """Goes on after a fault, whose input it leaves in the faults folder."""
    command = [WORK / "bin/fuzz", WORK / "inputs" / target, f"-artifact_prefix={WORK}/faults/{target}-"]
    command += [f"-max_len={LARGEST}", "-timeout=120", "-rss_limit_mb=3000", "-close_fd_mask=1"]
    command += ["-entropic=0"]  # In a program of this size, its accounts would take four fifths of the time.
    spent = faults = 0
    with open(WORK / f"{target}.log", "w") as log:
        while spent < seconds and faults < 5:
            length = f"-max_total_time={int(seconds - spent) + 5}"
            environment = os.environ | {"ASSAY_FUZZ": target}
            process = subprocess.Popen([*command, length], stderr=log, env=environment, cwd=WORK / "faults")
            _, status, usage = os.wait4(process.pid, 0)
            spent += usage.ru_utime + usage.ru_stime
            faults += status != 0
    print(f"{target}: {spent:.0f} s of processor time, {faults} faults; see {log.name}", flush=True)
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=TARGETS)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    if not (WORK / "inputs").exists():
        make_seeds(WORK / "fixtures")
        make_seeds_of_several_files()
    (WORK / "faults").mkdir(exist_ok=True)
    with ThreadPoolExecutor(options.jobs) as pool:
        sys.exit(any(list(pool.map(lambda target: fuzz(target, options.seconds), options.targets))))


if __name__ == "__main__":
    main()
