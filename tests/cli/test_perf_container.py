"""perf.data as a container: its forms, its events, what it says was lost, and damage."""

import gzip
import random
import subprocess

import pytest
from perf_data import ADDR, BRANCHES, CALLCHAIN, CPU, ID, IDENTIFIER, IP, READ, TID, TIME, Event, Recording

SAMPLES = "select ts, tid, comm, cpu, event, weight from sample join thread using (utid) order by ts"
FAULTS = Event("page-faults", config=2, period=7, fields=IDENTIFIER | IP | TID | TIME)


def two_events(order="<"):
    recording = Recording(Event(), FAULTS, order=order)
    recording.name("first")
    recording.sample(30, 0x1000, tid=2, cpu=1, period=5)
    recording.sample(10, 0x1000, 0x2000, period=6)
    recording.sample(20, 0x1000, event=1)
    recording.fork(15, 1, 2)
    recording.add(68)
    return recording


TWO_EVENTS = [
    (10, 1, "first", 0, "cpu-clock", 6),
    (20, 1, "first", None, "page-faults", 7),
    (30, 2, "first", 1, "cpu-clock", 5),
]


def plain(count=50):
    recording = Recording()
    for ts in range(1, count + 1):
        recording.sample(ts, 0x1000, 0x2000)
    return recording


def compressed(recording, kind=81):
    stream = subprocess.run(["zstd", "-c", "--no-check"], input=b"".join(recording.records), capture_output=True).stdout
    recording.records = []
    for start in range(0, len(stream), 21):
        piece = stream[start : start + 21]
        recording.add(kind, piece if kind == 81 else recording.pack("Q", len(piece)) + piece + bytes(-len(piece) % 8))
        recording.add(68)
    return recording


def split(recording):
    whole = recording.records.pop(1)
    for kind, body in [(32772, whole[:13]), (32772, whole[13:]), (32773, b"")]:
        recording.add(kind, body)
    return recording


@pytest.mark.parametrize(
    "write",
    [
        lambda: two_events().file(),
        lambda: two_events().pipe(),
        lambda: two_events(">").file(),
        lambda: two_events(">").pipe(),
        lambda: gzip.compress(two_events().file()),
        lambda: compressed(two_events()).file(),
        lambda: compressed(two_events(), 83).pipe(),
        lambda: split(two_events()).file(),
    ],
)
def test_every_form_gives_the_same_samples(assay, write):
    assert assay.rows(write(), SAMPLES) == TWO_EVENTS
    assert assay.verify(write())["verdict"] == "pass"
    assert assay.run("query", "-", "select 'rows ' || count(*) from sample", input=write()).stdout.endswith("rows 3\n")


def test_a_folder_of_threads(assay, tmp_path):
    recording = two_events()
    recording.features[24] = recording.pack("Q", 1)
    records, recording.records = recording.records, recording.records[:1]
    folder = tmp_path / "perf.data"
    folder.mkdir()
    (folder / "data").write_bytes(recording.file())
    (folder / "data.0").write_bytes(b"".join(records[1:3]))
    (folder / "data.1").write_bytes(b"".join(records[3:]))
    (folder / "data.2").write_bytes(b"")
    assert assay.rows(folder, SAMPLES) == assay.rows(folder / "data", SAMPLES) == TWO_EVENTS
    assert assay.verify(folder)["verdict"] == "pass"
    (folder / "data.0").unlink()
    assert assay.judge(folder)[1]["truncated"] == 1


def test_a_killed_recorder_warns_and_a_cut_record_fails(assay):
    recording = plain()
    whole = bytearray(recording.file())
    whole[48:56] = bytes(8)
    killed = bytes(whole[: whole.index(recording.records[-1]) + len(recording.records[-1])])
    assert assay.verify(killed)["verdict"] == "pass"
    assert "unfinished_recording" in assay.run("top", assay.file(killed)).stderr
    assert assay.rows(killed, "select event, count(*) from sample group by 1") == [("cpu-clock", 50)]
    assert assay.judge(killed[:-5])[1]["truncated"] == 1
    assert assay.json("samples", killed[:-5])["total"] == 49


