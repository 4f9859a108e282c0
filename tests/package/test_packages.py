"""The .deb and the tarball, unpacked elsewhere and used."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from events import span
from served import serve

ROOT = Path(__file__).resolve().parents[2]
RUNTIMES = {"libc", "libm", "libgcc_s", "libstdc++", "libpthread", "libdl", "librt"}


def output(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def unpack(kind, folder):
    output("cpack", "-G", kind, "-B", folder, "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=zstd", cwd=ROOT / "build")
    [package] = (path for path in folder.glob("assay*") if path.is_file())
    output(
        *(
            ["dpkg-deb", "--extract", package, folder / "root"]
            if kind == "DEB"
            else ["tar", "xf", package, "--one-top-level=root"]
        ),
        cwd=folder,
    )
    [prefix] = (folder / "root").iterdir()
    return package, prefix


def check_program(prefix, trace):
    """Gives the libraries that it loaded from outside the package."""
    program = prefix / "bin/assay"
    assert json.loads(output(program, "query", trace, "select name from slice", "--format=json"))["rows"] == [
        {"name": "s"}
    ]
    with serve(program, [trace]) as served:
        assert served.json("item", kind="slices", row=0)["name"] == "s"
        maps = Path(f"/proc/{served.process.pid}/maps").read_text()
    assert str(ROOT) not in maps
    assert (prefix / "share/man/man1/assay.1").exists()
    assert "Permission is hereby granted" in (prefix / "share/doc/assay/licences/duckdb").read_text()
    return set(re.findall(r" /(?:usr/)?lib/\S*/(lib[^/.]+)\S*$", maps, re.MULTILINE))


def test_the_deb_names_what_it_needs_and_serves_a_cmake_project(assay, tmp_path):
    package, prefix = unpack("DEB", tmp_path)
    assert "libtbb" in check_program(prefix, assay.file([span("s", 0, 1)]))
    assert {"libtbb12", "libcpp-httplib0.11"} < set(output("dpkg-deb", "--field", package, "Depends").split())
    consumer = Path(__file__).with_name("consumer")
    output("cmake", "-G", "Ninja", "-S", consumer, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", tmp_path / "build")
    assert output(tmp_path / "build/consumer", cwd=tmp_path).startswith("name\nconsumed\ncannot read absent")


def test_the_tarball_holds_what_it_needs(assay, tmp_path):
    _, prefix = unpack("TGZ", tmp_path)
    assert check_program(prefix, assay.file([span("s", 0, 1)])) <= RUNTIMES
    assert "Apache" in (prefix / "share/doc/assay/licences/libtbb12").read_text()


@pytest.mark.parametrize(
    ("line", "expected"),
    [("cri", ["critical-path"]), ("top t --so", ["--sort"]), ("top t --sort p", ["p50", "p99"]), ("view t --so", [])],
)
def test_completions(assay, tmp_path, line, expected):
    for shell in ("bash", "fish", "zsh"):
        (tmp_path / shell).write_text(assay.run("--generate", shell).stdout)
    words = ["assay", *line.split()]
    ask = f"COMP_WORDS=(assay {line}) COMP_CWORD={len(words) - 1}; _assay assay {words[-1]} {words[-2]}"
    assert output("bash", "-c", f". ./bash; {ask}; echo ${{COMPREPLY[@]}}", cwd=tmp_path).split() == expected
    offers = output(
        "fish",
        "--no-config",
        "-c",
        f"source ./fish; complete -C 'assay {line}'",
        cwd=tmp_path,
        env=os.environ | {"HOME": str(tmp_path)},
    )
    assert [offer.split()[0] for offer in offers.splitlines() if offer.startswith(words[-1])] == expected
    output("zsh", "-n", tmp_path / "zsh")


def test_the_man_page_has_every_command_and_no_fault(assay):
    def render(page):
        return subprocess.run(["man", "--warnings", "-l", "-"], input=page, capture_output=True, text=True)

    page = assay.run("--generate=man").stdout
    shown = render(page)
    assert shown.stderr == ""
    assert render(page + ".XX\n").stderr != ""
    assert re.findall(r"^   (\w[\w-]+)$", shown.stdout, re.M) == re.findall(
        r"^  (\w[\w-]+)  ", assay.run("--help").stdout.split("Examples")[0], re.M
    )
