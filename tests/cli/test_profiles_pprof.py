"""pprof profiles that are put together field by field, and one that Go writes and reads itself."""

import gzip
import re
import shutil
import subprocess

import pytest


def varint(value):
    value %= 2**64
    groups = [value >> shift & 127 for shift in range(0, max(value.bit_length(), 1), 7)]
    return bytes(group | 128 for group in groups[:-1]) + bytes(groups[-1:])


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def integers(*values):
    """A message whose fields are numbered from 1."""
    return b"".join(field(number, value) for number, value in enumerate(values, 1))


STRINGS = ["", "objects", "count", "space", "bytes", "main", "outer", "_ZN2ns5innerEi", "/bin/app", "ab12", "size"]
STRINGS += ["job", "x", "y", "/lib/libz.so", "a note"]
text = STRINGS.index
FAR = 2**63 + 5  # An id may be an address.


def sample(locations, values, labels=(), packed=True):
    lists = [(1, locations), (2, values)]
    if packed:
        parts = [field(number, b"".join(map(varint, items))) for number, items in lists]
    else:
        parts = [field(number, item) for number, items in lists for item in items]
    return field(2, b"".join(parts) + b"".join(field(3, integers(*label)) for label in labels))


def profile(*samples):
    """Its fields. Location 1 is main, 2 is ns::inner inlined into outer, and FAR has no symbol."""
    return [
        field(1, integers(text("objects"), text("count"))),
        field(1, integers(text("space"), text("bytes"))),
        *samples,
        field(3, integers(1, 0, 0, 0, text("/bin/app"), text("ab12"))),
        field(3, integers(2, 0, 0, 0, text("/lib/libz.so"))),
        field(4, integers(1, 1, 16) + field(4, integers(1, 10))),
        field(4, integers(2, 1, 32) + field(4, integers(3, 30)) + field(4, integers(2, 20))),
        field(4, integers(FAR, 2, 48)),
        field(5, integers(1, text("main"))),
        field(5, integers(2, text("outer"))),
        field(5, integers(3, 0, text("_ZN2ns5innerEi"))),
        *(field(6, each.encode()) for each in STRINGS),
    ]


LABELS = [(text("size"), 0, -64, text("bytes")), (text("job"), text("x")), (text("job"), text("y"))]
SAMPLES = [sample([2, 1], [3, 3000], LABELS), sample([1], [7, 0], packed=False), sample([FAR, 1], [1, 500])]
WHOLE = b"".join(profile(*SAMPLES))
FOLDED = "main;[libz.so] 500\nmain;outer;ns::inner 3000\n"


def selves(report):
    return [(row["name"], row["self_weight"]) for row in report["rows"] if row["self_weight"]]


def test_fields_come_in_any_order(assay):
    fields = profile(*SAMPLES)
    backwards = sorted(fields, key=lambda each: -each[0])
    assert assay.text("flame", gzip.compress(WHOLE), "--folded") == FOLDED
    assert assay.text("flame", b"".join(backwards), "--folded") == FOLDED


def test_labels_outlive_a_merge(assay):
    sql = "select distinct key, display_value from args order by all"
    merged = assay.json("query", WHOLE, assay.file(WHOLE), sql)["rows"]
    assert merged == assay.json("query", WHOLE, sql)["rows"]
    assert {"key": "label.job", "display_value": "x"} in merged


def test_the_tables_hold_every_value_label_and_frame(assay):
    notes = field(9, 1_700_000_000_123_456_789) + field(10, 5) + field(13, text("a note")) + field(99, b"new")
    tables = assay.json(
        "query",
        WHOLE + notes,
        """select event, weight, ts from sample order by id;
           select extract_arg(arg_set_id, 'label.size'), extract_arg(arg_set_id, 'label_unit.size'),
                  extract_arg(arg_set_id, 'label.job'), extract_arg(arg_set_id, 'label.job[1]') from sample limit 1;
           select f.name, line, is_inlined, build_id
             from stack_profile_frame f join stack_profile_mapping m on m.id = mapping order by f.id;
           select name, int_value, str_value from metadata""",
    )
    values, labels, frames, metadata = (
        [tuple(row.values()) for row in tables[key]] for key in ("rows_1", "rows_2", "rows_3", "rows")
    )
    assert values == list(zip(["objects", "space"] * 3, [3, 3000, 7, 0, 1, 500], [None] * 6, strict=True))
    assert [tuple(map(str, row)) for row in labels] == [("-64", "bytes", "x", "y")]
    assert frames == [
        ("main", 10, False, "ab12"),
        ("outer", 20, False, "ab12"),
        ("ns::inner", 30, True, "ab12"),
        ("[libz.so]", None, False, None),
    ]
    assert {("time_nanos", 1_700_000_000_123_456_789, None), ("comment", None, "a note")} < set(metadata)
    ledger = assay.verify(WHOLE + notes)["ledger"]
    assert (ledger["records"]["imported"], ledger["bytes"]["skipped"]) == (3, 6)


