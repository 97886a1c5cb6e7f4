"""How designs perform, each on the same random problems."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Bools, Floats, Ints, ratio
from bbandits.engine.blocks import Block
from bbandits.engine.recording import Runs, simulate
from bbandits.engine.workers import Workers
from bbandits.inference.estimate import p_value
from bbandits.inference.factors import fit_effects
from bbandits.inference.joint import joint_p
from bbandits.inference.multiplicity import adjusted
from bbandits.inference.randomization_power import POWER_DRAWS, randomization_p
from bbandits.inference.terms import Terms
from bbandits.model.contrasts import Contrasts
from bbandits.model.history import History
from bbandits.model.stopping import Reason
from bbandits.policies.linear import Linear
from bbandits.policies.shares import greedy_shares
from bbandits.studies.hypothesis import Hypothesis
from bbandits.studies.study import Study, blocks_for, by_slices

ENDINGS = (Reason.EFFICACY, Reason.SUPERIORITY, Reason.EQUIVALENCE, Reason.FUTILITY)
_DRAWS_IN_THE_TAIL = 5  # under the null, so many draws pass the strictest level of a family


class Tests(IntEnum):
    """Which of them a job makes. Each includes those before it, and costs more."""

    NONE = 0
    ARM = 1
    FAMILY = 2
    JOINT = 3


class Job(NamedTuple):
    study: Study
    tests: Tests


class Performance(NamedTuple):
    # By the name of the table's column, a value for each replication, so that two designs can be
    # compared problem by problem.
    draws: dict[str, Floats]
    units_by_arm: Floats  # on average
    lengths: Floats  # the share of the replications that had 1 batch, 2 batches and so on


@dataclass(frozen=True)
class Evaluator:
    hypothesis: Hypothesis
    n: int
    seed: int
    workers: Workers

    def evaluate(self, jobs: Sequence[Job]) -> list[Performance]:
        if not jobs:
            return []
        studies, hypothesis = [job.study for job in jobs], self.hypothesis
        # The same blocks for all, or their random numbers would not line up.
        repeats = POWER_DRAWS // 4 if hypothesis.randomization else 1  # most end early
        blocks = blocks_for(studies, self.n, self.seed, repeats)
        tasks = [partial(_perform, job, hypothesis, block) for job in jobs for block in blocks]
        parts = self.workers.run(tasks, studies[0].width(blocks[-1].runs, repeats))
        shares = np.array([block.kept for block in blocks]) / self.n
        return [
            _joined(parts[i : i + len(blocks)], shares) for i in range(0, len(parts), len(blocks))
        ]


def _joined(parts: Sequence[Performance], shares: Floats) -> Performance:
    return Performance(
        {name: np.concatenate([part.draws[name] for part in parts]) for name in parts[0].draws},
        shares @ [part.units_by_arm for part in parts],
        shares @ [part.lengths for part in parts],
    )


def _perform(job: Job, hypothesis: Hypothesis, block: Block) -> Performance:
    study, design = job.study, job.study.design
    arms = list(hypothesis.pair)
    if job.tests > Tests.ARM or hypothesis.main_effects:
        arms += [k for k in range(design.arms) if k not in hypothesis.pair]
    runs = simulate(design, study.scenario, block, arms, hypothesis.procedure.needs_probabilities)
    units = study.units(runs)[:, : block.kept]
    draws = {"regret": study.regret(runs), "units": units.sum(axis=0), **_choices(study, runs)}
    draws |= {f"p_{reason.name.lower()}": runs.status.reason == reason for reason in ENDINGS}
    if design.rule and design.rule.superiority:
        draws["peak"] = runs.status.peak
    draws = {name: values[: block.kept] for name, values in draws.items()}
    if job.tests > Tests.NONE:
        draws |= _rejections(job, hypothesis, runs, block)
    lengths: Ints = np.bincount(study.batches(runs)[: block.kept], minlength=design.batches + 1)
    return Performance(draws, units.mean(axis=1), lengths[1:] / block.kept)


def _rejections(job: Job, hypothesis: Hypothesis, runs: Runs, block: Block) -> dict[str, Bools]:
    """A test that is undefined does not reject."""
    study, null = job.study, hypothesis.test_value
    contrasts, _, tested = hypothesis.family(study)
    if job.tests is Tests.ARM:
        contrasts, tested = hypothesis.contrast, 0
    procedure = hypothesis.procedure_in(study)

    def by_procedure(history: History) -> Floats:
        if hypothesis.main_effects:
            fitted = fit_effects(history, contrasts, procedure)
        else:
            fitted = procedure.fit(Terms(history, contrasts))
        return p_value(fitted.test.at(null).z).reshape(len(contrasts), -1)

    if hypothesis.randomization:
        # Its p-values are fractions, and one that equals the level rejects.
        p, alpha = _by_randomization(study, hypothesis, contrasts, block), hypothesis.alpha + 1e-12
    else:
        p, alpha = by_slices(by_procedure, runs, block.kept), hypothesis.alpha
    draws = {"power": p[tested] < alpha, "undefined": np.isnan(p[tested])}
    if job.tests >= Tests.FAMILY:
        rejected = (adjusted(p, hypothesis.mcompare) if len(p) > 1 else p) < alpha
        draws |= {"power_adjusted": rejected[tested], "power_any": rejected.any(axis=0)}
        if hypothesis.main_effects:
            draws |= {f"power_effect{k}": each < alpha for k, each in enumerate(p, 1)}
    if job.tests is Tests.JOINT and study.design.arms == 2 and null == 0:
        draws["power_joint"] = draws["power"]
    elif job.tests is Tests.JOINT:
        joint = by_slices(lambda history: joint_p(history, procedure), runs, block.kept)
        draws["power_joint"] = joint < hypothesis.alpha
    return draws


def _by_randomization(
    study: Study, hypothesis: Hypothesis, contrasts: Contrasts, block: Block
) -> Floats:
    tests = 1 if hypothesis.mcompare == "none" else len(contrasts)
    draws = max(POWER_DRAWS, math.ceil(_DRAWS_IN_THE_TAIL * tests / hypothesis.alpha - 1e-9) - 1)
    pairs = [(first, second) for first, second in contrasts.arms.T.tolist()]
    return randomization_p(
        study.design,
        study.scenario,
        block,
        pairs,
        hypothesis.test_value,
        hypothesis.alpha,
        draws,
        hypothesis.stationary,
        tests,
    )


def _choices(study: Study, runs: Runs) -> dict[str, Floats]:
    """How good the arm is that each run would choose. Arms that tie share the choice.

    That is the arm declared superior, or else the one with the best mean among those that were not
    dropped. A targeted design chooses an arm for each stratum. The mean is the observed one, or the
    model's where the policy shares across factors.
    """
    design, status = study.design, runs.status
    gaps, shares, outcomes = study.scenario.gaps(design), np.array(design.strata), runs.outcomes
    if not design.policy.by_stratum:
        gaps, shares, outcomes = (shares @ gaps)[None], np.ones(1), outcomes.pooled()[None]
    means = ratio(outcomes.total, outcomes.count)
    if isinstance(design.policy, Linear) and design.policy.levels:
        cells = outcomes[0]
        if study.scenario.binary:
            cells = replace(cells, squares=cells.total * (1 - cells.mean))
        means = design.policy.means(cells)[0][None]
    means = means * (-1 if design.minimize else 1)
    means = np.where(np.isnan(means) | status.dropped, -np.inf, means)
    won = np.flatnonzero(status.reason == Reason.SUPERIORITY)
    means[:, status.arm[won], won] = np.inf
    chosen = greedy_shares(means.swapaxes(0, 1))
    rounding = 1e-13 * np.abs(study.scenario.means).max()
    is_best = gaps <= gaps.min(axis=1, keepdims=True) + rounding
    return {
        "p_best_chosen": np.einsum("sk,ksr->r", is_best * shares[:, None], chosen),
        "policy_regret": np.einsum("sk,ksr->r", gaps * shares[:, None], chosen),
    }
