"""How were the units divided among the arms? The answer is in graphs alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bbandits.analysis.figures import arm_colours, by_name, legend_names, lines, over_time
from bbandits.analysis.questions.base import Question
from bbandits.arrays import Floats
from bbandits.figures.spec import Figure, Panel, Series, leaders
from bbandits.text import plural


class Allocation(Question):
    def figures(self) -> dict[str, Figure]:
        sample = self.sample
        counts, units = sample.cells.count[sample.sizes > 0], sample.by_arm.count
        arms, by_batch = legend_names(sample), over_time(sample, "Share of the batch")
        scores, colours = self.inquiry.standing, arm_colours(self.inquiry)
        bars = Series("bar", np.arange(len(arms)), _shares(units), colours=colours)
        return {
            "ShareArmSelected": by_name(sample.arms.names, [Panel([bars])], "Share of units"),
            "ShareByBatch": replace(by_batch, panels=[lines(_shares(counts), arms, scores)]),
            "StackedShareByBatch": replace(
                by_batch, panels=[_stacked(_shares(counts), arms, scores)], yrange=(0, 1)
            ),
            "CumSharesByBatch": replace(
                by_batch,
                panels=[_stacked(_shares(counts.cumsum(axis=0)), arms, scores)],
                ytitle="Share of all units so far",
                yrange=(0, 1),
            ),
        }


def _shares(counts: Floats) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)


def _stacked(shares: Floats, arms: Sequence[str], scores: Floats) -> Panel:
    """In steps, a batch wide. Of many arms, all but the leaders make one grey area on top."""
    named = leaders(scores)
    x = (np.arange(len(shares))[:, None] + [-0.5, 0.5]).ravel()
    edges = np.pad(shares[:, named].cumsum(axis=1), ((0, 0), (1, 0))).repeat(2, axis=0)
    areas = [
        Series("area", x, edges[:, i], edges[:, i + 1], arms[k], i) for i, k in enumerate(named)
    ]
    if rest := len(arms) - len(named):
        label = plural(rest, "other arm")
        areas.append(Series("area", x, edges[:, -1], np.ones(len(x)), label, muted=True))
    return Panel(areas)
