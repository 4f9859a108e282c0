"""replay --pixels, with the real replayer on software Mesa, and with one that cannot be trusted."""

import json
import struct
import zlib
from pathlib import Path

import pytest


@pytest.fixture
def compare(assay, software_gl, tmp_path):
    def run(a, b, *words, status, **environment):
        words = "--pixels", "--images", tmp_path / "images", "--format", "json", *words
        environment = software_gl | {"ASAN_OPTIONS": "exitcode=99"} | environment
        return json.loads(assay.run("replay", a, b, *words, status=(status,), env=environment).stdout)

    return run


def size_of(path):
    png = Path(path).read_bytes()
    assert png.startswith(b"\x89PNG")
    assert zlib.crc32(png[12:29]) == int.from_bytes(png[29:33])
    return struct.unpack(">II", png[16:24])


def test_other_pixels_diverge_where_the_calls_agree(compare, record_gl):
    report = compare(record_gl(), record_gl("--uniform=6"), "--level", "call", status=1)
    pixels = report["pixels"]
    assert (report["verdict"], report["first_divergent_draw"], pixels["first_divergent_draw"]) == ("divergent", 6, 6)
    assert 0 < pixels["differing_pixels"] < 64 * 64
    images = [pixels[key] for key in ("image_a", "image_b", "image_difference")]
    assert [size_of(path) for path in images] == [(64, 64)] * 3
    assert len({Path(path).read_bytes() for path in images}) == 3


def test_a_change_that_alters_no_pixel(compare, record_gl, tmp_path):
    report = compare(record_gl(), record_gl("--setting=9"), status=1)
    assert (report["pixels"]["verdict"], report["pixels"]["images"]) == ("same", 12)
    assert not (tmp_path / "images").exists()


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("head -c 192 /dev/urandom | od -An -v -tx1 | tr -d ' '", "12 of 12 images differ from their own"),
        ("printf '%032d\\n' 0", "gave 1 image for 12 draws"),
        ("echo 'no context' >&2; exit 1", "no context"),
    ],
)
def test_a_replay_that_cannot_be_trusted_is_unmeasurable(compare, record_gl, tmp_path, script, reason):
    replayer = tmp_path / "eglretrace"
    replayer.write_text(f"#!/bin/sh\n{script}\n")
    replayer.chmod(0o755)
    report = compare(record_gl(), record_gl(), status=3, PATH=f"{tmp_path}:/usr/bin:/bin")
    assert reason in str(report["caveats"])
