"""Options, filters, exit statuses and output formats."""

import os
import resource

import pytest
from events import event, meta, span

TRACE = [
    meta("process_name", name="game"),
    meta("thread_name", name="render"),
    span("frame", 100, 100),
    span("draw", 110, 10),
    span("draw", 150, 30),
    span("load [1]", 120, 40, pid=2, tid=5),
    event("b", "request", 100, id=1),
    event("e", "request", 190, id=1),
]


def totals(assay, *options):
    rows = assay.json("top", TRACE, *options)["rows"]
    return {row["name"]: (row["total_ns"] // 1000, row["self_ns"] // 1000) for row in rows}


def test_summary(assay):
    report = assay.json("summary", TRACE)
    assert (report["format"], report["verdict"]) == ("chrome-json", "pass")
    assert (report["start_ns"], report["end_ns"]) == (100_000, 200_000)
    assert report["counts"] == {"processes": 2, "threads": 2, "slices": 5, "counters": 0, "flows": 0, "samples": 0}
    assert [(row["thread"], row["busy_ns"]) for row in report["busiest_threads"]] == [
        ("render [1]", 100_000),
        ("thread 5", 40_000),
    ]
    assert dict(zip(*assay.csv("summary", TRACE), strict=True))["counts.slices"] == "5"


def test_summary_is_the_default_and_fits_a_screen(assay):
    path = assay.file([span("long name " * 50 + str(number), number, 1, tid=number) for number in range(100)])
    lines = assay.run(path.name, cwd=path.parent, env=assay.environment | {"COLUMNS": "80"}).stdout.splitlines()
    assert len(lines) <= 40
    assert max(map(len, lines)) == 80
    assert any(line.startswith(f"  assay top {path.name}") for line in lines)


def test_top_has_percentiles_by_nearest_rank(assay):
    trace = [span("f", 1000 * number, number) for number in range(1, 201)] + [span("g", 0, 500)]
    f, g = assay.json("top", trace)["rows"]
    assert (f["count"], f["p50_ns"], f["p99_ns"], f["max_ns"]) == (200, 100_000, 198_000, 200_000)
    assert assay.json("top", trace, "--sort", "max", "--limit", "1")["rows"] == [g]


def test_an_open_slice_has_time_but_no_duration(assay):
    row = assay.json("top", [event("B", "hang", 0), span("other", 5, 5, tid=2)])["rows"][0]
    assert (row["name"], row["open"], row["total_ns"], row["max_ns"]) == ("hang", 1, 10_000, None)


def test_totals_do_not_overflow(assay):
    trace = [span("age", 0, 9 * 10**15, tid=tid) for tid in range(3)]
    assert assay.json("tree", trace)["root_total_ns"] == 27 * 10**18
    assert assay.json("tree", [event("B", "age", -9e15), event("i", "end", 9e15)])["self_total_ns"] == 18 * 10**18


def test_filters(assay):
    assert totals(assay) == {"frame": (100, 60), "draw": (40, 40), "load [1]": (40, 40)}
    assert totals(assay, "--from", "15us", "--until", "160000") == {
        "frame": (45, 30),
        "draw": (15, 15),
        "load [1]": (40, 40),
    }
    assert list(totals(assay, "--process", "ga*")) == list(totals(assay, "--thread", "render")) == ["frame", "draw"]
    assert list(totals(assay, "--thread", "5")) == list(totals(assay, "--name", "load [1]")) == ["load [1]"]
    assert list(totals(assay, "--thread", "thread 5", "--thread", "render [1]", "--process", "process 2")) == [
        "load [1]"
    ]
    assert list(totals(assay, "--name", "d*", "--name", "[l]*")) == ["draw", "load [1]"]
    assert totals(assay, "--tracks", "async") == {"request": (90, 90)}
    assert assay.text("flame", TRACE, "--folded", "--name", "draw") == "draw 40000\n"
    assert assay.text("flame", TRACE, "--folded", "--by-thread", "--process", "2") == (
        "thread 5 (process 2);load [1] 40000\n"
    )


@pytest.mark.parametrize("options", [("--name", "nothing"), ("--from", "1s"), ("--event", "cycles")])
def test_a_filter_that_matches_nothing_is_unmeasurable(assay, options):
    assert assay.json("top", TRACE, *options, status=(3,))["rows"] == []


def test_what_the_defaults_leave_out_is_said(assay):
    assert "1 async slice" in assay.run("top", assay.file(TRACE)).stderr
    assert assay.run("top", assay.file(TRACE), "--tracks", "all").stderr == ""


def test_a_limited_tree_keeps_the_heaviest_nodes_and_all_of_its_totals(assay):
    report = assay.json("tree", TRACE, "--limit", "2")
    assert [(row["name"], row["parent_id"]) for row in report["rows"]] == [("frame", None), ("draw", 0)]
    assert report["root_total_ns"] == report["self_total_ns"] == 140_000


def test_allow_excuses_a_code_and_says_so(assay):
    trace = [event("B", "open", 0), event("E", None, 0, tid=2)]
    assert assay.verify(trace, "--allow", "unclosed_slice")["verdict"] == "fail"
    report = assay.verify(trace, "--allow", "unclosed_slice", "--allow", "end_without_begin,truncated")
    assert report["verdict"] == "pass"
    assert [finding["allowed"] for finding in report["findings"]] == [True, True]
    assert "excused" in report["caveats"][0]


def test_repeats_are_counted_and_the_first_few_shown(assay):
    report = assay.verify([event("E", "e", -number, tid=number % 3) for number in range(50)])
    assert report["findings"][0]["count"] == 50
    assert [place["ts_ns"] for place in report["places"]] == [0, -1000, -2000, -3000, -4000]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["top", "--format", "xml"], "text, json, csv"),
        (["top", "--from", "soon"], "not a time"),
        (["top", "--from", "2s", "--until", "1s"], "earlier"),
        (["top", "--limit", "-1"], "whole number"),
        (["top", "--threads", "99999"], "limit"),
        (["top", "--bogus"], "assay top --help"),
        (["verify", "--allow", "typo"], "unclosed_slice"),
        (["tpo"], "neither a command nor a file"),
    ],
)
def test_bad_usage(assay, words, complaint):
    assert complaint in assay.error(words[0], assay.file(TRACE), *words[1:])


