"""Whether the batches show that the outcomes drift."""

import numpy as np
from scipy import special

from bbandits.inference.constants import DRIFT_LEVEL
from bbandits.model.history import History


def shows_drift(history: History) -> bool:
    """Whether an arm's mean changes between batches, for one run.

    Two tests share the level: of a common linear trend, and of any differences between the batches.
    Both compare each arm and stratum only with itself.
    """
    cells = history.cells[..., 0]
    count, own = cells.count, cells.pooled()
    assert own.squares is not None
    variance = own.squares / np.maximum(own.count - 1, 1)
    residual = cells.total - count * own.mean
    time = np.arange(len(count))[:, None, None]
    time = time - (count * time).sum(axis=0) / np.maximum(own.count, 1)
    noise = (count * variance * time**2).sum()
    p_trend = special.chdtrc(1, (residual * time).sum() ** 2 / noise) if noise > 0 else 1.0

    by_batch = (count * variance).sum(axis=(1, 2))
    varies = by_batch > 0
    if varies.sum() < 2:
        return False
    statistic = (residual.sum(axis=(1, 2))[varies] ** 2 / by_batch[varies]).sum()
    return bool(min(p_trend, special.chdtrc(varies.sum() - 1, statistic)) < DRIFT_LEVEL / 2)
