"""How often `diff` finds a slowdown, and how often it invents one, on runs whose truth is known."""

import json
import random
import subprocess

import pytest

NAMES, RUNS, TRIALS = 30, 5, 200
CULPRIT = "name7"


def run(rng, slowdown):
    """Log-normal calls, of which one in 50 is stretched by a Pareto factor. Whole runs drift by 2%, and names by 1%."""
    events, now, drift = [], 0, rng.lognormvariate(0, 0.02)
    for index in range(NAMES):
        name = f"name{index}"
        scale = 1000 * 1.2**index * drift * rng.lognormvariate(0, 0.01) * (slowdown if name == CULPRIT else 1)
        for _ in range(100):
            length = int(scale * rng.lognormvariate(0, 0.25) * (rng.paretovariate(1.2) if rng.random() < 0.02 else 1))
            events.append(f'{{"ph":"X","name":"{name}","pid":1,"tid":1,"ts":{now},"dur":{length}}}')
            now += length
    return f"[{','.join(events)}]"


@pytest.fixture(scope="module")
def pools(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("runs"), random.Random(1)
    paths = {
        slowdown: [folder / f"{slowdown}-{n}.json" for n in range(size)] for slowdown, size in ((1, 300), (1.15, 100))
    }
    for slowdown, pool in paths.items():
        for path in pool:
            path.write_text(run(rng, slowdown))
    return paths


def alarms(assay, base, head, *words):
    command = [assay.binary, "diff", "--base", *base, "--head", *head, "--format", "json", *words]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    rows = [*report["rows"], report["total"] | {"name": "total"}]
    return {row["name"]: row for row in rows if row["change"] not in ("same", "uncertain")}


def test_power_and_false_alarms(assay, pools):
    rng = random.Random(2)
    found = [alarms(assay, rng.sample(pools[1], RUNS), rng.sample(pools[1.15], RUNS)) for _ in range(TRIALS)]
    culprits = [each[CULPRIT] for each in found if CULPRIT in each]
    assert sum(row["change"] == "slower" for row in culprits) >= 0.95 * TRIALS
    assert sum(row["effect_low"] <= 0.15 <= row["effect_high"] for row in culprits) >= 0.98 * len(culprits)

    unchanged = [rng.sample(pools[1], 2 * RUNS) for _ in range(2 * TRIALS)]
    assert sum(bool(alarms(assay, runs[:RUNS], runs[RUNS:])) for runs in unchanged) <= 0.01 * len(unchanged)

    # The control: these runs are noisy enough that the threshold alone would be fooled every time.
    for runs in unchanged[:10]:
        rows = assay.run("diff", "--base", *runs[:RUNS], "--head", *runs[RUNS:], "--format", "json").stdout
        assert any(abs(row["head_self_ns"] / row["base_self_ns"] - 1) > 0.05 for row in json.loads(rows)["rows"])
