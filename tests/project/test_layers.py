"""A folder includes only the folders below it."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MIDDLE = {"analysis", "export", "import", "sql"}
MAY_INCLUDE = {
    "base": set(),
    "model": {"base"},
    **{folder: {"base", "model"} for folder in MIDDLE},
    "store": {"base", "model", "sql"},
    "session": {"base", "model", "store", *MIDDLE},
    "server": {"base", "export"},
    "cli": {"base", "export", "server"},
}


def forbidden(folder, text):
    return set(re.findall(r'#include "(\w+)/', text)) - MAY_INCLUDE[folder] - {folder, "assay", "generated"}


def test_includes_point_one_way():
    sources = [*ROOT.glob("src/**/*.cc"), *ROOT.glob("src/**/*.h")]
    assert sources
    for path in sources:
        assert not forbidden(path.relative_to(ROOT).parts[1], path.read_text()), path


def test_an_analysis_may_not_know_a_format():
    assert forbidden("analysis", '#include "model/trace.h"\n#include "import/importer.h"\n') == {"import"}
