"""Long work moves to processes, with the same results; inside Stata it stays on threads."""

import os
import subprocess
import sys
import threading
import time
from functools import partial

import pytest

import bbandits
from bbandits.engine import processes
from bbandits.engine.workers import Workers


@pytest.fixture(autouse=True)
def no_processes_left():
    processes.stop()
    yield
    processes.stop()


def process_ids(task):
    """Of tasks that go on until another process has had time to take one."""
    processes.start(1)[1].result()
    return set(Workers(2, seconds=9).run([task] * 40))


def test_long_work_is_shared_with_a_process():
    assert len(process_ids(lambda: time.sleep(0.01) or os.getpid())) == 2


def test_short_work_starts_none():
    assert set(Workers(2).run([os.getpid] * 50)) == {os.getpid()}
    assert not processes.are_running(1)


@pytest.mark.parametrize(("width", "threads"), [(1000, 1), (100_000, 2)])
def test_steps_on_short_arrays_keep_to_one_thread(stata, width, threads):
    tasks = [lambda: time.sleep(0.01) or threading.get_ident()] * 10
    assert len(set(Workers(2).run(tasks, width))) == threads


def test_inside_stata_there_are_only_threads(stata):
    assert process_ids(lambda: time.sleep(0.01) or os.getpid()) == {os.getpid()}


def test_a_task_that_cannot_be_sent_runs_here():
    lock = threading.Lock()
    assert process_ids(lambda: time.sleep(0.01) or lock.locked() or os.getpid()) == {os.getpid()}


def test_an_error_in_any_task_reaches_the_user():
    def fails(number):
        time.sleep(0.01)
        if number == 30:
            raise bbandits.InputError("the cause", 459)

    processes.start(1)[1].result()
    with pytest.raises(bbandits.InputError, match="the cause") as caught:
        Workers(2, seconds=9).run([partial(fails, number) for number in range(40)])
    assert caught.value.code == 459


SCRIPT = """
import bbandits
from bbandits.engine import processes

class Urn:
    def start(self, arms, runs):
        return __import__("numpy").ones((arms, runs))

    def update(self, urn, cells):
        urn += cells.total

    def probabilities(self, urn, batch):
        return urn / urn.sum(axis=0)

print("once")
processes.start(1)[1].result()
options = dict(policy=Urn(), distribution="bernoulli", monte_carlo=True, n=150_000, seed=1)
one, two = (bbandits.sim([0.3, 0.4], threads=x, **options).to_frame() for x in (1, 2))
print(one.equals(two), processes.are_running(1))
"""


def test_a_script_needs_no_guard_and_gets_the_same_numbers(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    ran = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert (ran.stdout.split(), ran.stderr) == (["once", "True", "True"], "")


def run_script(tmp_path, text):
    (tmp_path / "script.py").write_text(text)
    return subprocess.Popen([sys.executable, tmp_path / "script.py"], stdout=subprocess.PIPE)


IN_A_POOL = """
import multiprocessing, os, time
from bbandits.engine.workers import Workers

def long_work():
    return set(Workers(2, seconds=9).run([lambda: time.sleep(0.01) or os.getpid()] * 20))

if __name__ == "__main__":
    with multiprocessing.Pool(1) as pool:
        print(pool.apply(long_work) == {pool.apply(os.getpid)})
"""


def test_in_a_worker_of_the_users_own_pool_threads_take_over(tmp_path):
    assert run_script(tmp_path, IN_A_POOL).communicate()[0].strip() == b"True"


BUSY = """
import time
from bbandits.engine import processes

pool, ready = processes.start(1)
ready.result()
pool.submit(lambda: print("busy", flush=True) or time.sleep(30)).result()
"""


def test_workers_end_with_a_parent_that_is_terminated(tmp_path):
    parent = run_script(tmp_path, BUSY)
    assert parent.stdout.readline().strip() == b"busy"
    parent.terminate()
    parent.communicate(timeout=15)  # returns once the worker, too, has let go of the pipe


def test_a_quota_limits_the_cores(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # loky counts it as it does a container's quota
    tasks = [lambda: time.sleep(0.01) or threading.get_ident()] * 10
    assert set(Workers(seconds=9).run(tasks)) == {threading.get_ident()}
