"""Negative controls: with the project's settings, each linter passes a clean file and fails a faulty one."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
RUFF = ROOT / "build/tools/bin/ruff"
NODE_TOOLS = ROOT / "viewer/node_modules/.bin"
SETTINGS = [".clang-format", ".clang-tidy", "pyproject.toml", "tsconfig.json"]


@pytest.mark.parametrize(
    ("command", "name", "clean", "faulty"),
    [
        (["clang-format-16", "--dry-run", "--Werror", "src/a.cc"], "src/a.cc", "int a;\n", "int  a;\n"),
        (["clang-tidy-16", "src/a.cc", "--"], "src/a.cc", "int* a = nullptr;\n", "int* a = 0;\n"),
        ([RUFF, "format", "--check", "."], "tests/a.py", "a = 1\n", "a=1\n"),
        ([RUFF, "check", "."], "tests/a.py", "a = 1\n", "import os\n"),
        (["/usr/bin/python3", "-m", "mypy"], "bench/a.py", "def f() -> None: ...\n", "def f(): ...\n"),
        (
            [NODE_TOOLS / "eslint", "--config", ROOT / "viewer/eslint.config.js", "src"],
            "src/a.ts",
            'document.body.textContent = "";\n',
            'document.body.innerHTML = "";\n',
        ),
        ([NODE_TOOLS / "prettier", "--check", "src"], "src/a.ts", "Math.abs(1);\n", "Math.abs( 1 )\n"),
        ([NODE_TOOLS / "tsc"], "viewer/src/a.ts", "Math.abs(1);\n", 'Math.abs("1");\n'),
        (["shellcheck", "a.sh"], "a.sh", '#!/bin/sh\nls "$1"\n', "#!/bin/sh\nls $1\n"),
    ],
)
def test_it_can_fail(tmp_path, command, name, clean, faulty):
    for settings in SETTINGS:
        shutil.copy(ROOT / settings, tmp_path)
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / "build/python/assay").mkdir(parents=True)
    (tmp_path / "build/python/assay/__init__.py").touch()
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/b.py").touch()
    for content, passes in ((clean, True), (faulty, False)):
        (tmp_path / name).write_text(content)
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert (result.returncode == 0) == passes, result.stdout + result.stderr
