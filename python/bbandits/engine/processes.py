"""Worker processes, which long work uses so as not to wait for the interpreter's lock.

Each is a plain Python that reads tasks from one pipe and writes results to another. The pools of
multiprocessing and loky would not do: they start `sys.executable`, which inside Stata may be Stata,
and on Windows they would open a console for each worker. A user's script needs no `__main__` guard,
and the workers stay for a minute, so that the next command finds them ready.
"""

import atexit
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, TypeVar

import numpy as np

from bbandits import __version__

T = TypeVar("T")

_IDLE_SECONDS = 60
_PIPE_BYTES = 1 << 20  # the most that Linux gives; a block's results then pass in a step or two
_ENVIRONMENT = {
    # The processes already use every core.
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    # Else glibc hands each block's arrays back to the kernel, only to ask for them again.
    **dict.fromkeys(("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"), str(1 << 28)),
}
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as x; x.serve()"
# A worker with other versions could give other numbers, and is not used.
_GREETING = f"{__version__} {np.__version__} {sys.hexversion}\n".encode()

_lock = threading.Lock()
_resting: list["Process"] = []


class Process:
    """It serves one thread at a time. Whatever goes wrong ends it, and `run` then raises."""

    def __init__(self, python: Path) -> None:
        self._child = subprocess.Popen(
            [python, "-c", _PROGRAM, *map(os.path.abspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if "sfi" in sys.modules else None,
            # Stata exports its own search path, which would mislead another Python.
            env={k: v for k, v in os.environ.items() if k != "PYTHONPATH"} | _ENVIRONMENT,
            pipesize=_PIPE_BYTES,
            start_new_session=True,  # Ctrl-C is for the process that the user started
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert self._child.stdin and self._child.stdout
        self._tasks, self._results = self._child.stdin, self._child.stdout
        self._last_used, self.started = time.monotonic(), threading.Event()
        threading.Thread(target=self._await_greeting, daemon=True).start()

    def _await_greeting(self) -> None:
        with suppress(OSError, ValueError):
            if self._results.readline() != _GREETING:
                self.end()
        self.started.set()

    @property
    def is_usable(self) -> bool:
        """With time to spare: outside Python's own program, a write to a dead pipe can be fatal."""
        return self._child.poll() is None and time.monotonic() - self._last_used < _IDLE_SECONDS - 5

    def run(self, task: Callable[[], T]) -> T:
        if not self.is_usable:
            raise ChildProcessError
        _send(self._tasks, _pickled(task))  # as bytes, which the worker can always read to the end
        result: T = pickle.load(self._results)
        self._last_used = time.monotonic()
        return result

    def end(self) -> None:
        """At once, whatever it is doing."""
        with suppress(OSError):
            self._tasks.close()
        self._child.kill()
        self._child.wait()
        self._results.close()


def are_possible() -> bool:
    """In a worker of the user's own pool or cluster, the other cores are taken."""
    from multiprocessing import parent_process

    return parent_process() is None


def are_resting(count: int) -> bool:
    with _lock:
        return sum(process.is_usable for process in _resting) >= count


def take(count: int) -> list[Process]:
    """Those that rest, and new ones; fewer if the system refuses them. Hand them to `release`."""
    with _lock:
        taken = [_resting.pop() for _ in _resting[:count]]
    for process in [x for x in taken if not x.is_usable]:
        process.end()
        taken.remove(process)
    with suppress(OSError):
        while len(taken) < count and (python := _interpreter()):
            taken.append(Process(python))
    return taken


def release(processes: list[Process]) -> None:
    with _lock:
        _resting.extend(processes)


@atexit.register
def stop() -> None:
    with _lock:
        while _resting:
            _resting.pop().end()


def _interpreter() -> Path | None:
    """Inside another program, the Python whose library that program has loaded."""
    home, (major, minor) = Path(sys.base_exec_prefix), sys.version_info[:2]
    paths = Path(sys.executable or ""), home / f"bin/python{major}.{minor}", home / "python.exe"
    return next((x for x in paths if x.name.lower().startswith("python") and x.is_file()), None)


def _pickled(value: object) -> bytes:
    import cloudpickle  # it also carries the classes of a user's script

    return bytes(cloudpickle.dumps(value))


def _send(pipe: IO[bytes], value: object) -> None:
    pipe.write(_pickled(value))
    pipe.flush()


def serve() -> None:
    """A worker's life. It ends without a word, since the parent then runs the task itself."""
    try:
        source, results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)  # a user's policy may print
        import scipy.special  # noqa: F401

        tasks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=_receive, args=(source, tasks), daemon=True).start()
        results.write(_GREETING)
        results.flush()
        while True:
            _send(results, pickle.loads(tasks.get(timeout=_IDLE_SECONDS))())
    finally:
        os._exit(0)


def _receive(source: IO[bytes], tasks: "queue.SimpleQueue[bytes]") -> None:
    """The system closes the pipe when the parent ends, however it ends."""
    try:
        while True:
            tasks.put(pickle.load(source))
    finally:
        os._exit(0)
