"""Hierarchical models, which pool an arm's strata as far as they agree.

For 0/1 outcomes this is the model of Caria, Gordon, Kasy, Quinn, Shami and Teytelboym (2024): an
arm's rates in the strata are Beta(a, b), with a prior in proportion to (a + b)^-2.5 on a, b > 1/2.
For amounts the strata's means are normal, and their standard deviation has a half-Cauchy prior on
the scale of the noise (Gelman 2006).

In both, the arm's overall mean counts in a stratum as much as m outcomes of that stratum's own,
where m is a + b, or the ratio of the two variances. This m is the concentration. The posterior is a
mixture over it, which the midpoint rule integrates.

Counts and totals are strata x columns, where a column is one arm in one run.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bbandits.arrays import Floats

# Strata x nodes x columns at once: they stay in the processor's cache.
_CELLS = 1 << 15
# Nodes whose log weight is this far under the highest are left out when the rule zooms in.
_NEGLIGIBLE = 12.0
# Beyond this the strata are as good as pooled, and log Gamma would lose its last digits.
_MOST_CONCENTRATED = 1e11
_QUICK_COMPONENTS = 4


class Mixture(NamedTuple):
    """Each stratum's posterior, as components x strata x columns. Strata share the weights."""

    weight: Floats
    mean: Floats
    variance: Floats

    def merged(self, components: int) -> "Mixture":
        """Neighbouring components as one, with their mean and variance."""
        weight, means, variances = (x.reshape(components, -1, *x.shape[1:]) for x in self)
        whole = weight.sum(axis=1)
        mean = (weight * means).sum(axis=1) / whole
        about_mean = variances + np.square(means - mean[:, None])
        return Mixture(whole, mean, (weight * about_mean).sum(axis=1) / whole)


class _Rule(NamedTuple):
    """Where a rule zooms, a second pass keeps to the range that holds the posterior."""

    concentrations: int  # nodes
    zooms: bool
    rates: int  # nodes for the arm's overall rate, at each concentration
    half_width: float  # of those, in standard deviations
    rates_zoom: bool


class _Conditional(NamedTuple):
    """At each concentration, nodes x columns: the data's likelihood, and the arm's overall mean."""

    log_likelihood: Floats
    mean: Floats
    variance: Floats


def beta_binomial(count: Floats, total: Floats, prior: tuple[float, ...], exact: bool) -> Mixture:
    """`prior` holds the two Beta parameters of the arm's overall rate; (1, 1) is the paper's."""
    rule = _rule(count, exact)

    def block(count: Floats, total: Floats) -> Mixture:
        def given(m: Floats) -> _Conditional:
            return _overall_rate(m, *_seen(count, total), prior, rule)

        m, weight, overall = _concentrations(given, count, np.ones(count.shape[1]), rule)
        mean, shared, worth = _shrunk(m, overall, count, total)
        return _mixture(weight, mean, shared + (mean * (1 - mean) - shared) / (worth + 1), exact)

    return _by_blocks(block, rule.concentrations * rule.rates, count, total)


def normal_normal(
    count: Floats, total: Floats, prior_mean: Floats, prior_precision: Floats, exact: bool
) -> Mixture:
    """For outcomes whose noise has a variance of 1. The prior is each column's overall mean's."""
    rule = _rule(count, exact)

    def block(count: Floats, total: Floats, centre: Floats, precision: Floats) -> Mixture:
        means = np.where(count > 0, total / np.maximum(count, 1e-300), centre)

        def given(m: Floats) -> _Conditional:
            return _overall_mean(m, *_seen(count, means), centre, precision)

        widest = 5 + 5 * np.ptp(means, axis=0)
        m, weight, overall = _concentrations(given, count, widest, rule)
        mean, shared, worth = _shrunk(m, overall, count, total)
        return _mixture(weight, mean, shared + 1 / worth, exact)

    return _by_blocks(block, rule.concentrations, count, total, prior_mean, prior_precision)


def _rule(count: Floats, exact: bool) -> _Rule:
    if exact:
        return _Rule(24, True, 24, 7.0, True)
    # The more strata have outcomes, the narrower is the posterior of the concentration.
    strata = int(count.any(axis=1).sum())
    return _Rule(8 if strata <= 4 else 12, strata > 6, 3, 2.4, False)


