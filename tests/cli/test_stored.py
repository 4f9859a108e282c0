"""The stored form: the same answers as its source, whole or absent, and open to other tools and later releases."""

import json
import re
import resource
import shutil
import signal
from pathlib import Path

import pytest
from events import span
from families import FAMILIES
from test_corpus import CORPUS

VERSION_1 = Path(__file__).with_name("version1.assay")
COMMANDS = ["summary", "verify", "tree", "samples", "aux", "sched", "critical-path", "gpu", "log", "frames", "replay"]
TABLES = "select table_name from information_schema.tables order by 1"


def store(assay, *traces):
    folder = next(assay.paths).with_suffix(".assay")
    assay.run("convert", *traces, "-o", folder)
    return folder


def answer(assay, path, command, *words):
    result = assay.run(command, path, "--format", "json", *words, status=(0, 1, 3))
    return result.returncode, json.loads(re.sub(r'/[^" ]*', "PATH", result.stdout))


def assert_same_answers(assay, source, stored, commands):
    for command in commands:
        assert answer(assay, stored, command) == answer(assay, source, command), command
    everything = ";".join(f"from {name}" for (name,) in assay.rows(source, TABLES))
    assert answer(assay, stored, "query", everything) == answer(assay, source, "query", everything)


def write_families(assay, folder):
    folder.mkdir()
    for name, make in FAMILIES.items():
        assay.file(make()).rename(folder / name)
    return folder


def test_every_command_answers_as_on_the_source(assay, tmp_path):
    source = write_families(assay, tmp_path / "all")
    assert_same_answers(assay, source, store(assay, source), COMMANDS)


@pytest.mark.skipif(not CORPUS.is_dir(), reason="there is no corpus in ../shared")
@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("public/chrome-json/kineto-alexnet.json.gz", "critical-path"),
        ("public/pprof/go-heap.pb.gz", "top"),
        ("public/ftrace-text/atrace-marks.txt", "sched"),
        ("katra/clean_two_epochs.katra", "critical-path"),
        ("tracerecorder/recorded/psf_mixed.psf", "sched"),
    ],
)
def test_the_corpus(assay, name, command):
    assert_same_answers(assay, CORPUS / name, store(assay, CORPUS / name), ["verify", command])


def test_a_difference_is_noticed(assay):
    source = assay.file([span("a", 0, 1, args={"n": 1})])
    with pytest.raises(AssertionError):
        assert_same_answers(assay, source, store(assay, assay.file([span("a", 0, 1, args={"n": 2})])), [])


def test_rows_keep_their_order_across_row_groups(assay):
    count = 300_000
    stored = store(assay, assay.file(",".join(f'{{"ph":"i","ts":{ts}}}' for ts in range(count)).join("[]")))
    assert assay.rows(stored, "select count(*) from slice where ts = 1000 * id") == [(count,)]


def test_other_tools_read_the_tables(assay):
    stored = store(assay, assay.file([span("outer", 1, 10), span("inner", 2, 3, args={"n": 7})]))
    sql = f"""select name, ts, dur, self_dur, int_value from '{stored}/slice.parquet'
              left join '{stored}/args.parquet' using (arg_set_id) order by ts"""
    assert assay.rows([], sql) == [("outer", 1000, 10000, 7000, None), ("inner", 2000, 3000, 3000, 7)]


def test_version_1_opens_whole(assay):
    """Stored again, each of its columns and all of its manifest come back as they were."""
    again = store(assay, VERSION_1)
    old, new = (json.loads((folder / "manifest.json").read_text()) for folder in (VERSION_1, again))
    assert old["version"] == 1
    assert all(table["rows"] for table in old["tables"].values())
    schemas = f"""select parse_filename(file_name, true), string_agg('"' || name || '"', ',')
                  from parquet_schema('{VERSION_1}/*.parquet') where type is not null group by 1"""
    differences = " union all ".join(
        f"""select '{name}', count(*) from (select {columns} from '{VERSION_1}/{name}.parquet'
            except all select {columns} from '{again}/{name}.parquet')"""
        for name, columns in assay.rows([], schemas)
    )
    assert dict(assay.rows([], differences)) == dict.fromkeys(old["tables"], 0)
    for key in old.keys() - {"version", "tables", "source"}:
        assert new[key] == old[key], key
    assert assay.rows(VERSION_1, "select ts - lag(ts) over (), dur from slice where name in ('outer', 'inner')") == [
        (None, 100_000),
        (10_000, 20_000),
    ]


@pytest.fixture
def stored(assay):
    return store(assay, assay.file([span("a", 0, 5, args={"n": 1})]))


def edit_manifest(folder, **changes):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_newer_version_is_refused_by_name(assay, stored):
    edit_manifest(stored, version=99, tables="of another shape")
    assert "format version 99" in assay.error("summary", stored)


@pytest.mark.parametrize("number", [-1e19, 0.5, 2**63, True])
def test_a_number_in_the_manifest_is_neither_wrapped_nor_rounded(assay, stored, number):
    edit_manifest(stored, start_ts=number)
    assert "manifest.json is damaged: start_ts: not a whole number" in assay.error("summary", stored)


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("slice.parquet", Path.unlink),
        ("slice.parquet", flip_a_byte),
        ("args.parquet", flip_a_byte),
        ("thread.parquet", lambda path: path.write_bytes(path.read_bytes()[:-9])),
        ("manifest.json", Path.unlink),
        ("manifest.json", lambda path: path.write_text(path.read_text()[:200])),
    ],
)
def test_damage_is_named(assay, stored, name, damage):
    damage(stored / name)
    assert name in assay.error("verify", stored)


def test_a_row_count_that_the_file_cannot_hold_takes_no_memory(assay, stored):
    # In Thrift: a list of one row group, which has 2^30 rows.
    index = bytes([0x49, 0x1C, 0x36, 0x80, 0x80, 0x80, 0x80, 0x08, 0, 0])
    data = b"PAR1" + index + len(index).to_bytes(4, "little") + b"PAR1"
    (stored / "slice.parquet").write_bytes(data)
    tables = json.loads((stored / "manifest.json").read_text())["tables"]
    edit_manifest(stored, tables=tables | {"slice": tables["slice"] | {"rows": 2**30, "bytes": len(data)}})
    assert "a row group is too large" in assay.error("summary", stored)


def test_only_a_stored_trace_is_replaced(assay, stored, tmp_path):
    other = assay.file([span("b", 0, 5)])
    assay.run("convert", other, "-o", stored)
    assert assay.rows(stored, "select name from slice") == [("b",)]
    assert "replace the input" in assay.error("convert", stored, "-o", stored)
    assert "part of the input" in assay.error("convert", stored, "-o", stored / "manifest.json")
    (stored / "notes.txt").write_text("mine")
    assert "notes.txt" in assay.error("convert", other, "-o", stored)
    shutil.rmtree(stored)
    stored.mkdir()
    assert "not a stored trace" in assay.error("convert", other, "-o", stored)


@pytest.mark.parametrize("on_limit", [signal.SIG_IGN, signal.SIG_DFL], ids=["full disk", "killed"])
def test_a_failed_write_leaves_what_was_there(assay, stored, tmp_path, on_limit):
    def limit_files():
        signal.signal(signal.SIGXFSZ, on_limit)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    source = assay.file([span(str(hash((ts, 1))), ts, 1) for ts in range(2000)])
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    result = assay.run("convert", source, "-o", stored, preexec_fn=limit_files, status=(2, -signal.SIGXFSZ))
    assert on_limit is signal.SIG_DFL or f"cannot write {stored}" in result.stderr
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before
