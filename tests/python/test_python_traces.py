"""The package gives what the program gives."""

import json
import os
import signal
import subprocess
import sys
import threading
from html.parser import HTMLParser

import assay
import fsspec
import pytest
from events import event, span
from families import FAMILIES

pytestmark = pytest.mark.filterwarnings("ignore::assay.LossWarning")
FOREVER = "select count(*) from range(1000000000000) where hash(range) = 1"


@pytest.mark.parametrize(
    ("family", "method", "options", "words"),
    [
        ("browser.json", "summary", {}, []),
        ("browser.json", "verify", {"strict": True, "allow": "unclosed_slice"}, ["--strict", "--allow=unclosed_slice"]),
        ("browser.json", "top", {"sort": "name", "limit": 2, "process": 1}, ["--sort=name", "-n2", "--process=1"]),
        ("browser.json", "top", {"start": "15us", "until": 95_000}, ["--from=15us", "--until=95000"]),
        ("browser.json", "top", {"tracks": "async"}, ["--tracks=async"]),
        ("browser.json", "tree", {"bottom_up": True, "thread": ["Main"]}, ["--bottom-up", "--thread=Main"]),
        ("browser.json", "tree", {"by_thread": True}, ["--by-thread"]),
        ("browser.json", "frames", {"name": "*er", "hitch": "50us"}, ["--name=*er", "--hitch=50us"]),
        ("perf.data", "samples", {"interval": "1us"}, ["--interval=1us"]),
        ("perf.data", "top", {"weight": "count"}, ["--weight=count"]),
        ("spe.data", "aux", {}, []),
        ("controller.psf", "sched", {"limit": 2}, ["-n2"]),
        ("controller.psf", "log", {"kind": "switch", "limit": 9}, ["--kind=switch", "-n9"]),
        ("game.katra", "critical_path", {"via": "causes"}, ["--via=causes"]),
        ("training.json", "gpu", {}, []),
        ("gl.trace", "draws", {"frame": 1}, ["--frame=1"]),
        ("gl.trace", "replay", {"level": "shader"}, ["--level=shader"]),
    ],
)
def test_each_analysis_is_the_command(command, family, method, options, words):
    path = command.file(FAMILIES[family]())
    report = getattr(assay.open(path), method)(**options)
    expected = command.json(method.replace("_", "-"), path, *words, status=(0, 1))
    assert report.to_dict() == expected
    assert (report.verdict, report.caveats) == (expected.get("verdict"), expected["caveats"])
    assert report.to_csv() == command.text(method.replace("_", "-"), path, *words, "--format=csv", status=(0, 1))
    for table in (report, *report.tables.values()):
        table.to_arrow().validate(full=True)
        assert table.to_arrow().to_pylist() == table.rows


def test_the_other_methods(command, tmp_path):
    capture = command.file(FAMILIES["gl.trace"]())
    trace = assay.open(capture)
    assert trace.draw(1).to_dict() == command.json("draws", capture, "--at=1")
    assert trace.replay(assay.open(capture)).verdict == "same"
    assert not trace.replay(assay.open(command.file(FAMILIES["marks.json"]())), level="call")

    calls = assay.open(command.file([span("a", 0, 10), span("b", 2, 3)]))
    assert calls.flame().to_folded() == "a 7000\na;b 3000\n"
    assert calls.flame().stacks().column("self_ns") == [7000, 3000]
    assert calls.check('[[budget]]\nname = "a"\nmax = "10us"')
    assert "<failure" in calls.check(command.file('\ufeff[[budget]]\r\nname = "a"\r\nmax = "9us"')).to_junit()
    calls.convert(tmp_path / "stored", to="assay", name="b")
    assert assay.open(tmp_path / "stored").top().column("name") == ["b"]


def test_diff_takes_paths_and_traces(command):
    def run(length):
        return command.file([span("work", 100 * call, length + call % 3) for call in range(30)])

    base, head = [run(50 + noise) for noise in (0, 1, 0)], [run(80 + noise) for noise in (0, 1, 1)]
    comparison = assay.diff(base, map(assay.open, head), flame=True)
    expected = command.run("diff", "--base", *base, "--head", *head, "--format=json").stdout
    assert comparison.to_dict() == json.loads(expected)
    assert comparison.column("change") == ["slower"]
    assert "work" in comparison.to_svg()


