"""Each arm's slopes on the moderators: a common slope c, and the arm's shrunken departure g_k.

All is in units of the noise's standard deviation, for standardized moderators.
"""

from typing import NamedTuple

import numpy as np

from bbandits.arrays import Floats
from bbandits.model.cells import ModeratedCells
from bbandits.policies.linear.algebra import inverse, mixed, times

# The prior of g_k is N(0, I/m), as if m units had shown no departure. Each of these m is as likely,
# from slopes that differ by a third of the noise to slopes that hardly differ, so moderators that
# do not matter are learnt not to. validation/linear_policy.py checks both kinds of world.
PRIOR_UNITS = (10.0, 100.0, 1_000.0, 10_000.0)
# The same for c, which only has to be defined where moderators are collinear or units are few.
COMMON_PRIOR_UNITS = 1.0
_ENTRIES_AT_ONCE = 1 << 17  # of all the matrices: they stay in the processor's cache


class Slopes(NamedTuple):
    """Moderators x arms x runs. The common slope moves all arms alike, and so is left out."""

    slope: Floats | None = None
    slope_sd: Floats | None = None


def fit_slopes(
    cells: ModeratedCells, means: Floats, noise: Floats
) -> tuple[Floats, Floats, Slopes]:
    """The arms' means at z = 0, their precisions, and the slopes, in units of the noise left.

    `means` are in units of `noise`, the variance within arms. Cells are arms x runs.
    """
    count = cells.count
    total, squares, products = (
        np.moveaxis(part, 0, -2) for part in (cells.z_total, cells.z_squares, cells.z_outcome)
    )
    centre = total / np.maximum(count, 1)
    scatter = squares - total[:, None] * centre
    products = (products - centre * cells.total) / np.sqrt(noise)
    df = np.maximum(count - 1, 0).sum(axis=0)
    width = max(1, _ENTRIES_AT_ONCE // (scatter[..., 0].size * len(PRIOR_UNITS)))
    blocks = [
        _posterior(*(part[..., i : i + width] for part in (scatter, products, centre, df)))
        for i in range(0, count.shape[1], width)
    ]
    shift, doubt, slope, variance, left = (
        np.concatenate(parts, axis=-1) for parts in zip(*blocks, strict=True)
    )
    means = (means - shift) / np.sqrt(left)
    # An arm with no outcome starts level with the leader, as it does without moderators.
    leader = np.where(count > 0, means, means.min(axis=0)).max(axis=0)
    slopes = Slopes(slope / np.sqrt(left), np.sqrt(variance))
    return np.where(count > 0, means, leader), count / (1 + count * doubt), slopes


def _posterior(scatter: Floats, products: Floats, centre: Floats, df: Floats) -> tuple[Floats, ...]:
    """Within arm k, S_k is the moderators' scatter matrix and s_k their products with the outcome.

    Given m, let A_k = (S_k + m I)^-1. Then c has the precision P = I + sum m A_k S_k and the mean
    P^-1 sum m A_k s_k, and the arm's whole slope has the mean A_k (s_k + m c). The outcome's sum of
    squares, which is df, falls to Q = df - sum s_k'A_k s_k - c'P c, and m has the likelihood
    (|P| prod |I + S_k/m|)^-1/2 Q^-df/2.

    Returns what the slopes add to each arm's mean and its variance, g_k and its variances, and the
    share of the noise that is left. Each slope's variance is the one given the other slopes, so
    that their sum does not count correlated moderators twice.
    """
    size, arms, _ = products.shape
    m, identity = np.array(PRIOR_UNITS)[:, None, None], np.eye(size)[..., None, None]
    ridged = scatter[:, :, None] + m * identity[..., None]
    a, log_determinants = inverse(ridged)
    own = times(a, products[:, None])
    precision = (m * (identity[..., None] - m * a)).sum(axis=3) + COMMON_PRIOR_UNITS * identity
    covariance, log_determinant = inverse(precision)
    score = (m * own).sum(axis=2)
    common = times(covariance, score)
    whole = own + m * times(a, common[:, :, None])

    explained = (products[:, None] * own).sum(axis=(0, 2)) + (common * score).sum(axis=0)
    # The priors keep Q above 0, but for rounding.
    left = np.maximum(1 - explained / np.maximum(df, 1), 1e-12)
    log_determinant += log_determinants.sum(axis=1) - arms * size * np.log(m[:, 0])
    log_weight = -(log_determinant + df * np.log(left))[:, None] / 2

    centre = centre[:, None]
    doubt = (centre * times(a, centre)).sum(axis=0)
    slope = (whole - common[:, :, None]).swapaxes(0, 1)
    variance = 1 / np.einsum("jjmkr->mjkr", ridged)
    return (
        *mixed(log_weight, (centre * whole).sum(axis=0), doubt),
        *mixed(log_weight[:, None], slope, variance),
        mixed(log_weight[:, 0], left, np.zeros(1))[0],
    )
