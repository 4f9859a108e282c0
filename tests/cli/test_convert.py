"""The command: its targets, its report, and output that is whole or absent."""

import gzip
import json
import os
import pty
import resource

import pytest
from converted import Converted
from events import event, span

TRACE = [span("outer", 0, 10), span("inner", 2, 3)]
FOLDED = "outer 7000\nouter;inner 3000\n"


@pytest.mark.parametrize(
    ("name", "words", "expected", "is_gzipped"),
    [
        ("a.PFTrace", [], "perfetto", False),
        ("a.perfetto-trace.gz", [], "perfetto", True),
        ("a.json.GZ", [], "json", True),
        ("a.speedscope.json", [], "speedscope", False),
        ("a.pb.gz", [], "pprof", True),
        ("a.pprof", [], "pprof", True),
        ("a.folded", ["--to", "Chrome-JSON"], "json", False),
        ("a", ["--to", "pftrace"], "perfetto", False),
    ],
)
def test_the_target(assay, tmp_path, name, words, expected, is_gzipped):
    report = assay.json("convert", TRACE, "-o", tmp_path / name, *words)
    written = (tmp_path / name).read_bytes()
    assert (report["format"], report["bytes"]) == (expected, len(written))
    assert written.startswith(b"\x1f\x8b") == is_gzipped == (report["compression"] == "gzip")
    content = gzip.decompress(written) if is_gzipped else written
    assert b"inner" in content
    assert content.startswith(b"{") == (expected in ("json", "speedscope"))


@pytest.mark.parametrize("words", [["-o", "a.txt"], ["--to", "xml"], []])
def test_an_unknown_target_is_refused_before_the_load(assay, words):
    error = assay.error("convert", "no-such-trace", *words)
    assert all(name in error for name in ("perfetto", "json", "pprof", "speedscope", "folded", "assay"))
    assert "no-such-trace" not in error


@pytest.mark.parametrize("words", [[], ["-o", "-"], ["-o", "/dev/stdout"]])
def test_standard_output_holds_only_the_data(assay, words):
    result = assay.run("convert", assay.file(TRACE), "--to", "folded", *words)
    assert result.stdout == FOLDED
    assert "summed ×2" in result.stderr


def test_binary_never_goes_to_a_terminal(assay):
    ours, theirs = pty.openpty()
    assert "terminal" in assay.error("convert", assay.file(TRACE), "--to", "pprof", stdout=theirs)
    assay.run("convert", assay.file(TRACE), "--to", "folded", stdout=theirs)
    assert os.read(ours, 100).startswith(b"outer 7000")
    os.close(ours)
    os.close(theirs)


def test_the_input_is_never_replaced(assay, tmp_path):
    trace, link = assay.file(TRACE), tmp_path / "link.json"
    link.symlink_to(trace)
    assert "replace the input" in assay.error("convert", trace, "-o", link)
    assert json.loads(trace.read_text()) == TRACE


def test_a_failed_write_leaves_the_old_file(assay, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    trace, output = assay.file([span("work", ts, 1) for ts in range(500)]), tmp_path / "out.pftrace"
    output.write_text("old")
    assert "cannot write" in assay.error("convert", trace, "-o", output, preexec_fn=limit)
    assert (output.read_text(), set(tmp_path.iterdir())) == ("old", {trace, output})


@pytest.mark.parametrize(
    ("trace", "name"),
    [
        ([], "a.json"),
        ("main;work 3\n", "a.pftrace"),
        ([event("i", "tick", 1)], "a.pprof"),
        ([event("C", "level", 1, args={"value": 1})], "a.speedscope.json"),
    ],
)
def test_nothing_to_write(assay, tmp_path, trace, name):
    report = assay.json("convert", trace, "-o", tmp_path / name, status=(3,))
    assert (report["verdict"], report["output"]) == ("unmeasurable", None)
    assert not (tmp_path / name).exists()


def test_the_report_names_what_stays_behind(assay):
    others = [event("C", "level", 1, args={"value": 1}), event("E", "stray", 20), event("O", "object", 1, id=1)]
    folded = Converted(assay, [*TRACE, span("told", 20, 1, args={"a": 1}), *others], ".folded")
    assert folded.report["rows"] == [
        {"kind": "slices", "written": 3, "left_out": 0},
        {"kind": "counter_values", "written": 0, "left_out": 1},
    ]
    assert folded.changes == {"slice_arguments": 1, "summed": 3}
    caveats = "\n".join(folded.report["caveats"])
    for part in ("leaves out 1 counter value", "end_without_begin", "1 record that Assay skips", "not carried over"):
        assert part in caveats
    assert Converted(assay, TRACE, ".json").report["caveats"] == []


@pytest.mark.parametrize("extension", [".json", ".pftrace"])
def test_pieces_join_up_whatever_the_threads(assay, extension):
    trace = assay.file([span("all", 0, 20000), *(span(f"n{ts % 7}", 2 * ts, 1) for ts in range(4200))])
    one, many = (Converted(assay, trace, extension, "--threads", threads).path for threads in "13")
    assert one.read_bytes() == many.read_bytes()
    (row,) = assay.json("top", many, "--name", "all")["rows"]
    assert row["self_ns"] == (20000 - 4200) * 1000
