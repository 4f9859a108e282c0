"""The benchmark runs and judges. Its timings are not asserted."""

import importlib
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def test_it_measures_generated_traces_that_are_whole(tmp_path):
    command = [
        sys.executable,
        ROOT / "bench/run.py",
        "--generated",
        "--megabytes=10",
        "--samples=3000",
        "--events=20000",
        "--rounds=1",
        "--cache",
        tmp_path,
    ]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    measured = Counter(line.split(" | ")[1] for line in table.splitlines()[2:])
    assert measured["functions.json"] == measured["operators.json"] - 3 == measured["tasks.json"] == 10
    assert (measured["fleet"], measured["nested.json"]) == (3, 7)
    assert (measured["spe.data"], measured["stream.psf"], measured["ram.bin"]) == (2, 3, 1)
    assert (measured["graph.katra"], measured["flows.json"], measured["calls.pftrace"]) == (3, 1, 3)
    for trace in tmp_path.glob("*-10/*.json"):
        report = subprocess.run([ROOT / "build/bin/assay", "verify", trace], capture_output=True, text=True).stdout
        assert " 0 damaged" in report


def test_a_missed_target_is_called_that(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    row = importlib.import_module("harness").Row
    assert row("Time", Path("trace"), 12, 10, "ms", 1.2).cells()[-1] == "≤ 1.2: met"
    assert row("Time", Path("trace"), 13, 10, "ms", 1.2).cells()[-1] == "≤ 1.2: MISSED"


def test_a_peer_that_reads_fewer_samples_is_noticed(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(ROOT / "bench")
    recording = importlib.import_module("perf_data").Recording()
    recording.sample(1, 0x1000)
    (tmp_path / "one.data").write_bytes(recording.file())
    check = importlib.import_module("rows_of_formats").check_same_samples
    check(tmp_path / "one.data", ["echo"])
    with pytest.raises(ValueError, match="perf has 0"):
        check(tmp_path / "one.data", ["true"])


def test_a_peer_that_disagrees_is_noticed(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    check = importlib.import_module("rows_of_formats").check_agreement
    check("idle_ns", {"idle_ns": 1000}, {"idle_ns": 1005}, tolerance=0.01)
    with pytest.raises(ValueError, match="its peer 1020"):
        check("idle_ns", {"idle_ns": 1000}, {"idle_ns": 1020}, tolerance=0.01)
