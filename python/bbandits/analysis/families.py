"""The families of contrasts that a paper asks about, with their names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bbandits.arrays import Floats
from bbandits.errors import InputError
from bbandits.inference.factors import Factorial, arm_levels
from bbandits.io.levels import Levels, code_text, only_used, read_groups
from bbandits.io.names import split_names
from bbandits.model.contrasts import Contrasts
from bbandits.model.units import Units
from bbandits.result import numbered

MOST_CONTRASTS = 2500  # their covariance is stored
_ROUNDING = 0.002  # by which the weights may miss a sum of 0, as .333 .333 .333 -1 do
_IDENTIFIER = re.compile(r"[A-Za-z]\w{0,31}", re.ASCII)


@dataclass(frozen=True, eq=False)
class Family:
    """With subgroups, the contrasts run through `names` once for each of them."""

    contrasts: Contrasts
    names: Sequence[str]  # as the user knows them
    identifiers: Sequence[str]  # of all the contrasts, for Stata's matrices
    heading: str  # what each is
    estimand: str
    title: str  # of their table
    reference: int | None = None  # where each arm is compared with that one
    is_factorial: bool = False
    subgroups: Sequence[str] = ()

    def __post_init__(self) -> None:
        if len(self.contrasts) > MOST_CONTRASTS:
            raise InputError(
                f"at most {MOST_CONTRASTS:,} contrasts are reported, and these options ask for "
                f"{len(self.contrasts):,}"
            )

    def divided(
        self, contrasts: Contrasts, identifiers: list[str], subgroups: Sequence[str]
    ) -> "Family":
        identifiers = identifiers_or_numbers(identifiers, "row")
        return replace(self, contrasts=contrasts, identifiers=identifiers, subgroups=subgroups)

    def for_outcomes(self, names: Sequence[str]) -> "Family":
        """All its contrasts for the first outcome, then for the next, and so on."""
        contrasts = self.contrasts[np.tile(np.arange(len(self.contrasts)), len(names))]
        identifiers = [f"{name}_{own}" for name in names for own in self.identifiers]
        panels = [f"{name}, {group}" for name in names for group in self.subgroups]
        return self.divided(contrasts, identifiers, panels or names)

    @property
    def labels(self) -> list[str]:
        if not self.subgroups:
            return list(self.names)
        return [f"{group}: {name}" for group in self.subgroups for name in self.names]


def arm_identifiers(arms: Levels) -> list[str]:
    """By code where that can stand in a name."""
    codes = arms.codes
    if codes.min() >= 0 and codes.max() < 1e15 and not (codes % 1).any():
        return [f"arm{code:.0f}" for code in np.abs(codes)]
    return numbered("position", len(codes))


def coded_names(arms: Levels) -> list[str]:
    """With their codes, by which e(b) names them."""
    pairs = zip(map(code_text, arms.codes), arms.labels, strict=True)
    return [f"{code} ({label})" if label else code for code, label in pairs]


def identifiers_or_numbers(wanted: list[str], stem: str) -> list[str]:
    fits = len(set(wanted)) == len(wanted) and all(map(_IDENTIFIER.fullmatch, wanted))
    return wanted if fits else numbered(stem, len(wanted), 1)


def against_reference(arms: Levels, reference: int) -> Family:
    contrasts, names, identifiers = (
        Contrasts.against(reference, len(arms)),
        arms.names,
        arm_identifiers(arms),
    )
    del names[reference], identifiers[reference]
    title = f"Differences from arm {coded_names(arms)[reference]}"
    return Family(
        contrasts, names, identifiers, "Arm", "Difference from the reference", title, reference
    )


def all_pairs(arms: Levels) -> Family:
    contrasts, names, own = Contrasts.all_pairs(len(arms)), arms.names, arm_identifiers(arms)
    pairs = contrasts.arms.T.tolist()
    return Family(
        contrasts,
        [f"{names[first]} vs {names[second]}" for first, second in pairs],
        identifiers_or_numbers(
            [f"{own[first]}_vs_{own[second]}" for first, second in pairs], "pair"
        ),
        "Pair",
        "Difference between the arms",
        "Differences between all arms",
    )


def weighted_sums(arms: Levels, typed: Sequence[Sequence[float]]) -> Family:
    weights = np.array(typed, float)
    if weights.shape[1] != len(arms):
        shown = ", ".join(arms.names[:20]) + (", ..." if len(arms) > 20 else "")
        raise InputError(
            f"contrast() takes a weight for each of the {len(arms)} arms ({shown}), "
            f"not {weights.shape[1]}"
        )
    plus, minus = (np.maximum(side * weights, 0).sum(axis=1) for side in (1, -1))
    for row in np.flatnonzero((np.abs(plus - minus) > _ROUNDING * plus) | (plus == 0)):
        fault = f"sum to {plus[row] - minus[row]:.6g}" if weights[row].any() else "are all 0"
        raise InputError(
            "contrast() compares arms, so its weights must sum to 0, with some of them above it; "
            f"but {' '.join(f'{x:g}' for x in weights[row])} {fault}. Each arm's own mean is in "
            "the table of arms"
        )
    names = [_spelled(row, arms) for row in weights]
    # The side with more arms takes up the rounding, which would let some drift through.
    more_plus = (weights > 0).sum(axis=1) > (weights < 0).sum(axis=1)
    total = np.where(more_plus, minus, plus)
    weights *= np.where(weights > 0, (total / plus)[:, None], (total / minus)[:, None])
    identifiers = numbered("contrast", len(weights), 1)
    title = "Contrasts of the arms' means"
    return Family(Contrasts.from_matrix(weights), names, identifiers, "Contrast", "Contrast", title)


def _spelled(weights: Floats, arms: Levels) -> str:
    """Such as `0.5 sms + 0.5 call - letter`."""
    names = [label or f"arm {name}" for label, name in zip(arms.labels, arms.names, strict=True)]
    terms = []
    for arm in sorted(np.flatnonzero(weights), key=lambda arm: weights[arm] < 0):
        size = "" if abs(weights[arm]) == 1 else f"{abs(weights[arm]):.4g} "
        terms.append(f"{'-' if weights[arm] < 0 else '+'} {size}{names[arm]}")
    return " ".join(terms).removeprefix("+ ")


def factor_effects(units: Units, names: Sequence[str], interactions: bool) -> Family:
    arms, factors, columns = units.arms, {}, []
    for name in split_names(units.table.names, names):
        levels, level = read_groups(units.table, name)
        level = level[units.rows]
        levels, level[level >= 0] = only_used(levels, level[level >= 0])
        if levels.column in factors:
            raise InputError(f"factors() names {levels.column} twice")
        factors[levels.column] = levels
        arm = units.cell % len(arms)
        columns.append(arm_levels(levels.column, level, arm, levels.names, arms.names))
    labels = {name: levels.names for name, levels in factors.items()}
    factorial = Factorial.of(labels, np.column_stack(columns), arms.names, interactions)

    def identifier(factor: str, level: str) -> str:
        code = factors[factor].codes[labels[factor].index(level)]
        return f"{factor}_{code_text(code)}"

    identifiers = ["_X_".join(map(identifier, x.factors, x.levels)) for x in factorial.effects]
    return Family(
        factorial.contrasts,
        [effect.name for effect in factorial.effects],
        identifiers_or_numbers(identifiers, "effect"),
        "Effect",
        "Effect of the factor",
        "Effects of the factors",
        is_factorial=True,
    )
