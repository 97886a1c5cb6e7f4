"""Main effects and two-way interactions, where each arm is a combination of the factors' levels.

An effect is the mean of one comparison over all settings of the other factors. A batch that lacks
arms gives the mean over the settings that it holds.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

import numpy as np

from bbandits.arrays import Bools, Floats, Ints
from bbandits.errors import Code, InputError
from bbandits.inference.constants import LEAST_VARIANCE
from bbandits.inference.procedures import Fitted, Procedure
from bbandits.inference.terms import Terms
from bbandits.model.contrasts import Contrasts
from bbandits.model.history import History

_MOST_TERMS = 400_000  # effects x the arms in the longest


@dataclass(frozen=True)
class Effect:
    """One factor's level against its first, or the difference in two such differences."""

    factors: tuple[str, ...]
    levels: tuple[str, ...]
    bases: tuple[str, ...]

    @property
    def name(self) -> str:
        """Such as `time: evening vs morning`; an interaction has two of these, joined by `#`."""
        parts = zip(self.factors, self.levels, self.bases, strict=True)
        return " # ".join(f"{factor}: {level} vs {base}" for factor, level, base in parts)


@dataclass(frozen=True, eq=False)
class Factorial:
    """`contrasts` has a column for each of the `effects`: main effects, then interactions."""

    effects: Sequence[Effect]
    contrasts: Contrasts

    @classmethod
    def of(
        cls,
        factors: Mapping[str, Sequence[str]],
        levels: Ints,
        arm_names: Sequence[str],
        interactions: bool = False,
    ) -> "Factorial":
        """`factors` names each factor's levels, and `levels` is arms x factors, counting from 0.

        An arm with -1 in every factor, such as a control, stands outside the factorial.
        """
        grid, names = _grid(factors, levels, arm_names), list(factors)
        if interactions and len(names) < 2:
            raise InputError("interactions needs at least two factors()")
        effects, compared = [], []
        for order in (1, 2) if interactions else (1,):
            for axes in combinations(range(len(names)), order):
                moved = np.moveaxis(grid, axes, range(order))
                for chosen in product(*(range(1, grid.shape[axis]) for axis in axes)):
                    own = [factors[names[axis]] for axis in axes]
                    effects.append(
                        Effect(
                            tuple(names[axis] for axis in axes),
                            tuple(labels[k] for labels, k in zip(own, chosen, strict=True)),
                            tuple(labels[0] for labels in own),
                        )
                    )
                    corners = product(*((level, 0) for level in chosen))
                    compared.append(np.column_stack([moved[at].ravel() for at in corners]))
        return cls(effects, _contrasts(compared))

    @classmethod
    def crossed(cls, counts: Sequence[int], arms: int, interactions: bool = False) -> "Factorial":
        """Factors A, B, ... with so many levels. The arms run through the last factor fastest.

        Where there is one arm more, the first is a control that stands outside the factorial.
        """
        controls = arms - math.prod(counts)
        if controls not in (0, 1):
            raise InputError(
                f"factors() gives {' x '.join(map(str, counts))} = {math.prod(counts)} "
                f"combinations of levels, but there are {arms} arms; only a control, as the first "
                "arm, may be added"
            )
        factors = {chr(ord("A") + i): list(map(str, range(n))) for i, n in enumerate(counts)}
        levels = np.column_stack(np.unravel_index(np.arange(arms - controls), counts))
        levels = np.vstack([np.full((controls, len(counts)), -1), levels])
        return cls.of(factors, levels, list(map(str, range(arms))), interactions)


def fit_effects(history: History, contrasts: Contrasts, procedure: Procedure) -> Fitted:
    """As `procedure.fit`, for a `Factorial`'s contrasts, also as restricted to subgroups."""
    # AIPW scores every arm that a unit might have got, whether or not the batch holds it.
    terms = Terms if procedure.needs_probabilities else HeldSettings
    return procedure.fit(terms(history, contrasts))


def assumes_no_interaction(fitted: Fitted) -> Bools:
    """For each column, whether a batch's settings stood in for others whose arms it lacks."""
    terms = fitted.estimator.terms
    if not isinstance(terms, HeldSettings):
        return np.zeros(terms.columns, bool)
    return terms.is_partial


