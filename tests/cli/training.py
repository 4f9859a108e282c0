"""A PyTorch program on a GPU with three streams, as Kineto would record it. Times are microseconds."""

import random

from events import span

STREAMS = {7: ("kernel", "gemm"), 8: ("kernel", "ncclKernel_AllReduce"), 9: ("gpu_memcpy", "Memcpy DtoD")}


class Training:
    def __init__(self, room=1024):
        self.events, self.work, self.room = [], [], room
        self.now, self.correlation = 1000, 0
        self.drained = dict.fromkeys(STREAMS, 0)  # When each stream has done all that it was given.

    def call(self, name, until=0):
        self.correlation += 1
        start, self.now = self.now, max(self.now, until) + 4
        args = {"correlation": self.correlation}
        self.events.append(span(name, start, self.now - start, cat="cuda_runtime", args=args))
        return start

    def on_gpu(self, category, name, start, length, stream, **args):
        args |= {"device": 0, "stream": stream, "correlation": self.correlation}
        self.events.append(span(name, start, length, cat=category, pid=0, tid=stream, args=args))

    def launch(self, stream, length, operator="aten::mm", host=10, suffix=""):
        began, self.now = self.now, self.now + host
        category, name = STREAMS[stream]
        has_room = self.work[-self.room][2] if len(self.work) >= self.room else 0
        self.call("cudaLaunchKernel" if category == "kernel" else "cudaMemcpyAsync", has_room)
        start = max(self.now, self.drained[stream]) + 2
        self.on_gpu(category, name + suffix, start, length, stream)
        self.work.append((stream, start, start + length))
        self.drained[stream] = start + length
        self.now += 2
        self.events.append(span(operator, began, self.now - began, cat="cpu_op"))

    def record_event(self, stream):
        self.call("cudaEventRecord")
        return self.drained[stream], {"wait_on_stream": stream, "wait_on_cuda_event_record_corr_id": self.correlation}

    def stream_wait(self, stream, event):
        self.on_gpu("cuda_sync", "Stream Wait Event", self.call("cudaStreamWaitEvent"), 1, stream, **event[1])
        self.drained[stream] = max(self.drained[stream], event[0])

    def synchronize(self, what, until, stream=-1, **args):
        start = self.call(f"cuda{what}Synchronize", until)
        self.on_gpu("cuda_sync", f"{what.replace('Device', 'Context')} Sync", start, self.now - start, stream, **args)

    def finish(self):
        self.synchronize("Device", max(self.drained.values()))

    def step(self, number, start):
        self.events.append(span(f"ProfilerStep#{number}", start, self.now - start, cat="user_annotation"))

    def trace(self):
        return {"schemaVersion": 1, "deviceProperties": [], "traceEvents": self.events}


def random_training(seed, scale, slowed=None):
    """The work of number `slowed` takes 1 µs longer."""
    rng, run, events = random.Random(seed), Training(), []
    for step in range(3):
        start = run.now
        for _ in range(20):
            stream, choice = rng.choice(list(STREAMS)), rng.randrange(14)
            if choice < 8 or not run.work:
                length = 2 * rng.randrange(1, scale) + (len(run.work) == slowed)
                run.launch(stream, length, host=2 * rng.randrange(1, scale // 3), suffix=f" {len(run.work)}")
            elif choice < 10 or not events:
                events.append(run.record_event(stream))
            elif choice < 12:
                run.stream_wait(stream, rng.choice(events[-2:]))
            elif choice < 13:
                run.synchronize("Stream", run.drained[stream], stream)
            else:
                run.synchronize("Event", events[-1][0], **events[-1][1])
        run.step(step, start)
    run.finish()
    return run
