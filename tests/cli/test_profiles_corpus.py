"""Real profiles, against figures that were counted without Assay. Skipped where the corpus is absent."""

import gzip

import pytest
from perfetto_data import decode
from test_corpus import CORPUS, cases

pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="there is no corpus in ../shared")


def read_whole(assay, path, entry):
    """Returns the number of records."""
    report = assay.verify(path)
    assert (report["format"], report["verdict"]) == (entry["format"], "pass")
    assert report["ledger"]["bytes"]["decoded"] == entry["unpacked_bytes"]
    return report["ledger"]["records"]["imported"]


def top_leaves(assay, path, count):
    return {row["name"]: row["self_weight"] for row in assay.json("top", path, "--limit", str(count))["rows"]}


@pytest.mark.parametrize(("path", "entry"), cases("public", "pprof/"))
def test_pprof(assay, path, entry):
    expected = entry["computed"]
    assert read_whole(assay, path, entry) == expected["sample_records"]
    sql = "select event, sum(weight), count(arg_set_id) from sample group by 1 order by min(id)"
    totals = [
        (name.split("/")[0], total, expected["samples_with_labels"]) for name, total in expected["totals"].items()
    ]
    assert assay.rows(path, sql) == totals
    rows = assay.json("top", path, "--event", list(expected["totals"])[-1])["rows"]
    assert {row["name"]: row["self_weight"] for row in rows[:2]} == expected["top_leaves_by_last_value"]


@pytest.mark.parametrize(("path", "entry"), cases("public", "pprof/"))
def test_every_line_of_a_pprof_location_is_a_frame(assay, path, entry):
    profile = decode(gzip.decompress(path.read_bytes()))
    names = {function[1][0]: profile[6][function.get(2, [0])[0]].decode() for function in map(decode, profile[5])}
    locations = [[decode(line) for line in decode(location)[4]] for location in profile[4]]
    counts = len(names), len(locations), sum(len(lines) > 1 for lines in locations)
    assert counts == tuple(entry["computed"][key] for key in ("functions", "locations", "locations_with_inlining"))
    frames = {(names[line[1][0]], line is not lines[-1]) for lines in locations for line in lines}
    # A function with no name is called by its file, in brackets.
    sql = r"select regexp_replace(name, '^\[[^\]]*\]$', ''), is_inlined from stack_profile_frame"
    assert set(assay.rows(path, sql)) == frames


@pytest.mark.parametrize(("path", "entry"), cases("public", "cpuprofile/"))
def test_cpuprofile(assay, path, entry):
    expected = entry["computed"]
    assert read_whole(assay, path, entry) == expected["samples"]
    assert top_leaves(assay, path, 3) == expected["top_leaves_by_samples"]
    sql = """with t as (select max(int_value) filter (name = 'start_time_ns') as first,
                               max(int_value) filter (name = 'end_time_ns') as last from metadata)
             select (select max(ts) from sample) - first, last - first,
                    (select count(*) from stack_profile_callsite) from t"""
    under_root = expected["nodes"] - 1
    assert assay.rows(path, sql) == [(expected["time_delta_sum_ns"], expected["end_minus_start_ns"], under_root)]


@pytest.mark.parametrize(("path", "entry"), cases("public", "folded/"))
def test_folded(assay, path, entry):
    expected = entry["computed"]
    assert read_whole(assay, path, entry) == expected["lines"]
    assert top_leaves(assay, path, 2) == expected["top_leaves_by_weight"]
    assert assay.text("flame", path, "--folded").splitlines() == sorted(path.read_text().splitlines())


@pytest.mark.parametrize(("path", "entry"), cases("public", "perf-script/"))
def test_perf_script(assay, path, entry):
    expected = entry["computed"]
    assert read_whole(assay, path, entry) == expected["samples"]
    sql = """select event, count(*), sum(weight), sum(depth + 1), count(distinct utid)
             from sample join stack_profile_callsite c on c.id = callsite_id group by 1"""
    [(event, samples, weight, frames, threads)] = assay.rows(path, sql)
    assert ({event: samples}, {event: weight}) == (expected["samples_by_event"], expected["period_sum_by_event"])
    assert (frames, threads) == (expected["frame_lines"], expected["distinct_tids"])
