"""Folded stacks and the text of `perf script`."""

import shutil
import subprocess

import pytest

FOLDED = "main;a b (x.py:1) 2\nmain;a b (x.py:1);c\\x3bd 9223372036854775807\nmain;ab 3\n"

SCRIPT = """# ========
# perf version : 6.1.0
# ========
#
Web Content 2  10/11 [003]  5.000001:     250000 cpu-clock:u:
\tffffffff81000010 [unknown] ([kernel.kallsyms])
\t            1a16 std::max<int>+0x6 (inlined)
\t            1a16 ns::F::operator()(int) const+0x6 (/opt/my app (deleted))
\t           27304 start_impl+0x84 (inlined)
\t               0 [unknown] ([unknown])

dd  12/12 [000]  5.000251:     250000 cpu-clock:u:
\t            9a00 memcpy@@GLIBC_2.14+0x10 (/lib/libc.so.6)
\t            7000 [unknown] (/lib/libz.so.1)
\t            6000 _Z4mainv (/bin/dd)
"""
SCRIPT_STACKS = "main;[libz.so.1];memcpy 250000\nstart_impl;ns::F::operator();std::max<int>;[kernel] 250000\n"


def folded(assay, text, *words):
    return assay.text("flame", text, "--folded", *words)


@pytest.mark.parametrize(("text", "stacks"), [(FOLDED, FOLDED), (SCRIPT, SCRIPT_STACKS)], ids=["folded", "script"])
def test_how_a_file_was_saved_does_not_matter(assay, text, stacks):
    assert folded(assay, text) == stacks
    assert folded(assay, "\ufeff" + text.replace("\n", "\r\n\r\n").rstrip(), "--chunk-bytes", "7") == stacks


def test_folded_lines_in_their_forms(assay):
    text = "# by a profiler, version 3\nb;a\t1\na;b;   2\n#c;a 1e1\nb;a 4\n 6\n"
    assert folded(assay, text, "--weight", "count") == "#c;a 10\n(unnamed) 6\na;b 2\nb;a 5\n"
    assert assay.rows(FOLDED, "select name from stack_profile_frame where name like 'c%'") == [("c;d",)]


def test_a_profile_without_callers_reads_back(assay):
    assert folded(assay, "operator new 3\nread 12\n") == "operator new 3\nread 12\n"


def test_fractions_are_kept_exactly(assay):
    report = assay.json("top", "a;b 0.0004\na;c 2\n")
    assert report["unit"] == "millionths"
    assert [row["total_weight"] for row in report["rows"]] == [2_000_000, 400, 2_000_400]
    assert assay.judge("a;b 0.5\na;c 9000000000000000000\n") == ("fail", {"bad_sample": 1})


def test_a_damaged_folded_line_is_placed_and_passed(assay):
    text = "a;b 1\na\0c 7\na;d 2\na;e 99999999999999999999\na;f 3\na;"
    report = assay.verify(text)
    assert [(each["code"], each["count"], each["offset"]) for each in report["findings"]] == [
        ("malformed", 2, 6),
        ("bad_sample", 1, 18),
    ]
    assert folded(assay, text) == "a;b 1\na;d 2\na;f 3\n"


@pytest.mark.parametrize(
    "text",
    [
        "# Title\n\nSome prose; it is version 2\n",
        "2024-01-01 12:00:00 started;workers 4\n2024-01-01 12:00:01 served;requests 17\n",
        "step 1\nstep 2\n",
        "all: app\n\tcc -o app app.c\n",
        "int main() {\n  for (;;) sleep(1);\n}\n",
    ],
)
def test_ordinary_text_is_no_profile(assay, text):
    assert "not in a known trace format" in assay.error("summary", assay.file(text))


SAMPLE = """select comm, pid, tid, cpu, ts, weight, event, f.name from sample
            left join thread using (utid) left join process using (upid)
            join stack_profile_callsite c on c.id = callsite_id join stack_profile_frame f on f.id = frame_id"""


@pytest.mark.parametrize(
    ("header", "fields"),
    [
        (
            "my worker 2 18 7.000000001:         50 cycles:",
            ("my worker 2", None, 18, None, 7_000_000_001, 50, "cycles"),
        ),
        (
            "tmux: server  17/18    [002] K     7.000001: cycles:",
            ("tmux: server", 17, 18, 2, 7_000_001_000, 1, "cycles"),
        ),
        (
            "my worker 2    18         50 cpu/event=0x3c/u:",
            ("my worker 2", None, 18, None, None, 50, "cpu/event=0x3c/u"),
        ),
        ("my worker 2 cycles:", ("my worker 2", None, None, None, None, 1, "cycles")),
        ("my worker 2    18", ("my worker 2", None, 18, None, None, 1, "samples")),
        (":18    18 [002]     7.000001:         50", (None, None, 18, 2, 7_000_001_000, 50, "samples")),
    ],
)
def test_headers_with_and_without_call_graphs(assay, header, fields):
    frame = f"{0x4005D6:16x} main+0x16 (/bin/app)"
    assert assay.rows(f"{header} \n\t{frame}\n\n", SAMPLE) == [(*fields, "main")]
    assert assay.rows(f"   {header}  {frame}\n", SAMPLE) == [(*fields, "main")]


