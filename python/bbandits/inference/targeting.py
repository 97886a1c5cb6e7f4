"""The gain from giving each unit the arm that a rule chooses, over another way of choosing.

A rule judged on the outcomes that chose it would flatter itself. So each step of the experiment
judges the rule that the earlier steps chose (Luedtke and van der Laan 2016).
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Floats, Ints, ratio
from bbandits.inference.constants import PRIOR_UNITS, RELEARN_AFTER
from bbandits.inference.estimate import critical_value, p_value
from bbandits.inference.inversion import Inference
from bbandits.inference.scores import Scores, Trial

NO_ARM = -1


def gain(scores: Scores, chosen: Ints, rival: Ints, level: float) -> Inference:
    """Per unit, of the `chosen` arms over the `rival` ones. A unit with NO_ARM takes no part.

    Where the two differ, g = Gamma[chosen] - Gamma[rival] has the variance sigma^2 u, with
    u = 1/e[chosen] + 1/e[rival]. D is the mean of g, in which a step's units have the weight
    h = 1/sqrt(their mean u). The gain is D times the share of the units for whom the two differ.
    """
    weight, units = scores.trial.weight, np.arange(len(chosen))
    asked = weight * (chosen != NO_ARM) * (rival != NO_ARM)
    changed = asked * (chosen != rival)
    if asked.any() and not changed.any():
        return Inference(*np.array([0.0, 0, 0, 1, 0, 0])[:, None])
    g = scores.gamma[units, chosen] - scores.gamma[units, rival]
    u = scores.inverse[units, chosen] + scores.inverse[units, rival]
    judged = changed * np.isfinite(u)
    if judged.sum() < 2:
        return Inference(*np.full((6, 1), np.nan))
    u = np.where(judged > 0, u, 0)
    h = np.nan_to_num(ratio(1.0, np.sqrt(scores.step_means(u, judged))))
    h /= judged @ h
    d, share = judged @ (h * g), changed.sum() / asked.sum()
    # Too few of the unlikely or extreme units may have been drawn for g to show its variance.
    expected = u * scores.step_means(scores.residuals**2, weight)
    variance = max(judged @ (h * h * part) for part in ((g - d) ** 2, expected))
    if (cluster := scores.trial.cluster) is not None:
        sums = np.bincount(cluster, judged * h * (g - d))
        count = np.count_nonzero(sums)
        variance = max(variance, sums @ sums * count / max(count - 1, 1))
    se = np.sqrt([share**2 * variance + d * d * share * (1 - share) / asked.sum()])
    estimate, half_width = np.array([share * d]), critical_value(level) * se
    z = ratio(estimate, se)
    found = Inference(estimate, se, z, p_value(z), estimate - half_width, estimate + half_width)
    return found.only_where(np.isfinite(z))


def learnt_along_the_way(scores: Scores, learn: Callable[[int], Ints]) -> Ints:
    """Each unit's arm by the rule of earlier steps. `learn(n)` reads only the first n units."""
    arms, seen = np.full(len(scores.rows), NO_ARM), scores.trial.weight.cumsum()
    due = 0.0
    for step in scores.steps[1:]:
        if seen[step.start - 1] >= due:
            arms[step.start :] = learn(step.start)[step.start :]
            due = seen[step.start - 1] * RELEARN_AFTER
    return arms


def best_single_arm(scores: Scores, units: int) -> int:
    """By the first so many units."""
    arms = scores.arms_among(units)
    return int(arms[scores.weighted[:units, arms].sum(axis=0).argmax()])


def single_arms(scores: Scores) -> Ints:
    return learnt_along_the_way(
        scores, lambda units: np.full(len(scores.rows), best_single_arm(scores, units))
    )


class ByStratum(NamedTuple):
    """Of giving each stratum its own arm. Larger outcomes are better."""

    gain: Inference  # over the best single arm
    arms: Ints  # each stratum's, as learnt from all the units
    chosen: Ints  # each unit's along the way, in the order of the steps
    single: Ints  # and the best single arm
    rows: Ints  # each unit's in the trial


def by_stratum(trial: Trial, stratum: Ints, strata: int, level: float) -> ByStratum:
    totals, sizes = (
        np.bincount(stratum, x, strata) for x in (trial.weight * trial.y, trial.weight)
    )
    y = trial.y - totals.sum() / sizes.sum()
    levels = np.bincount(stratum, trial.weight * y, strata) / (sizes + PRIOR_UNITS)
    scores = Scores.of(replace(trial, y=y - levels[stratum]))
    stratum = stratum[scores.rows]

    def advantages(units: int) -> Floats:
        return _advantages(scores, stratum, strata, units)

    chosen = learnt_along_the_way(scores, lambda n: advantages(n).argmax(axis=1)[stratum])
    single = learnt_along_the_way(
        scores, lambda n: np.full(len(y), ((sizes + 1e-9) @ advantages(n)).argmax())
    )
    found = gain(scores, chosen, single, level)
    # A rule that does harm would be given up, so the interval always reaches up to no gain.
    found = found._replace(upper=np.maximum(found.upper, 0))
    return ByStratum(found, advantages(len(y)).argmax(axis=1), chosen, single, scores.rows)


def _advantages(scores: Scores, stratum: Ints, strata: int, units: int) -> Floats:
    """Strata x arms, by the first so many units: (U + m A)/(I + m), with m = PRIOR_UNITS.

    U sums an arm's outcomes less the mean of their step and stratum, so that drift favours no arm.
    That shrinks the advantage of an arm that fills the stratum, for which I = sum n (1 - n/N) makes
    up. A = sum U/(sum I + m) is the arm's advantage over all the strata.
    """
    trial, arms = scores.trial, scores.trial.e.shape[1]
    shape, cell = (len(scores.steps), strata, arms), (scores.step, stratum, trial.arm)
    place = np.ravel_multi_index(cell, shape)[:units]
    n, total = (
        np.bincount(place, x[:units], np.prod(shape)).reshape(shape)
        for x in (trial.weight, trial.weight * trial.y)
    )
    share = n / n.sum(axis=2, keepdims=True).clip(1)
    surplus = (total - share * total.sum(axis=2, keepdims=True)).sum(axis=0)
    information = (n * (1 - share)).sum(axis=0)
    overall = surplus.sum(axis=0) / (information.sum(axis=0) + PRIOR_UNITS)
    advantage = (surplus + PRIOR_UNITS * overall) / (information + PRIOR_UNITS)
    return np.where(n.any(axis=(0, 1)), advantage, -np.inf)
