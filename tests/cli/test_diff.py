"""`diff`, on programs whose change is known."""

import json
import random
import re
from xml.etree import ElementTree

import pytest
from events import event, span
from test_corpus import CORPUS


def program(seed=0, calls=None, cost=None, factor=1, **ids):
    """Each of ten steps calls every function. A step has 50 µs of its own."""
    rng, events, now = random.Random(seed), [], 0
    counts = {f"f{index}": 2 for index in range(10)} | (calls or {})
    factor *= rng.uniform(0.99, 1.01)
    for step in range(10):
        start = now
        for name, count in counts.items():
            for _ in range(count):
                length = round(1000 * factor * (cost or {}).get(name, 1) * rng.uniform(0.98, 1.02))
                events.append(span(name, now, length, **ids))
                now += length
        now += round(50 * factor)
        events.append(span(f"Step#{100 * seed + step}", start, now - start, **ids))
    return events


def sides(assay, runs=5, **change):
    base = [assay.file(program(seed)) for seed in range(runs)]
    head = [assay.file(program(runs + seed, pid=seed + 2, tid=9, **change)) for seed in range(runs)]
    return ("diff", "--base", *base, "--head", *head)


def judged(assay, *words, **options):
    return json.loads(assay.run(*words, "--format", "json", **options).stdout)


def changes(report):
    return {row["name"]: (row["change"], row["cause"]) for row in report["rows"] if row["change"] != "same"}


def test_the_culprit_is_named_and_not_its_caller(assay):
    words = sides(assay, cost={"f1": 1.3, "f2": 0.5, "f3": 1.03}, calls={"f4": 3, "f5": 0, "new": 1})
    report = judged(assay, *words)
    assert changes(report) == {
        "f1": ("slower", "slower calls"),
        "f2": ("faster", "faster calls"),
        "f4": ("slower", "more calls"),
        "f5": ("removed", None),
        "new": ("added", None),
    }
    rows = {row["name"]: row for row in report["rows"]}
    assert rows["f1"]["effect_low"] < 0.3 < rows["f1"]["effect_high"] < 0.4
    assert (rows["f4"]["base_count"], rows["f4"]["head_count"], report["verdict"]) == (20, 30, "fail")
    assert rows["Step#*"]["base_total_ns"] == pytest.approx(200e6, rel=0.02)
    assert "f1" not in changes(judged(assay, *words, "--threshold", "40%"))
    assert "Step#*;f1" in changes(judged(assay, *words, "--by", "path"))
    assert changes(judged(assay, *words, "--name", "f1")) == {"f1": ("slower", "slower calls")}
    assay.run(*words, "--fail-on-slower", status=(1,))


def test_no_change_passes(assay):
    report = judged(assay, *sides(assay), "--fail-on-slower")
    assert (changes(report), report["verdict"], report["caveats"]) == ({}, "pass", [])


def test_a_slowdown_that_all_share(assay):
    report = judged(assay, *sides(assay, factor=1.2, cost={"f1": 2}), "--fail-on-slower", status=(1,))
    assert report["shared"]["effect_low"] < 0.2 < report["shared"]["effect_high"]
    assert changes(report) == {row["name"]: ("slower", "shared") for row in report["rows"]} | {
        "f1": ("slower", "slower calls")
    }


def test_one_run_a_side_says_what_it_cannot_know(assay):
    base, head = [*program(), span("once", 10**6, 100)], [*program(cost={"f1": 1.5}), span("once", 10**6, 200)]
    report = judged(assay, "diff", assay.file(base), assay.file(head))
    assert changes(report) == {"f1": ("slower", "slower calls"), "once": ("uncertain", None)}
    assert "run-to-run noise is unknown" in str(report["caveats"])


def test_numbers_that_vary_are_matched_and_others_are_not(assay):
    patterns = {
        "ProfilerStep#{}": "ProfilerStep#*",
        "<Model at 0x7f3a{}00>": "<Model at 0x*>",
        "train.py({}): main": "train.py(*): main",
        "DrawFrame {}": "DrawFrame *",
        "job 17000000{}": "job *",
    }
    kept = ["layer {}", "conv{}d", "step{}", "{{lambda()#{}}}", "flag 0x{}"]
    base, head = (
        assay.file([span(name.format(number), 10 * at, 5) for at, name in enumerate([*patterns, *kept, "both"])])
        for number in (11, 12)
    )
    rows = judged(assay, "diff", base, head)["rows"]
    assert {row["name"] for row in rows if row["change"] == "same"} == {*patterns.values(), "both"}
    assert judged(assay, "diff", base, head, "--exact-names")["counts"]["same"] == 1


