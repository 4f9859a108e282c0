"""One question over many traces."""

import contextlib
import csv
import json
import os
import random
import signal
import subprocess
import sys
import time
import zipfile

import assay
import pyarrow.parquet
import pytest
from events import event, span

COUNTS = "select name, count(*) as calls from slice group by name order by name"


def write(folder, traces):
    folder.mkdir(exist_ok=True)
    for name, trace in traces.items():
        (folder / name).write_text(trace if isinstance(trace, str) else json.dumps(trace))
    return folder


def numbered(count):
    return {f"run-{number}.json": [span("work", 10 * call, 5) for call in range(number + 1)] for number in range(count)}


def test_rows_errors_and_caveats(tmp_path, monkeypatch):
    odd = {
        "run-3.json": "no trace",
        "run-4.json": [span("work", 0, 1), event("E", "lost", 5)],
        ".hidden": "",
        "run-5.json": [],
    }
    write(tmp_path / "runs", numbered(11) | odd)
    monkeypatch.chdir(tmp_path)
    fleet = assay.Fleet(["runs", "absent.json"], workers=2)
    result = fleet.query(COUNTS)
    calls = {number: number + 1 for number in range(11) if number != 5} | {3: None, 4: 1}
    assert [(row["trace"], row["calls"]) for row in result] == [
        *((f"runs/run-{number}.json", count) for number, count in calls.items()),
        ("absent.json", None),
    ]
    assert result.errors == {row["trace"]: row["error"] for row in result if row["error"]}
    assert list(result.errors) == ["runs/run-3.json", "absent.json"]
    assert [row["trace"] for row in result if row["caveat"]] == ["runs/run-4.json"]
    assert result.to_polars()["calls"].sum() == sum(filter(None, calls.values()))

    summary = fleet.summary()
    assert (summary.verdict, summary.verdicts) == ("fail", {"pass": 8, "fail": 1, "unmeasurable": 1})
    assert len(summary) == summary.traces == 12


def test_a_manifest_does_not_make_a_folder_one_trace(tmp_path):
    folder = write(tmp_path / "job", numbered(2) | {"manifest.json": {"ranks": 2}})
    assert [row["calls"] for row in assay.Fleet(folder, workers=1).query(COUNTS)] == [None, 1, 2]


def test_columns_that_differ_are_joined(tmp_path):
    traces = {"a": [span("select 1 as x, 2 as trace", 0, 1)], "b": [span("select 'text' as x, true as y", 0, 1)]}
    fleet = assay.Fleet(write(tmp_path / "runs", traces), workers=1)
    table = fleet.map(lambda trace: trace.query(trace.top().column("name")[0])).to_arrow()
    assert table.drop(["trace", "caveat", "error"]).to_pylist() == [
        {"x": "1", "trace_1": 2, "y": None},
        {"x": "text", "trace_1": None, "y": True},
    ]


def test_a_trace_that_kills_its_worker_is_blamed_alone(tmp_path):
    def ask(trace):
        if trace.top().column("count") == [4]:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace.top()

    result = assay.Fleet(write(tmp_path / "runs", numbered(14)), workers=2).map(ask)
    assert [row["count"] for row in result] == [1, 2, 3, None, *range(5, 15)]
    assert "died" in result.errors[str(tmp_path / "runs/run-3.json")]


def test_urls_are_read_through_fsspec(tmp_path):
    with zipfile.ZipFile(tmp_path / "night.zip", "w") as archive:
        for name, trace in numbered(3).items():
            archive.writestr(f"device/{name}", json.dumps(trace))
    result = assay.Fleet(f"zip://device/*.json::{tmp_path}/night.zip", workers=1).query(COUNTS)
    assert [(row["trace"], row["calls"]) for row in result] == [
        (f"zip://device/run-{number}.json::{tmp_path}/night.zip", number + 1) for number in range(3)
    ]


