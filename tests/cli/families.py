"""A small trace of each family. Together they fill every table of the model."""

from apitrace_data import Capture as GlCapture
from apitrace_data import Pointer
from events import event, meta, span
from katra_data import FENCE_WAIT, FILE_READ, Capture
from perf_data import Recording, spe_record, spe_recording
from recorder_data import Psf
from simulated import simulate
from training import random_training

FTRACE = """# tracer: nop
 <idle>-0 [000] d..2 10.000100: sched_wakeup: comm=app pid=7 prio=120 target_cpu=000
 <idle>-0 [000] d..2 10.000200: sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 prev_state=R ==> \
next_comm=app next_pid=7 next_prio=120
 app-7 [000] ...1 10.000300: tracing_mark_write: B|7|load
 app-7 [000] ...1 10.000350: cpu_frequency: state=1200000 cpu_id=0
 app-7 [000] ...1 10.000400: tracing_mark_write: E|7
 app-7 [000] d..2 10.000500: sched_switch: prev_comm=app prev_pid=7 prev_prio=120 prev_state=S ==> \
next_comm=swapper/0 next_pid=0 next_prio=120
CPU:0 [LOST 3 EVENTS]
 <idle>-0 [000] d..2 10.000600: cpu_idle: state=1 cpu_id=0
"""


def browser():
    arguments = {"n": 2**63 + 1, "real": 0.1, "text": "é'\"", "none": None, "list": [True, {"deep": -1}]}
    return [
        meta("process_name", name="Browser"),
        meta("process_labels", labels="tab"),
        meta("thread_name", name="Main"),
        span("outer", 0, 100, args=arguments, tts=5, tdur=50),
        span("inner", 10, 20, cat="c"),
        span("crossing", 90, 30),
        span("other", 50, 10, pid="gpu", tid="stream"),
        event("B", "open", 70, tid=2),
        event("s", "link", 15, id=1),
        event("f", "link", 55, id=1, pid="gpu", tid="stream", bp="e"),
        event("S", "request", 5, id=2),
        event("T", "request", 25, id=2, args={"step": "wait"}),
        event("F", "request", 45, id=2),
        event("C", "memory", 30, args={"used": 2**53 + 1, "share": 0.25}),
        event("?", "unknown", 40),
    ]


def profile():
    recording = Recording()
    recording.name("app", pid=40, tid=40)
    recording.map("/absent/app", 0x1000, 0x1000, pid=40)
    for ts in range(1000, 9000, 1000):
        recording.sample(ts, 0x1010, 0x1020 + ts % 3000, pid=40, tid=40)
    recording.name("renamed", 5500, pid=40, tid=40)
    return recording.file()


def hardware():
    recording, data = spe_recording(), spe_record(100, 0x1000) + spe_record(200, 0x1004, latency=70)
    recording.announce(300, 0, len(data))
    recording.payload(0, data)
    return recording.file()


def causal():
    capture = Capture()
    capture.marker("level", 0)
    capture.span(FENCE_WAIT, 40, 90, tid=2, causes=[capture.span(FILE_READ, 10, 30)])
    return capture.file()


def gl_capture():
    gl = GlCapture()
    gl.make_current(0x10)
    gl.program(1, "void main() {}", "out vec4 colour;", tint=0)
    gl.glUseProgram(program=1)
    for red in (0.25, 0.5):
        gl.glUniform1f(location=0, v0=red)
        gl.draw()
        gl.glXSwapBuffers(dpy=Pointer(1), drawable=2)
    return gl


def marks():
    return [event("i", "draw", 5, cat="assay", args={"vertices": 3}), event("i", "frame", 9, cat="assay")]


FAMILIES = {
    "gl.trace": lambda: gl_capture().file(),
    "marks.json": marks,
    "browser.json": browser,
    "training.json": lambda: random_training(1, 30).trace(),
    "perf.data": profile,
    "spe.data": hardware,
    "game.katra": causal,
    "controller.psf": lambda: Psf().stream(simulate(1, 500).events),
    "ftrace.txt": lambda: FTRACE,
    "stacks.folded": lambda: "main;work 3\nmain 1\n",
}
