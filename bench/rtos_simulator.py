"""A small preemptive kernel that records itself as FreeRTOS would, and keeps its own account of what happened."""

import heapq
import random
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from recorder_data import INTERRUPT, MUTEX, QUEUE, SEMAPHORE, TASK, Entry, Event

# Each step is the ticks of work until the next. A call that blocks takes the task off the processor.
Steps = Iterator[int]


@dataclass(eq=False)
class Object:
    name: str
    kind: int
    address: int
    capacity: int = 1
    level: int = 0
    holder: "Task | None" = None
    waiters: list["Task"] = field(default_factory=list)


@dataclass(eq=False)
class Task:
    name: str
    address: int
    own_priority: int
    priority: int
    steps: Steps = field(default_factory=lambda: iter(lambda: 10**6, None))
    is_ready: bool = True
    work: int = 0
    # Of its instance.
    ready: int | None = 0
    start: int | None = None
    execution: int = 0


@dataclass
class Truth:
    runs: list[tuple[int, str]] = field(default_factory=list)
    running: Counter[str] = field(default_factory=Counter)
    instances: list[tuple[str, int, int, int, int]] = field(default_factory=list)  # Ready, start, end, execution.
    waits: list[tuple[str, str, int]] = field(default_factory=list)
    inversions: list[tuple[int, int, str, str, str]] = field(default_factory=list)  # From, until, lock, waiter, holder.
    peaks: Counter[str] = field(default_factory=Counter)
    messages: list[tuple[int, str]] = field(default_factory=list)


