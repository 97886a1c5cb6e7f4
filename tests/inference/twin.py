"""The simulation and its tests written out plainly, unit by unit, sharing no code with bbandits."""

import math

import numpy as np
import statsmodels.api as sm
from scipy import optimize, stats


def experiment(rng, means, thompson, batches, size, rate):
    """Rows of arm, reward and batch. Each unit draws its own arm. `rate` is eps or the floor."""
    arms, seen, rows = range(len(means)), [[] for _ in means], []
    for batch in range(batches):
        shares = _thompson(seen, rate) if thompson else _greedy(seen, rate)
        chosen = rng.choice(arms, size, p=shares)
        for arm in chosen:
            reward = float(rng.random() < means[arm]) if thompson else rng.normal(means[arm])
            seen[arm].append(reward)
            rows.append((arm, reward, batch))
    arm, reward, batch = np.array(rows).T
    return arm.astype(int), reward, batch.astype(int)


def _greedy(seen, eps):
    means = [np.mean(rewards) if rewards else math.inf for rewards in seen]
    leaders = [mean == max(means) for mean in means]
    return [eps / len(means) + (1 - eps) * leads / sum(leaders) for leads in leaders]


def _thompson(seen, floor):
    """For two arms."""
    x = (np.arange(400) + 0.5) / 400
    first, second = ((1 + sum(rewards), 1 + len(rewards) - sum(rewards)) for rewards in seen)
    best = np.mean(stats.beta.pdf(x, *first) * stats.beta.cdf(x, *second))
    best = min(max(best, floor), 1 - floor)
    return [best, 1 - best]


def ols(arm, reward, null=0.0):
    """Arm 1 against arm 0: estimate, t and p."""
    dummies = np.column_stack([np.ones(len(arm)), *(arm == k for k in np.unique(arm)[1:])])
    fit = sm.OLS(reward, dummies).fit(cov_type="HC1", use_t=True)
    t = (fit.params[1] - null) / fit.bse[1]
    return fit.params[1], t, 2 * stats.t.sf(abs(t), fit.df_resid)


def _pairs(arm, reward, batch):
    """Each batch's rewards in arm 1 and in arm 0."""
    return [[reward[(batch == t) & (arm == k)] for k in (1, 0)] for t in np.unique(batch)]


def _bols(pairs, v_arm, v_reference, by_size=None):
    """The estimate, its published standard error, the shared batches and their weights W."""
    sizes = np.ones(len(pairs)) if by_size is None else by_size
    shared = [(a, r, n) for (a, r), n in zip(pairs, sizes, strict=True) if len(a) and len(r)]
    w = np.array([math.sqrt(n / (v_arm / len(a) + v_reference / len(r))) for a, r, n in shared])
    estimate = np.average([a.mean() - r.mean() for a, r, _ in shared], weights=w)
    se = math.sqrt(sum(n for *_, n in shared)) / w.sum()
    return estimate, se, [(a, r) for a, r, _ in shared], w / w.sum()


def published(arm, reward, batch, null=0.0):
    """Estimate and z."""
    variances = (reward[arm == k].var(ddof=1) for k in (1, 0))
    estimate, se, *_ = _bols(_pairs(arm, reward, batch), *variances)
    return estimate, (estimate - null) / se


def _squares(cell):
    return np.sum((cell - cell.mean()) ** 2)


def _neyman(shared, weights, estimate, v):
    """A, and Satterthwaite's degrees of freedom."""
    own = mean = error = 0
    for cells, w in zip(shared, weights, strict=True):
        n, squares = np.array([[len(cell), _squares(cell)] for cell in cells]).T
        parts, df, several = v / n, n.sum() - 2, n > 1
        block = np.sum((squares / n)[several] / (n - 1)[several])
        noise = np.sum(parts[several] ** 2 / (n - 1)[several])
        if not several.all():
            gap = (cells[0].mean() - cells[1].mean() - estimate) ** 2
            gap = gap + w * np.sum(1 / n) * squares.sum() / df if df else gap / (1 - w)
            block += parts[~several].sum() / parts.sum() * gap
            noise += parts[~several].sum() ** 2 / (1 if df else 1 - w)
        scale = (1 + np.sum(squares / v)) / (1 + df)
        own, mean = own + w**2 * block, mean + w**2 * scale * parts.sum()
        error += (w**2 * scale) ** 2 * noise
    return own, mean**2 / error


