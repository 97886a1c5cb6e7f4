"""Are all the arms equal?"""

import math
from collections.abc import Iterator, Sequence

from bbandits.analysis.draws import SharpNull
from bbandits.analysis.methods.base import (
    RANDOMIZATION_TITLE,
    STATE_THE_DESIGN,
    Joint,
)
from bbandits.analysis.methods.randomization import Randomization
from bbandits.analysis.questions.base import Question
from bbandits.errors import Code, InputError
from bbandits.inference.drift import shows_drift
from bbandits.io.journal import Entry, p_entry
from bbandits.result import Stored
from bbandits.text import number


class JointTest(Question):
    continues = True

    def check(self) -> None:
        options = self.options
        for typed in ("rerandomize()", "stationary"):
            if typed.strip("()") in options.stated and not self.experiment.has_design:
                raise InputError(
                    f"{typed} applies only to the randomization test, which needs "
                    + STATE_THE_DESIGN
                )
        if options.stationary and shows_drift(self.sample.history):
            raise InputError(
                "stationary assumes that outcomes do not drift, but the arms' means change from "
                "batch to batch by more than chance explains; leave the option out",
                Code.BAD_DATA,
            )

    def answer(self) -> None:
        method, experiment = self.method, self.experiment
        # This test has a sharp null whatever the contrasts are, so it may outlast their method.
        is_free = self.options.wanted_method in (None, Randomization.name)
        is_free = is_free and not experiment.units.dependent
        by_draws = bool(is_free and experiment.mechanism and not experiment.is_running)
        self.sharp = SharpNull() if experiment.obstacle else None
        if experiment.mechanism and (by_draws or self.options.rerandomize):
            self.sharp = method.sharp_null()
        if method.tests_all_arms:
            self.test = Joint(float(method.reported.p[0]), method.title, bool(method.at_floor[0]))
        elif method.overall.unseen_tails.any():
            self.test = Joint(math.nan, method.title)
        elif self.sharp and by_draws:
            self.test = Joint(self.sharp.p, RANDOMIZATION_TITLE, self.sharp.at_floor)
        else:
            self.test = method.joint()

    @property
    def _by(self) -> str:
        return "" if self.test.title == self.method.title else f", by {self.test.title}"

    @property
    def _in(self) -> str:
        return f" in {self.sample.name}" if len(self.inquiry.outcomes) > 1 else ""

    def lines(self) -> Iterator[str]:
        if len(self.sample.arms) > 2 and math.isfinite(self.test.p):
            yield f"Joint test that all arms are equal{self._in}{self._by}: {_p(self.test)}"
        if self.sharp and math.isfinite(self.sharp.p) and self.test.title != RANDOMIZATION_TITLE:
            yield f"Randomization test that no arm changes any reward: {_p(self.sharp)}"

    def notes(self) -> Iterator[str]:
        obstacle = self.experiment.obstacle
        if self.sharp and self.sharp.draws:
            yield from self.experiment.caveats
        elif obstacle and self.options.rerandomize and obstacle not in self.method.reason:
            yield f"There is no randomization test, because {obstacle}"

    def footer(self, decimals: int) -> Iterator[Sequence[Entry]]:
        if math.isfinite(self.test.p):
            yield ["Joint test, p-value", p_entry(self.test.p, self.test.at_floor)]

    def remarks(self) -> Iterator[str]:
        if math.isfinite(self.test.p):
            by = self._by and f"{self._by},"
            yield f"The joint test{by} is that all arms are equal{self._in}."
        yield from self.notes()

    def stored(self) -> dict[str, Stored]:
        stored: dict[str, Stored] = {"p_joint": self.test.p}
        if sharp := self.sharp:
            stored |= {"p_rerandomize": sharp.p, "z_rerandomize": sharp.z}
            stored |= {"rerandomize": sharp.draws, "seed": self.inquiry.seed}
        return stored


def _p(test: Joint | SharpNull) -> str:
    return f"p {'<' if test.at_floor else '='} {number(test.p)}"