def test_events_are_never_added_together(assay):
    trace = two_events().file()
    report = assay.json("samples", trace)
    assert (report["event"], report["total"], report["total_weight"]) == ("cpu-clock", 2, 11)
    assert any("leaves out samples of 'page-faults'" in caveat for caveat in report["caveats"])
    assert assay.json("samples", trace, "--event", "page-faults")["total_weight"] == 7

    twins = Recording(Event("cycles:u"), Event("cycles:k"), Event("cycles:k"), Event("cpu/faults/u"))
    for event in range(4):
        twins.sample(1, 0x1000, event=event)
    names = [row["name"] for row in assay.json("summary", twins.file())["events"]]
    assert names == ["cpu/faults/u", "cycles:k", "cycles:k #2", "cycles:u"]
    assert assay.json("samples", twins.file(), "--event", "faults")["event"] == "cpu/faults/u"
    assert "could be any of" in assay.error("samples", assay.file(twins.file()), "--event", "cycles")


def test_an_id_in_the_middle_of_a_record(assay):
    fields = IP | TID | TIME | ADDR | ID | CPU
    recording = Recording(Event("a", fields=fields), Event("b", fields=fields | CALLCHAIN))
    recording.name("named", 1)
    recording.sample(2, 0x1000, event=1)
    sql = "select event, comm, extract_arg(arg_set_id, 'perf.addr') from sample"
    assert assay.rows(recording.file(), sql) == [("b", "named", 0x1001)]


def test_a_group_read_weighs_each_counter_by_its_change(assay):
    leader = Event(fields=IDENTIFIER | IP | TID | TIME | READ, read_format=1 | 4 | 8)
    recording = Recording(leader, FAULTS)
    for ts, clock, faults in [(1, 100, 3), (2, 250, 3), (3, 300, 10)]:
        recording.sample(ts, 0x1000, counters=[2, 999, clock, 1, faults, 2])
    assert assay.rows(
        recording.file(), "select event, list(weight order by ts)::varchar from sample group by 1 order by 1"
    ) == [
        ("cpu-clock", "[100, 150, 50]"),
        ("page-faults", "[3, 7]"),
    ]


def test_what_is_not_modelled_is_counted(assay):
    recording = Recording(Event(fields=Event.fields | BRANCHES))
    recording.sample(1, 0x1000, rest=recording.words([1, 5, 6, 0]))
    recording.add(9999, bytes(8))
    recording.add(68)
    report = assay.verify(recording.file())
    skipped = {row["kind"]: (row["records"], row["bytes"]) for row in report["skipped"]}
    assert skipped == {"type 9999 records": (1, 16), "fields of samples, such as branch stacks": (0, 24)}
    assert report["verdict"] == "pass"


def test_console_text_in_a_pipe(assay):
    recording = plain()
    recording.records.insert(20, b"hello from the program\n")
    trace = recording.pipe() + b"[ perf record: Woken up 1 times to write data ]\n"
    assert assay.judge(trace) == ("pass", {"stray_text": 2, "missing_binary": 1})
    assert assay.json("samples", trace)["total"] == 50


def test_the_closing_total_covers_the_lost_records(assay):
    recording = plain(5)
    recording.notice(2, recording.words([1, 40]), 100)
    recording.sample(200, 0x1000)
    assert assay.verify(recording.file())["ledger"]["records"]["lost"] == 40
    warnings = lambda *window: assay.run("top", assay.file(recording.file()), *window).stderr  # noqa: E731
    assert "40 records lost" in warnings()
    assert "lost" not in warnings("--from", "150")

    recording.notice(13, recording.words([45]), 0)
    recording.notice(13, recording.words([2]), 300)
    report = assay.verify(recording.file())
    assert (report["verdict"], report["ledger"]["records"]["lost"]) == ("fail", 47)
    assert assay.rows(recording.file(), "select ts, dur, records from loss") == [
        (5, 95, 40),
        (200, 100, 2),
        (None, None, 5),
    ]


