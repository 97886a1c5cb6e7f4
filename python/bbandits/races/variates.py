"""Random numbers in bulk. Races spend much of their time here."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import SFC64, Generator

from bbandits.arrays import Floats, Ints
from bbandits.engine.variates import bits, normals

CHUNK = 1 << 15  # So many numbers stay in the processor's cache.
_LONGEST_CHUNK = 250  # At most so many steps are drawn ahead, so a short race wastes few.


def steps_at_once(width: int) -> int:
    return max(1, min(CHUNK // width, _LONGEST_CHUNK))


def rows(draw: Callable[[int], Floats], width: int) -> Iterator[Floats]:
    """`width` numbers for each step, drawn for many steps in one call."""
    steps = steps_at_once(width)
    while True:
        yield from draw(steps * width).reshape(steps, width)


def own_stream(source: Generator | int | None) -> Generator:
    """A generator seeded from a user's, of a kind whose raw numbers have all 64 bits."""
    return Generator(SFC64(np.random.default_rng(source).integers(2**63, size=2)))


def successes(rng: Generator, chance: float, trials: int) -> Ints:
    """Which of these Bernoulli trials succeed. Only the geometric gaps between them are drawn."""
    if chance == 1:
        return np.arange(trials)
    found, last = [np.empty(0, np.intp)], -1
    while chance > 1e-300 and last < trials - 1:
        expected = (trials - last) * chance
        gaps = rng.standard_exponential(int(expected + 2 * math.sqrt(expected)) + 1)
        gaps *= -1 / math.log1p(-chance)
        found.append(last + (np.minimum(gaps, trials).astype(np.intp) + 1).cumsum())
        last = found[-1][-1]
    at = np.concatenate(found)
    return at[: at.searchsorted(trials)]


def gammas(rng: Generator, shapes: Floats) -> Floats:
    """Gamma variates for single-precision shapes of at least 1 (Marsaglia and Tsang 2000).

    A proposal d (1 + t)^3 fails its test with probability at most 3/4 d t^4 / min(1, 1 + t). So
    the first 8 bits of the test's uniform number clear nearly all, and only the rest are tested
    in full. The few that fail are replaced by numpy's own draws.
    """
    d = shapes - np.float32(1 / 3)
    t = normals(rng, len(d))
    t /= np.sqrt(9 * d)
    root = t + 1
    draws = root * root
    draws *= root
    draws *= d
    leading = bits(rng, len(d), np.uint8)
    risk = t * t
    risk *= risk
    risk *= d
    risk *= 256 * 3 / 4
    room = root.clip(0, 1)
    room *= leading
    at = (room <= risk).nonzero()[0]
    t = np.maximum(t[at].astype(float), 1e-15 - 1)
    log_chance = 3 * d[at] * (np.log1p(t) - t * (1 - t * (1 / 2 - t / 3)))
    failed = at[(leading[at] + rng.random(len(at))) / 256 < -np.expm1(log_chance)]
    draws[failed] = rng.standard_gamma(shapes[failed])
    return draws
