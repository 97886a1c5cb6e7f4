"""The difference of overall means, which ignores the adaptive design."""

from functools import cached_property
from typing import ClassVar

from bbandits.analysis.comparison import Comparison
from bbandits.analysis.inquiry import Inquiry
from bbandits.analysis.methods.base import Method
from bbandits.arrays import Floats
from bbandits.inference.inversion import Inference


class OLS(Method):
    name, title, label = "ols", "OLS", "OLS"
    about_errors = "Robust standard errors are in parentheses."
    settles_estimand = False
    beside: ClassVar[dict[str, bool | None]] = {"OLS": False, "BOLS": True}

    @classmethod
    def require(cls, inquiry: Inquiry) -> None:
        cls.require_independent_units(inquiry, "method(ols)")

    def test(self, comparison: Comparison) -> Inference:
        return comparison.ols

    @cached_property
    def against_reference(self) -> Inference:
        return self.overall.inference

    @property
    def covariance(self) -> Floats:
        return self.comparison.ols_covariance()

    def assumptions(self) -> str:
        return (
            "OLS assumes that no unit's arm depended on earlier outcomes. On adaptive data it "
            "rejects too often."
        )

    def about_looks(self) -> str:
        return ""
