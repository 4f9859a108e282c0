"""The containers, versions, values and damage of apitrace captures, and their draws and frames."""

import gzip
import hashlib
import json
import random
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from apitrace_data import Capture, Enum, Pointer, Raw, number, snappy, string

CORPUS = Path(__file__).resolve().parents[3] / "shared/corpus/graphics"
needs_apitrace = pytest.mark.skipif(not shutil.which("apitrace"), reason="apitrace is not installed")


def scene(version=6):
    gl = Capture(version, [("process.name", "/opt/bin/game")])
    gl.make_current(0x10)
    for count in (3, 6):
        gl.draw(count)
        gl.glXSwapBuffers(dpy=Pointer(1), drawable=2)
    return gl


def fields(assay, capture, ordinal=0):
    return {row["field"]: row["value"] for row in assay.json("draws", capture.file(), "--at", str(ordinal))["rows"]}


@needs_apitrace
@pytest.mark.parametrize("version", [0, 2, 3, 4, 6])
def test_versions_are_read_as_apitrace_reads_them(assay, version):
    path = assay.file(scene(version).file())
    dump = subprocess.run(["apitrace", "dump", path], capture_output=True, text=True, check=True).stdout
    assert "3 glDrawArrays(mode = GL_TRIANGLES, first = 0, count = 6)" in dump
    report = assay.json("draws", path, "--at", "1")
    assert report["call"] == 3
    assert {"level": "call", "field": "mode", "value": "GL_TRIANGLES"} in report["rows"]


@needs_apitrace
def test_containers_through_a_pipe(assay, tmp_path):
    gl = scene()
    subprocess.run(["apitrace", "repack", "--brotli", assay.file(gl.file()), tmp_path / "brotli"], check=True)
    containers = {
        "snappy": snappy(bytes(gl.stream), block=3),
        "gzip": gzip.compress(gl.stream),
        "gzip+snappy": gzip.compress(gl.file()),
        "zstd": subprocess.run(["zstd"], input=gl.stream, capture_output=True, check=True).stdout,
        "brotli": (tmp_path / "brotli").read_bytes(),
    }
    for name, content in containers.items():
        report = json.loads(assay.run("verify", "-", "--format", "json", input=content).stdout)
        assert (report["format"], report["compression"]) == ("apitrace", name)
        assert (report["ledger"]["bytes"]["total"], report["ledger"]["records"]["read"]) == (len(gl.stream), 5)
    assert assay.judge(containers["brotli"][:-2])[1]["truncated"] == 1


@pytest.mark.parametrize("pack", [snappy, gzip.compress])
def test_a_newer_version_is_refused(assay, pack):
    assert "version 7 of apitrace's format" in assay.error("verify", assay.file(pack(bytes(scene(7).stream))))


@pytest.mark.parametrize("text", ["at\n", "attention, please: this is no trace\n"])
def test_text_is_not_taken_for_a_capture(assay, text):
    assert "not in a known trace format" in assay.error("verify", assay.file(text))


def test_properties_and_threads(assay):
    gl = scene()
    gl.draw(on_thread=7)
    sql = """select p.name, count(*), (select str_value from metadata where name = 'process.name')
             from thread join process p using (upid) group by 1"""
    assert assay.rows(gl.file(), sql) == [("game", 2, "/opt/bin/game")]


def test_values_are_exact_and_readable(assay):
    gl = Capture()
    names = string("FIRST") + b"\x04\x07" + string("SECOND") + b"\x04\x07"
    values = {
        "low": (-(2**63), "-9223372036854775808"),
        "high": (2**64 - 1, "18446744073709551615"),
        "single": (0.1, "0.1"),
        "double": (Raw(b"\x06" + struct.pack("<d", 0.1 + 0.2)), "0.30000000000000004"),
        "flags": ([True, False], "(true, false)"),
        "alias": (Raw(b"\x09\x63\x02" + names + b"\x04\x07"), "FIRST"),
        "unnamed": (Raw(b"\x09\x63\x03\x02"), "-2"),
        "mask": (Raw(b"\x0a\x00\x01" + string("BIT") + b"\x01\x09"), "BIT | 0x8"),
        "record": (
            Raw(b"\x0c\x00" + string("s") + b"\x02" + string("x") + string("y") + b"\x04\x01\x0b\x00"),
            "(1, ())",
        ),
        "forms": (Raw(b"\x0e\x07" + string("readable") + b"\x04\x05"), "5"),
        "wide": (Raw(b"\x0f\x03" + b"".join(map(number, (0xE9, 0xD83D, 0xDE00)))), "é😀"),
        "offset": (Pointer(12), "12"),
    }
    gl.glDrawArrays(**{name: value for name, (value, _) in values.items()})
    assert fields(assay, gl) == {"function": "glDrawArrays"} | {name: text for name, (_, text) in values.items()}


