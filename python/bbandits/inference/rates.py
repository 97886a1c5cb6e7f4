"""The most likely rates of two arms under a null."""

import numpy as np

from bbandits.arrays import Floats, ratio


def pair_under_null(count: Floats, total: Floats, null: float | Floats) -> Floats:
    """The most likely rates that differ by `null`: the cubic of Farrington and Manning (1990)."""
    size_ratio = ratio(count[1], count[0])
    own, other = ratio(total[0], count[0]), ratio(total[1], count[0])
    a = 1 + size_ratio
    b = -(a + own + other + null * (size_ratio + 2)) / (3 * a)
    c = (null * null + null * (2 * own + a) + own + other) / a
    d = -own * null * (1 + null) / a
    radius = np.sqrt(np.maximum(b * b - c / 3, 1e-100))
    cosine = np.clip((b * b * b - b * c / 2 + d / 2) / radius**3, -1, 1)
    rate = 2 * radius * np.cos((np.pi + np.arccos(cosine)) / 3) - b
    rate = np.clip(rate, np.maximum(null, 0), np.minimum(1 + null, 1))
    return np.array([rate, np.clip(rate - null, 0, 1)])