class Kernel:
    def __init__(self) -> None:
        self.now = 0
        self.events: list[Event] = []
        self.truth = Truth()
        self.objects: list[Object] = []
        self.tasks: list[Task] = []
        self.timers: list[tuple[int, int, Callable[[], None]]] = []
        self.timers_set = 0
        self.heap = 0
        self.current = self.task("IDLE", 0)
        self.is_running = False

    def record(self, event: int, *words: int, text: str | None = None) -> None:
        self.events.append(Event(self.now, event, words, text))

    def create(self, name: str, kind: int, state: int = 0) -> Object:
        """`state` is a priority or a capacity."""
        created = Object(name, kind, 0x2000_0000 + 0x60 * len(self.objects), state if kind == QUEUE else 1)
        self.objects.append(created)
        if kind == INTERRUPT:
            self.record(0x07, created.address, state, text=name)
            return created
        self.record(0x03, created.address, text=name)
        self.record({TASK: 0x10, QUEUE: 0x11, SEMAPHORE: 0x12, MUTEX: 0x13}[kind], created.address, state)
        return created

    def task(self, name: str, priority: int, steps: Steps | None = None) -> Task:
        task = Task(name, self.create(name, TASK, priority).address, priority, priority)
        task.steps = steps or task.steps
        self.tasks.append(task)
        self.record(0x30, task.address)
        return task

    def table(self) -> list[Entry]:
        states = {task.address: task.priority for task in self.tasks}
        return [
            Entry(each.address, each.name, (states.get(each.address, each.capacity), 0, 0)) for each in self.objects
        ]

    def at(self, ts: int, action: Callable[[], None]) -> None:
        self.timers_set += 1
        heapq.heappush(self.timers, (ts, self.timers_set, action))

    def wake(self, task: Task) -> None:
        task.is_ready = True
        if task.ready is None:
            task.ready, task.start, task.execution = self.now, None, 0
        self.record(0x30, task.address)

    def sleep(self, ends_instance: bool) -> None:
        task = self.current
        task.is_ready = False
        if ends_instance and task.ready is not None and task.start is not None:
            self.truth.instances.append((task.name, task.ready, task.start, self.now, task.execution))
            task.ready = None

    def await_period(self, period: int) -> Steps:
        task, ts = self.current, (self.now // period + 1) * period
        self.record(0x79, ts // 1000)
        self.at(ts, lambda: self.wake(task))
        self.sleep(ends_instance=True)
        yield 0

    def change(self, target: Object, change: int, event: int) -> None:
        target.level += change
        self.truth.peaks[target.name] = max(self.truth.peaks[target.name], target.level)
        timeout = [-1] if change < 0 else []
        self.record(event + target.kind, target.address, *timeout, *([] if target.kind == MUTEX else [target.level]))

    def wake_waiter(self, target: Object) -> None:
        if target.waiters:
            target.waiters.sort(key=lambda task: task.priority)
            self.wake(target.waiters.pop())

    def set_priority(self, task: Task, priority: int, event: int) -> None:
        task.priority = priority
        self.record(event, task.address, priority)

    def send(self, target: Object) -> Steps:
        task, since, is_full = self.current, self.now, target.level == target.capacity
        while target.level == target.capacity:
            self.record(0x56, target.address, target.level)
            target.waiters.append(task)
            self.sleep(ends_instance=False)
            yield 0
        self.truth.waits += [(task.name, target.name, self.now - since)] * is_full
        self.change(target, 1, 0x50)
        target.holder = None
        if target.kind == MUTEX and task.priority != task.own_priority:
            self.set_priority(task, task.own_priority, 0x06)
            self.record(0x30, task.address)
        self.wake_waiter(target)
        yield 0

    def receive(self, target: Object, is_lock: bool = False) -> Steps:
        task, since, holder, is_empty = self.current, self.now, target.holder, target.level == 0
        while target.level == 0:
            self.record(0x66 + target.kind, target.address, -1, *([] if target.kind == MUTEX else [0]))
            if target.kind == MUTEX and target.holder and target.holder.priority < task.priority:
                self.record(0x30, target.holder.address)
                self.set_priority(target.holder, task.priority, 0x05)
            target.waiters.append(task)
            self.sleep(ends_instance=target.kind != MUTEX)
            yield 0
        self.truth.waits += [(task.name, target.name, self.now - since)] * is_empty
        if holder and holder.own_priority < task.priority:
            self.truth.inversions.append((since, self.now, target.name, task.name, holder.name))
        self.change(target, -1, 0x60)
        target.holder = task if is_lock else None
        self.wake_waiter(target)
        yield 0

    def interrupt(self, source: Object, work: int, signal: Object) -> None:
        self.record(0x33, source.address)
        self.truth.runs.append((self.now, source.name))
        self.truth.running[source.name] += work
        self.now += work
        self.is_running = False
        if signal.level == 0:
            self.change(signal, 1, 0x59)
            self.wake_waiter(signal)
        self.schedule()

    def resize_heap(self, address: int, change: int) -> None:
        self.heap += change
        self.truth.peaks["heap"] = max(self.truth.peaks["heap"], self.heap)
        self.record(0x38 if change > 0 else 0x39, address, abs(change))

    def print(self, value: int) -> None:
        self.record(0x92, 0, value, text="value %d")
        self.truth.messages.append((self.now, f"value {value}"))

    def schedule(self) -> None:
        best = max((task for task in self.tasks if task.is_ready), key=lambda task: task.priority)
        if best is self.current and self.is_running:
            return
        self.current, self.is_running = best, True
        best.start = self.now if best.start is None else best.start
        self.record(0x37, best.address, best.priority)
        self.truth.runs.append((self.now, best.name))

    def run(self, events: int) -> None:
        """Until there are that many. It stops on an event, so that no time goes unrecorded."""
        self.schedule()
        while len(self.events) < events:
            task = self.current
            if task.work == 0:
                task.work = next(task.steps)
            elif self.timers and self.timers[0][0] <= self.now:
                heapq.heappop(self.timers)[2]()
            else:
                spent = min(task.work, self.timers[0][0] - self.now) if self.timers else task.work
                self.now += spent
                task.work -= spent
                task.execution += spent
                self.truth.running[task.name] += spent
                continue
            self.schedule()


def controller(seed: int) -> Kernel:
    """Twelve tasks that contend for two locks, a queue and the heap, and an interrupt that wakes one of them."""
    rng = random.Random(seed)
    kernel = Kernel()
    mutex, lock = kernel.create("Bus", MUTEX), kernel.create("Flash", SEMAPHORE)
    signal, samples = kernel.create("Received", SEMAPHORE), kernel.create("Samples", QUEUE, 4)
    uart = kernel.create("UART", INTERRUPT, 5)
    mutex.level = 1
    kernel.change(lock, 1, 0x50)

    def periodic(period: int, shared: Object | None) -> Steps:
        while True:
            yield from kernel.await_period(period)
            yield rng.randrange(1, period // 30)
            if shared:
                yield from kernel.receive(shared, is_lock=True)
                yield rng.randrange(1, period // 20)
                yield from kernel.send(shared)

    def producer() -> Steps:
        while True:
            yield from kernel.receive(signal)
            for _ in range(rng.randrange(1, 7)):
                yield rng.randrange(1, 400)
                yield from kernel.send(samples)

    def consumer() -> Steps:
        while True:
            yield from kernel.receive(samples)
            size = 8 * rng.randrange(1, 64)
            kernel.resize_heap(0x2001_0000, size)
            yield rng.randrange(1, 2000)
            if rng.randrange(20) == 0:
                kernel.print(rng.randrange(-1000, 1000))
            kernel.resize_heap(0x2001_0000, -size)

    def receive_byte() -> None:
        kernel.interrupt(uart, rng.randrange(1, 300), signal)
        kernel.at(kernel.now + rng.randrange(1, 60_000), receive_byte)

    for index, shared in enumerate([mutex, lock, None, None, mutex, None, None, lock, mutex]):
        period = rng.randrange(10_000, 20_000) + 10_000 * index
        kernel.task(f"Loop{index}", 20 - 2 * index, periodic(period, shared))
    kernel.task("Producer", 15, producer())
    kernel.task("Consumer", 9, consumer())
    kernel.at(1000, receive_byte)
    return kernel