def test_the_producer_chooses_the_event(assay):
    prefers_objects = WHOLE + field(14, text("objects"))
    assert selves(assay.json("top", prefers_objects)) == [("main", 7), ("ns::inner", 3), ("[libz.so]", 1)]
    report = assay.json("top", prefers_objects, "--event", "space/bytes", "--no-inline")
    assert selves(report) == [("outer", 3000), ("[libz.so]", 500)]
    assert (report["unit"], report["is_summed"]) == ("bytes", True)


def test_a_count_is_the_profiles_own(assay):
    counted = "main 7\nmain;[libz.so] 1\nmain;outer;ns::inner 3\n"
    assert assay.text("flame", WHOLE, "--folded", "--weight", "count") == counted
    only_bytes = b"".join(profile(sample([1], [8]))[1:])
    assert "does not say of how many" in assay.error("top", assay.file(only_bytes), "--weight", "count")


def test_results_name_the_unit_and_call_no_sum_a_sample(assay):
    sampled = assay.file(WHOLE + field(11, integers(text("space"), text("bytes"))) + field(12, 4096))
    result = assay.run("top", sampled)
    assert "Self bytes" in result.stdout
    assert "Samples" not in result.stdout
    assert "3 records of 'space', each a stack's sum in bytes, sampled every 4,096 bytes" in result.stderr
    assert "3.00 kB space (85.71%)" in assay.text("flame", sampled)


def test_a_difference_keeps_its_signs(assay):
    difference = b"".join(profile(sample([2, 1], [1, -300]), sample([1], [1, 100])))
    rows = assay.json("samples", difference)["rows"]
    assert [(row["name"], row["weight"], row["share"]) for row in rows] == [
        ("ns::inner", -300, -0.75),
        ("main", 100, 0.25),
    ]
    tree = assay.json("tree", difference)
    assert (tree["root_total_weight"], tree["reconciles"]) == (-200, True)
    flame = assay.run("flame", assay.file(difference), "--folded")
    assert flame.stdout == "main 100\n"
    assert "leaves out the negative stacks, -300 bytes in all" in flame.stderr


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        (field(2, b"\x0a\x05\x01"), "record_undecodable"),
        (sample([1], [1]), "bad_sample"),
        (b"\xff" * 13, "malformed"),
    ],
)
def test_damage_is_local(assay, damage, code):
    fields = profile(*SAMPLES[:2], damage, SAMPLES[2])
    report = assay.json("flame", b"".join(fields))
    assert "".join(f"{row['stack']} {row['self_weight']}\n" for row in report["rows"]) == FOLDED
    assert f"({code} ×1, at byte {len(b''.join(fields[:4]))})" in str(report["caveats"])


def test_strings_after_a_gap_are_not_given_to_other_names(assay):
    damaged = WHOLE.replace(field(6, b"main"), b"\xff" * 6)
    assert "outer" not in assay.text("flame", damaged, "--folded")


def test_a_cut_profile_gives_its_values(assay):
    cut = b"".join(profile(*SAMPLES)[:5])[:-1]
    assert assay.judge(cut)[1].keys() == {"truncated", "bad_record", "bad_stack"}
    assert selves(assay.json("top", cut)) == [("(missing frames)", 3000)]


def test_other_protobuf_is_no_profile(assay):
    packets = field(1, field(8, 1000) + field(10, 1) + field(11, field(9, 1))) * 50
    assert "pprof ·" not in assay.run("summary", assay.file(packets), status=(0, 2, 3)).stdout


GO_PROGRAM = """package main
import ("os"; "runtime"; "runtime/pprof"; "strings")
var kept [][]byte
func small() { kept = append(kept, make([]byte, 100)) }
func main() {
  runtime.MemProfileRate = 1
  for i := 0; i < 500; i++ { small(); kept = append(kept, []byte(strings.Repeat("x", i))) }
  runtime.GC()
  pprof.Lookup("allocs").WriteTo(os.Stdout, 0)
}
"""


@pytest.mark.skipif(not shutil.which("go"), reason="Go is not installed")
def test_top_agrees_with_go(assay, tmp_path):
    (tmp_path / "main.go").write_text(GO_PROGRAM)
    path = assay.file(subprocess.check_output(["go", "run", "main.go"], cwd=tmp_path))
    listing = subprocess.check_output(["go", "tool", "pprof", "-top", "-unit=B", "-nodefraction=0", path], text=True)
    rows = re.findall(r"^ *(\d+)B? +\S+% +\S+% +(\d+)B +\S+% +(.+?)(?: \((?:partial-)?inline\))?$", listing, re.M)
    theirs = {name: (int(flat), int(total)) for flat, total, name in rows}
    assert theirs["main.small"][0] >= 500 * 100
    assert {row["name"]: (row["self_weight"], row["total_weight"]) for row in assay.json("top", path)["rows"]} == theirs
