"""Does the effect change over the batches, and so what is estimated?"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from bbandits.analysis.figures import contrast_colours, over_time
from bbandits.analysis.questions.base import Question
from bbandits.analysis.tables import by_contrast, listed
from bbandits.arrays import Bools, Floats, ratio
from bbandits.figures.spec import Figure, Panel, ReferenceLine, Series
from bbandits.inference.constants import TREND_LEVEL
from bbandits.inference.estimate import critical_value
from bbandits.result import Stored
from bbandits.text import number, wrapped

_MOST_POINTS, _MOST_PANELS = 30, 6


class Trend(Question):
    continues = True

    @cached_property
    def p(self) -> Floats:
        return np.hstack([method.estimand.p_trend for method in self.method.each])

    @cached_property
    def averaged(self) -> Bools:
        return np.hstack([method.estimand.averaged for method in self.method.each])

    @property
    def smallest(self) -> float:
        return float(np.fmin.reduce(self.p))

    def _named(self, which: Bools) -> str:
        rows = self.inquiry.rows
        noun = "the row" if len(self.inquiry.each) > 1 else rows.heading.lower()
        noun += "s" * int(which.sum() > 1)
        return f"{noun} {listed([rows.labels[k] for k in np.flatnonzero(which)])}"

    @property
    def statement(self) -> str:
        """Empty where the batches are too few for it to matter."""
        chosen, changes = self.method.estimand.chosen, self.p < TREND_LEVEL
        is_one = len(self.p) == 1
        p = f"{'' if is_one else 'smallest '}p = {number(self.smallest)}"
        each = "The estimate" if is_one else "Each estimate"
        if chosen == "average":
            test = "" if np.isnan(self.smallest) else f" (test of a change over time: {p})"
            return f"{each} is the average effect over all units{test}."
        if np.isnan(self.smallest):
            return ""
        if not changes.any():
            return f"{each} is of a constant effect; the batches show no change in it ({p})."
        if is_one:
            found = f"The effect changes over the batches ({p})"
        else:
            found = (
                f"The effect changes over the batches for {self._named(changes)} ({p}), though one "
                "constant effect in twenty seems to by chance"
            )
        if chosen:
            return f"{found}. {each} takes it to be constant, and so may miss its average."
        return (
            f"{found}. {'So' if is_one else 'There'} the estimate is the average effect over "
            "all units, from the batches' own differences, and the p-value is the larger of its "
            "own and that for a constant effect."
        )

    def lines(self) -> Iterator[str]:
        if statement := self.statement:
            yield wrapped(statement)

    def notes(self) -> Iterator[str]:
        if not self.averaged.any():
            return
        shares = []
        for method in self.method.each:
            estimator = method.estimand.comparison.fitted.estimator
            units = estimator.terms.units.sum(axis=1) * np.ones(estimator.terms.columns)
            held = units if estimator.shared is None else units * estimator.shared
            shares.append(ratio(held.sum(axis=0), units.sum(axis=0)))
        share = np.hstack(shares)
        if (partial := self.averaged & (share > 0) & (share < 0.995)).any():
            rows = f"For {self._named(partial)} they" if len(share) > 1 else "They"
            least = "as few as " * int(partial.sum() > 1)
            yield (
                "An average effect counts only the batches that hold all the arms compared. "
                f"{rows} have {least}{share[partial].min():.0%} of the units."
            )

    def remarks(self) -> Iterator[str]:
        yield self.statement
        yield from self.notes()

    def stored(self) -> dict[str, Stored]:
        columns = np.column_stack([self.p, self.averaged])
        return {
            "estimand": "average" if self.averaged.any() else "constant",
            "p_trend": self.smallest,
            "trend": by_contrast(self.inquiry.rows, columns, ["p", "average"]),
        }

    def figures(self) -> dict[str, Figure]:
        """Of the first outcome. Of many contrasts, those that change most clearly are drawn."""
        method, level = self.method.each[0], self.options.level
        sample, estimand = method.inquiry.sample, method.estimand
        if sample.batches_seen < 2:
            return {}
        seen = np.flatnonzero(sample.sizes)
        x = np.arange(0, len(seen), -(-len(seen) // _MOST_POINTS))
        effects, variances, _ = estimand.effects.joined(seen[x])
        d, half = (y * sample.scale.unit for y in (effects, critical_value(level) * variances**0.5))
        panels, colours = [], contrast_colours(self.inquiry, self.inquiry.family)
        for k in np.sort(np.argsort(estimand.p_trend, kind="stable")[:_MOST_PANELS]).tolist():
            style = colours[k % len(colours)]  # subgroups repeat the contrasts
            limits = d[:, k] - half[:, k], d[:, k] + half[:, k]
            series = [
                Series("interval", x * 1.0, *limits, style=style),
                Series("scatter", x * 1.0, d[:, k], style=style),
            ]
            if np.isfinite(estimate := method.reported.estimate[k]):
                ends = x[[0, -1]] + [-0.4, 0.4]
                series.append(Series("line", ends, np.full(2, estimate), None, "Estimate", None))
            if (title := self.inquiry.rows.labels[k]).isdigit():
                title = f"{self.inquiry.rows.heading} {title}"
            panels.append(Panel(series, title, [ReferenceLine("y", self.options.test_value)]))
        note = [f"With normal {level:g}% intervals."]
        if len(x) < len(seen):
            note.append(f"A point joins {x[1]:,} batches.")
        if len(panels) < d.shape[1]:
            note.append(f"The {len(panels)} of {d.shape[1]:,} effects that change most clearly.")
        figure = over_time(sample, self.inquiry.family.estimand)
        figure = replace(figure, panels=panels, note=" ".join([*note, figure.note]).strip())
        return {"EffectByBatch": replace(figure, share_y=True)}
