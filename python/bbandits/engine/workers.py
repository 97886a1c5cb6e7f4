"""Runs independent tasks on every core, or on any executor, and returns their results in order."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from bbandits import progress
from bbandits.engine import processes

T = TypeVar("T")

# Each thread holds a block in memory, and more would mostly wait for the interpreter's lock.
_MOST_THREADS = 8
_MOST_PROCESSES = 32
# numpy lets go of the lock in every call. On short arrays, passing it on costs more than it gains.
_WIDTH_FOR_THREADS = 15_000
# Seconds of work that make it worth starting processes, and using those that are still running.
_TO_START, _TO_REUSE = 0.7, 0.05


@dataclass
class Workers:
    threads: int | None = None  # the cores to use; by default all
    executor: Executor | None = None
    seconds: float = 0.0  # that its runs have taken so far: many short ones are long work too

    def run(self, tasks: Sequence[Callable[[], T]], width: float = math.inf) -> list[T]:
        """`width` is the size of the arrays in a task's typical step."""
        results: dict[int, T] = {}
        self.deliver(tasks, results.__setitem__, width)
        return [results[number] for number in range(len(tasks))]

    def deliver(
        self, tasks: Sequence[Callable[[], T]], keep: Callable[[int, T], None], width: float
    ) -> None:
        """Hand each task's number and result to `keep` as soon as it is there, on any thread."""
        # Once glibc has freed so large a block, it keeps the memory of smaller arrays. Else it
        # hands that back to the kernel after each step, and asking again takes half of the time.
        np.empty(31 << 20, np.uint8)
        start = time.monotonic()
        cores = self.threads or (min(_cores(), _MOST_PROCESSES) if len(tasks) > 1 else 1)
        with progress.tracking() as advance:
            if self.executor is not None:
                for number, result in enumerate(_collect(self.executor, tasks, advance)):
                    keep(number, result)
            elif min(cores, len(tasks)) > 1:
                threads = min(self.threads or min(cores, _MOST_THREADS), len(tasks))
                threads = threads if width >= _WIDTH_FOR_THREADS else 1
                _Job(tasks, keep).run(threads, cores, self.seconds, advance)
            else:
                for number, task in enumerate(tasks):
                    keep(number, task())
                    advance((number + 1) / len(tasks))
        self.seconds += time.monotonic() - start


def _cores() -> int:
    """Those that this process may use: on a shared server or in a container, few of the host's."""
    from loky import cpu_count

    return int(cpu_count())


class _Job(Generic[T]):
    """Threads begin at once. If the work proves long, processes relieve all of them but one."""

    def __init__(self, tasks: Sequence[Callable[[], T]], keep: Callable[[int, T], None]) -> None:
        self.total, self.waiting, self.keep = len(tasks), deque(enumerate(tasks)), keep
        self.done: set[int] = set()
        self.stopped, self.relieved = threading.Event(), threading.Event()

    def run(
        self, threads: int, cores: int, earlier: float, advance: Callable[[float], None]
    ) -> None:
        start, may_spread = time.monotonic(), processes.are_possible()
        helpers: list[processes.Process] = []
        with ThreadPoolExecutor(threads + cores, initializer=self._start_thread) as pool:
            pending = {pool.submit(self._compute, thread > 0) for thread in range(threads)}
            try:
                while len(self.done) < self.total:
                    # Wake often: only this thread may draw the progress or notice Break.
                    ended, pending = wait(pending, timeout=0.02, return_when="FIRST_COMPLETED")
                    for future in ended:
                        future.result()
                    advance(len(self.done) / self.total)
                    each = (time.monotonic() - start) / (len(self.done) + 1)
                    needed = _TO_REUSE if processes.are_resting(cores - 1) else _TO_START
                    if may_spread and self.waiting and earlier + each * len(self.waiting) > needed:
                        may_spread = False
                        helpers = processes.take(min(cores - 1, len(self.waiting)))
                        pending |= {pool.submit(self._feed, helper) for helper in helpers}
            except BaseException:
                self.stopped.set()
                for helper in helpers:
                    helper.end()
                raise
        processes.release(helpers)

    def _start_thread(self) -> None:
        def give_up_if_stopped() -> None:
            if self.stopped.is_set():
                raise CancelledError

        progress.on_checkpoint.set(give_up_if_stopped)

    def _next(self) -> tuple[int, Callable[[], T]] | None:
        try:
            return None if self.stopped.is_set() else self.waiting.popleft()
        except IndexError:
            return None

    def _compute(self, until_relieved: bool = False) -> None:
        while not (until_relieved and self.relieved.is_set()) and (item := self._next()):
            self._finish(item[0], item[1]())

    def _finish(self, number: int, result: T) -> None:
        self.keep(number, result)
        self.done.add(number)

    def _feed(self, process: processes.Process) -> None:
        while not process.started.wait(0.005):
            if not self.waiting or self.stopped.is_set():
                return
        if not process.is_usable:
            return
        self.relieved.set()
        while item := self._next():
            try:
                result = process.run(item[1])
            except Exception:
                # A user's policy may not survive the trip to another process. Here it runs as it
                # always would, and an error of the task's own is raised where the user can see it.
                self.waiting.appendleft(item)
                process.end()
                return self._compute()
            self._finish(item[0], result)


class _ClusterWatch:
    """Says so when a Dask scheduler has no workers. That is no error: they may be queueing."""

    def __init__(self, executor: Executor) -> None:
        self.client: Any = getattr(executor, "_client", None)  # Dask offers no public way to it
        self.due, self.had_workers = 0.0, True

    def look(self) -> None:
        if not hasattr(self.client, "nthreads") or time.monotonic() < self.due:
            return
        self.due = time.monotonic() + 5
        has_workers = bool(self.client.nthreads())
        if self.had_workers and not has_workers:
            address = self.client.scheduler.address
            progress.say(
                f"The Dask scheduler has no workers, so the job is waiting. Start some with "
                f"`dask worker {address}`, or press Ctrl-C to give up."
            )
        self.had_workers = has_workers


def _collect(
    executor: Executor, tasks: Sequence[Callable[[], T]], advance: Callable[[float], None]
) -> list[T]:
    futures = []
    try:
        for task in tasks:
            futures.append(executor.submit(task))
            advance(0.0)
        pending = set(futures)
        watch = _ClusterWatch(executor)
        while pending:
            watch.look()
            # Wake often: only this thread may draw the progress or notice Break.
            done, pending = wait(pending, timeout=0.1, return_when="FIRST_EXCEPTION")
            for future in done:
                future.result()
            advance(1 - len(pending) / len(futures))
        return [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()
