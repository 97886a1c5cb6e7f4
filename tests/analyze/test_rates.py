"""Error rates of the analysis. Each bound leaves about three Monte Carlo errors of room."""

from itertools import count

import numpy as np
import pytest

import bbandits
from experiments import Experiment, replicate

SHORT = (100,) * 6


def test_aipw_holds_its_level_with_a_covariate_and_gains_from_it():
    def rejects(data):
        options = {"aipw": True, "probabilities": "p0 p1", "covariates": "x", "level": 80}
        return bbandits.analyze(data, **options)["aipw"][0, 3] < 0.2

    def experiment(gain):
        return Experiment([0, gain], "greedy", "normal", SHORT, 0.4, covariate=lambda x, _: 2 * x)

    assert 0.08 < replicate(experiment(0), rejects, 120) < 0.3
    assert replicate(experiment(0.4), rejects, 40) > 0.85


def test_the_exact_test_holds_its_level_under_drift_and_skew():
    experiment = Experiment([1, 1], "greedy", "lognormal", (20,) * 4, 0.3, level=range(4))
    seeds = count()  # with one seed, all the experiments would share the luck of its 99 draws

    def rejects(data):
        options = {"rerandomize": 99, "seed": next(seeds), "method": "bols"} | experiment.design()
        return bbandits.analyze(data, **options).p_rerandomize <= 0.2

    assert replicate(experiment, rejects, 300) == pytest.approx(0.2, abs=0.07)


def test_clusters_hold_the_level_where_their_rows_do_not():
    p = []
    for seed in range(150):
        design = {"batch": 4, "size": 12, "clusters": [20, 0.3], "seed": seed}
        rows = bbandits.sim([0.3, 0.3], thompson=True, **design).to_frame()
        p.append(
            [bbandits.analyze(rows, cluster=name)["table"][0, 2] for name in ("cluster", None)]
        )
    by_cluster, by_row = np.mean(np.less(p, 0.1), axis=0)
    assert 0.01 < by_cluster < 0.15 and by_row > 0.3
