"""Which arm is best in each stratum, and what does targeting gain?"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from bbandits.analysis.choosing import for_choosing
from bbandits.analysis.families import coded_names
from bbandits.analysis.questions.base import Question
from bbandits.analysis.tables import INTERVAL
from bbandits.arrays import Floats
from bbandits.inference.targeting import ByStratum, by_stratum
from bbandits.result import Matrix, Stored, numbered
from bbandits.text import number, table, wrapped


class Targeting(Question):
    def applies(self) -> bool:
        return self.experiment.targeted

    @property
    def strata(self) -> list[str]:
        assert self.experiment.design_strata
        return [name or "(missing)" for name in self.experiment.design_strata.names]

    @cached_property
    def found(self) -> ByStratum:
        strata = self.experiment.design_strata
        assert strata
        trial, units = for_choosing(self.inquiry, self.sample.stratified(strata, True))
        return by_stratum(trial, strata.number[units], strata.groups, self.options.level)

    @property
    def gain(self) -> Floats:
        gain = self.found.gain.scaled(self.sample.scale.unit)
        return np.column_stack([gain.estimate, gain.lower, gain.upper])

    def lines(self) -> Iterator[str]:
        names, level = coded_names(self.sample.arms), self.options.level
        rows = zip(self.strata, (names[k] for k in self.found.arms), strict=True)
        estimate, lower, upper = map(number, self.gain[0])
        yield "The arm that looks best in each stratum"
        yield table(["Stratum", "Arm"], rows, left=2)
        yield wrapped(
            f"Gain from targeting over the best single arm: {estimate} ({level:g}% interval "
            f"{lower} to {upper}). Each batch judges the arms that the earlier ones had chosen."
        )

    def stored(self) -> dict[str, Stored]:
        rows, arms = numbered("stratum", len(self.strata), 1), self.found.arms[:, None] * 1.0
        return {
            "targeting": Matrix(self.gain, ["gain"], INTERVAL),
            "best_by_stratum": Matrix(arms, rows, ["position"], self.strata),
        }
