"""The example makes the same calls in every run, but for what is planted."""

import pytest
from captured import Captured

PLANTED_FRAME = 70


def play(programs, *words):
    """Each frame's draws and bindings."""
    programs.run("toy_engine", "-o", programs.trace, *words, ASSAY_CAPTURE="")
    frames = [[]]
    for event in Captured(programs.trace).events:
        if event.name == "frame":
            frames.append([])
        elif event.category == "assay":
            frames[-1].append(event.annotations)
    return frames[:-1]


@pytest.mark.parametrize(("plant", "changes"), [("draw", ["vertices"]), ("shader", ["shader"]), ("hitch", [])])
def test_a_plant_changes_one_thing(assay, programs, plant, changes):
    usual, planted = play(programs), play(programs, "--plant", plant)
    assert len(usual) == 120
    differences = [
        (number, key)
        for number, frames in enumerate(zip(usual, planted, strict=True))
        for first, second in zip(*frames, strict=True)
        for key in first
        if first[key] != second[key]
    ]
    assert differences == [(PLANTED_FRAME, key) for key in changes]
    assert assay.rows(programs.trace, "select count(*) from log where channel = 'ai'") == [(int(plant == "hitch"),)]


def test_one_run_has_a_call_tree_flows_and_samples_in_zones(assay, programs):
    play(programs)
    assert assay.verify(programs.trace)["verdict"] == "pass"
    tree = assay.json("tree", programs.trace)
    assert tree["root_total_ns"] == tree["self_total_ns"] > 0
    assert {"update", "physics", "pathfinding", "render", "cull"} <= {row["name"] for row in tree["rows"]}
    assert assay.rows(programs.trace, "select count(*) from flow") == [(120,)]
    assert "physics" in assay.text("samples", programs.trace, "--by", "zone")
    assert "toy::Update;toy::StepPhysics;toy::Integrate " in assay.text(
        "flame", programs.trace, "--samples", "--folded"
    )


def test_replay_finds_a_planted_shader_and_draws_shows_it(assay, programs):
    play(programs)
    usual = programs.trace.rename(programs.trace.with_name("usual"))
    play(programs, "--plant", "hitch")
    assert assay.json("replay", usual, programs.trace)["verdict"] == "same"
    assert assay.json("frames", programs.trace)["frames"] == 120
    play(programs, "--plant", "shader")
    report = assay.json("replay", usual, programs.trace, status=(1,))
    assert (report["frame"], report["markers"], report["field"]) == (PLANTED_FRAME, "render/sparks", "fragment")
    draw = assay.json("draws", programs.trace, "--at", str(report["first_divergent_draw"]))
    assert "0.2, 0.5);" in draw["shaders"]["fragment"]
