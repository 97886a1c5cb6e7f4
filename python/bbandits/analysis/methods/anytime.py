"""The test that holds however often one looks, and whenever one stops."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from bbandits.analysis.comparison import Comparison
from bbandits.analysis.figures import contrast_colours, over_time
from bbandits.analysis.inquiry import Inquiry
from bbandits.analysis.methods.base import Joint, Method
from bbandits.errors import Code, InputError
from bbandits.figures.posteriors import MOST_PANELS
from bbandits.figures.spec import Figure, Panel, ReferenceLine, Series
from bbandits.inference.anytime import Anytime
from bbandits.inference.inversion import Inference
from bbandits.text import plural


class AnytimeValid(Method):
    name, title, label = "anytime", "the anytime-valid test", "Anytime"
    settles_estimand = False

    @classmethod
    def require(cls, inquiry: Inquiry) -> None:
        if inquiry.needs_weights:
            message = f"anytime compares the arms within batches, but {inquiry.why_not_bols}"
            raise InputError(message, Code.BAD_DATA)
        cls.require_independent_units(inquiry, "anytime")

    @property
    def by_probabilities(self) -> bool:
        return False

    def test(self, comparison: Comparison) -> Inference:
        return comparison.anytime()

    def joint(self) -> Joint:
        return Joint(float(Anytime().joint_p(self.overall.history)[0]), self.title)

    def assumptions(self) -> str:
        return (
            "Its p-values and intervals hold however often you look and whenever you stop. It "
            f"assumes that {self.same_chances}; outcomes may drift."
        )

    def about_looks(self) -> str:
        return ""

    def notes(self) -> Iterable[str]:
        others = "The table of arms does"
        if self.inquiry.subgroups:
            others = "The test of the subgroups and the table of arms do"
        yield f"{others} not allow for unplanned looks."

    def figures(self) -> dict[str, Figure]:
        """A panel for each contrast; of very many, for those with the smallest p-values."""
        sample, family = self.inquiry.sample, self.inquiry.family
        looks, seen, labels = sample.history.looks(), np.flatnonzero(sample.sizes), family.labels
        tests = [self.comparison.anytime(batches) for batches in looks]
        spans = np.array([(x.estimate, x.lower, x.upper) for x in tests])
        estimate, low, high = spans.transpose(1, 2, 0)
        shown = np.sort(np.argsort(self.reported.p, kind="stable")[:MOST_PANELS])
        x = np.searchsorted(seen, looks - 1) * 1.0
        style = contrast_colours(self.inquiry, family) * max(len(family.subgroups), 1)
        panels = [
            Panel(
                [
                    Series(
                        "band" if len(x) > 1 else "interval", x, low[k], high[k], style=style[k]
                    ),
                    Series("line" if len(x) > 1 else "scatter", x, estimate[k], style=style[k]),
                ],
                f"{family.heading} {labels[k]}" if labels[k].isdigit() else labels[k],
                [ReferenceLine("y", self.options.test_value)],
            )
            for k in shown
        ]
        note = f"{self.options.level:g}% intervals that hold at every batch at once."
        if rest := len(labels) - len(shown):
            note += f" Left out: {plural(rest, 'contrast')} with larger p-values."
        figure = over_time(sample, family.estimand)
        return {
            "Anytime": replace(figure, panels=panels, xtitle="After batch", note=note, share_y=True)
        }
