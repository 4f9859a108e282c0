"""What goes wrong around a run. tests/unit has inputs that change while they are read."""

import json
import os
import signal
import subprocess

import pytest
from events import span

TRACE = [span(f"name {number}", number, 1) for number in range(9000)]


def start(assay, *words):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    # A job in the background inherits SIGINT as ignored.
    return subprocess.Popen(["env", "--default-signal", assay.binary, *words], env=assay.environment, **pipes)


@pytest.mark.parametrize("words", [["log"], ["convert", "--to=json"]])
def test_a_closed_pipe_ends_it_in_silence(assay, words):
    with start(assay, *words, assay.file(TRACE)) as process:
        process.stdout.read(1)
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == -signal.SIGPIPE


@pytest.mark.parametrize("name", ["out.assay", "out.json"])
def test_an_interrupt_leaves_nothing(assay, tmp_path, name):
    with start(assay, "convert", "-", "-o", tmp_path / name) as process:
        process.stdin.write(json.dumps(TRACE).encode())
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=100) == -signal.SIGINT
    assert os.listdir(tmp_path) == []


def test_running_out_of_memory_names_the_limit(assay):
    if "debug" in assay.binary.parts:
        pytest.skip("ASan cannot run under a limit")
    script = 'yes \'{"ph":"i","ts":1}\' | (ulimit -v 400000; exec "$0" - --threads 2)'
    result = subprocess.run(["bash", "-c", script, assay.binary], capture_output=True, text=True, timeout=100)
    assert (result.returncode, result.stderr) == (2, "assay: out of memory: the limit is 410 MB (ulimit -v)\n")


def test_no_library_is_loaded_from_the_current_folder(assay, tmp_path):
    (tmp_path / "libz.so.1").write_text("A download that came with the trace.")
    assert "PASS" in assay.text("verify", TRACE, cwd=tmp_path)
    assay.environment["LD_LIBRARY_PATH"] = "."
    assert "libz.so.1" in assay.run("--version", cwd=tmp_path, status=(127,)).stderr
