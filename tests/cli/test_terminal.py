"""What only happens on a terminal: colour, progress and the SQL shell."""

import contextlib
import json
import os
import pty
import select
import signal
import subprocess
import termios
import time
import tty

import pytest
from events import span

TRACE = [span("work", 0, 1)]


class Terminal:
    def __init__(self, assay, *words, stdin=None, **environment):
        self.ours, theirs = pty.openpty()
        self.process = subprocess.Popen(
            [assay.binary, *words],
            stdin=stdin or theirs,
            stdout=theirs,
            stderr=theirs,
            env=assay.environment | {"TERM": "xterm"} | environment,
        )
        os.close(theirs)
        self.unread = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.ours)

    def poll(self, seconds):
        """Whether anything more was shown."""
        with contextlib.suppress(OSError):
            if select.select([self.ours], [], [], seconds)[0]:
                self.unread += os.read(self.ours, 65536)
                return True
        return False

    def expect(self, text):
        """What was shown before the text."""
        while text.encode() not in self.unread:
            assert self.poll(60), self.unread
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.unread
            self.poll(0.01)

    def type(self, keys):
        self.expect("> ")
        # The editor shows its prompt before it takes over the keyboard.
        self.wait_until(lambda: not termios.tcgetattr(self.ours)[tty.LFLAG] & termios.ICANON)
        os.write(self.ours, keys.encode())


@pytest.mark.parametrize(
    ("environment", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_colour(assay, environment, coloured):
    with Terminal(assay, assay.file(TRACE), **environment) as terminal:
        assert ("\x1b[" in terminal.expect("Next")) == coloured


def test_a_slow_load_shows_progress(assay):
    with Terminal(assay, "-", "--chunk-bytes", "1000", stdin=subprocess.PIPE) as terminal:
        pipe = terminal.process.stdin
        for _ in range(600):
            pipe.write((json.dumps(TRACE[0]) + "\n").encode() * 100)
            pipe.flush()
            if terminal.poll(0.1):
                break
        pipe.close()
        assert "Reading" in terminal.expect("PASS")


def test_an_svg_is_not_poured_into_a_terminal(assay):
    with Terminal(assay, "flame", assay.file(TRACE)) as terminal:
        terminal.expect("-o flame.svg")
        assert terminal.process.wait(60) == 2


def test_the_shell_survives_errors_and_interrupts_and_remembers(assay, tmp_path):
    with Terminal(assay, "query", assay.file(TRACE), XDG_STATE_HOME=tmp_path) as shell:
        shell.type(".schema slice\n")
        shell.expect("self_dur")
        shell.type("select nothing;\n")
        shell.expect("Error")
        # The slow statement opens a pipe as it starts, so the test knows when there is something to interrupt.
        os.mkfifo(tmp_path / "pipe")
        shell.type(f"copy (from range(1e15::bigint)) to '{tmp_path}/pipe' (format csv, use_tmp_file false);\n")
        with open(tmp_path / "pipe", "rb") as pipe:
            pipe.read(1)
            shell.process.send_signal(signal.SIGINT)
            pipe.read()
        shell.expect("Interrupted")
        shell.type("select upper(name) || ';'\n")
        shell.type("from slice;\n")
        shell.expect("WORK;")
        shell.type("\x04")
        assert shell.process.wait(60) == 0
    with Terminal(assay, "query", assay.file(TRACE), XDG_STATE_HOME=tmp_path) as shell:
        shell.type("\x1b[A\n")
        shell.expect("WORK;")