def test_unreadable_input(assay, tmp_path):
    assert "No such file" in assay.error(tmp_path / "absent.json")
    assert "holds no trace" in assay.error(tmp_path)


@pytest.mark.parametrize("command", ["summary", "verify", "top", "tree", "flame", "query"])
def test_help_has_examples(assay, command):
    assert f"  assay {command} " in assay.run(command, "--help").stdout.split("Examples:")[1]


def test_names_stay_text_in_terminals_and_spreadsheets(assay):
    trace = [span(name, number, 1) for number, name in enumerate(["=cmd()", '\x1b[2J"a",\nb', "-1"])]
    for command in (["summary"], ["top"], ["tree"], ["flame", "--folded"], ["query", "select name from slice"]):
        for output_format in ("text", "json", "csv"):
            assert "\x1b" not in assay.text(command[0], trace, *command[1:], "--format", output_format)
    assert {row[0] for row in assay.csv("top", trace)[1:]} == {"'=cmd()", '\\x1b[2J"a",\nb', "'-1"}


def test_a_failed_write_is_an_error_and_leaves_the_old_file_or_none(assay, tmp_path):
    trace = assay.file([span(f"name {number}", number, 1) for number in range(2000)])
    folder = tmp_path / "out"
    folder.mkdir()

    def fold(**options):
        return assay.run("flame", trace, "--folded", "-o", folder / "stacks", **options)

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    assert "cannot write" in fold(status=(2,), preexec_fn=fill_the_disk).stderr
    assert os.listdir(folder) == []
    fold()
    fold(status=(2,), preexec_fn=fill_the_disk)
    assert os.listdir(folder) == ["stacks"]
    assert len((folder / "stacks").read_text().splitlines()) == 2000
    with open("/dev/full", "wb") as full:
        assert "No space" in assay.error("flame", trace, "--folded", stdout=full)


def test_the_input_is_never_replaced(assay):
    trace = assay.file(TRACE)
    assert "replace the input" in assay.error("flame", trace, "-o", trace)
