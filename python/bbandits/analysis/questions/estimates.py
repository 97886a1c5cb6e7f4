"""The contrasts that were asked for, by the reported method."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bbandits.analysis.figures import contrast_figure
from bbandits.analysis.questions.base import Question
from bbandits.analysis.tables import (
    LEADERS,
    MOST_SHOWN,
    TABLE,
    by_contrast,
    capitalized,
    listed,
    table_of_tests,
)
from bbandits.arrays import Bools
from bbandits.figures.posteriors import MOST_PANELS
from bbandits.figures.spec import Figure
from bbandits.inference.factors import assumes_no_interaction
from bbandits.inference.inversion import Inference
from bbandits.result import Matrix, Stored
from bbandits.text import wrapped


class Estimates(Question):
    def answer(self) -> None:
        self.family, self.table = self.inquiry.rows, self.method.table

    def _shown(self) -> Bools:
        """Of many arms, the short report has the leaders, and hides no finding."""
        names, is_few = len(self.family.names), len(self.sample.arms) <= MOST_SHOWN
        if is_few or self.options.is_detailed or self.family.reference is None:
            return np.ones(names, bool)
        differs = (self.table.adjusted <= 1 - self.options.level / 100).reshape(-1, names)
        first = self.table.tests.estimate[:names]
        leaders = np.argsort(first if self.experiment.minimize else -first)[:LEADERS]
        return np.isin(np.arange(names), leaders) | differs.any(axis=0)

    def lines(self) -> Iterator[str]:
        yield wrapped(f"{self.family.title}, by {self.method.title}")
        if test_value := self.options.test_value:
            yield f"The p-values test that each is {test_value:g}."
        shown, at_floor = self._shown(), self.method.at_floor
        yield table_of_tests(self.inquiry, self.family, *self.table[:2], at_floor, shown)
        if not shown.all():
            yield f"Of {len(shown):,} arms, these lead or differ significantly; detail shows all."
        if self.inquiry.mcompare == "stepdown":
            yield "The adjusted p-values hold over all the rows of this table."

    def notes(self) -> Iterator[str]:
        each, labels = self.method.each, self.family.labels
        filled = np.concatenate([assumes_no_interaction(x.comparison.fitted) for x in each])
        if filled.any():
            yield (
                "Where a batch lacks arms, an effect is taken at the settings of the other factors "
                "that the batch holds. That assumes no interaction with those factors. It "
                f"concerns: {listed([labels[k] for k in np.flatnonzero(filled)])}."
            )
        untested: dict[str, list[str]] = {}
        for method, own in zip(each, np.reshape(labels, (len(each), -1)), strict=True):
            for reason, which in method.comparison.why_untested(method.reported).items():
                untested.setdefault(reason, []).extend(own[which].tolist())
        for reason, names in untested.items():
            noun = self.family.heading.lower() + ("s" if len(names) > 1 else "")
            yield f"There is no test, since {reason}: {noun} {listed(names)}."

    def remarks(self) -> Iterator[str]:
        yield f"Estimates, p-values and intervals are by {self.method.title}."
        if test_value := self.options.test_value:
            yield f"The p-values test a value of {test_value:g}."
        yield self.method.about_errors
        if self.inquiry.mcompare == "stepdown":
            yield (
                "The adjusted p-values hold over the whole table, by a step-down "
                "(Romano and Wolf 2005)."
            )
        yield from self.notes()

    def stored(self) -> dict[str, Stored]:
        test, adjusted, covariance = self.table
        columns = [test.estimate, test.se, test.p, adjusted, test.lower, test.upper]
        stored: dict[str, Stored] = {
            "test_value": self.options.test_value,
            "level": self.options.level,
            "mcompare": self.inquiry.mcompare,
            "table": by_contrast(self.family, np.column_stack(columns), TABLE),
        }
        if len(tested := np.flatnonzero(np.isfinite(covariance.diagonal()))):
            posted = [self.family.identifiers[k] for k in tested.tolist()]
            stored["b"] = Matrix(test.estimate[None, tested], ["y1"], posted)
            stored["V"] = Matrix(covariance[np.ix_(tested, tested)], posted, posted)
        return stored

    def figures(self) -> dict[str, Figure]:
        """A panel for each outcome, of which each has a scale of its own."""
        inquiry, title = self.inquiry, capitalized(self.method.title)
        family = inquiry.by_subgroup
        by_outcome = np.split(np.array(self.table.tests), len(inquiry.outcomes), axis=1)
        drawn = [contrast_figure(inquiry, family, {title: Inference(*x)}) for x in by_outcome]
        if len(drawn) > 1:
            named = zip(drawn[:MOST_PANELS], inquiry.outcomes, strict=False)
            panels = [replace(figure.panels[0], title=x.name) for figure, x in named]
            drawn[0] = replace(drawn[0], panels=panels)
        return {"Estimates": drawn[0], **self.method.figures()}
