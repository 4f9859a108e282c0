"""The manual lists what the program has."""

import json
import re
import subprocess
from pathlib import Path

import pytest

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
    pages = "commands.md", "sql.md", "critical-path.md", "gpu.md", "frames.md", "diff.md", "budgets.md", "viewer.md"
    assert undocumented(options - {"--output", "--file"}, *pages) == []


def test_a_missing_name_is_noticed():
    assert undocumented(["truncated", "no_such_code"], "findings.md") == ["no_such_code"]


def broken_links(page, text):
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = [
        (page.parent / (name or page.name), anchor) for name, anchor in re.findall(r"\]\(([^)# ]*)#?([^) ]*)\)", text)
    ]
    return [(path, anchor) for path, anchor in links if not path.exists() or (anchor and anchor not in anchors(path))]


def test_every_link_leads_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md")):
        assert broken_links(page, page.read_text()) == [], page
    assert len(broken_links(ROOT / "README.md", "[a](docs/absent.md) [b](docs/sql.md#absent)")) == 2


def block(page, language, index=0):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[index]


@pytest.mark.parametrize(("length", "status"), [(10_000, 0), (12_000, 1), (20_000, 1)])
def test_the_recipe_for_ci(tmp_path, length, status):
    names = [{"ph": "M", "name": "thread_name", "pid": 1, "tid": 1, "args": {"name": "Main"}}]
    for side, dur in (("old", 10_000), ("new", length)):
        frames = [{"ph": "X", "name": "render all", "pid": 1, "tid": 1, "ts": n * dur, "dur": dur} for n in range(9)]
        (tmp_path / side).mkdir()
        (tmp_path / side / "bench").write_text(f"#!/bin/sh\necho '{json.dumps(names + frames)}' > $1")
        (tmp_path / side / "bench").chmod(0o755)
    (tmp_path / "budgets.toml").write_text(block("budgets.md", "toml"))
    environment = {"PATH": f"{ROOT}/build/bin:/usr/bin:/bin"}
    assert (
        subprocess.run(["sh", "-ec", block("guides/ci.md", "sh")], cwd=tmp_path, env=environment).returncode == status
    )
    assert "render all" in (tmp_path / "report.html").read_text()
    assert ("<failure" in (tmp_path / "budgets.xml").read_text()) == (length > 16_600)
    assert ("**SLOWER**" in (tmp_path / "diff.md").read_text()) == (length > 10_000)
