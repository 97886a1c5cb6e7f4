"""Do the subgroups have the same contrasts?"""

from collections.abc import Iterator, Sequence

from bbandits.analysis.questions.base import Question
from bbandits.inference.subgroups import arms_by_subgroups_p, heterogeneity
from bbandits.io.journal import Entry, p_entry
from bbandits.result import Stored
from bbandits.text import number


class Heterogeneity(Question):
    continues = True

    def applies(self) -> bool:
        return self.inquiry.subgroups is not None

    def answer(self) -> None:
        asked, subgroups = self.method.comparison, self.inquiry.subgroups
        assert subgroups is not None
        if self.options.contrast or self.options.factors:
            p = heterogeneity(asked.fitted.test, len(subgroups.names)).p
        else:
            p = arms_by_subgroups_p(asked.history, subgroups.of_strata, asked.procedure)
        self.p = float(p[0])

    def lines(self) -> Iterator[str]:
        yield f"Test that the subgroups do not differ: p = {number(self.p)}"

    def footer(self, decimals: int) -> Iterator[Sequence[Entry]]:
        yield ["Equal subgroups, p-value", p_entry(self.p)]

    def stored(self) -> dict[str, Stored]:
        return {"p_heterogeneity": self.p}
