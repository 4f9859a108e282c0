"""Budgets, each just met and just missed."""

import json
import tomllib
from xml.etree import ElementTree

import pytest
from events import event, span
from families import FAMILIES
from recorder_data import Psf
from simulated import simulate

# 200 draws of 1 to 200 µs, each with 1 µs inside it.
DRAWS = [each for n in range(1, 201) for each in (span(f"draw {n % 2}", 1000 * n, n), span("inner", 1000 * n, 1))]


def check(assay, trace, budgets, *words):
    path = assay.file("[[budget]]\n" + budgets)
    result = assay.run("check", assay.file(trace), "--budgets", path, "--format", "json", *words, status=(0, 1, 3))
    report = json.loads(result.stdout)
    assert result.returncode == {"pass": 0, "fail": 1, "unmeasurable": 3}[report["verdict"]]
    return report


def verdicts(*arguments):
    return [row["verdict"] for row in check(*arguments)["rows"]]


def assert_figures(assay, trace, subject, times, numbers):
    def limits(slack):
        lines = [f'{key} = "{ns + slack}ns"' for key, ns in times.items()]
        lines += [f"{key} = {n + (-slack if key.startswith('min') else slack)}" for key, n in numbers.items()]
        return "\n".join([subject, *lines])

    trace = assay.file(trace)
    assert verdicts(assay, trace, limits(0)) == ["pass"] * (len(times) + len(numbers))
    assert verdicts(assay, trace, limits(-1)) == ["fail"] * (len(times) + len(numbers))


def test_slices(assay):
    times = {"p50": 100_000, "p99": 198_000, "mean": 100_500, "max": 200_000, "total": 20_100_000, "self": 19_900_000}
    assert_figures(assay, DRAWS, 'name = "draw *"', times, {"count": 200, "min_count": 200})
    assert_figures(assay, DRAWS, 'name = ["draw 0", "x"]\nuntil = "10ms"\nthread = 1', {"max": 10_000}, {"count": 5})


def test_frames(assay):
    times = {"p99": 198_000, "max": 200_000, "low_1_percent": 199_500}
    assert_figures(assay, DRAWS, 'frames = "draw *"\nhitch = "190us"', times, {"hitches": 10, "min_fps": 9950})


def test_tasks(assay):
    kernel = simulate(1, 20_000)
    task = kernel.truth.inversions[0][3]
    responses = [end - ready for name, ready, _, end, _ in kernel.truth.instances if name == task]
    waits = [end - start for start, end, _, waiter, _ in kernel.truth.inversions if waiter == task]
    times, numbers = {"max": max(responses), "inversion_max": max(waits)}, {"count": len(responses)}
    assert_figures(assay, Psf().stream(kernel.events), f'task = "{task}"', times, numbers | {"inversions": len(waits)})


def test_sql(assay):
    assert_figures(assay, DRAWS, 'sql = "select count(*) from slice"', {}, {"min": 400, "max": 400})
    assert_figures(assay, DRAWS, "sql = \"select avg(dur) from slice where name = 'inner'\"", {"max": 1000}, {})


@pytest.mark.parametrize(
    "budget",
    [
        'name = "absent"\ncount = 5',
        'frames = true\np99 = "1s"',
        'task = "*"\ninversions = 0',
        'sql = "select max(dur) from slice where dur < 0"\nmax = 1',
    ],
)
def test_what_matches_nothing_is_unmeasurable(assay, budget):
    report = check(assay, DRAWS, f'name = "inner"\ncount = 200\n[[budget]]\n{budget}')
    assert ([row["verdict"] for row in report["rows"]], report["verdict"]) == (["pass", "unmeasurable"], "unmeasurable")


def test_a_loss_leaves_only_what_is_certain(assay):
    cut, limits = json.dumps(DRAWS)[:-500], 'name = "draw *"\np99 = "1s"\np50 = "1ns"\ncount = 3\nmin_count = 3'
    assert verdicts(assay, cut, limits) == ["unmeasurable", "unmeasurable", "fail", "pass"]
    assert verdicts(assay, cut, limits, "--allow", "truncated") == ["pass", "fail", "fail", "pass"]