def test_several_paths_and_urls_are_merged(command):
    fsspec.filesystem("memory").pipe("/traces/far.json", json.dumps([span("far", 0, 1)]).encode())
    trace = assay.open(command.file([span("near", 0, 1)]), "memory://traces/far.json", offsets={"far.json": "5us"})
    assert trace.query("select name, ts from slice order by ts").rows == [
        {"name": "near", "ts": 0},
        {"name": "far", "ts": 5000},
    ]


def test_mistakes_raise(command, tmp_path):
    trace = assay.open(command.file([span("a", 0, 1)]))
    for kind, message, mistake in [
        (FileNotFoundError, "absent", lambda: assay.open(tmp_path / "absent")),
        (assay.Error, "format", lambda: assay.open(command.file("no trace"))),
        (assay.Error, "nothing", lambda: trace.query("select nothing")),
        (assay.Error, "details", lambda: assay.open(command.file("[]"), details=False).query("select 1")),
        (assay.Error, "line 2|:2", lambda: trace.check("[[budget]]\nnmae = 1")),
        (assay.Error, "unmeasurable", lambda: trace.flame(name="absent").to_svg()),
        (TypeError, "names", lambda: trace.top(names="a")),
        (ValueError, "p99", lambda: trace.top(sort="p90")),
        (KeyError, "slice", lambda: trace.table("slices")),
    ]:
        with pytest.raises(kind, match=message):
            mistake()


@pytest.mark.filterwarnings("error")
def test_a_loss_is_a_warning_at_the_caller(command):
    assert len(assay.open(command.file([span("a", 0, 1)])).top()) == 1
    damaged = assay.open(command.file([span("a", 0, 1), event("E", "b", 5)]))
    assert not damaged.verify()
    for ask in (damaged.top, damaged.flame, lambda: damaged.query("select 1")):
        with pytest.warns(assay.LossWarning, match="end_without_begin") as caught:
            ask()
        assert caught[0].filename == __file__


def test_names_stay_text_in_a_notebook(command):
    class Page(HTMLParser):
        def __init__(self, html):
            super().__init__()
            self.tags, self.text = set(), ""
            self.feed(html)

        def handle_starttag(self, tag, attributes):
            self.tags.add(tag)

        def handle_data(self, text):
            self.text += text

    name = "<script>x</script>"
    assert "script" in Page(name).tags
    trace = assay.open(command.file([span(name, 10 * call, 1) for call in range(99)]))
    for shown in (trace, trace.top(), trace.table("slice"), trace.query(f'select 1 as "{name}"').tables["rows"]):
        page = Page(shown._repr_html_())
        assert name in page.text
        assert "script" not in page.tags
    assert Page(trace.flame()._repr_html_()).tags == {"iframe"}
    assert repr(trace.query("from slice")).endswith("(the first 25 of 99 rows)")


def test_a_load_lets_other_threads_run(tmp_path):
    # The load cannot end unless this thread runs meanwhile.
    os.mkfifo(tmp_path / "pipe")
    loaded = []
    loader = threading.Thread(target=lambda: loaded.append(assay.open(tmp_path / "pipe")))
    loader.start()
    (tmp_path / "pipe").write_text(json.dumps([span("a", call, 1) for call in range(20_000)]))
    loader.join()
    assert loaded[0].top().column("count") == [20_000]


def test_ctrl_c_ends_a_query_and_leaves_the_trace(command, environment):
    script = f"""
import assay, signal, sys, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
trace = assay.open(sys.argv[1])
threading.Timer(0.3, signal.pthread_kill, (threading.get_ident(), {signal.SIGINT:d})).start()
try:
    trace.query("{FOREVER}")
except KeyboardInterrupt:
    print(trace.query("select name from slice").rows)
"""
    words = [sys.executable, "-c", script, command.file([span("a", 0, 1)])]
    result = subprocess.run(words, env=environment, capture_output=True, text=True, timeout=60)
    assert (result.stdout, result.stderr) == ("[{'name': 'a'}]\n", "")
