"""V8's .cpuprofile in its forms, whole and damaged."""

import collections
import json
import shutil
import subprocess

import pytest


def node(id, name, hits=0, children=()):
    frame = {"functionName": name, "url": "file:///app.js" if id > 1 else "", "lineNumber": id, "columnNumber": 0}
    return {"id": id, "callFrame": frame, "hitCount": hits, "children": list(children)}


NODES = [node(1, "(root)", 0, [2]), node(2, "main", 1, [3, 4]), node(3, "", 2), node(4, "draw", 1)]
PROFILE = {"nodes": NODES, "startTime": 1000, "endTime": 1900, "samples": [3, 2, 3, 4], "timeDeltas": [5, 200, -7, 9.5]}
TEXT = json.dumps(PROFILE)
FOLDED = "(root);main 1\n(root);main;(anonymous) app.js:4 2\n(root);main;draw 1\n"
LEAVES = """select ts, name, line from sample s left join stack_profile_callsite c on c.id = callsite_id
            left join stack_profile_frame f on f.id = frame_id order by s.id"""
TIMED = [
    (1_005_000, "(anonymous) app.js:4", 4),
    (1_198_000, "(anonymous) app.js:4", 4),
    (1_205_000, "main", 3),
    (1_207_500, "draw", 5),
]


def test_samples_have_their_times(assay):
    assert assay.rows(PROFILE, LEAVES) == TIMED
    report = assay.verify("\ufeff" + json.dumps(dict(reversed(PROFILE.items())), indent=1) + "\r\n")
    assert (report["format"], report["findings"], report["ledger"]["records"]["imported"]) == ("cpuprofile", [], 4)


def test_hit_counts_stand_in_for_samples(assay):
    result = assay.run("flame", assay.file({"nodes": NODES, "startTime": 1, "endTime": 2}), "--folded")
    assert result.stdout == FOLDED
    assert "3 records" in result.stderr


def test_the_older_tree(assay):
    def tree(id):
        each = NODES[id - 1]
        frame = each["callFrame"] | {"lineNumber": id + 1}
        return {
            "children": [tree(child) for child in each["children"]],
            **frame,
            "hitCount": each["hitCount"],
            "id": id,
        }

    times = {"samples": [3, 2, 3, 4], "timestamps": [1005, 1205, 1198, 1207.5]}
    assert assay.rows({"head": tree(1), "startTime": 0.001, "endTime": 0.0019, **times}, LEAVES) == TIMED


def test_a_tree_may_be_of_any_depth(assay):
    text = '{"head":' + '{"functionName":"f","hitCount":1,"children":[' * 20_000 + "]}" * 20_000 + "}"
    assert assay.json("top", text)["rows"][0]["self_weight"] == 20_000


@pytest.mark.parametrize(
    ("text", "findings", "stacks"),
    [
        (TEXT[: TEXT.index('"samples"')], {"truncated"}, FOLDED),
        (TEXT[: TEXT.index("200")], {"truncated", "bad_sample"}, FOLDED),
        (TEXT.replace("200", "2x0"), {"malformed", "bad_sample"}, FOLDED),
        (
            TEXT.replace('"draw"', "draw"),
            {"malformed", "bad_stack"},
            FOLDED.replace("(root);main;draw", "(unnamed)"),
        ),
    ],
    ids=["cut before the samples", "cut in the times", "a damaged time", "a damaged node"],
)
def test_damage_is_local(assay, text, findings, stacks):
    assert assay.judge(text)[1].keys() == findings
    assert assay.text("flame", text, "--folded") == stacks


def test_a_trace_with_samples_is_chrome_json(assay):
    trace = {"samples": [{"ts": 1, "tid": 1, "sf": 1}], "stackFrames": {"1": {"name": "f"}}, "traceEvents": []}
    assert assay.verify(trace)["format"] == "chrome-json"


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_what_node_writes(assay, tmp_path):
    script = "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) } fib(33)"
    subprocess.run(["node", "--cpu-prof", "--cpu-prof-name=out.cpuprofile", "-e", script], cwd=tmp_path, check=True)
    profile = json.loads((tmp_path / "out.cpuprofile").read_text())
    names = {each["id"]: each["callFrame"]["functionName"] for each in profile["nodes"]}
    theirs = collections.Counter(names[id] for id in profile["samples"] if names[id])
    rows = assay.json("samples", tmp_path / "out.cpuprofile")["rows"]
    assert theirs["fib"] > 0
    assert {row["name"]: row["samples"] for row in rows if not row["name"].startswith("(anonymous)")} == theirs
