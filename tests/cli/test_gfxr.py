"""Reading GFXReconstruct's JSON lines: real captures, other forms, and damage."""

import gzip
import json
import re
from pathlib import Path

import pytest
from vulkan_calls import Capture, scene

CORPUS = Path(__file__).resolve().parents[3] / "shared/corpus/graphics"
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="there is no corpus in ../shared")


@needs_corpus
@pytest.mark.parametrize("name", ["real/vkcube-a.jsonl", "real/vkcube-b.jsonl"])
def test_vkcube_has_the_figures_of_the_corpus(assay, name):
    expected = json.loads((CORPUS / "expected.json").read_text())["files"][name]
    sql = """select (select count(*) from frame), (select sum(calls) from graphics_call),
             count(*), (select calls from graphics_call where function = 'vkCmdDraw'),
             (select count(*) from graphics_call where effect = 'unmodelled') from draw"""
    figures = [expected[key] for key in ("frames", "calls", "draws", "draws_recorded")]
    assert assay.rows(CORPUS / name, sql) == [(*figures, 0)]
    assert assay.judge(CORPUS / name) == ("pass", {})


@needs_corpus
@pytest.mark.parametrize("level", ["call", "shader", "uniform", "resource", "state"])
def test_two_runs_of_vkcube_are_the_same(assay, level):
    a, b = CORPUS / "real/vkcube-a.jsonl", CORPUS / "real/vkcube-b.jsonl"
    for pair in ((a, b), (b, a)):
        report = assay.json("replay", *pair, "--level", level)
        assert (report["verdict"], report["first_divergent_draw"]) == ("same", None)
        assert ("code of shaders" in str(report["caveats"])) == (level != "call")


@needs_corpus
def test_a_change_to_vkcube_counts_only_in_a_command_buffer_that_runs(assay):
    """It records one for each of three images, and was given the first image every time."""
    trace, count = CORPUS / "real/vkcube-a.jsonl", '"vertexCount":36'
    first, last = (
        '"vertexCount":33'.join(cut(count, 1)) for cut in (trace.read_text().split, trace.read_text().rsplit)
    )
    report = assay.json("replay", trace, assay.file(first), status=(1,))
    assert [report[key] for key in ("first_divergent_draw", "field", "value_a", "value_b")] == [
        0,
        "vertexCount",
        "36",
        "33",
    ]
    assert assay.json("replay", trace, assay.file(last))["verdict"] == "same"


def test_how_a_file_was_saved_changes_nothing(assay):
    def digest(data):
        return json.loads(assay.run("replay", "-", "--format", "json", input=data).stdout)["digest"]

    plain = scene().text().encode()
    resaved = b"\xef\xbb\xbf\r\n" + plain.rstrip().replace(b"\n", b" \r\n\r\n")
    assert digest(gzip.compress(resaved)) == digest(plain) != digest(scene(vertices=4).text().encode())
    assert assay.judge(resaved) == ("pass", {})
    # As tools write them that take all numbers for floats, or keep them from becoming floats.
    for spelling in (rb"\1.0", rb'"\1"'):
        assert digest(re.sub(rb"(?<=[:,\[])(\d+)(?=[,\]}])", spelling, plain)) == digest(plain)


def three_frames():
    capture = Capture()
    commands = capture.begin()
    commands.draw()
    for _ in range(3):
        capture.submit(commands)
        capture.present()
    return capture


def test_reading_goes_on_after_damage(assay):
    capture = three_frames()
    whole = assay.file(capture.text())
    capture.lines[6] = capture.lines[6][:40]
    capture.lines += ["\0\0\0", '{"function":{"name":"vkCmdDraw"}}', '{"meta":{}}', '{"novel":{}}', '{"meta":{}} x']
    report = assay.verify(capture.text())
    findings = {each["code"]: each for each in report["findings"]}
    assert {code: each["count"] for code, each in findings.items()} == {
        "malformed": 3,
        "bad_record": 1,
        "unknown_event": 1,
    }
    assert findings["malformed"]["offset"] == sum(len(line) + 1 for line in capture.lines[:6])
    assert (report["ledger"]["records"]["rejected"], report["ledger"]["records"]["skipped"]) == (4, 2)
    assert assay.rows(capture.text(), "select frame from draw order by id") == [(0,), (2,)]
    assert assay.json("replay", whole, assay.file(capture.text()), status=(3,))["verdict"] == "unmeasurable"


def test_a_cut_file_is_unmeasurable_and_a_shorter_run_divergent(assay):
    capture = three_frames()
    whole, cut = assay.file(capture.text()), assay.file("\n".join(capture.lines[:-1])[:-20])
    assert assay.judge(cut) == ("fail", {"truncated": 1})
    assert assay.json("replay", whole, cut, status=(3,))["verdict"] == "unmeasurable"
    shorter = assay.file("\n".join(capture.lines[:-2]))
    assert assay.json("replay", whole, shorter, status=(1,))["first_divergent_draw"] == 2


HEADER = '{"header":{"source-path":"a.gfxr","gfxrecon-version":"1.0.4"}}\n'


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"GFXR" + bytes(60), "gfxrecon-convert"),
        (json.dumps([json.loads(HEADER)], indent=2), "--format jsonl"),
        (HEADER + '{"index":1,"invocation":{"name":"vkCmdDraw"}}', "invocation"),
        (HEADER + '{"index":1,"method":{"name":"DrawInstanced"}}', "Direct3D 12"),
        (HEADER.replace('"gfxrecon', '"json-version":"7.0.0","gfxrecon'), "7.0.0"),
    ],
    ids=["binary", "indented", "unknown records", "Direct3D", "unknown version"],
)
def test_other_forms_are_refused_by_name(assay, content, advice):
    assert advice in assay.error("draws", assay.file(content))


def test_a_chrome_trace_that_names_vulkan_calls_is_not_taken(assay):
    event = {"ph": "X", "ts": 1, "dur": 1, "name": "vkCmdDraw", "args": {"function": {"name": "vkCmdDraw", "args": {}}}}
    assert assay.json("summary", f"[\n{json.dumps(event)}\n]")["format"] == "chrome-json"


def nested_secondaries(depth):
    """Each runs the next ten times, and the last draws."""
    capture = Capture()
    inner = capture.begin()
    inner.draw()
    for _ in range(depth):
        outer = capture.begin()
        outer.execute(*[inner] * 10)
        inner = outer
    capture.submit(inner)
    return capture


def test_a_small_file_cannot_multiply_its_draws_without_limit(assay):
    assert assay.rows(nested_secondaries(4).text(), "select count(*) from draw") == [(10_000,)]
    assert "the limit is 4000000" in assay.error("verify", assay.file(nested_secondaries(12).text()))


def test_calls_that_vulkan_forbids_are_findings(assay):
    capture = Capture()
    commands = capture.begin()
    commands.execute(commands)
    commands.bind(404)
    commands.bind_sets(1, first=2**64 - 1)
    commands("PushConstants", offset=2**64 - 4, size=2**64 - 4)
    capture.submit(commands)
    capture.lines.append(
        '{"function":{"name":"vkCreateImage","args":{"pCreateInfo":' + '{"a":' * 9999 + "1" + "}" * 10002
    )
    assert assay.judge(capture.text()) == ("fail", {"bad_record": 3, "lost_state": 1})
