"""How often each test rejects a true null, and what the default's caution costs in power.

python validation/level.py [replications]
"""

import math
import sys

import numpy as np

import bbandits
from bbandits.model.distributions import Resampled

LOGNORMAL_MEAN = math.exp(0.5)
LOGNORMAL = {"distribution": "lognormal", "standard_deviations": math.sqrt(math.e**2 - math.e)}


def mostly_zeros():
    """90% zeros, and otherwise exp(N(0, 1)), as bbandits_power reads it from a pilot."""
    rng = np.random.default_rng(0)
    outcome = rng.lognormal(size=200_000) * (rng.random(200_000) < 0.1)
    return {"distribution": Resampled((outcome - outcome.mean(),) * 2)}


UNEQUAL, THOMPSON = {"standard_deviations": (1, 2)}, {"thompson": True}

# Name: means, options, and the least rate in percent that the default may have. The most is 6.
NULLS = {
    "greedy, normal": ((1, 1), {}, 4),
    "greedy, normal, sd 1 and 2": ((1, 1), UNEQUAL, 4),
    "greedy, normal, sd 1 and 2, 5 x 10, eps .2": (
        (1, 1), UNEQUAL | {"batch": 5, "size": 10, "eps": 0.2}, 0),
    "greedy, normal, drift 2": ((1, 1), {"drift": 2}, 4),
    "greedy, lognormal": ((LOGNORMAL_MEAN,) * 2, LOGNORMAL, 0),
    "greedy, 90% zeros and lognormal": ((0, 0), mostly_zeros(), 0),
    "greedy, Poisson 0.1": ((0.1, 0.1), {"distribution": "poisson"}, 0),
    "Thompson, .5": ((0.5, 0.5), THOMPSON, 4),
    "Thompson, .04, 10 x 200": ((0.04, 0.04), THOMPSON | {"batch": 10, "size": 200}, 0),
    "Thompson, .02": ((0.02, 0.02), THOMPSON, 0),
    "Thompson, .02, 5 x 100": ((0.02, 0.02), THOMPSON | {"batch": 5}, 0),
    "Thompson, .95": ((0.95, 0.95), THOMPSON, 0),
    "Thompson, .02 and .06, testing .04": ((0.02, 0.06), THOMPSON | {"test_value": 0.04}, 0),
    "Thompson, .3, drift .4": ((0.3, 0.3), THOMPSON | {"drift": 0.4}, 0),
}  # fmt: skip
EFFECTS = {
    "greedy, normal, 1 against 1.15": ((1, 1.15), {}),
    "Thompson, .5 against .56": ((0.5, 0.56), THOMPSON),
    "Thompson, .02 against .045": ((0.02, 0.045), THOMPSON),
    "greedy, lognormal, 1.65 against 2": ((LOGNORMAL_MEAN, 2), LOGNORMAL),
}


def rejections(means, options, n, variance="guarded"):
    """OLS and BOLS, in percent."""
    study = bbandits.sim(means, monte_carlo=True, n=n, seed=1, variance=variance, **options)
    return 100 * study["reject_ols"], 100 * study["reject_bols"]


def main(n):
    print("| Design | OLS | BOLS, published | BOLS, guarded |\n|---|--:|--:|--:|")
    for name, (means, options, *_) in (NULLS | EFFECTS).items():
        ols, published = rejections(means, options, n, "published")
        guarded = rejections(means, options, n)[1]
        print(f"| {name} | {ols:.1f} | {published:.1f} | {guarded:.1f} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