def test_calls_that_interleave_or_never_return(assay):
    gl = Capture()
    slow = gl.enter("glDrawArrays", mode="GL_POINTS", first=0, count=1)
    gl.enter("glDrawArrays", mode="GL_POINTS", first=0, count=2, on_thread=1)
    gl.draw(3, on_thread=2)
    gl.leave(slow)
    assert [(row["call"], row["count"]) for row in assay.json("draws", gl.file())["rows"]] == [(2, 3), (0, 1), (1, 2)]
    assert assay.judge(gl.file()) == ("pass", {"incomplete_call": 1})
    assert assay.judge(scene().file()) == ("pass", {})


@pytest.mark.parametrize(
    ("value", "code"),
    [
        (b"\x10", "malformed"),
        (b"\x0b\x01" * 100_000 + b"\x00", "malformed"),
        (b"\x0b" + number(2**62), "truncated"),
        (b"\x08" + number(2**62), "truncated"),
    ],
    ids=["unknown tag", "deep", "huge array", "huge blob"],
)
def test_damage_is_placed_and_keeps_what_came_before(assay, value, code):
    gl = scene()
    whole = len(gl.stream)
    gl.enter("glBroken", value=Raw(value))
    report = assay.verify(gl.file())
    assert [(finding["code"], finding["offset"]) for finding in report["findings"]] == [(code, whole)]
    assert (report["ledger"]["records"]["imported"], report["ledger"]["records"]["rejected"]) == (5, 1)


def test_a_corrupt_block_and_a_recorder_that_was_killed(assay):
    assert assay.judge(scene().file() + b"\x04\0\0\0\x09\xff\xff\xff") == ("fail", {"corrupt_compression": 1})
    assert assay.judge(b"at") == ("fail", {"truncated": 1})


def test_unknown_functions_are_unmodelled(assay):
    gl = Capture()
    for function in ("glInventedLater", "glGetError", "glEnable", "glVertexAttribPointerNV"):
        gl.call(function, fake=function == "glEnable")
    assert assay.rows(gl.file(), "select function, effect, fake_calls from graphics_call order by 1") == [
        ("glEnable", "modelled", 1),
        ("glGetError", "none", 0),
        ("glInventedLater", "unmodelled", 0),
        ("glVertexAttribPointerNV", "unmodelled", 0),
    ]


def test_an_implicit_context_is_a_caveat(assay):
    gl = Capture()
    gl.draw()
    assert "no call made one current" in str(assay.json("replay", gl.file())["caveats"])
    assert "no call made one current" not in str(assay.json("replay", scene().file())["caveats"])


def test_lists_that_call_themselves_end(assay):
    gl = Capture()
    gl.glNewList(list=1, mode="GL_COMPILE")
    gl.glCallList(list=1)
    gl.glCallList(list=1)
    gl.glEndList()
    gl.glCallList(list=1)
    report = assay.json("replay", gl.file())
    assert report["draws"] == 1
    assert "more calls than the limit" in str(report["caveats"])


def test_a_dropped_draw_after_a_clear_changes_no_other(assay):
    def record(counts):
        gl = Capture()
        gl.glClear(mask=0x4000)
        for count in counts:
            gl.draw(count)
        return gl

    assert fields(assay, record([3, 6]), 1) == fields(assay, record([6])) != fields(assay, record([3]))