def test_source_lines_and_inlined_frames(assay):
    text = """app 1 1.000000: 1 cycles:
\t            1a16 inner+0x6
  a.h:61 (inlined)
\t            1a16 outer+0x6 (/bin/app)
  a.c:9
\t            2000 main+0x6 (/bin/app)
  app[2000]
"""
    sql = """select f.name, line, is_inlined, m.name from stack_profile_callsite
             join stack_profile_frame f on f.id = frame_id join stack_profile_mapping m on m.id = mapping
             order by depth"""
    frames = [("main", None, False, "/bin/app"), ("outer", 9, False, "/bin/app"), ("inner", 61, True, "/bin/app")]
    assert assay.rows(text, sql) == frames
    assert folded(assay, SCRIPT, "--no-inline", "--thread", "11") == "start_impl;ns::F::operator();[kernel] 250000\n"


def test_tracepoints_keep_their_fields(assay):
    text = """\
   app 1 [000] 1.000000: sched:sched_switch: prev_comm=my app prev_pid=1 prev_state=R+ ==> next_comm=x next_pid=22
   app 1 [000] 2.000000: syscalls:sys_enter_write: fd: 0x00000001, count: 0x00000010
"""
    assert assay.rows(text, "select key, coalesce(string_value, int_value::text) from args where key != 'trace'") == [
        ("prev_comm", "my app"),
        ("prev_pid", "1"),
        ("prev_state", "R+"),
        ("next_comm", "x"),
        ("next_pid", "22"),
        ("fd", "1"),
        ("count", "16"),
    ]


def test_losses_reach_the_ledger(assay):
    text = f"""{SCRIPT}
dd  12/12 [000]  5.000300: PERF_RECORD_NAMESPACES 12/12 - nr_namespaces: 7
\t\t[0/net: 4/0xf0000000, 1/uts: 4/0xeffffffe]
dd  12/12 [000]  5.100000: PERF_RECORD_LOST lost 133
PERF_RECORD_FINISHED_ROUND
"""
    report = assay.verify(text)
    assert report["ledger"]["records"] == {"read": 5, "imported": 3, "skipped": 2, "rejected": 0, "lost": 133}
    assert (report["verdict"], report["ledger"]["bytes"]["damaged"]) == ("fail", 0)
    assert assay.rows(text, "select ts, dur, cpu, records from loss") == [(5_000_300_000, 99_700_000, 0, 133)]


@pytest.mark.parametrize(
    ("text", "place", "stacks"),
    [
        (
            SCRIPT.replace("5.000251", "5.0?"),
            f"at byte {SCRIPT.index('dd  12')}, line 12",
            SCRIPT_STACKS.split("\n", 1)[1],
        ),
        (SCRIPT + "dd  12/12 [000]  5.000501:     25", f"at byte {len(SCRIPT)}, line 16", SCRIPT_STACKS),
        (SCRIPT[:-15], "line 15", SCRIPT_STACKS.replace("main;", "(missing frames);")),
        (SCRIPT.replace("7000", "7?00"), "line 14", SCRIPT_STACKS.replace("[libz.so.1]", "(missing frames)")),
        (SCRIPT.replace("libz", "\0"), "line 14", SCRIPT_STACKS.replace("main;[libz.so.1]", "(missing frames)")),
    ],
    ids=["a damaged header", "a cut header", "a cut frame", "a damaged frame", "a hole"],
)
def test_damage_to_a_script_is_local(assay, text, place, stacks):
    result = assay.run("flame", assay.file(text), "--folded")
    assert result.stdout == stacks
    assert place in result.stderr


C_PROGRAM = """
volatile long sum;
__attribute__((noinline)) void leaf(void) { for (long i = 0; i < 30000000; ++i) sum += i; }
__attribute__((noinline)) void middle(void) { leaf(); sum++; }
int main(void) { middle(); leaf(); return 0; }
"""


@pytest.mark.skipif(not shutil.which("perf"), reason="perf is not installed")
def test_a_recording_and_its_text_give_the_same_stacks(assay, tmp_path):
    subprocess.run(["cc", "-O0", "-x", "c", "-", "-o", "app"], input=C_PROGRAM.encode(), cwd=tmp_path, check=True)
    if subprocess.run(["perf", "record", "-qN", "-e", "cpu-clock:u", "-g", "./app"], cwd=tmp_path).returncode != 0:
        pytest.skip("the kernel does not permit perf to record")
    text = subprocess.check_output(["perf", "script", "--header", "--show-mmap-events", "-i", tmp_path / "perf.data"])
    words = ("--no-inline", "--name", "main")
    stacks = folded(assay, tmp_path / "perf.data", *words)
    assert "main;middle;leaf " in stacks
    assert folded(assay, text, *words) == stacks
