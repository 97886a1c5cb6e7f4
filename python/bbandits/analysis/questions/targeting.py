"""Which arm is best in each stratum, and what does targeting gain?"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from bbandits.analysis.families import coded_names
from bbandits.analysis.questions.base import Question
from bbandits.analysis.tables import INTERVAL
from bbandits.inference.targeting import TargetingGain, targeting_gain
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
    def gain(self) -> TargetingGain:
        sample = self.experiment.design_sample
        gain = targeting_gain(sample.history, self.options.level, self.experiment.minimize)
        estimate, lower, upper = (part * sample.scale.unit for part in gain[:3])
        return gain._replace(estimate=estimate, lower=lower, upper=upper)

    def lines(self) -> Iterator[str]:
        names, level = coded_names(self.sample.arms), self.options.level
        rows = zip(self.strata, (names[k] for k in self.gain.rule[:, 0]), strict=True)
        estimate, lower, upper = (number(part[0]) for part in self.gain[:3])
        yield "The arm that looks best in each stratum"
        yield table(["Stratum", "Arm"], rows, left=2)
        yield wrapped(
            f"Gain from targeting over the best single arm: {estimate} ({level:g}% interval "
            f"{lower} to {upper}). Each batch judges the arms that the earlier ones had chosen."
        )

    def stored(self) -> dict[str, Stored]:
        rows = numbered("stratum", len(self.strata), 1)
        return {
            "targeting": Matrix(np.column_stack(self.gain[:3]), ["gain"], INTERVAL),
            "best_by_stratum": Matrix(self.gain.rule * 1.0, rows, ["position"], self.strata),
        }
