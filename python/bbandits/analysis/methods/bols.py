"""Batched OLS, which compares the arms within each batch."""

from collections.abc import Iterable
from typing import ClassVar

from bbandits.analysis.comparison import Comparison
from bbandits.analysis.inquiry import Inquiry
from bbandits.analysis.methods.base import BOLS_TITLE, Method
from bbandits.errors import Code, InputError
from bbandits.inference.constants import MOST_LEFT_OUT
from bbandits.inference.inversion import Inference


class BOLS(Method):
    name, title, label = "bols", BOLS_TITLE, "BOLS"
    beside: ClassVar[dict[str, bool | None]] = {"OLS": True, "BOLS": False}

    @classmethod
    def is_default(cls, inquiry: Inquiry) -> bool:
        return True

    @property
    def by_probabilities(self) -> bool:
        return False

    def check(self) -> None:
        inquiry, options = self.inquiry, self.options
        if (
            inquiry.wasted <= MOST_LEFT_OUT
            or options.method == self.name
            or options.variance == "published"
        ):
            return
        groups = inquiry.sample.batches.column + (" and the strata" * inquiry.sample.by_stratum)
        raise InputError(
            f"the arms are compared within the groups of {groups}, but {inquiry.wasted:.0%} of the "
            "units are in groups too small to hold two arms. Give as the batch the periods in "
            "which the probabilities stayed the same, such as the day of a time stamp. If they "
            "changed for every few units, state the design or give probabilities()",
            Code.BAD_DATA,
        )

    def test(self, comparison: Comparison) -> Inference:
        return comparison.inference

    def assumptions(self) -> str:
        procedure = self.comparison.procedure
        group = "batch and stratum" if self.inquiry.sample.by_stratum else "batch"
        text = f"BOLS compares the arms within each {group}. It assumes that {self.same_chances}"
        if procedure.counts_by_size and self.comparison.fitted.estimator.say is not None:
            text += ", and that the batches' sizes did not depend on the results"
        if procedure.variance == "published":
            return f"{text}. The published variance rejects too often on rare or skewed outcomes."
        return f"{text}; outcomes may drift."

    def notes(self) -> Iterable[str]:
        if self.inquiry.needs_weights:
            cause = self.inquiry.why_not_bols
            yield f"BOLS may be biased here, since {cause}; method(aipw) is not."
