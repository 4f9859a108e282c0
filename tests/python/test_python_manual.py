"""The manual's examples run."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from training import random_training

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def run(tmp_path, environment):
    trace = random_training(1, 30).trace()
    (tmp_path / "job").mkdir()
    for name in ("trace.json", *(f"job/rank-{number}.json" for number in range(3))):
        (tmp_path / name).write_text(json.dumps(trace))
    (tmp_path / "job/rank-3.json").write_text(json.dumps(random_training(1, 90).trace()))
    (tmp_path / "budgets.toml").write_text('[[budget]]\nname = "aten::*"\nmax = "1s"')
    return lambda *words: subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)


def examples(page, language):
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    return "".join(blocks)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/fleets.md"])
def test_python(run, page):
    result = run(sys.executable, "-c", examples(page, "python"))
    assert (result.returncode, result.stderr) == (0, "")


def test_the_fleet_commands(run):
    result = run(
        "sh", "-ec", examples("docs/fleets.md", "sh").replace("assay-fleet", f"{sys.executable} -m assay.fleet")
    )
    assert result.returncode == 0, result.stderr
    assert "job/rank-3.json  (total)" in result.stdout


def test_a_broken_example_is_noticed(run):
    assert run(sys.executable, "-c", examples("README.md", "python").replace(".top(", ".tops(")).returncode == 1
