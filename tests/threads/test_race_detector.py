"""Negative control: the signals that tell TSan of TBB's order do not hide a race between tasks."""

import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2] / "src"
PROGRAM = """
#include <atomic>
#include "base/workers.h"
int main(int shares, char**) {
  long sums[2] = {};
  std::atomic<int> arrived = 0;
  assay::Workers(2).ForEach(2, [&](size_t task, size_t) {
    arrived.fetch_add(1, std::memory_order_relaxed);
    while (arrived.load(std::memory_order_relaxed) < 2) {}
    for (int turn = 0; turn < 99999; ++turn) ++sums[shares > 1 ? 0 : task];
  });
}"""


def test_it_can_fail(assay, tmp_path):
    workers = assay.binary.parents[1] / "CMakeFiles/assay.dir/src/base/workers.cc.o"
    if not workers.exists():
        pytest.skip("only for the build with TSan")
    build = ["clang++-16", "-std=c++20", "-fsanitize=thread", f"-I{SOURCE}", workers, "-xc++", "-", "-ltbb"]
    subprocess.run([*build, "-o", tmp_path / "race"], input=PROGRAM, text=True, check=True)
    apart, shared = (
        subprocess.run([tmp_path / "race", *words], env=assay.environment, capture_output=True, text=True)
        for words in ([], ["shared"])
    )
    if "FATAL: ThreadSanitizer" in apart.stderr:
        pytest.skip("this kernel does not let TSan start")
    assert (apart.returncode, shared.returncode) == (0, 99), apart.stderr
    assert "data race" in shared.stderr
