"""Changes that are planted in a real program, and found in what the real apitrace records."""

import json
import subprocess

import pytest


@pytest.mark.parametrize(
    ("flag", "expected"),
    [
        ("--uniform=6", (6, "uniform", "tint")),
        ("--texel", (3, "resource", "texture 0 2D.level 0.contents")),
        ("--setting=9", (9, "state", "GL_DEPTH_FUNC")),
    ],
)
def test_a_planted_change_is_found(assay, record_gl, flag, expected):
    report = assay.json("replay", record_gl(), record_gl(flag), status=(1,))
    assert (report["first_divergent_draw"], report["divergent_level"], report["field"]) == expected


def test_other_names_are_no_change(assay, record_gl):
    report = assay.json("replay", record_gl(), record_gl("--other-ids"))
    assert (report["verdict"], report["draws"]) == ("same", 12)


def test_the_state_is_that_of_a_real_replay(assay, record_gl, software_gl):
    trace = record_gl("--setting=7")
    report = assay.json("draws", trace, "--at", "7")
    fields = {row["field"]: row["value"] for row in report["rows"]}
    dump = subprocess.run(["eglretrace", "-D", str(report["call"]), trace], env=software_gl, capture_output=True)
    real = json.loads(dump.stdout, strict=False)

    def numbers(text):
        return json.loads(text.replace("(", "[").replace(")", "]"))

    assert {row["field"]: numbers(row["value"]) for row in report["rows"] if row["level"] == "uniform"} == real[
        "uniforms"
    ]
    assert report["shaders"]["fragment"] == real["shaders"]["GL_FRAGMENT_SHADER"]
    assert fields["GL_DEPTH_FUNC"] == real["parameters"]["GL_DEPTH_FUNC"]
    assert numbers(fields["GL_VIEWPORT"]) == real["parameters"]["GL_VIEWPORT"]
    assert numbers(fields["earlier work.2.GL_COLOR_CLEAR_VALUE"]) == real["parameters"]["GL_COLOR_CLEAR_VALUE"]
