"""Contrasts within subgroups, and the test that they are the same in all of them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from bbandits.arrays import Floats, Ints
from bbandits.inference.constants import MOST_PAIRS
from bbandits.inference.inversion import ContrastTest
from bbandits.inference.multiplicity import simes
from bbandits.inference.procedures import Procedure
from bbandits.inference.terms import Terms
from bbandits.model.contrasts import Contrasts
from bbandits.model.history import History

_POINTS, _ROUNDS = 7, 5  # of the search for the common value; a round narrows it to a third


class Heterogeneity(NamedTuple):
    p: Floats  # for each run: that every contrast is the same in all the subgroups
    by_contrast: Floats  # contrasts x runs: the same for each one alone, unadjusted


def in_subgroups(contrasts: Contrasts, subgroup: Ints) -> Contrasts:
    """The contrasts in the first subgroup, then in the second, and so on.

    `subgroup` gives each of the history's strata its subgroup, from 0, or -1 for none. So the
    history's strata are those of the design crossed with the subgroups.
    """
    groups = np.arange(subgroup.max() + 1)
    repeated = contrasts[np.tile(np.arange(len(contrasts)), len(groups))]
    return replace(repeated, strata=subgroup[:, None] == groups.repeat(len(contrasts)))


def heterogeneity(test: ContrastTest, subgroups: int, runs: int = 1) -> Heterogeneity:
    """From the test of `in_subgroups` contrasts. A subgroup that has no test is left out.

    At a contrast's true value the subgroups' z are independent and standard normal. So the least
    sum of their squares, over all values, is chi-squared with one degree of freedom less.
    """
    tested = test.at(0.0)
    estimates = tested.estimate.reshape(subgroups, -1)
    least, most = (
        np.broadcast_to(bound, estimates.size)[: estimates.shape[1]] for bound in test.bounds
    )
    low, high = (
        np.nan_to_num(end.reduce(estimates, axis=0)).clip(least * 0.999, most * 0.999)
        for end in (np.fmin, np.fmax)
    )
    for _ in range(_ROUNDS):
        values = np.linspace(low, high, _POINTS)
        z = np.array([test.at(np.tile(x, subgroups)).z.reshape(estimates.shape) for x in values])
        # Outcomes that never vary have no test of 0 itself, although they have of its neighbours.
        has_test = np.isfinite(z).any(axis=0)
        sums = np.nansum(z * z, axis=1)
        best = sums.argmin(axis=0)
        low, high = (
            np.take_along_axis(values, (best + step).clip(0, _POINTS - 1)[None], axis=0)[0]
            for step in (-1, 1)
        )
    df = has_test.sum(axis=0) - 1
    p = np.where(df > 0, special.chdtrc(np.maximum(df, 1), sums.min(axis=0)), np.nan)
    return Heterogeneity(simes(p.reshape(-1, runs)), p.reshape(-1, runs))


def arms_by_subgroups_p(history: History, subgroup: Ints, procedure: Procedure) -> Floats:
    """For each run, the p-value that all differences between arms are the same in all subgroups.

    That is the null for the contrasts with any reference, but this test takes every pair and so
    has no reference. Of more than 20 arms, it pairs only the largest ones with all the others.
    """
    units = history.sums.count.sum(axis=1)
    order = np.argsort(-units, kind="stable")
    pairs = Contrasts.all_pairs(len(units))[: max(MOST_PAIRS, len(units) - 1)]
    contrasts = in_subgroups(replace(pairs, arms=order[pairs.arms]), subgroup)
    test = procedure.fit(Terms(history, contrasts)).test
    return heterogeneity(test, subgroup.max() + 1, history.runs).p
