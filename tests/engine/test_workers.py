"""Long work moves to processes, with the same results, and stays on threads where none starts."""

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


def start_a_process():
    processes.release(taken := processes.take(1))
    assert all(process.started.wait(60) for process in taken)


def own_id():
    return lambda: time.sleep(0.01) or os.getpid()


def process_ids(task):
    """Of tasks that go on until another process has had time to take one."""
    start_a_process()
    return set(Workers(2, seconds=9).run([task] * 40))


def test_long_work_is_shared_with_a_process():
    assert len(first := process_ids(own_id())) == 2
    assert process_ids(own_id()) == first


def test_short_work_starts_none():
    assert set(Workers(2).run([os.getpid] * 50)) == {os.getpid()}
    assert not processes.are_resting(1)


@pytest.mark.parametrize(("width", "threads"), [(1000, 1), (100_000, 2)])
def test_steps_on_short_arrays_keep_to_one_thread(stata, width, threads):
    tasks = [lambda: time.sleep(0.01) or threading.get_ident()] * 10
    assert len(set(Workers(2).run(tasks, width))) == threads


def test_inside_stata_the_worker_is_python_and_not_stata(stata, monkeypatch, tmp_path):
    (program := tmp_path / "stata-mp").touch()
    monkeypatch.setattr(sys, "executable", str(program))
    assert len(process_ids(own_id())) == 2
    processes.stop()
    monkeypatch.setattr(sys, "base_exec_prefix", str(tmp_path))
    assert process_ids(own_id()) == {os.getpid()}


def test_a_worker_with_other_versions_is_not_used(monkeypatch):
    monkeypatch.setattr(processes, "_GREETING", b"2.0.0")
    assert process_ids(own_id()) == {os.getpid()}


def test_a_worker_that_dies_costs_no_result():
    parent = os.getpid()
    assert process_ids(lambda: time.sleep(0.01) or os.getpid() == parent or os._exit(9)) == {True}
    assert len(process_ids(own_id())) == 2


def test_break_ends_a_busy_worker_at_once():
    parent, start = os.getpid(), time.monotonic()

    def task():
        time.sleep(0.3 if os.getpid() == parent else 100)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        process_ids(task)
    assert time.monotonic() - start < 90 and not processes.are_resting(1)


def test_a_task_that_cannot_be_sent_runs_here():
    lock = threading.Lock()
    assert process_ids(lambda: time.sleep(0.01) or lock.locked() or os.getpid()) == {os.getpid()}


def test_an_error_in_any_task_reaches_the_user():
    def fails(number):
        time.sleep(0.01)
        if number == 30:
            raise bbandits.InputError("the cause", 459)

    start_a_process()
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
processes.release(taken := processes.take(1))
taken[0].started.wait()
options = dict(policy=Urn(), distribution="bernoulli", monte_carlo=True, n=150_000, seed=1)
one, two = (bbandits.sim([0.3, 0.4], threads=x, **options).to_frame() for x in (1, 2))
print(one.equals(two), processes.are_resting(1))
"""


def test_a_script_needs_no_guard_and_gets_the_same_numbers(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    ran = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert (ran.stdout.split(), ran.stderr) == (["once", "True", "True"], "")


def run_script(tmp_path, text):
    (tmp_path / "script.py").write_text(text)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen([sys.executable, tmp_path / "script.py"], **pipes)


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

(process,) = processes.take(1)
process.started.wait()
process.run(lambda: print("busy", flush=True) or time.sleep(30))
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
