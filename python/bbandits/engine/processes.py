"""Worker processes, which long work uses so as not to wait for the interpreter's lock.

They are started by loky, so that a user's script needs no `__main__` guard, and they stay for a
minute, so that the next command finds them ready.
"""

import atexit
import os
import signal
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from typing import Any

_IDLE_SECONDS = 60
_ENVIRONMENT = {
    # The processes already use every core.
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    # Else glibc hands each block's arrays back to the kernel, only to ask for them again.
    **dict.fromkeys(("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"), str(1 << 28)),
    # Else loky takes the memory that is so kept for a leak, and restarts the worker with a warning.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "4e9",
}
_lock = threading.Lock()
_pools: dict[int, Any] = {}  # at most one, by its number of processes
# A pool that lives until Python takes its modules apart prints an error of loky's.
atexit.register(_pools.clear)


def are_possible() -> bool:
    """Inside Stata, the program that would be started as a worker may be Stata itself. And a
    worker of the user's own pool or cluster may be forbidden to have children."""
    from multiprocessing import parent_process

    return "sfi" not in sys.modules and parent_process() is None


def are_running(count: int) -> bool:
    return count in _pools


def start(count: int) -> tuple[Any, "Future[int]"]:
    """An executor of so many processes, and a future that is done once one of them is ready."""
    from loky import ProcessPoolExecutor

    with _lock:
        if count not in _pools:
            for pool in _pools.values():
                pool.shutdown(wait=False)
            _pools.clear()
            _pools[count] = ProcessPoolExecutor(
                count,
                timeout=_IDLE_SECONDS,
                initializer=_prepare,
                initargs=(_lifeline()[0],),
                env=_ENVIRONMENT,
            )
        return _pools[count], _pools[count].submit(os.getpid)


def stop() -> None:
    """At once, whatever they are doing."""
    with _lock:
        for pool in _pools.values():
            pool.shutdown(wait=False, kill_workers=True)
        _pools.clear()


@cache
def _lifeline() -> tuple[Any, Any]:
    """A pipe that nothing is written to. The system closes it when this process ends, however
    it ends, and that wakes the workers, who hold the reading end."""
    from multiprocessing import Pipe

    return Pipe(duplex=False)


def _end_with_the_parent(lifeline: Any) -> None:
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(1)


def _prepare(lifeline: Any) -> None:
    threading.Thread(target=_end_with_the_parent, args=(lifeline,), daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the process that the user started
    import scipy.special  # noqa: F401
