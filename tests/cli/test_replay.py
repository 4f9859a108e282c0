"""What replay and draws print, on the marks that the capture library writes."""

import json

import pytest
from converted import Converted
from events import event, span

SOURCE = "void main() {\n  colour = red;\n}\n"


def capture(counts=(3, 6, 9, 12), source=SOURCE, shader=1):
    """Two draws to a frame."""

    def mark(kind, ts, **args):
        return event("i", kind, ts, cat="assay", args=args)

    events = [mark("shader_source", 0, shader=shader, source=source)]
    events += [mark("bind_shader", 1, stage="fragment", shader=shader), span("scene", 2, 900), span("sky", 5, 10)]
    for index, count in enumerate(counts):
        events.append(mark("draw", 10 * index + 10, name="mesh", vertices=count))
        events += [mark("frame", 10 * index + 11)] * (index % 2)
    return events


def replay(assay, *traces, words=(), status=0):
    return json.loads(
        assay.run("replay", *map(assay.file, traces), *words, "--format", "json", status=(status,)).stdout
    )


def test_one_line_says_where_and_what(assay):
    paths = assay.file(capture()), assay.file(capture((3, 6, 8, 12)))
    first_line = assay.run("replay", *paths, status=(1,)).stdout.splitlines()[0]
    assert first_line == "Verdict  DIVERGENT  at draw 2 (frame 1, scene): vertices is 9 in A and 8 in B"


def test_an_inserted_draw_is_one_insertion(assay):
    report = replay(assay, capture(), capture((3, 4, 6, 9, 12)), status=1)
    assert [(row["change"], row["draws"], row["draw_a"], row["draw_b"]) for row in report["rows"]] == [
        ("inserted", 1, None, 1)
    ]


def test_shaders_are_compared_by_source_and_shown_as_a_diff(assay):
    assert replay(assay, capture(), capture(shader=7))["verdict"] == "same"
    edited = capture(source=SOURCE.replace("red", "\x1b[2J"))
    report = replay(assay, capture(), edited, status=1)
    assert (report["divergent_level"], report["field"], report["markers"]) == ("shader", "fragment", "scene/sky")
    assert report["text_diff"] == "@@ -1,3 +1,3 @@\n void main() {\n-  colour = red;\n+  colour = \x1b[2J;\n }\n"
    assert "\x1b" not in assay.run("replay", assay.file(capture()), assay.file(edited), status=(1,)).stdout
    assert replay(assay, capture(), edited, words=("--level", "call"))["verdict"] == "same"


def test_same_says_what_it_covered(assay):
    report = replay(assay, capture(), capture())
    assert [row["covered"] for row in report["coverage"]] == ["yes", "yes", "no", "no", "yes"]
    assert "level uniform does not cover" in str(report["caveats"])


def test_a_digest_is_a_lasting_baseline(assay):
    digest = "assay1-state-810678a917770c1dd0cc902d252bf4c8"
    assert replay(assay, capture())["digest"] == digest
    assert replay(assay, capture(), words=("--expect", digest.upper() + "\r\n"))["verdict"] == "same"
    assert replay(assay, capture((3, 9, 6, 12)), words=("--expect", digest), status=1)["verdict"] == "divergent"
    assert replay(assay, [], words=("--expect", digest), status=3)["digest"] is None


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("--expect", ""), "not a digest"),
        (("--expect", "assay9-state-" + "0" * 32), "version 'assay9'"),
        (("--expect", "assay1-state-" + "0" * 32, "--level", "call"), "level state"),
        (("--pixels",), "two captures"),
    ],
)
def test_bad_usage(assay, words, message):
    assert message in assay.error("replay", assay.file(capture()), *words)


def test_a_cut_capture_can_diverge_but_not_agree(assay):
    def cut(events):
        return json.dumps(events)[:-150]

    assert replay(assay, capture(), cut(capture()), status=3)["first_divergent_draw"] is None
    assert replay(assay, capture(), cut(capture((3, 7, 9, 12))), status=1)["first_divergent_draw"] == 1
    assert replay(assay, cut(capture()), status=3)["digest"] is None


@pytest.mark.parametrize("extension", [".pftrace", ".assay"])
def test_draws_survive_converting(assay, extension):
    assert replay(assay, capture(), Converted(assay, capture(), extension).path)["verdict"] == "same"


def test_draws(assay):
    rows = assay.json("draws", capture(), "--frame", "1")["rows"]
    assert [(row["ordinal"], row["count"], row["markers"]) for row in rows] == [(2, 9, "scene"), (3, 12, "scene")]
    report = assay.json("draws", capture(), "--at", "0")
    assert (report["shaders"]["fragment"], report["shaders"]["vertex"]) == (SOURCE, None)
    assert {"level": "call", "field": "vertices", "value": "3"} in report["rows"]
    assert "no draw 4" in assay.error("draws", assay.file(capture()), "--at", "4")
    assert assay.json("draws", [span("a", 0, 1)], status=(3,))["rows"] == []