def _permutation(shared, weights, null):
    """P: the estimate's variance when each batch's outcomes, less the null, are shuffled."""
    return sum(
        w**2 * np.concatenate([a - null, r]).var(ddof=1) * (1 / len(a) + 1 / len(r))
        for (a, r), w in zip(shared, weights, strict=True)
    )


def guarded_rates(arm, reward, batch, null=0.0):
    """Estimate and z, for a pair that lasts to the end."""
    sizes = np.unique(batch, return_counts=True)[1]
    estimate, _, shared, weights = _bols(_pairs(arm, reward, batch), 1, 1, sizes)
    loadings = weights**2 @ [[1 / len(a), 1 / len(r)] for a, r in shared]
    means = weights @ [[a.mean(), r.mean()] for a, r in shared]

    def at_most_likely_rates(difference):
        def score(rate):
            rates = np.array([rate + difference, rate])
            return np.sum((means - rates) / loadings / (rates * (1 - rates)))

        ends = max(0, -difference) + 1e-12, min(1, 1 - difference) - 1e-12
        rates = optimize.brentq(score, *ends, xtol=1e-15) + np.array([difference, 0])
        return loadings @ (rates * (1 - rates))

    variance = at_most_likely_rates(null) / at_most_likely_rates(0)
    variance *= _permutation(shared, weights, 0)
    variance = max(variance, abs(null) * (1 - abs(null)) * loadings.min())
    own = _neyman(shared, weights, estimate, np.ones(2))[0]
    return estimate, (estimate - null) / math.sqrt(variance + max(own - variance, 0) / 3)


def _slope(residuals, df):
    m2, m3, m4 = (np.sum(residuals**k) / df for k in (2, 3, 4))
    return m3 / m2 * min(abs(m3) / math.sqrt(m2 * abs(m4 - m2**2)), 1) ** 3


def _gain_together(shared, weights):
    second = third = 0
    for (a, r), w in zip(shared, weights, strict=True):
        residuals, df = np.concatenate([a - a.mean(), r - r.mean()]), max(len(a) + len(r) - 2, 1)
        second += w**2 * (1 / len(a) + 1 / len(r)) * np.sum(residuals**2) / df
        third += w**3 * (1 / len(a) ** 2 - 1 / len(r) ** 2) * np.sum(residuals**3) / df
    return third / second


def guarded_means(arm, reward, batch, null=0.0):
    """Estimate and z, for a pair that lasts to the end."""
    pairs, rows = _pairs(arm, reward, batch), [reward[arm == k] for k in (1, 0)]
    cells = [[pair[k] for pair in pairs if len(pair[k])] for k in (0, 1)]
    residuals = [np.concatenate([cell - cell.mean() for cell in own]) for own in cells]
    df = np.array([sum(len(cell) - 1 for cell in own) for own in cells])
    own_slopes = np.array([_slope(*each) for each in zip(residuals, df, strict=True)])
    pooled_slope = sum(np.sum(x**3) for x in residuals) / sum(x @ x for x in residuals)

    squares, v = np.array([own @ own for own in residuals]), np.zeros(2)
    pooled = squares.sum() / df.sum()
    for k in (0, 1):
        own = max(squares[k] / max(df[k], 1), pooled / (1 + df[k]) ** 2)
        moved = own + pooled_slope * (np.concatenate(rows).mean() - rows[k].mean())
        v[k] = np.median([own, moved, pooled])
    estimate, _, shared, weights = _bols(pairs, *v, np.unique(batch, return_counts=True)[1])

    own, dof = _neyman(shared, weights, estimate, v)
    inverse = np.array([[1 / len(a), 1 / len(r)] for a, r in shared])
    pulls = weights**3 @ inverse**2 * [1, -1] * v / (weights**2 @ inverse @ v) * (null - estimate)
    alike = _permutation(shared, weights, estimate)
    together = (null - estimate) * _gain_together(shared, weights)
    variance = max(own, own + own_slopes @ pulls, min(alike, own + together))
    t = (estimate - null) / math.sqrt(variance)
    return estimate, math.copysign(
        stats.norm.isf(stats.t.sf(abs(t), dof * (variance / own) ** 2)), t
    )
