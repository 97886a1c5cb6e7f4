"""Seeded posteriors, and an independent reference, for checking the probability of being best."""

import numpy as np
from scipy import special

from bbandits.best import beta_best, normal_best


def thompson_states(rates, size, runs, prior=1.0, batches=25, normal=False):
    """Yield the posteriors before each batch of clipped Thompson runs."""
    rng = np.random.default_rng(1)
    rates = np.array(rates)[:, None]
    floor = min(0.05, 0.5 / len(rates))
    wins, units = np.zeros((2, len(rates), runs))
    for _ in range(batches):
        if normal:
            state = wins / (units + 1), 1 / np.sqrt(units + 1)
        else:
            state = prior + wins, prior + units - wins
        yield state
        shares = np.maximum((normal_best if normal else beta_best)(*state), floor)
        counts = rng.multinomial(size, (shares / shares.sum(axis=0)).T).T
        wins += (
            rng.normal(counts * rates, np.sqrt(counts)) if normal else rng.binomial(counts, rates)
        )
        units += counts


def _widths(rng, arms, runs, decades):
    """Return factors that are all alike in some runs, and up to `decades` apart in others."""
    spread = decades * rng.random(runs) ** 2
    steps = np.where(
        rng.random(runs) < 0.5, rng.random((arms, runs)), rng.random((arms, runs)) < 0.5
    )
    return 10 ** (spread * steps)


def hard_betas(arms, runs, prior):
    """Return overlapping posteriors from no data to 1e8 units; whole numbers if the prior is."""
    rng = np.random.default_rng(2)
    units = np.minimum(10 ** (8 * rng.random(runs) ** 2 - 1) * _widths(rng, arms, runs, 7), 1e8)
    rate = special.expit(rng.normal(0, 4, runs))
    noise = rng.uniform(0, 2, runs) ** 2 * rng.normal(size=(arms, runs))
    wins = np.clip(units * rate + noise * np.sqrt(units * rate * (1 - rate)), 0, units)
    counts = np.array([wins, units - wins])
    return tuple(prior + (counts.round() if prior == 1 else counts))


def unrelated_betas(arms, runs):
    """Return posteriors whose parameters lie anywhere from 0.1 to 1e8; whole in half the runs."""
    both = 10 ** np.random.default_rng(5).uniform(-1, 8, (2, arms, runs))
    both[..., ::2] = np.ceil(both[..., ::2])
    return tuple(both)


def hard_normals(arms, runs):
    """Return overlapping posteriors near 1e8 whose widths differ by up to a million times."""
    rng = np.random.default_rng(3)
    sd = 10 ** rng.uniform(-4, 2, runs) * _widths(rng, arms, runs, 6)
    return 1e8 + sd * rng.uniform(0, 2, runs) ** 2 * rng.normal(size=(arms, runs)), sd


def two_groups(arms, runs, prior=None):
    """Return two groups of identical arms, whose maxima are far sharper than any one arm.

    They are Beta posteriors with few units, or normal ones if there is no prior.
    """
    rng = np.random.default_rng(4)
    sizes = np.where(rng.random(runs) < 0.3, rng.integers(1, arms, runs), 1)
    first = np.arange(arms)[:, None] < sizes
    if prior is None:
        sd = rng.lognormal(0, 1, runs)
        return first * (rng.normal(0, 1, runs) * sd + np.sqrt(np.log(arms))), np.where(first, sd, 1)
    a1, a2, b1, b2 = prior + np.floor(np.exp(rng.uniform(0, 2.3, (4, runs)) ** 2)) - 1
    return np.where(first, a1, a2), np.where(first, b1, b2)


def small_tables():
    """Return every pair of Beta posteriors over a few values, where approximations are weakest."""
    values = [0.5, 1, 1.5, 2, 3, 3.5, 4, 5, 8, 1000]
    return tuple(np.reshape(np.meshgrid(*[values] * 4), (2, 2, -1)))


def _reference(edges, density, cdf):
    nodes, weights = np.polynomial.legendre.leggauss(12)
    edges = np.unique(edges[edges >= edges[:, 0].max()])
    half = np.diff(edges)[:, None] / 2
    x = (edges[:-1, None] + half * (nodes + 1)).ravel()
    below = np.maximum(cdf(x), 1e-300)
    return (density(x) / below * below.prod(axis=0)) @ (half * weights).ravel()


def beta_reference(a, b):
    """Integrate scipy's distribution functions between all the arms' quantiles, for one run."""
    from scipy.stats import beta

    a, b = a[:, None], b[:, None]
    tails = special.ndtr(np.arange(-7, 0.1, 0.25))
    lower, upper = special.betaincinv(a, b, tails), special.betaincinv(b, a, tails[::-1])
    edges = np.hstack([special.logit(lower), -special.logit(upper)]).clip(-600, 600)

    # Each side is worked from its nearer end, where a rate keeps its digits.
    def density(x):
        rate = special.expit(-abs(x))
        return beta.pdf(rate, np.where(x < 0, a, b), np.where(x < 0, b, a)) * rate * (1 - rate)

    def cdf(x):
        tail = special.betainc(np.where(x < 0, a, b), np.where(x < 0, b, a), special.expit(-abs(x)))
        return np.where(x < 0, tail, 1 - tail)

    return _reference(edges, density, cdf)


def normal_reference(mean, sd):
    """Do the same for normal posteriors."""
    from scipy.stats import norm

    arms = norm((mean - mean[sd.argmin()])[:, None], sd[:, None])
    return _reference(arms.ppf(special.ndtr(np.arange(-7, 7.1, 0.5))), arms.pdf, arms.cdf)
