"""Whom the viewer's server answers, and what SQL from its page cannot do."""

import http.client
import json
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from events import span
from served import Served

TRACE = [span("secret", 0, 10)]
ROUTES = ["trace", "tracks", "overview", "viewport", "item", "locate", "search", "report", "query", "cancel"]


@pytest.fixture
def served(assay):
    with assay.view(TRACE, "--sql-memory=200") as running:
        yield running


def send(served, target, body=None, headers=None, method=None):
    connection = http.client.HTTPConnection(served.host, timeout=100)
    connection.request(method or ("GET" if body is None else "POST"), target, body, headers or {})
    response = connection.getresponse()
    return response.status, response.read().decode()


def query(served, sql):
    status, text = send(served, served.target("query"), sql.encode())
    return json.loads(text)["tables"][-1] if status == 200 else json.loads(text)["error"]


def test_it_listens_on_loopback_alone_and_keeps_its_port(assay, served):
    port = int(served.host.split(":")[1])
    sockets = [line.split() for name in ("tcp", "tcp6") for line in Path("/proc/net", name).read_text().splitlines()]
    assert [each[1] for each in sockets if each[1].endswith(f":{port:04X}") and each[3] == "0A"] == [
        f"0100007F:{port:04X}"
    ]
    assert "in use" in assay.error("view", assay.file(TRACE), "--no-open", f"--port={port}")


def test_nothing_of_the_trace_is_served_without_the_token(assay, served):
    assert "secret" in send(served, served.target("item", kind="slices", row=0))[1]
    with assay.view(TRACE) as other:
        tokens = ["", "token=", f"token={served.token[:-1]}", f"token={other.token}"]
    for token in tokens:
        assert {send(served, f"/api/{route}?kind=slices&row=0&{token}")[0] for route in ROUTES} == {403}
        assert send(served, f"/api/query?{token}", "select name from slice")[0] == 403


def test_other_sites_are_refused(served):
    def status(**headers):
        return send(served, served.target("tracks"), headers=headers)[0]

    assert status(Origin=f"http://{served.host}") == status(Host="localhost:9001") == 200
    for host in ("example.test", "localhost.example.test", "127.0.0.1.example.test:80", "127.0.0.12", ""):
        assert status(Host=host) == status(Host=host, Origin=f"http://{host}") == 403
    assert status(Origin="http://example.test") == status(Origin="null") == status(Origin="http://127.0.0.1:1") == 403


def test_a_bad_request_gets_a_4xx_and_the_server_lives_on(served):
    window = {"from": 0, "until": 9, "pixels": 100, "lanes": "0.0.1"}
    faults = [{"from": "x"}, {"until": 0}, {"until": 2**63}, {"pixels": 0}, {"pixels": 10**9}]
    faults += [{"lanes": lanes} for lanes in ("9.0.1", "0.1.1", "0.0", "0.0.4000000000", "0.4294967295.2", "-1.0.1")]
    targets = [served.target("viewport", **window | fault) for fault in faults]
    targets += [served.target("item", kind=kind, row=1) for kind in ("slices", "cpu", "counter", "frames", "?")]
    targets += [served.target("search", text="s", kind="samples", row=5), served.target("overview", parts=0)]
    targets += [served.target("report", panel="gpu"), served.target("report", panel="top", until="soon")]
    targets += [served.target(route) for route in ("nothing", "query", "../../etc/passwd", "x" * 20_000)]
    for target in targets:
        assert 400 <= send(served, target)[0] < 500, target
    assert send(served, served.target("trace"), method="DELETE")[0] == 405
    assert send(served, served.target("query"), "-" * 2**21)[0] == 413
    assert send(served, served.target("query"), b"select '\xff'")[0] == 400
    with socket.create_connection(served.host.split(":")) as raw:
        raw.sendall(b"\x00\xff nonsense\r\n\r\n")
        assert raw.recv(12) == b"HTTP/1.1 400"
    assert send(served, served.target("viewport", **window), headers={"Range": "bytes=900-"})[0] == 200