def _seen(count: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The strata that have outcomes, with an axis for the concentrations."""
    seen = count.any(axis=1)
    return count[seen, None], values[seen, None]


def _by_blocks(block: Callable[..., Mixture], nodes: int, *parts: Floats) -> Mixture:
    strata, columns = parts[0].shape
    width = max(1, 4 * _CELLS // (strata * nodes))
    blocks = [block(*(x[..., i : i + width] for x in parts)) for i in range(0, columns, width)]
    return Mixture(*(np.concatenate(pieces, axis=2) for pieces in zip(*blocks, strict=True)))


def _midpoints(low: Floats, high: Floats, nodes: int) -> tuple[Floats, Floats]:
    """The nodes, along a new first axis, and their spacing."""
    step = (high - low) / nodes
    return low + np.multiply.outer(np.arange(nodes) + 0.5, step), step


def _zoomed(nodes: Floats, step: Floats, log_weight: Floats) -> tuple[Floats, Floats]:
    """The ends of the range that holds all but a negligible part of the weight."""
    matters = log_weight > log_weight.max(axis=0) - _NEGLIGIBLE
    low = np.where(matters, nodes, np.inf).min(axis=0) - step
    high = np.where(matters, nodes, -np.inf).max(axis=0) + step
    return np.maximum(low, nodes[0] - step / 2), np.minimum(high, nodes[-1] + step / 2)


def _normalised(log_weight: Floats) -> tuple[Floats, Floats]:
    """The weights as shares along the first axis, and the logarithm of their sum."""
    highest = log_weight.max(axis=0)
    weight = np.exp(np.maximum(log_weight - highest, -100))
    whole = weight.sum(axis=0)
    return weight / whole, highest + np.log(whole)


def _concentrations(
    given: Callable[[Floats], _Conditional], count: Floats, widest: Floats, rule: _Rule
) -> tuple[Floats, Floats, _Conditional]:
    """The nodes and their posterior weights. They reach down to m = 1/widest^2.

    m^-1/2 is the strata's spread in units of the noise. The nodes are even in that spread where it
    is too small for the data to show, and even in its logarithm above.
    """
    finest = 1 / np.sqrt(count.max(axis=0) + 4)
    low, high = np.zeros_like(finest), np.arcsinh(widest / finest)
    for _ in range(1 + rule.zooms):
        nodes, step = _midpoints(low, high, rule.concentrations)
        m = np.minimum((finest * np.sinh(nodes)) ** -2, _MOST_CONCENTRATED)
        overall = given(m)
        log_weight = overall.log_likelihood + np.log(np.cosh(nodes))
        if rule.zooms:
            low, high = _zoomed(nodes, step, log_weight)
    return m, _normalised(log_weight)[0], overall


def _overall_rate(
    m: Floats, count: Floats, total: Floats, prior: tuple[float, ...], rule: _Rule
) -> _Conditional:
    """Integrates over the log odds of a/m. The paper's prior is flat in a/m and in m^-1/2."""
    # Each stratum's counts over its design effect give the rough place and width of the posterior.
    discount = (m + 1) / (m + np.maximum(count, 1))
    successes = prior[0] + (discount * total).sum(axis=0)
    failures = prior[1] + (discount * (count - total)).sum(axis=0)
    centre, variance = np.log(successes / failures), 1 / successes + 1 / failures
    bound = np.log(2 * m - 1)  # where a or b is 1/2
    outside = np.maximum(np.abs(centre) - bound, 0)
    half_width = np.sqrt(rule.half_width**2 * variance + outside**2)
    if rule.rates_zoom:  # room for the rough place to be wrong, as it is where strata differ widely
        half_width += 3 / np.sqrt(m)
    low, high = np.maximum(centre - half_width, -bound), np.minimum(centre + half_width, bound)

    of_m = len(count) * _log_gamma(m) - _log_gamma(m + count).sum(axis=0)
    for _ in range(1 + rule.rates_zoom):
        nodes, step = _midpoints(low, high, rule.rates)
        rate = 1 / (1 + np.exp(-nodes))
        a, b = m * rate, m * (1 - rate)
        log_weight = sum(prior) * np.log(rate) - prior[1] * nodes
        log_weight -= len(count) * (_log_gamma(a) + _log_gamma(b))
        log_weight += _log_gamma(a + total[:, None]).sum(axis=0)
        log_weight += _log_gamma(b + (count - total)[:, None]).sum(axis=0)
        if rule.rates_zoom:
            low, high = _zoomed(nodes, step, log_weight)
    weight, log_sum = _normalised(log_weight)
    mean = (weight * rate).sum(axis=0)
    variance = (weight * np.square(rate - mean)).sum(axis=0)
    return _Conditional(log_sum + np.log(step) + of_m, mean, variance)


def _log_gamma(x: Floats) -> Floats:
    """Stirling's formula, less -x + log(2 pi)/2, which cancels in a ratio of Beta functions.

    It is within .004 from x = 1/2 up, and takes a fraction of the library's time.
    """
    return (x - 0.5) * np.log(x) + 1 / (12 * x + 0.4)


def _overall_mean(
    m: Floats, count: Floats, means: Floats, centre: Floats, prior_precision: Floats
) -> _Conditional:
    """The closed form of Gelman and others, Bayesian Data Analysis, section 5.4."""
    shrinkage = m / (m + count)
    precisions = count * shrinkage  # of the strata's means about the overall one
    precision = precisions.sum(axis=0) + prior_precision
    mean = centre + (precisions * (means - centre)).sum(axis=0) / precision
    squares = (precisions * np.square(means - mean)).sum(axis=0)
    squares += prior_precision * np.square(mean - centre)
    log_likelihood = (np.log(shrinkage).sum(axis=0) - np.log(precision) - squares) / 2
    return _Conditional(log_likelihood - np.log1p(1 / m), mean, 1 / precision)


def _shrunk(
    m: Floats, overall: _Conditional, count: Floats, total: Floats
) -> tuple[Floats, Floats, Floats]:
    """Strata x nodes x columns: the mean, its variance from the overall mean, and m + n."""
    worth = m + count[:, None]
    shrinkage = m / worth
    mean = shrinkage * overall.mean + total[:, None] / worth
    return mean, shrinkage * shrinkage * overall.variance, worth


def _mixture(weight: Floats, mean: Floats, variance: Floats, exact: bool) -> Mixture:
    mixture = Mixture(weight[:, None], mean.swapaxes(0, 1), variance.swapaxes(0, 1))
    return mixture if exact else mixture.merged(_QUICK_COMPONENTS)