def test_losses_that_have_no_record(assay):
    recording = plain()
    recording.features[129] = b"record_stat\0sample_count=50,userspace_lost_samples=7,userspace_lost_non_samples=1\0"
    report = assay.verify(recording.file())
    assert (report["verdict"], report["ledger"]["records"]["lost"]) == ("fail", 8)


def test_off_cpu_totals_have_no_time(assay):
    recording = plain(1)
    recording.sample(0xFFFF_FFFF_0000_0001, 0x1000)
    assert assay.rows(recording.file(), "select ts from sample") == [(None,), (1,)]
    recording.sample(2**63, 0x1000)
    assert assay.judge(recording.file())[1]["bad_timestamp"] == 1


def test_throttling_warns_beside_the_totals_that_it_touches(assay):
    recording = plain(5)
    for kind, ts, stream in [(5, 10, 7), (5, 12, 8), (6, 30, 7), (6, 32, 8)]:
        recording.notice(kind, recording.words([ts, 1, stream]), ts)
    path = assay.file(recording.file())
    report = assay.verify(path)
    assert (report["verdict"], report["ledger"]["records"]["lost"]) == ("pass", 0)
    assert assay.verify(path, "--strict", "--allow", "missing_binary")["verdict"] == "fail"
    assert assay.rows(path, "select ts, dur, code from loss") == [(10, 20, "throttled"), (12, 20, "throttled")]
    assert "throttled sampling for 40 ns" in assay.run("flame", path, "--folded").stderr
    assert "throttled" not in assay.run("flame", path, "--folded", "--until", "9").stderr


@pytest.mark.parametrize("size", [0, 4, 8, 40, 72 + 8, 2 * 80, 60000, 65535])
def test_a_wrong_size_costs_only_its_own_record(assay, size):
    recording = plain()
    record = recording.records[20]
    recording.records[20] = record[:6] + recording.pack("H", size + (8 if size == len(record) else 0)) + record[8:]
    report = assay.verify(recording.file())
    assert (report["verdict"], report["ledger"]["bytes"]["damaged"]) == ("fail", len(record))
    assert min(finding["offset"] for finding in report["findings"] if finding["offset"]) == recording.file().index(
        recording.records[20]
    )
    assert assay.json("samples", recording.file())["total"] == 49


def test_a_file_cut_anywhere_fails_and_keeps_what_it_has(assay):
    whole = plain(6).file()
    first = whole.index(plain(6).records[0])
    for size in range(8, len(whole), 41):
        report = assay.verify(whole[:size])
        assert report["findings"][0]["code"] == "truncated", size
        assert report["ledger"]["records"]["imported"] == min(6, max(0, size - first) // len(plain(1).records[0]))


def test_damaged_compression_is_named(assay):
    recording = compressed(plain(500))
    recording.records[0] = recording.records[0][:8] + bytes(len(recording.records[0]) - 8)
    assert assay.judge(recording.file())[1]["corrupt_compression"] == 1


def test_two_recordings_in_one_file_are_not_taken_for_one(assay):
    assert "another recording follows" in assay.verify(plain().file() * 2)["findings"][0]["message"]


def test_the_ledger_balances_under_random_damage(assay):
    rng = random.Random(1)
    for whole in (two_events().file(), two_events().pipe(), compressed(two_events()).file()):
        for _ in range(12):
            damaged = bytearray(whole)
            for _ in range(3):
                damaged[rng.randrange(8, len(whole))] = rng.choice([0, 1, 0x80, 0xFF])
            assert "unbalanced_ledger" not in assay.judge(bytes(damaged))[1]
