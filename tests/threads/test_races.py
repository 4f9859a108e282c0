"""Work that threads share. `make races` runs it under TSan, which then fails it on any race."""

import gzip
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.request import urlopen

import pytest
from families import FAMILIES
from perfetto_inputs import packets
from training import random_training

TRACES = FAMILIES | {
    "training.json.gz": lambda: gzip.compress(json.dumps(random_training(2, 300).trace()).encode()),
    "calls.pftrace": lambda: b"".join(packets(3000)),
}


@pytest.fixture(autouse=True)
def _needs_a_program_that_starts(assay):
    complaints = subprocess.run([assay.binary, "--version"], capture_output=True, text=True).stderr
    if "ThreadSanitizer" in complaints:
        pytest.skip(f"this kernel does not let TSan start: {complaints}")


@pytest.mark.parametrize("name", TRACES)
def test_many_threads_give_the_answers_of_one(assay, name):
    trace = assay.file(TRACES[name]())
    for command in ("summary", "sched", "critical-path", "log"):
        one, many = (
            assay.text(command, trace, f"--threads={threads}", "--chunk-bytes=512", status=(0, 3)) for threads in (1, 4)
        )
        assert one == many


def test_the_viewer_answers_side_by_side_as_it_does_in_turn(assay):
    with assay.view(TRACES["training.json.gz"](), "--threads=4") as served:
        trace, tracks = served.json("trace"), served.json("tracks")["tracks"]
        window = {
            "from": trace["start"],
            "until": trace["end"],
            "lanes": ",".join(f"{each['id']}.0.1" for each in tracks),
        }
        targets = [served.target("viewport", pixels=99, search=search, **window) for search in ("", "a", "b")]
        targets += [served.target("item", kind="slices", row=row) for row in (1, 50)]
        targets += [served.target("report", panel=panel) for panel in trace["panels"]]

        def get(target):
            with urlopen(f"http://{served.host}{target}") as response:
                return response.read()

        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(get, targets * 2)) == [get(target) for target in targets] * 2
