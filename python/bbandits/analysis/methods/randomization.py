"""The randomization test, which runs the design again."""

from functools import cached_property

import numpy as np

from bbandits.analysis.comparison import Comparison
from bbandits.analysis.draws import Drawn, SharpNull
from bbandits.analysis.inquiry import Inquiry
from bbandits.analysis.methods.base import (
    RANDOMIZATION_TITLE,
    STATE_THE_DESIGN,
    Method,
)
from bbandits.arrays import Bools, Floats
from bbandits.errors import InputError
from bbandits.inference.inversion import Inference


class Randomization(Method):
    name, title, label = "randomization", RANDOMIZATION_TITLE, "Randomization"

    @classmethod
    def require(cls, inquiry: Inquiry) -> None:
        if not inquiry.experiment.has_design:
            raise InputError(f"method(randomization) needs {STATE_THE_DESIGN}")

    @classmethod
    def is_default(cls, inquiry: Inquiry) -> bool:
        return True

    @classmethod
    def obstacle(cls, inquiry: Inquiry) -> str:
        experiment, contrasts = inquiry.experiment, inquiry.family.contrasts
        are_pairs = contrasts.are_pairs and contrasts.strata is None
        if inquiry.options.estimand == "average" and not inquiry.options.asks_for_draws:
            return "the randomization test is of a constant effect, and not of an average one."
        if not experiment.has_design:
            gain = " If you state it, the randomization test is reported." if are_pairs else ""
            return f"the design is not stated.{gain}"
        if reason := experiment.obstacle:
            is_misfit = reason == experiment.mismatch
            return reason if is_misfit else f"the design cannot be run again: {reason}"
        if dependent := experiment.units.dependent:
            return (
                f"the clusters of {dependent.column} hold several arms, and the randomization test "
                "would take the effect to be the same in all of them."
            )
        if experiment.is_running:
            # Its smallest p-value is one over its draws, far above the first looks' boundary.
            return "this is an interim look, and the boundaries for those are made for BOLS."
        if not are_pairs:
            return (
                "the randomization test compares two whole arms. Any other contrast has no sharp "
                "null under which the design could be run again."
            )
        return ""

    @classmethod
    def why(cls, inquiry: Inquiry, obstacle: str) -> str:
        return "the design is known."

    @property
    def tests_by_draws(self) -> int:
        return 1 if self.inquiry.mcompare == "none" else len(self.inquiry.rows.contrasts)

    @cached_property
    def drawn(self) -> Drawn:
        """Of the main table."""
        return self.draws.of_contrasts([x.comparison for x in self.each])

    def test(self, comparison: Comparison) -> Inference:
        assert isinstance(self.first, Randomization)
        in_table = [x.comparison for x in self.first.each]
        if comparison in in_table:
            return self.first.drawn.inferences[in_table.index(comparison)]
        return self.draws.of_contrasts([comparison]).inferences[0]

    def stepdown(self, p: Floats, correlations: Floats) -> Floats:
        return np.maximum(p, self.drawn.stepdown.ravel())

    @property
    def at_floor(self) -> Bools:
        drawn = np.concatenate([x.p for x in self.drawn.inferences])
        return self.drawn.at_floor.ravel() & (self.table.tests.p == drawn)

    def sharp_null(self) -> SharpNull:
        if not self.tests_all_arms:
            return super().sharp_null()
        tested = self.test(self.comparison)
        p, z = float(tested.p[0]), abs(float(tested.z[0]))
        return SharpNull(p, z, self.draws.draws, bool(self.drawn.at_floor.flat[0]))

    def assumptions(self) -> str:
        drift = ", and that outcomes do not" if self.options.stationary else "; outcomes may"
        times = f"{'up to ' * self.draws.stop_early}{self.draws.draws:,} times"
        return (
            f"The test runs the design again {times} (seed {self.draws.seed}). "
            f"It assumes that the design was followed{drift} drift."
        )

    def about_looks(self) -> str:
        return "The test and its intervals allow for the rule." if self.inquiry.looks else ""
