"""Whether some probabilities could have produced the observed counts."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from bbandits.arrays import Bools, Floats
from bbandits.inference.constants import MISS_OF_THE_BATCH, MISS_OF_THE_ERROR, TOO_UNLIKELY
from bbandits.model.sample import Sample

_FEW = 0.25  # of the usual size, up to which a first batch that does not fit may be test rows


def mismatch(sample: Sample, shares: Floats, assignment: str) -> str:
    """What is wrong with a design that gave these shares, or "".

    `shares` is batches x strata x arms, and may end before the batches that are pending.
    """
    found = independent = unlike_draws(sample, shares)
    counts = sample.assigned[: len(shares)]
    sizes = counts.sum(axis=2, keepdims=True)
    if assignment == "balanced":
        error = np.sqrt(np.abs(sizes * shares * (1 - shares)))
        room = (
            1
            - TOO_UNLIKELY
            + np.floor(np.minimum(MISS_OF_THE_BATCH * sizes, MISS_OF_THE_ERROR * error))
        )
        found = independent or _first(sample, shares, np.abs(counts - sizes * shares) > room)
    if not found:
        return ""
    causes = _likely_causes(sample, shares, fits_draws=not independent)
    return f"this design could not have produced the data. {found} {' '.join(causes)}"


def _likely_causes(sample: Sample, shares: Floats, fits_draws: bool) -> Iterator[str]:
    names, sizes = sample.batches.names, sample.assigned.sum(axis=(1, 2))
    if len(sizes) > 1 and sizes[0] <= _FEW * np.median(sizes[1:]):
        yield (
            f"The first batch, {names[0]}, has only {sizes[0]:,.0f} units. If they are test rows, "
            "from which the policy did not learn, leave them out."
        )
    if fits_draws:
        yield (
            "The counts fit if each unit was drawn on its own, or the shares were only "
            "approximate: in that case set assignment() to independent."
        )
        return
    unlikely = _unlikely(sample, shares).any(axis=(1, 2))
    if batch := int(unlikely.argmax()):
        before = shares[np.maximum(np.arange(len(shares)) - 1, 0)]
        if not _unlikely(sample, before)[batch].any():
            yield (
                f"Batch {names[batch]} fits the probabilities of batch {names[batch - 1]}. If the "
                "platform kept that split, the two are one batch: give their rows one value."
            )
    yield (
        "Check the design's options, and that no assigned unit was left out. If the policy learnt "
        "from another outcome, name that in learn_from()."
    )


def _unlikely(sample: Sample, shares: Floats, rounding: float = 0.0) -> Bools:
    """The cells whose counts lie far in a tail of their binomial distribution."""
    counts = sample.assigned[: len(shares)].astype(np.int64)
    sizes = counts.sum(axis=2, keepdims=True)
    low, high = (np.clip(shares + gap, 0, 1) for gap in (-rounding, rounding))
    tails = special.bdtr(counts, sizes, low), special.bdtr(sizes - counts, sizes, 1 - high)
    return np.asarray(np.minimum(*tails) < TOO_UNLIKELY / (2 * counts.size))


def unlike_draws(sample: Sample, shares: Floats, rounding: float = 0.0) -> str:
    """Each cell against its binomial; then the arms that lag, over all batches together.

    A share may be off by `rounding`, and is NaN where it is not known.
    """
    if found := _first(sample, shares, _unlikely(sample, shares, rounding)):
        return found
    counts = sample.assigned[: len(shares)]
    sizes = counts.sum(axis=2, keepdims=True)
    lags = np.broadcast_to(shares < 0.999 / shares.shape[2], counts.shape)
    share = np.where(lags, shares, 0).sum(axis=2, keepdims=True)
    return unlike_lagging(counts[lags].sum(), sizes, share, rounding * (sizes * lags).sum())


def unlike_lagging(observed: float, units: Floats, share: Floats, slack: float) -> str:
    """Bernstein's inequality, for groups of units that each had `share` to get an arm that lags."""
    expected, variance = (units * share).sum(), (units * share * (1 - share)).sum()
    surprise = math.log(2 / TOO_UNLIKELY)
    if abs(observed - expected) - slack <= math.sqrt(2 * variance * surprise) + 2 * surprise / 3:
        return ""
    return (
        f"Over all batches, the arms that lag should have about {expected:,.0f} units, "
        f"but have {observed:,.0f}."
    )


def _first(sample: Sample, shares: Floats, wrong: Bools) -> str:
    if not wrong.any():
        return ""
    batch, stratum, arm = np.argwhere(wrong)[0]
    counts = sample.assigned[batch, stratum]
    share = np.broadcast_to(shares, wrong.shape)[batch, stratum, arm]
    where = f"batch {sample.batches.names[batch]}"
    if sample.strata and sample.strata.names:
        where += f" and stratum {sample.strata.names[stratum] or '(missing)'}"
    return (
        f"In {where}, arm {sample.arms.names[arm]} should have about {counts.sum() * share:,.1f} "
        f"of {counts.sum():,.0f} units, but has {counts[arm]:,.0f}."
    )