def test_samples_allow_for_their_number(assay):
    base, head = "main;a 1000\nmain;b 10\nmain;c 500\n", "main;a 1500\nmain;b 14\nmain;c 500\nmain;d 2\nmain;e 90\n"
    report = judged(assay, "diff", assay.file(base), assay.file(head))
    assert {name: change for name, (change, _) in changes(report).items()} == {
        "a": "slower",
        "b": "uncertain",
        "d": "uncertain",
        "e": "added",
    }
    assert report["rows"][0]["head_self_weight"] == 1500


@pytest.mark.parametrize(
    ("head", "reason"), [([span("other", 0, 5)], "no name in common"), ([], "no slices"), ("f1 3\n", "samples of")]
)
def test_nothing_in_common(assay, tmp_path, head, reason):
    result = assay.run("diff", assay.file(program()), assay.file(head), "-o", tmp_path / "a.svg", status=(3,))
    assert reason in result.stderr
    assert not (tmp_path / "a.svg").exists()


def test_a_loss_is_no_speed_up_and_no_pass(assay):
    whole = json.dumps(program())
    words = "diff", assay.file(whole), assay.file(whole[: len(whole) // 2])
    report = judged(assay, *words)
    assert {(row["change"], row["caveat"]) for row in report["rows"]} == {("uncertain", "truncated in head")}
    assay.run(*words, "--fail-on-slower", status=(3,))


def test_an_open_slice_touches_only_its_own_row(assay):
    rows = judged(assay, "diff", assay.file(program()), assay.file([*program(), event("B", "f1", 0, tid=2)]))["rows"]
    assert {row["name"]: row["caveat"] for row in rows if row["caveat"]} == {"f1": "unclosed_slice in head"}


def test_names_stay_text(assay, tmp_path):
    name = "=<b>a|b</b> `c` @all"
    words = (
        "diff",
        assay.file(program(calls={name: 1})),
        assay.file(program(calls={name: 1}, cost={name: 2, "f1": 0.5})),
    )
    assert "| `` =<b>a\\|b</b> `c` @all `` |" in assay.run(*words, "--format", "markdown").stdout
    assert f"\n'{name},slower," in assay.run(*words, "--format", "csv").stdout
    assert "SLOWER" in assay.run(*words, "-o", tmp_path / "a.svg").stdout
    frames = [each for each in ElementTree.parse(tmp_path / "a.svg").iter() if each.get("class") == "frame"]
    fills = {frame[0].text.split("\n")[0]: frame[1].get("fill") for frame in frames}
    assert re.fullmatch("#ff.... #....ff #d9d9de", " ".join(fills[each] for each in (name, "f1", "f2")))


def test_usage(assay):
    trace = assay.file(program())
    for words in ([trace], [trace] * 3, ["--base", trace], [trace, "--base", trace, "--head", trace]):
        assert "two traces" in assay.error("diff", *words)
    assert "percentage" in assay.error("diff", trace, trace, "--threshold", "much")
    assert "only once" in assay.error("diff", "-", "-")


@pytest.mark.skipif(not CORPUS.is_dir(), reason="there is no corpus in ../shared")
def test_the_pytorch_pair_agrees_with_sql(assay):
    pair = [CORPUS / f"public/chrome-json/kineto-diff-{side}.json.gz" for side in ("control", "test")]
    rows = {row["name"]: row for row in judged(assay, "diff", *pair)["rows"]}
    sql = "select name, sum(self_dur), count(*) from slice where name glob 'aten::*' group by name"
    for side, trace in zip(("base", "head"), pair, strict=True):
        for name, self_ns, count in assay.rows(trace, sql):
            assert (rows[name][f"{side}_self_ns"], rows[name][f"{side}_count"]) == (self_ns, count)
    assert rows["ProfilerStep#*"]["change"] not in ("added", "removed")