def arm_levels(
    factor: str, level: Ints, arm: Ints, level_names: Sequence[str], arm_names: Sequence[str]
) -> Ints:
    """Each arm's level of a factor, from each row's arm and level. A missing level is -1."""
    levels = np.full(len(arm_names), -1)
    known = level >= 0
    arm, level = arm[known], level[known]
    levels[arm] = level
    if (differs := levels[arm] != level).any():
        row = differs.argmax()
        first, second = sorted((level[row], levels[arm[row]]))
        raise InputError(
            f"factors() must be constant within each arm, but arm {arm_names[arm[row]]} has both "
            f"{level_names[first]} and {level_names[second]} in {factor}",
            Code.BAD_DATA,
        )
    return levels


def _grid(factors: Mapping[str, Sequence[str]], levels: Ints, arm_names: Sequence[str]) -> Ints:
    """The arm at each combination of levels."""

    def refuse(fault: str) -> InputError:
        return InputError(f"factors() does not describe the arms: {fault}", Code.BAD_DATA)

    def spelled(combination: Sequence[int]) -> str:
        pairs = zip(factors.items(), combination, strict=True)
        return ", ".join(f"{name} = {labels[level]}" for (name, labels), level in pairs)

    for name, labels in factors.items():
        if len(labels) < 2:
            raise refuse(f"{name} needs at least two levels")
    arm_at: dict[tuple[int, ...], int] = {}
    for arm, combination in enumerate(map(tuple, levels.tolist())):
        if max(combination) < 0:
            continue
        if min(combination) < 0:
            lacking = list(factors)[combination.index(-1)]
            raise refuse(f"arm {arm_names[arm]} has no value of {lacking}")
        if (other := arm_at.setdefault(combination, arm)) != arm:
            both = f"arms {arm_names[other]} and {arm_names[arm]}"
            raise refuse(f"{both} both have {spelled(combination)}")
    shape = [len(labels) for labels in factors.values()]
    for combination in product(*map(range, shape)):
        if combination not in arm_at:
            raise refuse(f"no arm has {spelled(combination)}; use contrast() for such a design")
    return np.reshape([arm_at[combination] for combination in sorted(arm_at)], shape)


def _contrasts(compared: Sequence[Ints]) -> Contrasts:
    """From each effect's settings x arms. A setting's two or four arms stay next to each other."""
    shape = max(each.size for each in compared), len(compared)
    if math.prod(shape) > _MOST_TERMS:
        raise InputError("factors() gives too many effects; leave out interactions")
    arms, weights = np.zeros(shape, np.intp), np.zeros(shape)
    for column, each in enumerate(compared):
        settings, corners = each.shape
        arms[: each.size, column] = each.ravel()
        weights[: each.size, column] = np.tile((1, -1, -1, 1)[:corners], settings) / settings
    return Contrasts(arms, weights)


class HeldSettings(Terms):
    """In each batch and stratum, the settings that have all their arms share the whole weight."""

    def __init__(self, history: History, contrasts: Contrasts) -> None:
        super().__init__(history, contrasts)
        used = self.weights != 0
        held = (self.cells.count > 0) & used
        place = np.arange(len(used))
        held &= held[:, :, place ^ 1]
        if len(place) > 2:
            is_interaction = self.weights[2] < 0
            held &= held[:, :, np.minimum(place ^ 2, place[-1])] | ~is_interaction
        terms = held.sum(axis=2, keepdims=True)
        self.usable = terms[:, :, 0] > 0
        # What each cell's weight in the contrast is multiplied by.
        self.stretch = np.where(terms > 0, held * used.sum(axis=0) / np.maximum(terms, 1), 1)
        self.is_partial = np.asarray((self.stretch > 1).any(axis=(0, 1, 2)))

    @cached_property
    def complete(self) -> Bools | None:
        return None if self.usable.all() else self.usable

    @cached_property
    def inverse_count(self) -> Floats:
        return self.stretch**2 / np.maximum(self.cells.count, 1)

    @cached_property
    def cell_means(self) -> Floats:
        return self.stretch * self.cells.mean

    @property
    def mean_variances(self) -> Floats:
        assert self.spreads
        return self.spreads[0] * self.inverse_count / np.maximum(self.spreads[1], 1)

    @cached_property
    def within(self) -> Floats:
        return self._floored(self._plain.within, self.df)

    @cached_property
    def squares(self) -> Floats:
        return self._floored(self._plain.squares, np.maximum(self.count - 1, 0))

    @cached_property
    def _plain(self) -> Terms:
        return Terms(self.history, self.contrasts)

    def _floored(self, squares: Floats, df: Floats) -> Floats:
        """Lest a batch whose few arms happen to show no spread take all the weight."""
        common = squares.sum(axis=0) / np.maximum(df.sum(axis=0), 1)
        return np.maximum(squares, LEAST_VARIANCE * common * df * self.is_partial)
