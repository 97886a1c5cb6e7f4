"""Adaptively weighted AIPW, which needs the units' probabilities."""

from bbandits.analysis.comparison import Comparison
from bbandits.analysis.inquiry import Inquiry
from bbandits.analysis.methods.base import AIPW_TITLE, STATE_THE_DESIGN, Method
from bbandits.errors import InputError
from bbandits.inference.inversion import Inference


class AIPW(Method):
    name, title, label = "aipw", AIPW_TITLE, "AIPW"

    @classmethod
    def require(cls, inquiry: Inquiry) -> None:
        if not (inquiry.experiment.has_design or inquiry.experiment.logged):
            raise InputError(f"method(aipw) needs probabilities(), or {STATE_THE_DESIGN}")

    @classmethod
    def is_default(cls, inquiry: Inquiry) -> bool:
        return bool(inquiry.why_not_bols and inquiry.experiment.probabilities)

    @classmethod
    def obstacle(cls, inquiry: Inquiry) -> str:
        if inquiry.experiment.probabilities:
            return ""
        return f"AIPW needs the probabilities, and {inquiry.experiment.mismatch}"

    @classmethod
    def why(cls, inquiry: Inquiry, obstacle: str) -> str:
        also = f" Also, {obstacle}" if inquiry.experiment.has_design else ""
        return f"{inquiry.why_not_bols}, so that BOLS does not apply.{also}"

    @property
    def by_probabilities(self) -> bool:
        return True

    def test(self, comparison: Comparison) -> Inference:
        return comparison.inference

    def assumptions(self) -> str:
        return (
            "AIPW weights each outcome by the inverse of its probability. It assumes that the "
            "probabilities are right; outcomes may drift."
        )
