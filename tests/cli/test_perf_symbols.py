"""Names for addresses: from the right file at the right moment, or not at all."""

import gzip
import os
import platform

import pytest
from perf_data import BRANCHES, KERNEL, NONE, USER_MARKER, Event, Recording
from programs import CODE, elf, install

ONE, TWO = b"\1" * 20, b"\2" * 16
RED = elf({"red": 16, "red_caller": 16, "": 16, "_ZN5paint3mixIiEEvT_": 16}, ONE)
BLUE = elf({"blue": 64}, TWO)
AT = 0x7000_0000
TEXT = 0xFFFF_FFFF_8100_0000


@pytest.fixture
def root(tmp_path):
    install(tmp_path / "root", "/lib/red.so", RED)
    install(tmp_path / "root", "/lib/blue.so", BLUE)
    return tmp_path / "root"


def with_red(*events):
    recording = Recording(*events)
    recording.build_id("/lib/red.so", ONE)
    recording.build_id("/lib/blue.so", TWO)
    recording.map("/lib/red.so", AT, 64, offset=CODE)
    return recording


def folded(assay, recording, *words):
    return assay.text("flame", recording.file(), "--folded", "--weight", "count", *words).splitlines()


def in_order(assay, recording, root):
    sql = """select frame.name from sample join stack_profile_callsite site on site.id = callsite_id
             join stack_profile_frame frame on frame.id = frame_id order by sample.id"""
    return [row["name"] for row in assay.json("query", recording.file(), sql, "--symfs", root)["rows"]]


def findings(assay, recording, *words):
    return {each["code"]: each["message"] for each in assay.verify(recording.file(), *words)["findings"]}


def test_callers_gaps_and_demangling(assay, root):
    recording = with_red()
    recording.sample(1, AT, AT + 32)  # The call is the last instruction of its function.
    recording.sample(2, AT + 32, 0x1234)
    recording.sample(3, AT + 48)
    assert folded(assay, recording, "--symfs", root) == [
        "[unknown];[red.so] 1",
        "paint::mix<int> 1",
        "red_caller;red 1",
    ]


def test_a_later_map_replaces_only_what_it_overlaps(assay, root):
    recording = with_red()
    for ts in (30, 10):
        for address in (AT, AT + 8, AT + 16):
            recording.sample(ts, address)
    recording.map("/lib/blue.so", AT + 8, 8, 20, offset=CODE)
    assert in_order(assay, recording, root) == ["red", "red", "red_caller", "red", "blue", "red_caller"]


def test_forks_inherit_and_execs_forget_and_ids_are_reused(assay, root):
    recording = with_red()
    recording.name("parent")
    recording.fork(10, 2, 2)
    recording.map("/lib/blue.so", AT, 64, 15, offset=CODE)
    recording.name("child", 30, pid=2, tid=2, is_exec=True)
    recording.exit(50, 2, 2)
    recording.fork(60, 2, 2)
    for ts in (20, 40, 70):
        recording.sample(ts, AT, pid=2, tid=2)
    assert in_order(assay, recording, root) == ["red", "[unknown]", "blue"]
    sql = "select comm, name, start_ts, end_ts from sample join thread using (utid) order by ts"
    assert assay.rows(recording.file(), sql) == [
        ("parent", "child", 10, 50),
        ("child", "child", 10, 50),
        ("parent", "parent", 60, None),
    ]


def test_without_times_the_order_of_the_file_holds(assay, root):
    recording = with_red(Event(fields=3))
    recording.sample(0, AT)
    recording.map("/lib/blue.so", AT, 64, offset=CODE)
    recording.sample(0, AT)
    assert in_order(assay, recording, root) == ["red", "blue"]


def test_branch_records_as_a_call_stack(assay, root):
    recording = with_red(Event(fields=Event.fields | BRANCHES, branch_type=1 << 11))
    recording.sample(1, AT, 0xBAD, rest=recording.words([1, AT + 16, AT, 0]))
    assert folded(assay, recording, "--symfs", root) == ["red_caller;red 1"]


def three_samples():
    recording = with_red()
    recording.map("/lib/blue.so", AT + 64, 64, offset=CODE)
    recording.sample(1, AT, AT + 20)
    recording.sample(2, AT)
    recording.sample(3, AT + 64, AT + 20)
    return recording


@pytest.mark.parametrize(
    ("content", "code", "why"),
    [
        (None, "missing_binary", "is not under"),
        (b"#!/bin/sh", "missing_binary", "cannot be read"),
        (RED[: CODE + 8], "missing_binary", "cannot be read"),
        (elf({"impostor": 64}, TWO), "mismatched_binary", "but has 0202"),
        (elf({"impostor": 64}), "mismatched_binary", "but has none"),
    ],
)
def test_a_wrong_binary_names_nothing_and_says_what_it_costs(assay, root, content, code, why):
    recording = three_samples()
    assert findings(assay, recording, "--symfs", root) == {}
    install(root, "/lib/red.so", content) if content else (root / "lib/red.so").unlink()
    assert folded(assay, recording, "--symfs", root) == ["[red.so] 1", "[red.so];[red.so] 1", "[red.so];blue 1"]
    message = findings(assay, recording, "--symfs", root)[code]
    assert why in message
    assert "no name in 2 samples, and a caller in 1 more" in message
    report = assay.json("samples", recording.file(), "--symfs", root)
    assert report["unnamed_samples"] == 2
    assert any(code in caveat for caveat in report["caveats"])


def test_a_pipe_at_a_binarys_path_is_not_opened(assay, root):
    (root / "lib/red.so").unlink()
    os.mkfifo(root / "lib/red.so")
    assert "missing_binary" in findings(assay, three_samples(), "--symfs", root)