def test_any_arguments_to_any_function_are_survived(assay):
    headers = "".join(Path("/usr/include/GL", name).read_text(errors="replace") for name in ("gl.h", "glext.h"))
    functions = [
        (name, re.findall(r"(\w+)(?:\[\d*\])?\s*(?:,|$)", arguments))
        for name, arguments in re.findall(r"APIENTRY (gl\w*[a-z\dD]) ?\(([^)]*)\)", headers)
        if not re.match("glGet(?!Uniform|Program)|glIs|glNewList", name)
    ]
    targets = (
        "TEXTURE_2D TEXTURE_CUBE_MAP ARRAY_BUFFER UNIFORM_BUFFER PIXEL_UNPACK_BUFFER FRAGMENT_SHADER FLOAT TEXTURE1"
    )
    values = [
        0,
        1,
        1,
        1,
        1,
        2,
        2,
        3,
        -1,
        2**31,
        2**63,
        1e30,
        float("nan"),
        None,
        "u",
        b"abcd",
        [1, 2],
        [[1], []],
        [0.5] * 16,
    ]
    values += [["uniform sampler2D u[2]; uniform B {"], *(f"GL_{name}" for name in targets.split())]
    chance, gl = random.Random(1), Capture()
    for call in range(30_000):
        if call % 500 == 0:
            gl.program(1, "uniform mat2 u[3];", "uniform sampler2D s;", u=0, s=3)
            gl.glNewList(list=1, mode="GL_COMPILE_AND_EXECUTE")
        name, arguments = chance.choice(functions)
        given = arguments[: chance.randrange(3)] if chance.random() < 0.1 else arguments
        gl.leave(gl.enter(name, **{argument: chance.choice(values) for argument in given}), chance.choice(values))
        if call % 100 == 99:
            gl.glEndList()
            gl.glCallList(list=1)
    assert assay.verify(gl.file())["ledger"]["records"]["read"] == gl.calls


def test_direct3d(assay):
    def record(address, count):
        d3d = Capture()
        immediate, deferred, commands = (Pointer(address + offset) for offset in range(3))
        d3d.call("ID3D11Device::CreateDeferredContext", this=Pointer(9), Flags=0, ppDeferredContext=[deferred])
        d3d.call("ID3D11DeviceContext::Draw", this=deferred, VertexCount=count, StartVertexLocation=0)
        d3d.call("ID3D11DeviceContext::FinishCommandList", this=deferred, Restore=False, ppCommandList=[commands])
        d3d.D3DPERF_BeginEvent(col=0, wszName="sky")
        d3d.call("ID3D11DeviceContext1::DrawInstancedIndirect", this=immediate, pBuffer=commands, Offset=Enum("X", 4))
        d3d.D3DPERF_EndEvent()
        d3d.call("IDXGISwapChain::Present", this=Pointer(8), SyncInterval=1, Flags=0)
        d3d.call("ID3D11DeviceContext::ExecuteCommandList", this=immediate, pCommandList=commands, Restore=False)
        return assay.file(d3d.file())

    first = record(0x100, 3)
    rows = assay.json("draws", first)["rows"]
    assert [(row["call"], row["frame"], row["markers"], row["count"]) for row in rows] == [
        (4, 0, "sky", None),
        (1, 1, None, 3),
    ]
    assert assay.json("replay", first, record(0x200, 3), "--level", "call")["verdict"] == "same"
    assert assay.json("replay", first, record(0x100, 4), "--level", "call", status=(1,))["field"] == "VertexCount"


@pytest.mark.skipif(not CORPUS.is_dir(), reason="there is no corpus in ../shared")
@pytest.mark.parametrize("name", ["base-a.trace", "relink.trace", "unbound.trace"])
def test_the_draw_tables_of_the_corpus(assay, name):
    table = json.loads((CORPUS / "expected.json").read_text())["files"][name]["draw_table"]
    rows = assay.json("draws", CORPUS / name, "--limit", "0")["rows"]
    keys = ["ordinal", "call", "frame", "thread", "markers", "function", "count", "label"]
    assert [[row[key] for key in keys] for row in rows] == [[draw[key] for key in keys] for draw in table]

    # Draws that the list shows with equal shaders must have equal sources, so one of each is enough.
    sources = {}
    for row, draw in zip(rows, table, strict=True):
        if (shown := str(row["shaders"])) not in sources:
            shaders = assay.json("draws", CORPUS / name, "--at", str(row["ordinal"]))["shaders"] or {}
            sources[shown] = {
                stage: hashlib.sha256(text.encode()).hexdigest() for stage, text in shaders.items() if text
            }
        assert sources[shown] == (draw["shaders"] or {})
