"""Do the subgroups have the same contrasts?"""

from collections.abc import Iterator, Sequence

import numpy as np

from bbandits.analysis.dependence import across_outcomes
from bbandits.analysis.questions.base import Question
from bbandits.arrays import Floats, ratio
from bbandits.inference.estimate import p_value
from bbandits.inference.multiplicity import simes
from bbandits.inference.subgroups import arms_by_subgroups_p, heterogeneity
from bbandits.io.journal import Entry, p_entry
from bbandits.result import Stored
from bbandits.text import number


class Heterogeneity(Question):
    continues = True

    def applies(self) -> bool:
        return bool(self.options.over)

    def answer(self) -> None:
        asked, subgroups = self.method.comparison, self.inquiry.subgroups
        if subgroups is None or asked.design_effect:
            p = self._of_dependent_estimates()
        elif self.options.contrast or self.options.factors:
            p = heterogeneity(asked.fitted.test, len(subgroups.names)).p
        else:
            p = arms_by_subgroups_p(asked.history, subgroups.of_strata, asked.procedure)
        self.p = float(p[0])

    def _of_dependent_estimates(self) -> Floats:
        """Simes's test over the differences between any two subgroups, in every contrast."""
        groups = len(self.inquiry.by_subgroup.subgroups)
        each = [
            x.comparison for x in self.method.each[: groups if self.inquiry.within_clusters else 1]
        ]
        estimate, se = np.hstack([(x.inference.estimate, x.inference.se) for x in each])
        own = [x.covariance(x.inference.se) for x in each]
        r = across_outcomes([x.sample for x in each], own)
        rows = np.arange(len(se)).reshape(groups, -1)
        i, j = (rows[k].ravel() for k in np.triu_indices(groups, 1))
        variance = se[i] ** 2 + se[j] ** 2 - 2 * r[i, j] * se[i] * se[j]
        z = ratio(estimate[i] - estimate[j], np.sqrt(variance.clip(0)))
        return simes(p_value(z)[:, None])

    def lines(self) -> Iterator[str]:
        yield f"Test that the subgroups do not differ: p = {number(self.p)}"

    def footer(self, decimals: int) -> Iterator[Sequence[Entry]]:
        yield ["Equal subgroups, p-value", p_entry(self.p)]

    def stored(self) -> dict[str, Stored]:
        return {"p_heterogeneity": self.p}
