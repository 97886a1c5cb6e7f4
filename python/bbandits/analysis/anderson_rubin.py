"""The reported method's test that an outcome less b times take-up shows no effect, for any b."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from bbandits.analysis.beside import only
from bbandits.analysis.comparison import Comparison
from bbandits.analysis.methods.aipw import AIPW
from bbandits.analysis.methods.base import Method
from bbandits.analysis.methods.bols import BOLS
from bbandits.analysis.methods.randomization import Randomization
from bbandits.arrays import Floats
from bbandits.inference.estimate import p_value
from bbandits.inference.randomization_takeup import AndersonRubin
from bbandits.inference.takeup import EffectOfTakeup, Test, anderson_rubin
from bbandits.model.cells import Cells
from bbandits.model.history import History
from bbandits.model.sample import Sample
from bbandits.model.scale import Scale

_NODES = np.arange(5) * math.pi / 5


@dataclass(frozen=True, eq=False)
class Instrumented:
    """The two samples know the same units."""

    method: Method
    outcome: Sample
    takeup: Sample

    def effect(self, contrast: int, p: float | None) -> EffectOfTakeup:
        """`p` is the main table's p-value, where that tests the same null on the same units."""
        effect, p_of = self._tests(contrast)
        null, level = self.method.options.test_value, self.method.options.level
        return anderson_rubin(
            effect, p_of, self._scale, level, null, p_of(null) if p is None else p
        )

    @cached_property
    def _spreads(self) -> list[float]:
        return [float(np.nanstd(x.outcome)) or 1.0 for x in (self.outcome, self.takeup)]

    @property
    def _scale(self) -> float:
        y, t = self._spreads
        return y * self.outcome.scale.unit / (t * self.takeup.scale.unit)

    def _tests(self, contrast: int) -> tuple[Test, Test]:
        """An effect that changes is averaged, as in the main table, and that needs no draws."""
        method, is_averaged = self.method, bool(self.method.estimand.averaged[contrast])
        if isinstance(method, Randomization) and not is_averaged:
            return self._by_draws(contrast)
        is_plain = isinstance(method, BOLS | AIPW | Randomization)

        @cache
        def tested(b: float) -> tuple[float, float]:
            angle = math.atan(b / self._scale)
            if is_plain and self._needs_only_cells:
                comparison = replace(self._at_nodes[0], history=self._history(angle))
            else:
                comparison = self._compared(angle)
            comparison = only(comparison, contrast, is_averaged)
            if is_plain and not comparison.design_effect:
                estimate, z, _ = comparison.fitted.test.at(0.0)
                return estimate[0], p_value(z)[0]
            found = comparison.inference if is_plain else method.test(comparison)
            return found.estimate[0], found.p[0]

        return (lambda b: float(tested(b)[0])), (lambda b: float(tested(b)[1]))

    @property
    def _needs_only_cells(self) -> bool:
        """Cluster-robust errors read the units, and so do AIPW's models of the outcome."""
        experiment = self.method.experiment
        probabilities = experiment.probabilities if self.method.by_probabilities else None
        has_models = probabilities and (self._is_adjusted or probabilities.vary)
        return not (has_models or experiment.units.dependent)

    @property
    def _is_adjusted(self) -> bool:
        return bool(self.outcome.unadjusted or self.takeup.unadjusted)

    def _by_draws(self, contrast: int) -> tuple[Test, Test]:
        draws, pair = self.method.draws, self.method.inquiry.family.contrasts.arms[:, contrast]
        y, t = draws.analysed(self.outcome), draws.analysed(self.takeup)
        arm, reference = draws.mechanism.arms[pair].tolist()
        settings = draws.draws, draws.seed, draws.workers
        design, record = draws.replay
        test = AndersonRubin.of(design, record, y, t, (arm, reference), *settings)
        unit = self.takeup.scale.unit / self.outcome.scale.unit
        return (lambda b: float(test.z(b * unit)[0])), (lambda b: float(test.p(b * unit)[0]))

    def _compared(self, angle: float) -> Comparison:
        """Of cos(a) y - sin(a) t, in standard deviations, which is a multiple of y - b t."""
        y, t = math.cos(angle) / self._spreads[0], math.sin(angle) / self._spreads[1]

        def mixed(outcome: Sample, takeup: Sample, raw: Sample | None = None) -> Sample:
            values = y * outcome.outcome - t * takeup.outcome
            return replace(outcome, outcome=values, scale=Scale(), unadjusted=raw)

        inquiry = self.method.inquiry
        raw = mixed(self.outcome.raw, self.takeup.raw) if self._is_adjusted else None
        sample = mixed(self.outcome, self.takeup, raw)
        return inquiry.on(sample).comparison(inquiry.family, self.method.by_probabilities)

    @cached_property
    def _at_nodes(self) -> list[Comparison]:
        # A node's own values are as large as a column, and only its cells are needed.
        bare = replace(self.outcome, scale=Scale(), unadjusted=None)
        return [replace(self._compared(angle), sample=bare) for angle in _NODES]

    def _history(self, angle: float) -> History:
        """A cell's k-th moment is a form of degree k in cos(a) and sin(a).

        Five angles therefore give the first four exactly, at any other and with no pass over the
        units, by trigonometric interpolation.
        """
        gap = angle - _NODES
        even = (1 + 2 * np.cos(2 * gap) + 2 * np.cos(4 * gap)) / 5
        odd = 2 * (np.cos(gap) + np.cos(3 * gap)) / 5

        def mixed(name: str, parts: Sequence[Any]) -> Any:
            if name in ("total", "cubes"):
                return np.tensordot(odd, parts, 1)
            if name in ("squares", "fourths"):
                return np.maximum(np.tensordot(even, parts, 1), 0)
            return _by_field(parts, mixed) if isinstance(parts[0], Cells) else parts[0]

        history: History = _by_field([x.history for x in self._at_nodes], mixed)
        return history


def _by_field(objects: Sequence[Any], join: Callable[[str, Sequence[Floats]], Any]) -> Any:
    present = [x.name for x in fields(objects[0]) if getattr(objects[0], x.name) is not None]
    return replace(objects[0], **{x: join(x, [getattr(y, x) for y in objects]) for x in present})
