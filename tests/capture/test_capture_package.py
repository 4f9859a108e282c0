"""The library as another project gets it, and compiled out."""

import re
import subprocess
from pathlib import Path

import pytest
from captured import Captured

CONSUMER = Path(__file__).with_name("consumer")
ROOT = Path(__file__).resolve().parents[2]
HEADER = ROOT / "capture/include/assay/capture.h"
ARGUMENTS_IN_C = 19


def output(*command, **options):
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert result.returncode == 0, result.stdout
    return result.stdout


def needed(binary):
    return set(re.findall(r"NEEDED.*\[(lib\w[\w+]*)", output("readelf", "-d", binary)))


def test_a_c_project_finds_the_installed_package(assay, programs, tmp_path):
    prefix, build = tmp_path / "prefix", tmp_path / "build"
    output("cmake", "--install", assay.binary.parents[1], "--component", "capture", "--prefix", prefix)
    output("cmake", "-G", "Ninja", "-S", CONSUMER, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", build)

    assert programs.run(build / "disabled") == [0]
    assert programs.files() == []
    assert "assay" not in output("nm", build / "disabled")
    assert needed(build / "disabled") == {"libc"}

    assert programs.run(build / "enabled", ASSAY_CAPTURE="") == [ARGUMENTS_IN_C]
    assert Captured(programs.folder / "consumer.pftrace").zones() == ["zone"]
    assert assay.judge(programs.folder / "consumer.pftrace") == ("pass", {})
    assert "assay_zone_begin" in output("nm", build / "enabled")
    assert needed(build / "enabled") - {"libgcc_s", "libpthread"} == {"libc", "libstdc++"}

    with pytest.raises(AssertionError, match="no component viewer"):
        output("cmake", build, "-DMORE_COMPONENTS=viewer")


@pytest.mark.parametrize(("compiler", "standard"), [("g++", "c++11"), ("clang++-16", "c++20"), ("clang-16", "c99")])
def test_compiled_out_it_leaves_no_symbol_even_without_optimising(tmp_path, compiler, standard):
    def symbols(*flags):
        language = ["-x", standard.rstrip("0123456789"), f"-std={standard}", f"-I{HEADER.parents[1]}"]
        warnings = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror"]
        output(compiler, *language, *warnings, *flags, "-c", CONSUMER / "every_macro.c", "-o", tmp_path / "a.o")
        return output("nm", tmp_path / "a.o")

    assert "assay" not in symbols("-DASSAY_CAPTURE_DISABLED")
    assert "assay_zone_end" in symbols()


@pytest.mark.parametrize("path", [CONSUMER / "every_macro.c", ROOT / "docs/capture.md"])
def test_every_macro_is_used_above_and_is_in_the_manual(path):
    macros = set(re.findall(r"#define (ASSAY_(?!INTERNAL)\w+)\(", HEADER.read_text()))
    assert {macro for macro in macros | {"ASSAY_OTHER"} if f"{macro}(" not in path.read_text()} == {"ASSAY_OTHER"}
    assert "ASSAY_ZONE" in macros
