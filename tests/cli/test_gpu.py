"""`gpu` and `critical-path` on a simulated training run."""

import pytest
from events import span
from training import Training, random_training

SEEDS = range(12)


def on_path(assay, trace, *words):
    [epoch] = assay.json("critical-path", trace, *words)["epochs"]
    return [node["name"] for node in epoch["nodes"] if node["activity"] == "work"]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_path_has_just_the_work_that_would_delay_the_end(assay, seed):
    run = random_training(seed, 10**6)
    critical = [work for work in range(len(run.work)) if random_training(seed, 10**6, work).now > run.now]
    assert [int(name.split()[-1]) for name in on_path(assay, run.trace()) if " " in name] == critical


@pytest.mark.parametrize("seed", SEEDS)
def test_times_agree_with_counting_each_microsecond(assay, seed):
    run = random_training(seed, 60)
    report = assay.json("gpu", run.trace())
    [device] = report["devices"]
    assert sum(row["span_ns"] for row in report["rows"]) == device["span_ns"]
    assert [row["step"] for row in report["rows"]] == [f"ProfilerStep#{step}" for step in range(3)]
    for row in [device, *report["rows"]]:
        whole = set(range(row["start_ns"] // 1000, row["end_ns"] // 1000))
        compute, communication, copy = (
            whole & {moment for stream, start, end in run.work if stream == wanted for moment in range(start, end)}
            for wanted in (7, 8, 9)
        )
        expected = {
            "compute_ns": compute,
            "communication_ns": communication,
            "copy_ns": copy,
            "hidden_communication_ns": communication & compute,
            "exposed_communication_ns": communication - compute,
            "exposed_copy_ns": copy - communication - compute,
            "idle_ns": whole - compute - communication - copy,
        }
        assert {key: row[key] for key in expected} == {key: 1000 * len(moments) for key, moments in expected.items()}
        assert sum(row[f"idle_{reason}_ns"] for reason in ("host", "kernel", "other", "unknown")) == row["idle_ns"]


def test_why_a_stream_was_idle(assay):
    run = Training()
    run.launch(7, 100)
    run.launch(7, 100)  # Queued, so it follows after 2 µs.
    run.launch(8, 500)
    run.stream_wait(7, run.record_event(8))
    run.launch(7, 10)
    run.launch(7, 10, host=1000)
    run.correlation = 99
    run.on_gpu("kernel", "gemm", run.drained[7] + 70, 10, 7)
    report = assay.json("gpu", run.trace())
    gaps = [run.work[after][1] - run.work[before][2] for before, after in ((3, 4), (0, 1), (1, 3))]
    idle = [report["streams"][0][f"idle_{reason}_ns"] / 1000 for reason in ("host", "kernel", "other", "unknown")]
    assert (idle, report["without_launch"]) == ([*gaps, 70], 1)


def test_kernels_with_their_operators_and_delays(assay):
    run = Training()
    for operator, length in (("aten::mm", 100), ("aten::mm", 100), ("aten::addmm", 50)):
        run.launch(7, length, operator)
    run.launch(8, 30, "nccl:all_reduce")
    report = assay.json("gpu", run.trace())
    assert [(each["name"], each["kind"], each["operator"], each["total_ns"]) for each in report["kernels"]] == [
        ("gemm", "compute", "aten::mm", 250_000),
        ("ncclKernel_AllReduce", "communication", "nccl:all_reduce", 30_000),
    ]
    assert [(each["operator"], each["count"]) for each in report["launchers"][:2]] == [
        ("aten::mm", 2),
        ("aten::addmm", 1),
    ]
    # Each launch is 16 µs after the last, and each kernel 102.
    assert [report["streams"][0][f"launch_delay_{key}_ns"] for key in ("p50", "max")] == [88_000, 174_000]
    sql = """select kind, o.name::text, l.name::text from gpu_work join slice o on o.id = operator_slice_id
             join slice l on l.id = launch_slice_id where kind != 'compute'"""
    assert assay.rows(run.trace(), sql) == [("communication", "nccl:all_reduce", "cudaLaunchKernel")]


@pytest.mark.parametrize(("call", "lost"), [("cudaLaunchKernel", 1), ("hipLaunchKernel", 1), ("cudaMalloc", 0)])
def test_a_launch_with_no_kernel_is_a_finding(assay, call, lost):
    run = Training()
    run.launch(7, 10)
    run.call(call)
    report = assay.json("gpu", run.trace())
    assert [finding["code"] for finding in report["findings"]] == ["launch_without_kernel"] * lost


def test_annotations_and_waits_are_not_work(assay):
    run = Training()
    run.launch(7, 10)
    run.launch(7, 10, host=100)
    run.on_gpu("gpu_user_annotation", "forward", 1000, 500, 7)
    run.finish()
    assert assay.json("gpu", run.trace())["devices"][0]["busy_ns"] == 20_000
    assert "forward" not in on_path(assay, run.trace())


def test_steps_can_be_any_slices(assay):
    run = Training()
    run.launch(7, 10, "forward")
    run.launch(7, 20, "backward")
    assert [row["label"] for row in assay.json("gpu", run.trace())["rows"]] == ["whole trace"]
    rows = assay.json("gpu", run.trace(), "--step", "back*")["rows"]
    assert [(row["label"], row["busy_ns"]) for row in rows] == [("outside the steps", 10_000), ("backward", 20_000)]


def test_waits_that_name_no_stream_are_guessed_and_said_to_be(assay):
    run = Training()
    run.launch(8, 500)
    run.stream_wait(7, run.record_event(8))
    run.launch(7, 100)
    run.synchronize("Stream", run.drained[7], 7)
    expected = ["ncclKernel_AllReduce", "gemm"]
    for guesses in (False, True):
        assert on_path(assay, run.trace())[-2:] == expected
        assert ("enable_cuda_sync_events" in assay.run("critical-path", assay.file(run.trace())).stderr) == guesses
        run.events = [each for each in run.events if each["cat"] != "cuda_sync"]


@pytest.mark.parametrize(("room", "blamed"), [(1024, "gemm"), (10, "cudaLaunchKernel")])
def test_launches_that_block_on_a_long_queue_wait_for_the_gpu(assay, room, blamed):
    run = Training(room)
    for _ in range(2000):
        run.launch(7, 100)
    run.step(1, 1000)
    assert assay.json("critical-path", run.trace(), "--name", "ProfilerStep*")["rows"][0]["name"] == blamed


def test_the_backward_pass_is_on_the_path_of_its_caller(assay):
    run = Training()
    run.launch(7, 1)
    backward = "autograd::engine::evaluate_function: MmBackward0"
    run.events.append(span(backward, run.now + 5, 300, cat="cpu_op", tid=2))
    run.now += 310
    run.launch(7, 1, "aten::add_")
    run.step(1, 1000)
    assert backward in on_path(assay, run.trace(), "--name", "ProfilerStep*")


def test_rewritten_arguments_lose_no_work(assay):
    run = random_training(1, 60)
    [expected] = assay.json("gpu", run.trace())["devices"]
    for each in run.events:
        each["args"] = {key: float(value) for key, value in each.get("args", {}).items()}
    assert assay.json("gpu", run.trace())["devices"] == [expected]
    for each in run.events:
        del each["args"]
    report = assay.json("gpu", run.trace())
    assert (report["devices"][0]["busy_ns"], report["without_launch"]) == (expected["busy_ns"], expected["count"])


def test_a_trace_without_kernels_is_unmeasurable(assay):
    assert (
        "ProfilerActivity.CUDA"
        in assay.run("gpu", assay.file([span("syscall", 0, 1, cat="kernel")]), status=(3,)).stderr
    )
