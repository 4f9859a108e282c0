"""`make emulated` runs these with ASSAY in QEMU. It must answer as this machine's own build does, to the byte."""

import subprocess
from pathlib import Path

import pytest
from families import FAMILIES

ROOT = Path(__file__).resolve().parents[2]
CORPUS = ROOT.parent / "shared/corpus"
TRACES = [path for path in sorted(CORPUS.rglob("*")) if path.is_file() and path.suffix not in (".md", ".py")]
QUESTIONS = ["summary", "top", "tree", "sched", "critical-path", "gpu", "log", "frames", "replay", "aux"]


def answers(assay, *words):
    results = (
        subprocess.run([binary, *words], capture_output=True, env=assay.environment, timeout=600)
        for binary in (assay.binary, ROOT / "build/bin/assay")
    )
    return [(result.returncode, result.stdout, result.stderr) for result in results]


@pytest.mark.parametrize("name", FAMILIES)
def test_each_family_gets_the_same_answers(assay, name):
    trace = assay.file(FAMILIES[name]())
    for command in QUESTIONS:
        ours, theirs = answers(assay, command, trace, "--format=json")
        assert ours == theirs, command


def test_sql_the_stored_form_and_the_viewer_work(assay, tmp_path):
    trace = assay.file(FAMILIES["browser.json"]())
    assay.run("convert", trace, "-o", tmp_path / "stored.assay")
    ours, theirs = answers(assay, "query", tmp_path / "stored.assay", "from slice order by id; from args order by all")
    assert ours == theirs
    assert b"outer" in ours[1]
    with assay.view(trace) as served:
        assert served.json("tracks")["tracks"]


def test_the_capture_library_records_the_same_draws(assay, tmp_path):
    for folder, name in ((assay.binary.parent, "ours"), (ROOT / "build/bin", "theirs")):
        subprocess.run([folder / "toy_engine", "-o", tmp_path / name], check=True, capture_output=True)
    assert assay.verify(tmp_path / "ours")["verdict"] == "pass"
    assert assay.json("replay", tmp_path / "ours", tmp_path / "theirs")["verdict"] == "same"


@pytest.mark.skipif(not TRACES, reason="there is no corpus in ../shared")
@pytest.mark.parametrize("trace", TRACES, ids=lambda path: path.name)
def test_real_traces_get_the_same_summary(assay, trace):
    ours, theirs = answers(assay, "summary", trace, "--format=json")
    if b"no decoder for its kind" in ours[1] and b"no decoder for its kind" not in theirs[1]:
        pytest.skip("Intel PT is decoded on x86 only")
    assert ours == theirs


def test_another_program_is_noticed(assay):
    assay.binary = "echo"
    ours, theirs = answers(assay, "--version")
    assert ours != theirs
