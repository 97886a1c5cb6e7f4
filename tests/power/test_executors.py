"""Work on any executor gives the numbers of one thread."""

import os
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pandas as pd
import pytest
from distributed import Client, LocalCluster

import bbandits
from bbandits.cli import main

OPTIONS = {"policy": ["greedy", "thompson"], "size": 20, "n": 6000, "seed": 1}


@pytest.fixture(scope="module")
def cluster():
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster:
        yield cluster


def test_a_process_pool():
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pooled = bbandits.power([0.5, 0.6], executor=pool, **OPTIONS)
    assert pooled.to_frame().equals(bbandits.power([0.5, 0.6], threads=1, **OPTIONS).to_frame())


def test_a_dask_scheduler_from_the_command_line(cluster, tmp_path):
    typed = "power .5 .6 --policy greedy thompson --size 20 --n 6000 --seed 1"
    path = str(tmp_path / "t.parquet")
    main([*typed.split(), "--scheduler", cluster.scheduler_address, "--saving", path])
    expected = bbandits.power([0.5, 0.6], threads=1, **OPTIONS).to_frame()
    pd.testing.assert_frame_equal(
        pd.read_parquet(path), expected, check_dtype=False, check_exact=True
    )


def test_a_worker_that_is_lost_on_the_way(cluster, tmp_path):
    class KillsOneWorker:  # local, so that it travels by value: workers cannot import the tests
        def sample(self, rng, arm, mean, size):
            try:
                (tmp_path / "killed").mkdir()
            except FileExistsError:
                return rng.normal(mean, 1, size)
            os._exit(1)

    options = {"monte_carlo": True, "batch": 3, "size": 10, "n": 12_000, "seed": 1}
    options["distribution"] = KillsOneWorker()
    with Client(cluster) as client:
        study = bbandits.sim([0, 1], executor=client.get_executor(), **options)
    assert (tmp_path / "killed").exists()
    assert study.to_frame().equals(bbandits.sim([0, 1], threads=1, **options).to_frame())


def test_long_work_inside_a_dask_worker_stays_on_its_threads(cluster):
    def long_work():
        from bbandits.engine.workers import Workers

        ids = Workers(2, seconds=9).run([lambda: time.sleep(0.01) or os.getpid()] * 20)
        return set(ids) == {os.getpid()}

    with Client(cluster) as client:
        assert client.submit(long_work).result()