@pytest.mark.parametrize("straggler", [None, 5])
def test_the_outlier_and_in_what(tmp_path, straggler):
    rng = random.Random(1)

    def rank(number):
        lengths = {f"op {index}": 1000 * rng.gauss(1, 0.03) for index in range(20)}
        lengths["op 7"] *= 1.5 if number == straggler else 1
        named = [*lengths.items(), (f"step {100 + number}", 1000)]
        return [span(name, 2000 * index, round(length)) for index, (name, length) in enumerate(named)]

    folder = write(tmp_path / "job", {f"rank-{number}.json": rank(number) for number in range(8)})
    found = [
        (row["trace"], row["name"], round(row["excess_ns"], -5)) for row in assay.Fleet(folder, workers=1).outliers()
    ]
    assert found == ([(f"{folder}/rank-5.json", "op 7", 500_000)] if straggler else [])


def test_two_traces_have_no_outlier(tmp_path):
    assert assay.Fleet(write(tmp_path / "runs", numbered(2)), workers=1).outliers().verdict == "unmeasurable"


def test_the_command(tmp_path, environment):
    def run(*words):
        command = [sys.executable, "-m", "assay.fleet", *words, "--workers=1"]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    write(tmp_path / "runs", numbered(3) | {"sheet.json": [span("=1+1", 0, 1)], "bad.json": "?"})
    (tmp_path / "budgets.toml").write_text('[[budget]]\nname = "work"\ncount = 2')
    for traces, status in (("runs/run-[01].json", 0), ("runs", 1), ("runs/[bs]*", 3)):
        assert run("check", traces, "--budgets=budgets.toml").returncode == status

    names = [row["name"] for row in csv.DictReader(run("query", "runs", COUNTS, "--format=csv").stdout.splitlines())]
    assert names == ["", "work", "work", "work", "'=1+1"]
    assert "1 of 5 traces gave no answer" in run("summary", "runs", "-o", "all.parquet").stderr
    assert pyarrow.parquet.read_table(tmp_path / "all.parquet")["counts.slices"].to_pylist() == [None, 1, 2, 3, 1]
    assert run("summary", "runs", "-o", "runs/bad.json").returncode == 2


@contextlib.contextmanager
def dask_process(folder, environment, *words):
    command = [
        sys.executable,
        "-m",
        "dask",
        *words,
        "--host=127.0.0.1",
        "--no-dashboard",
        "--scheduler-file=where.json",
    ]
    command.append("--dashboard-address=127.0.0.1:0")
    environment = environment | {"DASK_TEMPORARY_DIRECTORY": str(folder)}
    with subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def test_dask_loses_a_worker_and_gives_the_local_result(tmp_path, environment):
    import distributed

    folder = write(tmp_path / "runs", numbered(40) | {"run-7.json": "no trace"})
    killed = tmp_path / "killed"

    def ask(trace):
        if trace.top().column("count") == [20] and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return trace.top()

    worker = "worker", "--nthreads=1", "--no-nanny"
    with (
        dask_process(tmp_path, environment, "scheduler", "--port=0"),
        dask_process(tmp_path, environment, *worker) as one,
        dask_process(tmp_path, environment, *worker) as other,
        distributed.Client(scheduler_file=str(tmp_path / "where.json"), timeout=120) as client,
    ):
        client.wait_for_workers(2, timeout=120)
        assay.Fleet(f"file://{folder}", scheduler=client.scheduler.address).map(ask).to_parquet(
            tmp_path / "all.parquet"
        )
        while one.poll() is None and other.poll() is None and killed.exists():
            time.sleep(0.01)
        assert {one.poll(), other.poll()} == {None, -signal.SIGKILL}

    local = assay.Fleet(f"file://{folder}", workers=2).top()
    assert (len(local), len(local.errors)) == (40, 1)
    assert pyarrow.parquet.read_table(tmp_path / "all.parquet") == local.to_arrow()
