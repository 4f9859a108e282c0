"""Starting, ending, forking, and files that fail."""

import contextlib
import errno
import os
import shutil
import subprocess
import time

import pytest
from captured import Captured


@contextlib.contextmanager
def waiting_program(programs):
    """It has begun its zone 'waiting', and ends with the block."""
    command = [programs.binaries / "capture_scenarios", "wait-for-input"]
    with subprocess.Popen(
        command, env=programs.environment(), stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        assert int(process.stdout.readline()) == process.pid
        yield process


def zones_by_file(programs):
    return {name: Captured(programs.folder / name).zones() for name in programs.files()}


def test_it_is_off_unless_asked_for(programs):
    programs.scenario("zone", "a", ASSAY_CAPTURE="")
    assert programs.files() == []
    programs.scenario("zone", "a")
    assert programs.files() == ["run.pftrace"]


def test_a_second_run_replaces_the_file(programs):
    programs.scenario("numbered-zones", 100)
    programs.scenario("zone", "second")
    assert zones_by_file(programs) == {"run.pftrace": ["second"]}


def test_it_covers_static_constructors_and_destructors(programs):
    programs.scenario("zone", "a", MARK_STATICS=1)
    assert [log.event[0].message for log in Captured(programs.trace).all("log")] == ["constructed", "destroyed"]


@pytest.mark.parametrize("is_killed", [True, False])
def test_a_killed_program_leaves_its_events_and_says_that_the_rest_is_missing(assay, programs, is_killed):
    with waiting_program(programs) as process:
        deadline = time.monotonic() + 60
        while b"waiting" not in programs.trace.read_bytes() and time.monotonic() < deadline:
            time.sleep(0.005)
        if is_killed:
            process.kill()
            process.wait()
    assert Captured(programs.trace).zones() == ["finished", "waiting"]
    expected = ("fail", {"producer_loss": 1, "unclosed_slice": 1}) if is_killed else ("pass", {})
    assert assay.judge(programs.trace) == expected


def test_a_forked_child_records_nothing(assay, programs):
    _, status = programs.scenario("fork", "exit", ASSAY_CAPTURE_SAMPLE_HZ=1)
    assert (status, zones_by_file(programs)) == (0, {"run.pftrace": ["parent before", "parent after"]})
    assert assay.judge(programs.trace) == ("pass", {})


def test_a_forked_child_may_start_a_capture_but_not_in_its_parents_file(programs):
    parent = {"run.pftrace": ["parent before", "parent after"]}
    programs.scenario("fork", "start", "run.pftrace")
    assert zones_by_file(programs) == parent
    programs.scenario("fork", "start", "own")
    assert zones_by_file(programs) == parent | {"own": ["child"]}


def test_a_child_program_gets_a_file_of_its_own(programs):
    child, _ = programs.scenario("fork", "exec")
    expected = {"run.pftrace": ["parent before", "parent after"], f"run.{child}.pftrace": ["child"]}
    assert zones_by_file(programs) == expected


def test_and_does_so_after_the_first_capture_has_ended(programs):
    [pid] = programs.scenario("stop-then-exec")
    assert zones_by_file(programs) == {"run.pftrace": ["first program"], f"run.{pid}.pftrace": ["second program"]}


def test_an_unrelated_program_leaves_a_running_capture_alone(programs):
    with waiting_program(programs):
        assert programs.scenario("start-at", programs.trace, ASSAY_CAPTURE="") == [errno.EBUSY, 0]
        programs.scenario("zone", "other")
    zones = zones_by_file(programs)
    assert zones.pop("run.pftrace") == ["finished", "waiting"]
    assert list(zones.values()) == [["other"]]


def test_in_a_folder_each_program_has_a_file(programs):
    [pid] = programs.scenario("stop-then-exec", ASSAY_CAPTURE=programs.folder)
    expected = {f"capture_scenarios.{pid}.pftrace": ["first program"], f"child.{pid}.pftrace": ["second program"]}
    assert zones_by_file(programs) == expected


def test_a_file_that_has_the_processs_number_already_is_kept(programs):
    script = 'echo old > "capture_scenarios.$$.pftrace"; echo $$; exec "$@"'
    [pid] = programs.scenario("zone", "new", prefix=["sh", "-c", script, "sh"], ASSAY_CAPTURE=".")
    assert (programs.folder / f"capture_scenarios.{pid}.pftrace").read_text() == "old\n"
    assert Captured(programs.folder / f"capture_scenarios.{pid}-2.pftrace").zones() == ["new"]


@pytest.mark.parametrize(("path", "error"), [("no/folder", errno.ENOENT), ("/dev/full", errno.ENOSPC), ("good", 0)])
def test_starting_gives_the_error(programs, path, error):
    assert programs.scenario("start-at", path, ASSAY_CAPTURE="") == [error, int(error == 0)]


def test_a_bad_environment_is_reported_and_the_program_runs(programs):
    warning = "assay capture: cannot start no/folder: No such file or directory\n"
    assert programs.scenario("start-at", "own", ASSAY_CAPTURE="no/folder", warning=warning) == [0, 1]
    warning = "assay capture: ignoring ASSAY_CAPTURE_SAMPLE_HZ: Invalid argument\n"
    programs.scenario("zone", "a", ASSAY_CAPTURE_SAMPLE_HZ="1k", warning=warning)
    assert Captured(programs.trace).zones() == ["a"]


def check_stopped_writing(assay, programs, error, path, prefix):
    warning = f"assay capture: stopped writing {path}: {os.strerror(error)}\n"
    batches, *results = programs.scenario("write-batches", 100, prefix=prefix, warning=warning, ASSAY_CAPTURE=path)
    assert results == [error, 0, error]
    captured = Captured(programs.trace)
    assert 0 < batches == len(captured.zones()) // 100
    assert "producer_loss" in assay.judge(programs.trace)[1]
    [(start, length)] = assay.rows(programs.trace, "select ts, dur from loss")
    assert length is None
    assert start > captured.events[0].ts


def test_a_limit_on_the_files_size(assay, programs):
    check_stopped_writing(assay, programs, errno.EFBIG, "run.pftrace", ["prlimit", "--fsize=50000"])


def test_a_full_disk(assay, programs):
    (programs.folder / "disk").mkdir()
    mount = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    script = "mount -t tmpfs -o size=64k none disk"
    if not shutil.which("unshare") or subprocess.run([*mount, script], cwd=programs.folder).returncode != 0:
        pytest.skip("the kernel does not permit a private file system")
    prefix = [*mount, script + ' && "$@" && cp disk/run.pftrace .', "sh"]
    check_stopped_writing(assay, programs, errno.ENOSPC, "disk/run.pftrace", prefix)


def test_with_room_every_batch_is_written(assay, programs):
    assert programs.scenario("write-batches", 100) == [100, 0, 1, 0]
    assert len(Captured(programs.trace).zones()) == 10_001
    assert assay.judge(programs.trace) == ("pass", {})


def test_a_pipe(assay, programs):
    os.mkfifo(programs.folder / "pipe")
    prefix = ["sh", "-c", 'cat pipe > run.pftrace & "$@" && wait', "sh"]
    assert programs.scenario("write-batches", 3, prefix=prefix, ASSAY_CAPTURE="pipe") == [3, 0, 1, 0]
    assert assay.judge(programs.trace) == ("pass", {})

    prefix = ["sh", "-c", 'head -c 5000 pipe > run.pftrace & "$@"', "sh"]
    warning = "assay capture: stopped writing pipe: Broken pipe\n"
    assert (
        programs.scenario("write-batches", 10**6, prefix=prefix, warning=warning, ASSAY_CAPTURE="pipe")[1]
        == errno.EPIPE
    )


def test_it_does_not_write_to_a_descriptor_that_the_program_has_reused(programs):
    warning = f"assay capture: stopped writing {programs.trace}: Bad file descriptor\n"
    assert programs.scenario("reuse-descriptors", "own", warning=warning) == [errno.EBADF, 3]
    assert (programs.folder / "own").read_text() == "own"


def test_the_writer_does_not_keep_a_process_alive(assay, programs):
    programs.scenario("end-main-thread")
    assert Captured(programs.trace).zones() == ["main"]
    assert assay.judge(programs.trace) == ("pass", {})


def test_a_library_that_holds_it_can_be_unloaded(assay, programs):
    assert programs.run("capture_plugin_host", programs.binaries / "libcapture_plugin.so") == [1]
    assert Captured(programs.trace).zones() == ["in the plugin"]
    assert assay.judge(programs.trace) == ("pass", {})


def test_a_program_and_its_shared_library_make_one_capture(programs):
    programs.run("capture_two_copies")
    assert zones_by_file(programs) == {"run.pftrace": ["in the program", "in the plugin"]}


def test_a_child_leaves_its_parents_pipe_alone(programs):
    os.mkfifo(programs.folder / "pipe")
    prefix = ["sh", "-c", 'cat pipe > run.pftrace & "$@" && wait', "sh"]
    programs.scenario("fork", "exec", prefix=prefix, ASSAY_CAPTURE="pipe")
    assert programs.files() == ["pipe", "run.pftrace"]
    assert Captured(programs.trace).zones() == ["parent before", "parent after"]


def test_what_is_printed_to_a_closed_stream_does_not_reach_the_trace(assay, programs):
    programs.scenario("timed-zones", prefix=["sh", "-c", 'exec "$@" >&-', "sh"])
    assert assay.judge(programs.trace) == ("pass", {})
