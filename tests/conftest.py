"""Runs the program as a user would. ASSAY names another build of it."""

import csv
import io
import itertools
import json
import os
import subprocess
from pathlib import Path

import pytest
from served import serve

ROOT = Path(__file__).resolve().parents[1]
BINARY = ROOT / os.environ.get("ASSAY", "build/bin/assay")


class Assay:
    binary = BINARY

    def __init__(self, folder):
        self.paths = (folder / f"trace{number}.json" for number in itertools.count())
        self.environment = {key: value for key, value in os.environ.items() if key not in ("COLUMNS", "NO_COLOR")}
        # A sanitizer's usual status, 1, would pass for a verdict.
        self.environment |= {"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99"}
        self.environment["TSAN_OPTIONS"] = (
            f"exitcode=99 halt_on_error=1 atexit_sleep_ms=0 suppressions={ROOT}/tests/threads/suppressions.txt"
        )

    def file(self, trace):
        """A path for a trace that is given as one, as bytes or text, or as what its JSON holds."""
        if isinstance(trace, Path):
            return trace
        content = trace if isinstance(trace, bytes | str) else json.dumps(trace)
        path = next(self.paths)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def run(self, *words, status=(0,), **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": self.environment} | options
        if "stdin" not in options:
            options.setdefault("input", b"")
        result = subprocess.run([BINARY, *words], timeout=120, **options)
        result.stdout, result.stderr = (result.stdout or b"").decode(), result.stderr.decode()
        assert result.returncode in status, result.stderr
        return result

    def text(self, command, trace, *words, **options):
        return self.run(command, self.file(trace), *words, **options).stdout

    def json(self, command, trace, *words, **options):
        return json.loads(self.text(command, trace, "--format", "json", *words, **options))

    def csv(self, command, trace, *words, **options):
        return list(csv.reader(io.StringIO(self.text(command, trace, "--format", "csv", *words, **options))))

    def error(self, *words, **options):
        result = self.run(*words, status=(2,), **options)
        assert result.stdout == ""
        return result.stderr

    def view(self, trace, *words):
        return serve(BINARY, [self.file(trace), *words], self.environment)

    def rows(self, trace, sql):
        return [tuple(row.values()) for row in self.json("query", trace, sql)["rows"]]

    def verify(self, trace, *words):
        result = self.run("verify", self.file(trace), "--format", "json", *words, status=(0, 1, 3))
        report = json.loads(result.stdout)
        assert result.returncode == {"pass": 0, "fail": 1, "unmeasurable": 3}[report["verdict"]]
        size, records = report["ledger"]["bytes"], report["ledger"]["records"]
        assert size["total"] == size["decoded"] + size["skipped"] + size["damaged"]
        assert records["read"] == records["imported"] + records["skipped"] + records["rejected"]
        return report

    def judge(self, trace):
        """The verdict, and the count of each finding."""
        report = self.verify(trace)
        return report["verdict"], {finding["code"]: finding["count"] for finding in report["findings"]}


@pytest.fixture
def assay(tmp_path):
    return Assay(tmp_path)
