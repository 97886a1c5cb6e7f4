"""A study with other true means: under a null, or with a larger or a smaller effect."""

import numpy as np

from bbandits.arrays import Floats
from bbandits.errors import InputError
from bbandits.studies.hypothesis import Hypothesis
from bbandits.studies.study import Study


def under_null(study: Study, hypothesis: Hypothesis) -> Study:
    """The tested contrast is at its null in every stratum. The other arms stay as they are."""
    means = np.array(study.scenario.means)
    if hypothesis.main_effects:
        means -= _beyond_null(study, hypothesis) * _moved(study, hypothesis)
    else:
        means[:, hypothesis.arm] = means[:, hypothesis.reference_arm] + hypothesis.test_value
    return _as_null(study, means)


def under_global_null(study: Study, hypothesis: Hypothesis) -> Study:
    """Every contrast of the family is at its null, and the reference stays as it is."""
    weights = hypothesis.family(study).contrasts.matrix(study.design.arms)
    reference = np.array(study.scenario.means)[:, [hypothesis.reference_arm]]
    return _as_null(study, reference + hypothesis.test_value * (weights > 0).sum(axis=0))


def _as_null(study: Study, means: Floats) -> Study:
    try:
        return study.with_means(means)
    except InputError as error:
        raise InputError(f"test_value() gives a null that cannot hold: {error}") from None


def with_equal_arms(study: Study, means: Floats) -> Study:
    """All arms have these means, one for each stratum."""
    means = means.clip(*study.scenario.possible_means)
    return study.with_means(means[:, None].repeat(study.design.arms, axis=1))


def with_half_the_effects(study: Study, hypothesis: Hypothesis) -> Study:
    means = np.array(study.scenario.means)
    return study.with_means((means + means[:, [hypothesis.reference_arm]]) / 2)


def with_difference(study: Study, hypothesis: Hypothesis, beyond_null: float) -> Study:
    """The tested contrast, averaged over the strata, is this far from its null."""
    origin, slope = _path(study, hypothesis)
    means = origin + beyond_null * slope
    return study.with_means(means.clip(*study.scenario.reachable(means)))


def largest_difference(study: Study, hypothesis: Hypothesis, sign: float) -> float:
    """How far from the null the contrast can go on this side before a mean becomes impossible."""
    origin, slope = _path(study, hypothesis)
    low, high = study.scenario.reachable(origin)
    room = high - origin if sign > 0 else origin - low
    return float((room[slope > 0] / slope[slope > 0]).min())


def full_difference(study: Study, hypothesis: Hypothesis) -> float:
    """How far the tested contrast is from its null, in means under full take-up."""
    if study.scenario.takeup is None:
        return hypothesis.truth(study) - hypothesis.test_value
    gap = study.scenario.takeup.full(np.array(study.scenario.means) - _path(study, hypothesis)[0])
    return float(hypothesis.contrast.of(np.array(study.design.strata) @ gap)[0])


def _path(study: Study, hypothesis: Hypothesis) -> tuple[Floats, Floats]:
    """The means at the null, and how they move with the contrast, through those that were given.

    The strata's effects keep their proportions. If they differ in sign, they move alike instead.
    """
    beyond, moved = _beyond_null(study, hypothesis), _moved(study, hypothesis)
    average = hypothesis.truth(study) - hypothesis.test_value
    in_proportion = average != 0 and (beyond * average >= 0).all()
    slope = moved * (beyond / average if in_proportion else np.ones_like(beyond))
    return np.array(study.scenario.means) - average * slope, slope


def _beyond_null(study: Study, hypothesis: Hypothesis) -> Floats:
    """Strata x 1."""
    weights = hypothesis.contrast.matrix(study.design.arms)
    return np.array(study.scenario.means) @ weights.T - hypothesis.test_value


def _moved(study: Study, hypothesis: Hypothesis) -> Floats:
    """1 for the arm that is tested, or for the arms at the tested level of a factor."""
    return (hypothesis.contrast.matrix(study.design.arms)[0] > 0).astype(float)
