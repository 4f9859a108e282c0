"""`assay record` switches the library on, and merges what it writes with perf's recording."""

import json
import shutil
import subprocess

import pytest


@pytest.fixture
def record(assay, programs):
    if not shutil.which("perf"):
        pytest.skip("perf is not installed")
    if subprocess.run(["perf", "stat", "-e", "cpu-clock:u", "true"], capture_output=True).returncode != 0:
        pytest.skip("the kernel does not permit perf")
    assay.environment["HOME"] = str(programs.folder.parent)  # For a build-id cache of the test's own.

    def run(*command):
        options = ["--format", "json", "--call-graph", "fp", "-e", "cpu-clock:u"]
        return json.loads(assay.run("record", *options, "--", *command, cwd=programs.folder).stdout)

    return run


def test_perfs_samples_fall_into_the_programs_zones(assay, programs, record):
    summary = record(programs.binaries / "capture_scenarios", "spin-and-sleep")
    assert programs.files() == ["perf.data", "perf.data.captures"]
    assert (summary["counts"]["slices"], summary["counts"]["processes"]) == (3, 1)
    assert [each["aligned_by"] for each in summary["inputs"]] == ["reference", "monotonic clock"]

    sql = """select z.name as zone, f.name from sample s left join slice z on z.id = s.slice_id
        join stack_profile_callsite c on c.id = s.callsite_id join stack_profile_frame f on f.id = c.frame_id
        where f.name like '%Spin' group by 1, 2 order by 1"""

    def zones_of_spin(*words):
        result = assay.run("query", *programs.files(), sql, "--format", "json", *words, cwd=programs.folder)
        return [row["zone"] for row in json.loads(result.stdout)["rows"]]

    assert zones_of_spin() == ["first", "second"]
    assert zones_of_spin("--offset", "1000s") == [None]


def test_each_program_has_a_capture_and_the_next_recording_replaces_them(programs, record):
    script = 'cd / && "$0" zone a && "$0" zone b'
    assert record("sh", "-c", script, programs.binaries / "capture_scenarios")["counts"]["slices"] == 2
    folder = programs.folder / "perf.data.captures"
    assert len(list(folder.iterdir())) == 2

    (folder / "notes.txt").write_text("the user's own")
    assert record("true")["counts"]["slices"] == 0
    assert [path.name for path in folder.iterdir()] == ["notes.txt"]
    (folder / "notes.txt").unlink()
    record("true")
    assert programs.files() == ["perf.data"]
