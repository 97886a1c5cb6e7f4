"""Speed and memory of the analysis, as ratios of processor time from one run."""

import time
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd

import bbandits
from timing import load_ssc, seconds, ssc_folder

cpu = partial(seconds, clock=time.process_time)


def experiment(rows, arms, batches, binary):
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "reward": (rng.random(rows) < 0.2).astype(float) if binary else rng.normal(1, 1, rows),
            "chosen_arm": rng.integers(arms, size=rows).astype(float),
            "batch": (np.arange(rows) * batches // rows).astype(float),
        }
    )


def analyse(data, **options):
    """The whole report, and every stored result."""
    result = bbandits.analyze(data, nograph=True, **options)
    return result.report(), result.stored()


def many_arms(ssc):
    for binary in (True, False):
        data = experiment(176_000, 32, 22, binary)
        ours = cpu(partial(analyse, data))
        line = f"176,000 {'0/1' if binary else 'normal'} rows, 32 arms: {ours * 1e3:.1f} ms"
        if ssc:
            theirs = cpu(lambda data=data: ssc.bols_inference_k(data.copy(), *THEIR_NAMES), 3)
            line += f", {theirs / ours:.1f} times as fast as the SSC package"
        print(line)


def many_rows():
    times = []
    for rows in (10**6, 10**7):
        data = experiment(rows, 4, 50, binary=False)
        times.append(cpu(partial(analyse, data), 3))
    tracemalloc.start()
    analyse(data)
    peak = tracemalloc.get_traced_memory()[1] / data.memory_usage().sum()
    tracemalloc.stop()
    print(f"10 million rows: {times[1]:.2f} s, {times[1] / times[0]:.1f} times 1 million; ", end="")
    print(f"extra memory {peak:.2f} times the three columns")


def randomization_tests(ssc):
    """The first has the design, the rates and the size of Kasy and Sautmann's experiment."""
    rates = [0.161, 0.193, 0.179, 0.145, 0.168, 0.180]
    experiments = {
        "exploration sampling, 6 arms, 17 batches of 588": (
            rates, {"batch": 17, "size": 588}, {"policy": "exploration", "clipping": 0}
        ),
        "Thompson sampling, 2 arms, 25 batches of 100": ([0.5, 0.5], {}, {"thompson": True}),
        "greedy, normal, 2 arms, 25 batches of 100": ([0.5, 0.5], {}, {"greedy": True}),
    }  # fmt: skip
    if ssc:
        replication = cpu(lambda: ssc.simulation_thompson(20, [0.5, 0.5], 25, 100), 3) / 20
        print(f"A replication of the SSC package: {replication * 1e3:.1f} ms")
    for name, (means, sizes, design) in experiments.items():
        data = bbandits.sim(means, seed=1, **sizes, **design).to_frame()
        ours = cpu(partial(analyse, data, threads=1, **design), 3)
        line = f"Randomization tests and intervals, {name}: {ours:.2f} s"
        print(line + (f", or {ours / replication:.0f} such replications" if ssc else ""))


def with_columns(data, stem, count):
    rng = np.random.default_rng(2)
    columns = {f"{stem}{k}": data.reward + rng.normal(0, 3, len(data)) for k in range(count)}
    return pd.concat([data, pd.DataFrame(columns)], axis=1), list(columns)


def covariates_and_outcomes():
    """In wall time, since the idle threads of numpy's BLAS would count as processor time."""
    for size in (200, 5000):
        data = bbandits.sim([0, 0.05, 0.1], greedy=True, batch=10, size=size, seed=1).to_frame()
        data, covariates = with_columns(data, "x", 20)
        data, outcomes = with_columns(data, "y", 5)
        for name, design in {"the randomization test": {"greedy": True}, "BOLS": {}}.items():
            one, adjusted, six = (
                seconds(partial(analyse, data, threads=1, **design, **more), 5)
                for more in ({}, {"covariates": covariates}, {"other_outcomes": outcomes})
            )
            print(
                f"{len(data):,} amounts by {name}: {one * 1e3:,.0f} ms; {adjusted / one:.2f} times "
                f"that with 20 covariates, and {six / one:.2f} with six outcomes"
            )
    data, covariates = with_columns(experiment(10**6, 4, 50, binary=False), "x", 50)
    tracemalloc.start()
    took = seconds(partial(analyse, data, covariates=covariates), 1)
    peak = tracemalloc.get_traced_memory()[1] / data.memory_usage().sum()
    tracemalloc.stop()
    print(f"A million rows, 50 covariates: {took:.1f} s; extra memory {peak:.2f} times the data")


THEIR_NAMES = "chosen_arm", "reward", "batch"

if __name__ == "__main__":
    folder = ssc_folder(__doc__)
    package = load_ssc(folder) if folder else None
    many_arms(package)
    many_rows()
    covariates_and_outcomes()
    randomization_tests(package)
