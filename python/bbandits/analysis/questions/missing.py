"""Whose outcomes are missing, and are they as common in every arm?"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from bbandits.analysis.families import coded_names
from bbandits.analysis.questions.base import Question
from bbandits.analysis.tables import by_arm, named_table
from bbandits.arrays import Floats, ratio
from bbandits.inference.joint import missing_outcomes_p
from bbandits.result import Stored
from bbandits.text import number


class MissingOutcomes(Question):
    @cached_property
    def missing(self) -> tuple[Floats, Floats]:
        """Each arm's unknown outcomes and their share, in the batches that have any outcome."""
        assigned = self.sample.assigned[self.sample.sizes > 0].sum(axis=(0, 1))
        unknown = assigned - self.sample.by_arm.count
        return unknown, ratio(unknown, assigned)

    @cached_property
    def p(self) -> float:
        if not self.missing[0].any():
            return np.nan
        counts = self.sample.assigned[..., None], self.sample.history.cells.count
        return float(missing_outcomes_p(*counts, self.sample.by_stratum)[0])

    @property
    def differs(self) -> bool:
        return self.p < 1 - self.options.level / 100

    def lines(self) -> Iterator[str]:
        if self.missing[0].any():
            rows = [[f"{n:,.0f}", number(share, 3)] for n, share in zip(*self.missing, strict=True)]
            yield "Missing outcomes, which are left out"
            yield named_table(["Arm", "Missing", "Share"], coded_names(self.sample.arms), rows)
            if np.isfinite(self.p):
                yield f"Test that they are as common in every arm: p = {number(self.p)}"

    def notes(self) -> Iterator[str]:
        if self.differs:
            yield (
                "Outcomes are missing more often in some arms than in others. The estimates are "
                "biased if the units that are missing differ from the rest."
            )

    def remarks(self) -> Iterator[str]:
        unknown, share = self.missing
        if unknown.any():
            spread = f"{np.nanmin(share):.1%} to {np.nanmax(share):.1%} of an arm"
            yield f"Units whose outcome is missing are left out: {unknown.sum():,.0f}, or {spread}."
        yield from self.notes()

    def stored(self) -> dict[str, Stored]:
        missing = by_arm(self.sample.arms, ["units", "share"], *self.missing)
        return {"p_missing": self.p, "missing": missing}
