"""Monte Carlo studies: many experiments of one design, each tested by OLS and batched OLS."""

from functools import partial
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Floats, Ints
from bbandits.engine.blocks import Block
from bbandits.engine.recording import simulate
from bbandits.engine.workers import Workers
from bbandits.inference.estimate import p_value
from bbandits.inference.ols import ols
from bbandits.inference.terms import Terms
from bbandits.model.history import History
from bbandits.studies.hypothesis import Hypothesis
from bbandits.studies.study import Study, blocks_for, by_slices


class Replicated(NamedTuple):
    """One test's value in each replication; NaN where it is undefined."""

    statistic: Floats
    estimate: Floats
    p: Floats
    p_at_truth: Floats  # an interval covers the truth when this test does not reject


class Endings(NamedTuple):
    units: Floats
    batches: Ints
    reason: Ints


class Replications(NamedTuple):
    ols: Replicated
    bols: Replicated
    regret: Floats
    endings: Endings | None  # under a stopping rule


def run_study(
    study: Study, hypothesis: Hypothesis, replications: int, seed: int, workers: Workers
) -> Replications:
    hypothesis.check(study)
    blocks = blocks_for([study], replications, seed)
    tasks = [partial(_replicate, study, hypothesis, block) for block in blocks]
    ends = np.cumsum([block.kept for block in blocks])
    rows = np.empty((12 if study.design.rule else 9, replications))

    def keep(number: int, part: Floats) -> None:
        rows[:, ends[number] - part.shape[1] : ends[number]] = part

    workers.deliver(tasks, keep, study.width(blocks[-1].runs))
    endings = Endings(rows[9], *rows[10:].astype(np.int32)) if study.design.rule else None
    return Replications(Replicated(*rows[:4]), Replicated(*rows[4:8]), rows[8], endings)


def _replicate(study: Study, hypothesis: Hypothesis, block: Block) -> Floats:
    """The fields of `Replications`, each in a row."""
    runs = simulate(study.design, study.scenario, block, hypothesis.pair)
    rest = [study.regret(runs)]
    if study.design.rule:
        rest += Endings(study.units(runs).sum(axis=0), study.batches(runs), runs.status.reason)
    tests = by_slices(partial(_tests, study, hypothesis), runs, block.kept)
    return np.vstack([tests, *(row[: block.kept] for row in rest)])


def _tests(study: Study, hypothesis: Hypothesis, history: History) -> Floats:
    terms, null = Terms(history, hypothesis.contrast), hypothesis.test_value
    naive, batched = ols(terms), hypothesis.procedure_in(study).fit(terms).test
    estimate, z, _ = batched.at(null)
    p_ols, p_bols = at_truth = p_value(naive.z(null)), p_value(z)
    if (truth := hypothesis.truth(study)) != null:
        at_truth = p_value(naive.z(truth)), p_value(batched.at(truth).z)
    by_ols = Replicated(naive.statistic(null), naive.estimate, p_ols, at_truth[0])
    return np.array([*by_ols, *Replicated(z, estimate, p_bols, at_truth[1])])
