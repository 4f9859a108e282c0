"""The manual lists what the program has."""

import json
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def assay(*words):
    return subprocess.run([ROOT / "build/bin/assay", *words], input="[]", capture_output=True, text=True)


def undocumented(names, *pages):
    assert names
    text = "".join((ROOT / "docs" / page).read_text() for page in pages)
    return [name for name in names if not re.search(rf"[` ]{re.escape(name)}[` ]", text)]


def test_every_finding_code():
    codes = assay("verify", "-", "--allow", "?").stderr.split("are: ")[1].strip().split(", ")
    assert undocumented(codes, "findings.md") == []


def test_every_table_and_column():
    sql = "select table_name, column_name from information_schema.columns"
    rows = json.loads(assay("query", "-", sql, "--format", "json").stdout)["rows"]
    assert undocumented({name for row in rows for name in row.values()}, "sql.md") == []


def test_every_option():
    commands = re.findall(r"^  (\w[\w-]+)  ", assay("--help").stdout, re.MULTILINE)
    options = {
        flag
        for command in commands
        for flag in re.findall(r"^  (?:-\w,)?(--[\w-]+)", assay(command, "--help").stdout, re.M)
    }
    assert undocumented(options - {"--output", "--file"}, "commands.md", "sql.md", "critical-path.md", "gpu.md", "frames.md") == []


def test_a_missing_name_is_noticed():
    assert undocumented(["truncated", "no_such_code"], "findings.md") == ["no_such_code"]