def test_sql_reaches_no_file_extension_or_setting(assay, served, tmp_path):
    (tmp_path / "private.csv").write_text("word\nhidden\n")
    reading = f"select * from '{tmp_path}/private.csv'"
    assert assay.rows(TRACE, reading) == [("hidden",)]
    before = set(tmp_path.iterdir())
    for sql in [
        reading,
        f"select * from read_text('{tmp_path}/private.csv')",
        f"select * from glob('{tmp_path}/*')",
        f"copy slice to '{tmp_path}/out.csv'",
        f"attach '{tmp_path}/out.db'",
        f"export database '{tmp_path}/out'",
        f"call enable_logging(storage_path = '{tmp_path}/out'); select 1",
        f"pragma enable_profiling; set profiling_output = '{tmp_path}/out.txt'",
        f"load '{tmp_path}/private.csv'",
        f"install '{tmp_path}/private.csv'",
        "set enable_external_access = true",
        "set memory_limit = '100GB'",
        "reset lock_configuration",
    ]:
        assert isinstance(query(served, sql), str), sql
    assert set(tmp_path.iterdir()) == before
    assert query(served, "select name from slice")["rows"] == [["secret", "secret"]]


def test_sql_is_bounded_in_rows_and_memory(assay, served):
    endless = query(served, "select range::varchar::blob from range(1000000000000)")
    assert (len(endless["rows"]), endless["footer"]) == (1000, "the first 1,000 rows; there are more")
    assert query(served, "from range(1000)")["footer"] == ""
    assert "memory" in query(served, "create table big as from range(1000000000)").lower()
    if "debug" not in assay.binary.parts:  # ASan ends a program that is refused memory.
        assert "memory" in query(served, "select repeat('x', 100000000 + range) from range(1000)").lower()
    assert query(served, "select 1")["rows"] == [["1", "1"]]


def test_an_error_late_in_a_result_is_not_taken_for_its_end(served):
    sql = "select if(range < 5e6, range, error('late')) from range(9000000) where range % 100000 = 0"
    assert "late" in query(served, sql)


def test_sql_can_be_cancelled(served):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(query, served, "select sum(hash(range)) from range(1000000000000000)")
        while not running.done():
            assert served.json("tracks")["tracks"]
            assert send(served, served.target("cancel"), "")[0] == 200
    assert "interrupt" in running.result().lower()
    assert query(served, "select 2")["rows"] == [["2", "2"]]


def start_on_a_pipe(assay):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([assay.binary, "view", "-", "--no-open"], text=True, env=assay.environment, **pipes)


def test_a_slow_load_is_watched_and_an_interrupt_ends_it_well(assay):
    with start_on_a_pipe(assay) as process:
        served = Served(process)
        assert served.json("trace")["is_ready"] is False
        process.stdin.write(json.dumps(TRACE))
        process.stdin.close()
        assert len(served.json("tracks")["tracks"]) == 1
        process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_a_load_that_fails_late_tells_both_the_page_and_the_terminal(assay):
    with start_on_a_pipe(assay) as process:
        served = Served(process)
        process.stdin.write("\x01 no trace")
        process.stdin.close()
        with pytest.raises(ValueError, match=r"422.*not in a known trace format"):
            served.get("tracks")
        served.connection.close()
        assert "not in a known trace format" in process.stderr.read()
    assert process.returncode == 2


def test_the_browser_is_given_the_address(assay, tmp_path):
    opener, opened = tmp_path / "xdg-open", tmp_path / "opened"
    opener.write_text(f'#!/bin/sh\necho "$1" > {opened}.part && /bin/mv {opened}.part {opened}\n')
    opener.chmod(0o755)
    environment = assay.environment | {"PATH": str(tmp_path), "DISPLAY": ":99"}
    command = [assay.binary, "view", assay.file(TRACE)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        address = process.stdout.readline()
        deadline = time.monotonic() + 30
        while not opened.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        process.terminate()
    assert opened.read_text() == address
