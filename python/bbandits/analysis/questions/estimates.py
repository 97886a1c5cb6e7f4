"""The contrasts that were asked for, by the reported method."""

from collections.abc import Iterator

import numpy as np

from bbandits.analysis.figures import contrast_figure
from bbandits.analysis.questions.base import Question
from bbandits.analysis.tables import TABLE, by_contrast, capitalized, listed, table_of_tests
from bbandits.figures.spec import Figure
from bbandits.inference.factors import assumes_no_interaction
from bbandits.result import Matrix, Stored
from bbandits.text import wrapped


class Estimates(Question):
    def answer(self) -> None:
        self.family, self.tests = self.inquiry.family, self.method.reported

    def lines(self) -> Iterator[str]:
        yield wrapped(f"{self.family.title}, by {self.method.title}")
        if test_value := self.options.test_value:
            yield f"The p-values test that each is {test_value:g}."
        yield table_of_tests(self.inquiry, self.family, self.tests, self.method.adjusted)

    def notes(self) -> Iterator[str]:
        comparison, labels = self.method.comparison, self.family.labels
        if (filled := assumes_no_interaction(comparison.fitted)).any():
            yield (
                "Where a batch lacks arms, an effect is taken at the settings of the other factors "
                "that the batch holds. That assumes no interaction with those factors. It "
                f"concerns: {listed([labels[k] for k in np.flatnonzero(filled)])}."
            )
        for reason, which in comparison.why_untested(self.tests).items():
            names = [labels[k] for k in np.flatnonzero(which)]
            noun = self.family.heading.lower() + ("s" if len(names) > 1 else "")
            yield f"There is no test, since {reason}: {noun} {listed(names)}."

    def remarks(self) -> Iterator[str]:
        yield f"Estimates, p-values and intervals are by {self.method.title}."
        if test_value := self.options.test_value:
            yield f"The p-values test a value of {test_value:g}."
        yield self.method.about_errors
        yield from self.notes()

    def stored(self) -> dict[str, Stored]:
        test, covariance = self.tests, self.method.covariance
        columns = [test.estimate, test.se, test.p, self.method.adjusted, test.lower, test.upper]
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
        tests = {capitalized(self.method.title): self.tests}
        return {
            "Estimates": contrast_figure(self.inquiry, self.family, tests),
            **self.method.figures(),
        }
