"""Folders, zip and tar files of traces."""

import gzip
import io
import json
import os
import random
import tarfile
import zipfile

import pytest
from events import span
from families import profile
from test_merge import rank

MEMBERS = {
    "run/r10.json": json.dumps(rank(10, 10**18)).encode(),
    "run/é 2.json.gz": gzip.compress(json.dumps(rank(2, 10**18 + 5)).encode()),
    "run/host/perf.data": profile(),
    "run/notes.md": b"# What was run\n",
    "run/.DS_Store": b"\0\0\0\1Bud1",
    "__MACOSX/run/._r10.json": b"\0\5\26\7",
}


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def tarred(members, layout=tarfile.PAX_FORMAT):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=layout) as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def unpacked(members, folder):
    for name, data in members.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def outline(report):
    inputs = [(row["label"], row["format"], row["shift_ns"]) for row in report["inputs"]]
    return inputs, report["counts"], {finding["code"]: finding["count"] for finding in report["findings"]}


def test_a_folder(assay, tmp_path):
    folder = unpacked(MEMBERS, tmp_path / "all")
    os.mkfifo(folder / "pipe")
    (folder / "run/loop").symlink_to(folder)
    report = assay.json("summary", folder)
    inputs, counts, findings = outline(report)
    assert [label for label, *_ in inputs] == ["perf.data", "rank 10", "rank 2"]
    assert (counts["slices"], counts["samples"], findings["skipped_input"]) == (2, 8, 3)
    assert "skipped_input" in str(report["caveats"])


ARCHIVES = {
    "zip": zipped,
    "zip, stored": lambda members: zipped(members, zipfile.ZIP_STORED),
    "tar": tarred,
    "GNU tar, gzip": lambda members: gzip.compress(tarred(members, tarfile.GNU_FORMAT)),
    "zip in tar": lambda members: tarred({"inner.zip": zipped(members)}),
}


@pytest.mark.parametrize("pack", ARCHIVES.values(), ids=ARCHIVES)
def test_an_archive_reads_as_its_folder(assay, tmp_path, pack):
    expected = outline(assay.json("summary", unpacked(MEMBERS, tmp_path / "all")))
    assert outline(assay.json("summary", pack(MEMBERS))) == expected
    piped = assay.run("summary", "-", "--format", "json", input=pack(MEMBERS))
    assert outline(json.loads(piped.stdout)) == expected


def test_nothing_is_unpacked(assay, tmp_path):
    work = tmp_path / "deep/work"
    work.mkdir(parents=True)
    archive = assay.file(tarred({"../escape.json": MEMBERS["run/r10.json"]}))
    before = set(tmp_path.rglob("*"))
    assert assay.json("summary", archive, cwd=work)["counts"]["slices"] == 1
    assert set(tmp_path.rglob("*")) == before


def long_trace(seed):
    rng = random.Random(seed)
    return json.dumps([span(str(rng.random()), ts, 1) for ts in range(2000)]).encode()


@pytest.mark.parametrize("pack", [zipped, tarred, lambda members: gzip.compress(tarred(members))])
def test_a_cut_archive_fails_and_gives_what_is_readable(assay, pack):
    whole = pack({"a.json": long_trace(1), "b.json": long_trace(2)})
    assert assay.verify(whole)["ledger"]["records"]["imported"] == 4000
    report = assay.verify(whole[: len(whole) * 3 // 4])
    assert report["verdict"] == "fail"
    assert 2000 <= report["ledger"]["records"]["imported"] < 4000


def test_a_changed_byte_fails_the_members_checksum(assay):
    whole = zipped({"a.json": json.dumps([span("right", 1, 1)])}, zipfile.ZIP_STORED)
    assert assay.verify(whole)["verdict"] == "pass"
    assert assay.run("verify", assay.file(whole.replace(b"right", b"wrong")), status=(1, 2))


def test_an_unreadable_member_fails_and_the_rest_is_read(assay):
    report = assay.verify(zipped({"a.json": MEMBERS["run/r10.json"], "b.data": profile()[:20]}))
    assert (report["verdict"], report["ledger"]["records"]["imported"]) == ("fail", 1)
    assert "b.data" in str(report["places"])


def test_no_trace_at_all(assay, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "holds no trace" in assay.error("summary", tmp_path / "empty")
    assert "notes.md" in assay.error("summary", assay.file(zipped({"notes.md": "# Notes\n"})))


def test_nesting_has_a_limit(assay):
    archive = MEMBERS["run/r10.json"]
    for _ in range(9):
        archive, within_limit = zipped({"inner": archive}), archive
    assert assay.verify(within_limit)["verdict"] == "pass"
    assert "the limit" in assay.error("summary", assay.file(archive))
