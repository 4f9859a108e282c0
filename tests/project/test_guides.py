"""The commands of the README and the guides run. test_docs.py runs those for CI."""

import json
import re
import subprocess
from pathlib import Path

import pytest
import scale
from families import gl_capture, profile
from simulated import simulate, snapshot_of
from training import random_training

ROOT = Path(__file__).resolve().parents[2]
# The viewer would serve for ever, so it is ended once it has answered.
PRELUDE = f"""set -eo pipefail
assay() {{
  if [[ $1 != view ]]; then {ROOT}/build/bin/assay "$@"; return; fi
  coproc {ROOT}/build/bin/assay "$@"
  read -r address <&"${{COPROC[0]}}"
  local status=0
  python3 -c "import urllib.request; urllib.request.urlopen('${{address/[?]/api/tracks?}}')" || status=1
  kill "$COPROC_PID"
  wait
  return $status
}}
"""


@pytest.fixture
def run(tmp_path):
    for folder in ("ranks", "rootfs"):
        (tmp_path / folder).mkdir()
    for seed, name in enumerate(("trace", "old", "new", "ranks/0", "ranks/1")):
        (tmp_path / f"{name}.json").write_text(json.dumps(random_training(seed, 30).trace()))
    changed = gl_capture()
    changed.draw()
    files = {"old.trace": gl_capture().file(), "new.trace": changed.file(), "perf.data": profile()}
    for name, content in (files | {"ram.bin": snapshot_of(simulate(1)).file()}).items():
        (tmp_path / name).write_bytes(content)
    scale.FORMATS["switches.txt"](tmp_path / "sched.data", 50)
    subprocess.run([ROOT / "build/bin/toy_engine", "-o", tmp_path / "run.pftrace"], check=True)
    environment = {"PATH": "/usr/bin:/bin"}
    return lambda script: subprocess.run(
        ["bash", "-c", PRELUDE + script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    "page",
    ["README.md", "docs/viewer.md", *(f"docs/guides/{name}.md" for name in ("pytorch", "perf", "rtos", "graphics"))],
)
def test_its_commands_run(run, page):
    blocks = [
        block for block in re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL) if "make " not in block
    ]
    assert blocks
    result = run("".join(blocks))
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("script", ["assay gpu trace.json --absent", "assay view absent.json"])
def test_a_broken_command_is_noticed(run, script):
    assert run(script + "\ntrue").returncode != 0
