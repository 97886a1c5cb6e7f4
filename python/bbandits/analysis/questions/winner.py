"""Which arms may be the best, and how good is the winner, allowing for its having won?"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bbandits.analysis.families import arm_identifiers, coded_names
from bbandits.analysis.questions.arms import ArmMeans
from bbandits.analysis.questions.base import Question
from bbandits.analysis.tables import by_arm, listed
from bbandits.arrays import Bools
from bbandits.inference.winner import may_be_best, winner
from bbandits.result import Matrix, Stored
from bbandits.text import number, wrapped


class Leader(NamedTuple):
    """The winner's difference from the reference, corrected for its having won."""

    position: int
    estimate: float
    lower: float
    upper: float


class Winner(Question):
    continues = True

    @cached_property
    def may_be_best(self) -> Bools:
        estimand, minimize = self.method.overall_estimand, self.experiment.minimize
        own = estimand.average if estimand.changes_overall else estimand.comparison
        factor = self.earlier(ArmMeans).table.widening.of_differences
        kept = may_be_best(own.history, own.procedure, own.level, minimize, factor)
        return kept | own.unseen_tails

    @cached_property
    def leader(self) -> Leader | None:
        overall, tests = self.method.overall, self.method.against_reference
        others, minimize = overall.contrasts.arms[0], self.experiment.minimize
        means = self.earlier(ArmMeans).table.means[others]
        if len(others) < 2 or np.isnan(means).all():
            return None
        won = int((np.nanargmin if minimize else np.nanargmax)(means))
        settings = overall.level, minimize, (tests.lower[won], tests.upper[won])
        corrected = winner(tests.estimate, overall.covariance(tests.se), won, *settings)
        return Leader(int(others[won]), *corrected)

    def lines(self) -> Iterator[str]:
        if (leader := self.leader) is None:
            return
        names, level = coded_names(self.sample.arms), self.options.level
        contenders = [names[k] for k in np.flatnonzero(self.may_be_best)]
        shown = "all" if len(contenders) == len(names) else listed(contenders)
        yield wrapped(f"Arms that may be the best, at the {level:g}% level: {shown}")
        if np.isfinite(leader.lower):
            estimate, lower, upper = map(number, leader[1:])
            found = f"is {estimate} ({level:g}% interval {lower} to {upper})"
            if np.isnan(leader.estimate):
                found = (
                    f"has the {level:g}% interval {lower} to {upper}. The win is too narrow for a "
                    "corrected estimate"
                )
            yield wrapped(
                f"Apart from the reference, arm {names[leader.position]} leads. Corrected for its "
                f"having won, its difference from the reference {found}."
            )

    def stored(self) -> dict[str, Stored]:
        arms = self.sample.arms
        stored: dict[str, Stored] = {
            "may_be_best": by_arm(arms, ["may_be_best"], self.may_be_best * 1.0)
        }
        if leader := self.leader:
            row, label = [arm_identifiers(arms)[leader.position]], [arms.names[leader.position]]
            stored["winner"] = Matrix(np.array([leader]), row, leader._fields, label)
        return stored
