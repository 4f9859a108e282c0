"""The shapes that a file comes in, and the ways that people save it."""

import gzip
import json
import subprocess
import zlib

import pytest
from events import span

A, B = json.dumps(span("a", 0, 1)), json.dumps(span("b", 2, 1))
CLEAN = f'{{"traceEvents":[{A},\n{B}]}}\n'.encode()


def zstd(data, *options):
    return subprocess.run(["zstd", "-q", *options], input=data, capture_output=True, check=True).stdout


def names(assay, trace):
    return sorted(row["name"] for row in assay.json("top", trace)["rows"])


@pytest.mark.parametrize(
    ("text", "findings"),
    [
        (f'{{"x":1,"traceEvents":[{A},{B}],"y":{{"traceEvents":[{A}]}}}}', {}),
        (f"[{A},{B}]", {}),
        (f"[{A},{B}", {"unclosed_array": 1}),
        (f"[{A},{B},\n", {"unclosed_array": 1}),
        (f"[,{A},{B},]", {"loose_syntax": 2}),
        (f"[{A}\n{B}]", {"loose_syntax": 1}),
        (f'{{"traceEvents":[{A},{B[:-1]},}}],}}', {"loose_syntax": 2}),
        (f"[{A},{B},{{}}]", {}),
        (f"{A}\n{B}\n", {}),
        (f"{A},\r\n{B},\r\n", {}),
        (f'{{"traceEvents":[{A}]}}\n[{B}]', {"multiple_documents": 1}),
        (f"[{A},\n[{B},\n", {"multiple_documents": 1, "unclosed_array": 1}),
        (f"\ufeff \r\n[\t{A}\r\n,\r\n{B}]\r\n", {}),
    ],
)
def test_nothing_is_lost_from(assay, text, findings):
    assert assay.judge(text) == ("pass", findings)
    assert names(assay, text) == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (f"[{A},{B},{A[:-3]}", "truncated"),
        (f'{{"traceEvents":[{A},{B}', "truncated"),
        (f'{{"traceEvents":[{A},{B}]', "truncated"),
        (f"[{A},{B}] and so on", "malformed"),
        (f"[{A},{B},\0\0\0\0", "malformed"),
        (f'{{"pX":"X","ts":1}}\n{A}\n{B}', "bad_record"),
        (f'[{A},7,{{"ts":1}},{B}]', "bad_record"),
    ],
)
def test_damage_fails_but_the_rest_loads(assay, text, code):
    verdict, findings = assay.judge(text)
    assert (verdict, list(findings)) == ("fail", [code])
    assert names(assay, text) == ["a", "b"]
    assert code in assay.run("top", assay.file(text)).stderr


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        lambda data: gzip.compress(data[:30]) + gzip.compress(b"") + gzip.compress(data[30:]) + bytes(100),
        lambda data: gzip.compress(gzip.compress(data)),
        zstd,
        lambda data: zstd(data[:30]) + zstd(data[30:], "--long=30"),
        lambda data: b"\x50\x2a\x4d\x18\x01\0\0\0x" + zstd(data),
    ],
)
def test_compression_is_found_by_content_in_files_and_pipes(assay, pack):
    expected = assay.json("top", CLEAN)
    assert assay.json("top", pack(CLEAN)) == expected
    assert json.loads(assay.run("top", "-", "--format", "json", input=pack(CLEAN)).stdout) == expected
    assert assay.verify(pack(CLEAN))["ledger"]["bytes"]["total"] == len(CLEAN)


@pytest.mark.parametrize("pack", [gzip.compress, zstd])
def test_a_damaged_stream_fails_and_gives_what_came_before(assay, pack):
    events = [span(f"name {number * 7919 % 10007}", number, 1) for number in range(8000)]
    packed = pack(json.dumps(events).encode())
    half = assay.verify(packed[: len(packed) // 2])
    assert half["findings"][0]["code"] == "truncated"
    assert 2000 < half["ledger"]["records"]["imported"] < 6000
    # The JSON is whole in these, so only the stream can tell.
    assert assay.judge(packed[:-2]) == ("fail", {"truncated": 1})
    assert assay.judge(packed[:-1] + bytes([packed[-1] ^ 1])) == ("fail", {"corrupt_compression": 1})
    assert assay.judge(packed + b"and so on") == ("fail", {"corrupt_compression": 1})


@pytest.mark.parametrize("text", ["", " \n", "[]", '{"traceEvents":[]}', '[{"ph":"M","name":"x","pid":1}]'])
def test_an_empty_trace_is_unmeasurable(assay, text):
    assert assay.verify(text)["verdict"] == "unmeasurable"
    for command in ("summary", "top", "tree", "flame"):
        assert assay.json(command, text, status=(3,))["verdict"] == "unmeasurable"
    assert assay.rows(text, "select count(*) from slice") == [(0,)]


@pytest.mark.parametrize("content", [b"hello", b"\x7fELF\2\1", b'{"name":"x"}', b'[{"a":1}]', b"[1,2]", b"{}"])
def test_an_unknown_format_lists_the_known_ones(assay, content):
    assert "chrome-json" in assay.error("summary", assay.file(content))


def test_a_trace_whose_only_event_is_damaged_is_still_a_trace(assay):
    assert assay.judge('[{"ph":"X","name":"a"b","ts":1}]') == ("fail", {"malformed": 1})


def test_events_under_an_unknown_key_show_as_skipped(assay):
    assert assay.verify(f'{{"traceEvents":[{A}],"moreEvents":[{B}]}}')["skipped"][0]["kind"] == "the key 'moreEvents'"


def test_a_gzip_header_with_a_checksum_may_lie_across_two_reads(assay):
    first, second = gzip.compress(CLEAN[:30]), gzip.compress(CLEAN[30:])
    header = second[:3] + b"\2" + second[4:10]
    second = header + zlib.crc32(header).to_bytes(4, "little")[:2] + second[10:]
    assert assay.judge(first.ljust(128 * 1024 - 5, b"\0") + second) == ("pass", {})


def test_utf16_is_named_as_the_cause(assay):
    assert "UTF-16" in assay.error("summary", assay.file(CLEAN.decode().encode("utf-16")))


def test_system_trace_events_that_are_no_ftrace_text_are_counted_as_skipped(assay):
    report = assay.verify({"traceEvents": [span("a", 0, 1)], "systemTraceEvents": "x" * 1000})
    assert report["verdict"] == "pass"
    assert report["ledger"]["bytes"]["skipped"] == len('"systemTraceEvents": ""') + 1000


def test_an_event_may_be_larger_than_many_chunks(assay):
    trace = [span("a", 0, 1), span("b", 2, 1, args={"picture": "x" * 3_000_000}), span("c", 4, 1)]
    sql = "select name, length(extract_arg(arg_set_id, 'args.picture')) from slice order by ts"
    assert assay.rows(trace, sql) == [("a", None), ("b", 3_000_000), ("c", None)]


def test_offsets_go_past_4_gib(assay):
    if "debug" in assay.binary.parts:
        pytest.skip("too slow under the sanitizers; the release build runs it")
    filler = (json.dumps(span("filler", 0, 1, args={"text": "x" * 50_000})) + ",\n").encode() * 1000
    copies = 2**32 // len(filler) + 1
    packed = zstd(b"[\n") + zstd(filler) * copies + zstd(b'{"ph":"X","ts":')
    report = assay.verify(packed)
    assert report["ledger"]["records"]["imported"] == 1000 * copies
    assert (report["findings"][0]["offset"], report["findings"][0]["line"]) == (
        2 + len(filler) * copies,
        2 + 1000 * copies,
    )
