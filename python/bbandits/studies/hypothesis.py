"""What a study tests: one contrast, the family that it belongs to, and the procedure."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from bbandits.errors import InputError
from bbandits.inference.procedures import Procedure
from bbandits.inference.stopping import looks_after
from bbandits.model.contrasts import Contrasts
from bbandits.studies.study import Study


class Family(NamedTuple):
    """The contrasts that the analysis would report together."""

    contrasts: Contrasts
    names: Sequence[str]
    tested: int  # the position of the one whose power is asked for


@dataclass(frozen=True)
class Hypothesis:
    """The null: the mean of `arm` minus the mean of `reference_arm` is `test_value`.

    With `main_effects`, the null is that one of those is `test_value`.
    """

    arm: int = 1
    reference_arm: int = 0
    test_value: float = 0.0
    level: float = 95.0
    procedure: Procedure = field(default_factory=Procedure)
    randomization: bool = False  # whether pairs get the randomization test, not the procedure
    stationary: bool = False
    mcompare: str = "holm"
    main_effects: Family | None = None

    @property
    def alpha(self) -> float:
        return 1 - self.level / 100

    @property
    def pair(self) -> tuple[int, int]:
        return self.arm, self.reference_arm

    @property
    def method(self) -> str:
        return "randomization" if self.randomization else self.procedure.method

    def family(self, study: Study) -> Family:
        if self.main_effects:
            return self.main_effects
        arms = [k for k in range(study.design.arms) if k != self.reference_arm]
        contrasts = Contrasts.against(self.reference_arm, study.design.arms)
        return Family(contrasts, [f"arm {k}" for k in arms], arms.index(self.arm))

    @property
    def contrast(self) -> Contrasts:
        if self.main_effects:
            return self.main_effects.contrasts[[self.main_effects.tested]]
        return Contrasts.pairs([self.pair])

    def procedure_in(self, study: Study) -> Procedure:
        """With the allowance for the looks of the study's stopping rule.

        Only AIPW compares like with like where each unit has probabilities of its own.
        """
        method = "aipw" if study.design.by_unit else self.procedure.method
        by_size = self.procedure.by_size if study.design.has_fixed_sizes else False
        looks = looks_after(study.design.rule)
        return replace(self.procedure, method=method, by_size=by_size, looks=looks)

    def truth(self, study: Study) -> float:
        """A difference from the null that is mere rounding counts as none."""
        truth = float(self.contrast.of(study.means)[0])
        is_null = abs(truth - self.test_value) <= 1e-14 * np.abs(study.scenario.means).max()
        return self.test_value if is_null else truth

    def check(self, study: Study) -> None:
        last = study.design.arms - 1
        for name, arm in (("arm", self.arm), ("reference_arm", self.reference_arm)):
            if arm > last:
                raise InputError(f"{name}() must be from 0 to {last}: arms count from 0")
        if self.arm == self.reference_arm:
            raise InputError(f"arm() and reference_arm() must differ, but both are {self.arm}")
        if study.scenario.zero_one and abs(self.test_value) >= 1:
            raise InputError("test_value() must be between -1 and 1 for 0/1 outcomes")

    def describe(self) -> str:
        if effects := self.main_effects:
            return f"main effect of {effects.names[effects.tested]} = {self.test_value:g}"
        return f"mean of arm {self.arm} - mean of arm {self.reference_arm} = {self.test_value:g}"

    def stored(self) -> dict[str, float | str]:
        return {
            "arm": self.arm,
            "reference_arm": self.reference_arm,
            "test_value": self.test_value,
            "variance": self.procedure.variance,
            "level": self.level,
        }