def test_an_open_slice_touches_only_its_own_budget(assay):
    trace, budgets = [*DRAWS, event("B", "load", 0, tid=2)], 'name = "inner"\nmax = "1s"\n[[budget]]\nname = "load"\n'
    assert verdicts(assay, trace, budgets + 'max = "1s"\ntotal = "1ms"') == ["pass", "unmeasurable", "fail"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[budget]]\nname = "a"\np999 = "1ms"', "line 3: unknown key 'p999'"),
        ('[[budget]]\n\nnmae = "a"\np99 = "1ms"', "line 3: unknown key 'nmae'"),
        ('\n[[budgets]]\nname = "a"', "line 2: unknown key 'budgets'"),
        ('[[budget]]\nname = "a"\np99 = 16', "line 3: p99 takes a time"),
        ('[[budget]]\nname = "a"\nmax = "16"', "line 3: max takes a time"),
        ('[[budget]]\nname = "a"\ncount = "3"', "line 3: count takes a number"),
        ('[[budget]]\nname = "a"\ntask = "b"', "line 3: a budget has name or task"),
        ('[[budget]]\nname = "a"', "line 1: the budget has no limit"),
        ('[[budget]]\nname = "a\n', "line 2: "),
        ('[[budget]]\nsql = "select 1, 2"\nmax = 1', "line 1: the query must give one value"),
        pytest.param("a." * 100_000 + "a = 1", "line 1: a line may have up to", id="deep"),
    ],
)
def test_a_mistake_has_its_line(assay, text, message):
    assert message in assay.error("check", assay.file(DRAWS), "--budgets", assay.file(text))


def test_a_file_as_windows_saves_it(assay):
    budgets = assay.file('\ufeff[[Budget]]\r\nName = "inner"\r\nP99 = " 1 US"\r\n')
    assert assay.json("check", DRAWS, "--budgets", budgets)["verdict"] == "pass"
    assert assay.json("check", DRAWS, "--budgets", assay.file(""), status=(3,))["verdict"] == "unmeasurable"


def test_junit(assay):
    text = '[[budget]]\nname = "inner"\nlabel = "<a>&\\u0001"\ncount = 1\nmax = "1s"\n[[budget]]\nname = "x"\ncount = 1'
    [suite] = ElementTree.fromstring(
        assay.text("check", DRAWS, "--budgets", assay.file(text), "--format", "junit", status=(1,))
    )
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [(case.get("name"), case[0].tag) for case in suite.iter("testcase")] == [
        ("<a>&\\x01: count", "failure"),
        ("<a>&\\x01: max", "system-out"),
        ("x: count", "error"),
    ]


@pytest.mark.parametrize("family", ["training.json", "game.katra", "controller.psf"])
def test_proposed_budgets_are_met(assay, family):
    trace = assay.file(FAMILIES[family]())
    assert (
        assay.json("check", trace, "--budgets", assay.file(assay.text("check", trace, "--init")))["verdict"] == "pass"
    )


def test_proposed_budgets_catch_a_later_slowdown(assay, tmp_path):
    def run(first, length):
        return [span(f'"é[x]\\ Step#{first + step}', 1000 * step, length) for step in range(3)]

    path = tmp_path / "budgets.toml"
    assay.text("check", run(0, 100), "--budgets", path, "--init")
    assert [budget["max"] for budget in tomllib.loads(path.read_text())["budget"]] == ["130us"]
    assay.text("check", run(50, 120), "--budgets", path)
    assay.text("check", run(50, 140), "--budgets", path, status=(1,))
    assert "exists" in assay.error("check", assay.file(DRAWS), "--budgets", path, "--init")


@pytest.mark.parametrize("text", ["[!]", "max é = 1"])
def test_a_malformed_key_is_an_error_with_its_line(assay, text):
    assert "line 1" in assay.error("check", assay.file([]), "--budgets", assay.file(text))
