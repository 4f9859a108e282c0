"""Recordings that the real perf makes here, against what `perf report` says of them."""

import json
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

HEAVY, LIGHT = "main;shape::Heavy;shape::Work<3>", "main;shape::Light;shape::Work<1>"


def run(*words, **options):
    return subprocess.run(words, capture_output=True, check=True, timeout=120, **options)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    if not shutil.which("perf"):
        pytest.skip("perf is not installed")
    probe = subprocess.run(["perf", "stat", "-e", "cpu-clock:u", "true"], capture_output=True, text=True)
    if probe.returncode != 0:
        pytest.skip(f"the kernel does not permit perf: {' '.join(probe.stderr.split())[:200]}")
    for name in ("no-omit", "omit"):
        run(
            "g++",
            "-O2",
            "-g",
            f"-f{name}-frame-pointer",
            Path(__file__).with_name("known_shape.cc"),
            "-o",
            folder / name,
        )
    return folder


@pytest.fixture
def perf(assay, tmp_path):
    assay.environment["HOME"] = str(tmp_path)  # For a build-id cache of the test's own.

    def run_perf(command, *words, data="perf.data"):
        options = ["-o", data, "--user-callchains"] if command == "record" else ["-i", data]
        return run("perf", command, *options, *words, cwd=tmp_path, env=assay.environment).stdout

    return run_perf


def stacks(assay, path, *words):
    found = Counter()
    for row in assay.json("flame", path, "--weight", "count", *words)["rows"]:
        found[re.sub(r"^.*;main\b", "main", row["stack"])] += row["self_weight"]
    return found


@pytest.mark.parametrize(
    ("program", "options"),
    [
        ("no-omit", ["-g"]),
        ("no-omit", ["-g", "--threads"]),
        ("omit", ["--call-graph", "dwarf"]),
        ("omit", ["--call-graph", "dwarf", "-z"]),
    ],
)
def test_a_program_of_known_shape(assay, built, perf, tmp_path, program, options):
    perf("record", "-e", "cpu-clock:u", "-c", "1000000", *options, built / program)
    path = tmp_path / "perf.data"
    report = perf("report", "--stdio", "--no-children", "--no-inline", "-g", "none", "-F", "sample,sym", "-d", program)
    theirs = {name.strip(): int(count) for count, name in re.findall(r"^ +(\d+) +\[\.\] (.*)$", report.decode(), re.M)}
    ours = {row["name"]: row["samples"] for row in assay.json("samples", path)["rows"] if row["binary"] == program}
    work = ["shape::Work<3>", "shape::Work<1>"]
    assert [ours[name] for name in work] == [theirs[name] for name in work]
    assert sum(ours.values()) == sum(theirs.values())
    assert ours[work[0]] > ours[work[1]] > 0

    physical, inlined = stacks(assay, path, "--no-inline"), stacks(assay, path)
    assert inlined == stacks(assay, path, "--threads", "1") == stacks(assay, path, "--threads", "5")
    # A sample can fall within a function's first instructions, before it has a frame or reaches the inlined loop.
    for stack, name in zip((HEAVY, LIGHT), work, strict=True):
        assert ours[name] - 2 <= inlined[stack + ";shape::Spin"] <= physical[stack] <= ours[name]
    assert assay.json("top", path, "--inline")["rows"][0]["name"] == "shape::Spin"
    assert assay.json("top", path)["rows"][0]["name"] == work[0]


def test_a_pipe_straight_from_perf(assay, built, perf):
    stream = perf("record", "-g", "-e", "cpu-clock:u", built / "no-omit", data="-")
    assert HEAVY in assay.run("flame", "-", "--folded", input=stream).stdout


def test_a_separate_debug_file_and_a_rebuild(assay, built, perf, tmp_path):
    program, path = tmp_path / "app", tmp_path / "perf.data"
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", built / "no-omit", tmp_path / "app.symbols")
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={tmp_path / 'app.symbols'}", built / "no-omit", program)
    perf("record", "-g", "-e", "cpu-clock:u", "--no-buildid-cache", program)
    assert stacks(assay, path)[HEAVY + ";shape::Spin"] > 0
    (tmp_path / "app.symbols").unlink()
    assert assay.json("samples", path)["rows"][0]["name"] == "[app]"
    shutil.copy(built / "omit", program)
    assert assay.json("samples", path)["rows"][0]["name"] == "[app]"
    assert "mismatched_binary" in assay.judge(path)[1]


def test_a_stack_that_outgrows_its_copy_is_reported(assay, built, perf, tmp_path):
    perf("record", "-e", "cpu-clock:u", "--call-graph", "dwarf,64", built / "omit")
    assert "at the end of the copied stack" in assay.run("flame", tmp_path / "perf.data", "--folded").stderr
    assert stacks(assay, tmp_path / "perf.data", "--no-inline").most_common(1)[0][0] == "shape::Work<3>"


@pytest.mark.usefixtures("perf")
def test_record_runs_the_command_and_summarises(assay, built, tmp_path):
    script = f'echo "said $1"; {built / "omit"}; exit 3'
    result = assay.run("record", "--format", "json", "--", "sh", "-c", script, "sh", "[a,b] -x", cwd=tmp_path)
    summary = json.loads(result.stdout)
    assert summary["hottest_functions"][0]["name"] == "shape::Work<3>"
    assert summary["sched_slices"] > 0
    assert "said [a,b] -x" in result.stderr
    assert "exited with status 3" in result.stderr
    assert stacks(assay, tmp_path / "perf.data", "--no-inline").most_common(1)[0][0] == HEAVY

    kept = (tmp_path / "perf.data").read_bytes()
    assert "recorded nothing" in assay.error("record", "--", "no-such-program", cwd=tmp_path)
    assert [path.read_bytes() for path in tmp_path.glob("perf.data*")] == [kept]


def test_record_says_what_is_needed(assay, tmp_path):
    message = assay.error("record", "--", "true", cwd=tmp_path, env=assay.environment | {"PATH": str(tmp_path)})
    assert "apt install linux-perf" in message or "perf_event_paranoid" in message
    assert "after --" in assay.error("record", "true", cwd=tmp_path)
    assert list(tmp_path.iterdir()) == []
