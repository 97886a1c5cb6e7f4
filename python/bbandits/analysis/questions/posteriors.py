"""How did the arms' Beta posteriors develop? The answer is a graph."""

import numpy as np
from scipy import special

from bbandits.analysis.figures import arm_colours, by_name, intervals, legend_names
from bbandits.analysis.questions.base import Question
from bbandits.errors import Code, InputError
from bbandits.figures.posteriors import batches_to_plot, posterior_figure
from bbandits.figures.spec import Figure, Panel

MOST_CURVES = 10  # the posteriors of more arms could not be told apart, and become intervals


class Posteriors(Question):
    def applies(self) -> bool:
        return self.options.plot_thompson or self.options.stacked

    def check(self) -> None:
        sample, chosen = self.sample.raw, self.options.plot_batches
        if self.experiment.units.clusters:
            raise InputError("plot_thompson does not apply to clusters, whose means are analysed")
        if not sample.scale.zero_one:
            message = f"plot_thompson needs rewards of 0 or 1, and {sample.name} holds others"
            raise InputError(message, Code.BAD_DATA)
        self.experiment.units.require_order("plot_thompson")
        last = sample.batches_so_far
        if chosen is None and len(sample.arms) > MOST_CURVES:
            chosen = last // 2, last
        self.after = batches_to_plot(last + 1, chosen)

    def figures(self) -> dict[str, Figure]:
        sample, prior = self.sample.raw, self.experiment.prior or (1, 1)
        count, total = sample.cells.count, sample.cells.total
        alpha, beta = (
            start + np.pad(x.cumsum(axis=0), ((1, 0), (0, 0)))
            for start, x in zip(prior, (total, count - total), strict=True)
        )
        titles = [f"Before batch {name}" for name in sample.batches.names[: sample.batches_so_far]]
        panels = {[*titles, "At the end"][t]: (alpha[t], beta[t]) for t in self.after}
        if len(sample.arms) <= MOST_CURVES:
            arms, scores = legend_names(sample), self.inquiry.standing
            return {
                "Posteriors": posterior_figure(panels, arms, self.options.stacked, None, scores)
            }
        spans = {
            title: (a / (a + b), special.betaincinv(a, b, 0.025), special.betaincinv(a, b, 0.975))
            for title, (a, b) in panels.items()
        }
        note = "Posterior means with 95% credible intervals."
        panel = Panel(intervals(spans, arm_colours(self.inquiry)))
        return {"Posteriors": by_name(sample.arms.names, [panel], "Success rate", note)}
