"""A batch's fitted model as a few numbers, and each unit's probabilities from them.

A live table logs the numbers as text, so `text` and `probabilities` are part of its format.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from bbandits.arrays import Floats
from bbandits.errors import InputError
from bbandits.model.cells import FARTHEST
from bbandits.policies.shares import with_floor

MOST_COEFFICIENTS = 1200  # so that the text fits a spreadsheet's cell of 32,767 characters
# The best draw is sought in so many steps, within so many standard deviations of the arms' means.
# tests/engine/test_linear.py holds the error against exact probabilities.
STEPS, REACH = 16, 2.5
_NORMAL = (0.019527, 0.000344, 0.115194, 0.196854)  # Abramowitz and Stegun, 26.2.18
_DIGITS = 6
_TOLERANCE = 1e-4  # of a number's own standard deviation, between two machines' fits
_VALUES_AT_ONCE = 1 << 15  # they stay in the processor's cache


def check_size(arms: int, columns: int) -> None:
    if arms * (1 + columns) > MOST_COEFFICIENTS:
        raise InputError(
            f"with {arms} arms, policy(linear) takes at most {MOST_COEFFICIENTS // arms - 1} "
            f"moderators, counting each level of a category; there are {columns}"
        )


@dataclass(frozen=True, eq=False)
class UnitModel:
    arms: int
    among: tuple[int, ...]  # those that share what a fixed control leaves
    control: float
    mix: float
    floor: float  # among those arms
    mean: Floats  # (1 + moderators) x among x runs: each arm's constant, and then its slopes
    sd: Floats

    def probabilities(self, z: Floats) -> Floats:
        """Units x arms, from units x moderators, in a single run.

        With u = (1, z), and z cut off at FARTHEST, arm k's mean for the unit is normal with the
        mean sum_j mean_jk u_j and the variance sum_j (sd_jk u_j)^2. `within_limits` turns those
        into probabilities. Only +, -, x, / and roots are used, in a fixed order, and IEEE 754
        gives those one result on every machine.
        """
        result, step = np.empty((len(z), self.arms)), max(2, _VALUES_AT_ONCE // len(self.among))
        for first in range(0, len(z), step):
            columns = np.ascontiguousarray(z[first : first + step].T).clip(-FARTHEST, FARTHEST)
            mean, variance = (
                x.repeat(columns.shape[1], axis=1) for x in (self.mean[0], np.square(self.sd[0]))
            )
            for column, slope, sd in zip(columns, self.mean[1:], self.sd[1:], strict=True):
                mean += slope * column
                variance += np.square(sd) * np.square(column)
            result[first : first + step] = self.within_limits(mean, np.sqrt(variance)).T
        return result

    def in_runs(self, z: Floats, runs: slice) -> Floats:
        """The same for a study, in single precision: arms x runs x units, from runs x units x z."""
        u = np.ones((len(z), 1 + z.shape[2], z.shape[1]), np.float32)
        np.clip(z.swapaxes(1, 2), -FARTHEST, FARTHEST, out=u[:, 1:])
        mean, sd = (x[..., runs].T.astype(np.float32) for x in (self.mean, self.sd))
        mean, sd = (
            x.swapaxes(0, 1).reshape(len(self.among), -1)
            for x in (mean @ u, np.sqrt(np.square(sd) @ np.square(u)))
        )
        return self.within_limits(mean, sd).reshape(self.arms, *z.shape[:2])

    def within_limits(self, mean: Floats, sd: Floats) -> Floats:
        """Arms x units: the chances of being best, with the mix, the floor and the control."""
        best = chance_of_best(mean, sd) * (1 - self.mix) + self.mix / len(mean)
        shares = np.zeros((self.arms, mean.shape[1]), mean.dtype)
        shares[0] = self.control
        shares[list(self.among)] = with_floor(best, self.floor) * (1 - self.control)
        return shares

    def text(self) -> str:
        """Of a single run. It has no blank, and none of the signs that part a file's fields."""
        limits = (float(x) for x in (self.control, self.mix, self.floor))
        fields = {
            "arms": [str(self.arms)],
            "among": map(str, self.among),
            "limits": map(repr, limits),
            "mean": (f"{x:.{_DIGITS}g}" for x in self.mean.ravel().tolist()),
            "sd": (f"{x:.{_DIGITS}g}" for x in self.sd.ravel().tolist()),
        }
        return "_".join(f"{name}:{'/'.join(words)}" for name, words in fields.items())

    @classmethod
    def from_text(cls, text: str) -> "UnitModel":
        """Raises ValueError for a text that `text` cannot have given."""
        arms, among, limits, means, sds = (x.partition(":")[2].split("/") for x in text.split("_"))
        control, mix, floor = map(float, limits)
        mean, sd = np.array([means, sds], float).reshape(2, -1, len(among), 1)
        model = cls(int(arms[0]), tuple(map(int, among)), control, mix, floor, mean, sd)
        is_sound = np.isfinite([mean, sd]).all() and sd.min() > 0
        if not (is_sound and set(model.among) <= set(range(model.arms)) and model.text() == text):
            raise ValueError(text)
        return model

    def agrees_with(self, other: "UnitModel | None") -> bool:
        """But for the digits that the text drops, and for rounding in the fit."""
        if other is None or (self.among, self.mean.shape) != (other.among, other.mean.shape):
            return False
        own, others = ((x.control, x.mix, x.floor) for x in (self, other))
        room = _TOLERANCE * (self.sd + np.abs(self.mean))
        return bool(
            np.allclose(own, others, rtol=1e-9, atol=0)
            and (np.abs(self.mean - other.mean) <= room).all()
            and (np.abs(self.sd - other.sd) <= _TOLERANCE * self.sd).all()
        )


def chance_of_best(mean: Floats, sd: Floats) -> Floats:
    """That each of the independent normals in a column is the largest, by the trapezoidal rule.

    The range from the highest mean - REACH sd to the highest mean + REACH sd is cut into STEPS
    steps, and a last one to infinity. Step g ends in proportion to g (g + 4), since a narrow arm
    that matters lies near the lower end. In each step, arm k gains the rise of its distribution
    function F_k times the product of the others' F_j, each averaged over the step's two ends.
    """
    low, high = (mean - REACH * sd).max(axis=0), (mean + REACH * sd).max(axis=0)
    start, length = (low - mean) / sd, (high - low) / sd
    best, below = np.zeros_like(mean), _normal_cdf(start)
    for edge in range(1, STEPS + 2):
        place = edge * (edge + 4) / (STEPS * (STEPS + 4))
        above = _normal_cdf(start + place * length) if edge <= STEPS else np.ones_like(mean)
        middle = (above + below) * 0.5
        gain = above - below
        gain /= middle
        gain *= reduce(np.multiply, middle)
        best += gain
        below = above
    return best / reduce(np.add, best)  # type: ignore[no-any-return]


def _normal_cdf(t: Floats) -> Floats:
    """Within 2.5e-4: 1/2 + sign(t) (1 - (1 + c1 |t| + ... + c4 |t|^4)^-4)/2."""
    size = np.minimum(np.abs(t), 30)
    value = size * _NORMAL[0]
    for coefficient in _NORMAL[1:]:
        value += coefficient
        value *= size
    value += 1
    value *= value
    value *= value
    np.divide(-0.5, value, out=value)
    value += 0.5
    np.copysign(value, t, out=value)
    value += 0.5
    return value