def test_the_cache_has_the_build_that_was_recorded(assay, tmp_path):
    assay.environment["HOME"] = str(tmp_path)
    install(tmp_path, f".debug/.build-id/01/{'01' * 19}/elf", RED)
    install(tmp_path, f".debug/.build-id/02/{'02' * 15}/elf", BLUE)
    assert folded(assay, three_samples()) == ["red 1", "red_caller;blue 1", "red_caller;red 1"]


def test_with_no_build_id_only_the_very_file_will_do(assay, root):
    path = root / "lib/red.so"

    def recorded(host, inode):
        recording = Recording()
        recording.features[3] = recording.string(host)
        recording.map(str(path), AT, 64, offset=CODE, inode=inode)
        recording.sample(1, AT)
        return recording

    here, inode = platform.node(), path.stat().st_ino
    assert folded(assay, recorded(here, inode)) == ["red 1"]
    assert folded(assay, recorded(here, inode + 1)) == folded(assay, recorded("elsewhere", inode)) == ["[red.so] 1"]
    assert folded(assay, recorded("elsewhere", 0), "--symfs", "/") == ["red 1"]
    assert "unverified_binary" in findings(assay, recorded("elsewhere", 0), "--symfs", "/")
    os.utime(path, (2**32, 2**32))
    assert "has changed since" in findings(assay, recorded(here, inode))["mismatched_binary"]


def test_a_binary_that_was_replaced_meanwhile_gets_no_names_from_its_successor(assay, root):
    recording = with_red()
    for ts, inode in [(10, 5), (20, 6)]:
        recording.map("/lib/red.so", AT, 64, ts, offset=CODE, inode=inode)
        recording.sample(ts + 1, AT)
    assert in_order(assay, recording, root) == ["[red.so]", "red"]
    assert "replaced during" in findings(assay, recording, "--symfs", root)["mismatched_binary"]


KALLSYMS = f"""\
{TEXT + 0x100000:x} T _text
{TEXT + 0x100010:x} t do_work
{TEXT + 0x100020:x} T entry
{TEXT + 0x100030:x} T _etext
{TEXT + 0x100040:x} D some_data
ffffffffc0000000 t driver_work\t[my_driver]
"""


def kernel_recording(text):
    recording = with_red()
    recording.map("[kernel.kallsyms]_text", text, 0x30, offset=text, pid=NONE)
    recording.map("/lib/modules/my-driver.ko.xz", 0xFFFF_FFFF_C000_0000, 0x1000, pid=NONE)
    recording.sample(1, text + 0x10, text + 0x30, USER_MARKER, AT + 16, mode=KERNEL)
    recording.sample(2, text + 0x40, mode=KERNEL)
    recording.sample(3, 0xFFFF_FFFF_C000_0004, mode=KERNEL)
    return recording


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", " \r\n\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_kallsyms(assay, root, save):
    words = ("--symfs", root, "--kallsyms", assay.file(save(KALLSYMS)))
    assert folded(assay, kernel_recording(TEXT + 0x100000), *words) == [
        "[kernel] 1",
        "driver_work 1",
        "red_caller;entry;do_work 1",
    ]
    # After another boot the kernel has moved as a whole, and its modules have not moved with it.
    assert folded(assay, kernel_recording(TEXT), *words) == [
        "[kernel] 1",
        "[my-driver.ko.xz] 1",
        "red_caller;entry;do_work 1",
    ]


def test_kallsyms_that_cannot_be_trusted(assay, root):
    path = assay.file(kernel_recording(TEXT).file())
    assert "[kernel];[kernel] 1000" in assay.text("flame", path, "--folded")
    assert "from line 2" in assay.error("top", path, "--kallsyms", assay.file(KALLSYMS.replace(" t do", "do")))
    assert "no addresses" in assay.error("top", path, "--kallsyms", assay.file("0000000000000000 T _text\n"))
    assert "is not a folder" in assay.error("top", path, "--symfs", root / "absent")


def test_a_perf_map_names_generated_code(assay, root):
    recording = Recording()
    recording.map("//anon", AT, 0x1000, pid=77)
    for address in (AT, AT + 0x10, AT + 0x30):
        recording.sample(1, address, pid=77, tid=77)
    assert "perf-77.map" in findings(assay, recording, "--symfs", root)["missing_binary"]
    install(root, "/tmp/perf-77.map", f"{AT:x} 20 JS:old a.js:1\r\n0x{AT + 0x10:X} 0x8 JS:*new; <b>\r\nnonsense\n")
    assert folded(assay, recording, "--symfs", root) == ["JS:*new\\x3b <b> 1", "JS:old a.js:1 1", "[anon] 1"]
    assert "from line 3" in findings(assay, recording, "--symfs", root)["bad_symbols"]
    install(root, "/tmp/perf-77.map", f"{AT:x} 40 old\n{AT:x} 40 new\n")
    assert "several functions" in findings(assay, recording, "--symfs", root)["unverified_binary"]


def test_symbols_that_simpleperf_embeds(assay):
    def field(tag, value):
        return bytes([tag << 3 | 2, len(value)]) + value if isinstance(value, bytes) else bytes([tag << 3, value])

    symbol = field(1, 0x50) + field(2, 8) + field(3, b"_Z5greenv")
    message = field(1, b"/lib/green.so") + field(2, 2) + field(3, 0x40) + field(4, symbol) + field(6, field(1, 0x20))
    recording = Recording()
    recording.features[132] = recording.pack("I", len(message)) + message
    recording.map("/lib/green.so", AT, 0x100)
    recording.sample(1, AT + 0x30)
    recording.sample(2, AT + 0x38)
    assert folded(assay, recording) == ["[green.so] 1", "green 1"]
