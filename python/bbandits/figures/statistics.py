"""A test statistic's distribution over replications, against the standard normal."""

import numpy as np

from bbandits.arrays import Floats
from bbandits.figures.spec import Figure, Panel, Series

_FINE_BINS = 400
_FINE_PER_BAR = 8
_ENOUGH = 100_000  # replications, to choose the range and the smoothing; the bins count them all


def statistics_figure(statistics: Floats, xtitle: str, note: str = "") -> Figure:
    values = statistics[np.isfinite(statistics)]
    grid = np.linspace(-4, 4, 161)
    series = [Series("line", grid, _normal_density(grid), label="Standard normal", style=1)]
    if len(values):
        series[:0] = _histogram_and_density(values)
    return Figure([Panel(series)], xtitle=xtitle, ytitle="Density", note=note)


def _histogram_and_density(values: Floats) -> list[Series]:
    some = values[:_ENOUGH]
    # A few wild replications must not squeeze all the others into one bar.
    low, first_quartile, third_quartile, high = np.percentile(some, [0.05, 25, 75, 99.95])
    margin = 0.5 + 0.05 * max(high - low, 1e-9 * abs(high))
    counts, edges = np.histogram(values, _FINE_BINS, (low - margin, high + margin))
    step = edges[1] - edges[0]
    centres, fine = edges[:-1] + step / 2, counts / (len(values) * step)

    # Smoothing the fine bins costs the same for any number of replications. Silverman's width.
    spread = min(some.std(), (third_quartile - first_quartile) / 1.349)
    width = max(0.9 * spread * len(values) ** -0.2, step)
    kernel = _normal_density((centres[:, None] - centres) / width) * step / width
    middles, heights = (x.reshape(-1, _FINE_PER_BAR).mean(axis=1) for x in (centres, fine))
    return [
        Series("bar", middles, heights, style=None, width=step * _FINE_PER_BAR),
        Series("line", centres, (kernel * fine).sum(axis=1), label="Kernel density", style=0),
    ]


def _normal_density(x: Floats) -> Floats:
    return np.exp(-x * x / 2) / np.sqrt(2 * np.pi)
