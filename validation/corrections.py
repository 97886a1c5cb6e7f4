"""Takes each part of the guard out in turn, and shows the design that misses it most.

python validation/corrections.py [experiments] [a word of the parts' names]

That is the design whose rejections of a true null rise most, if they pass 6%. Otherwise it is the
design that loses the most power.
"""

import sys
from unittest.mock import patch

import numpy as np

from bbandits.inference import aipw, bols, guard, procedures
from hard_cases import EFFECTS, NULLS


def unmoved(estimator, slope, weighting=guard.weighting_variances):
    return weighting(estimator, None)


def equal_variances(estimator, slope):
    return np.ones(estimator.terms.count.shape)


def no_scales(squares, df, variances):
    return 1.0


# Name: what is replaced, and by what.
WITHOUT = {
    "A cell by cell": (bols.BatchedOLS, "own_variance", bols.Estimator.own_variance),
    "the spread of lone units": (bols.BatchedOLS, "lone_spread", lambda *_: 0.0),
    "each block's spread in the df": (bols, "block_scales", no_scales),
    "the slope of an arm alone": (
        guard, "under_null", lambda a, _, gain, p: np.maximum(a, np.minimum(p, a + gain))),
    "the slope of the arms together": (
        guard, "under_null", lambda a, by_own, *_: a + np.maximum(by_own, 0)),
    "the cap P": (
        guard, "under_null", lambda a, x, y, _: a + np.maximum(np.maximum(x, y), 0)),
    "the factor of an arm's slope": (guard, "OWN_SLOPE_POWER", 0),
    "that slope block by block": (bols.BatchedOLS, "pooled_gain", bols.Estimator.pooled_gain),
    "the factor (V/A)² in the df": (guard, "raised_df", lambda df, *_: df),
    "moving v towards the pooled variance": (guard, "weighting_variances", unmoved),
    "a v for each arm": (guard, "weighting_variances", equal_variances),
    "rates: the least variance": (guard, "least_variance", lambda *_: 0.0),
    "rates: the third of the way to A": (guard, "towards_estimate", lambda score, _: score),
    "AIPW: the scores' own spread": (aipw.AIPW, "allow_for", bols.Estimator.allow_for),
    "AIPW: moments over all rows": (aipw, "FEWEST_FOR_A_SHAPE", 1.001),
    "the allowance for an early end": (procedures, "_repeated", lambda test, *_: test),
}  # fmt: skip


def main(runs=10_000, word=""):
    parts, found = [name for name in WITHOUT if word in name], {}
    for name, case in (NULLS | EFFECTS).items():
        history = case.history(int(runs) // (1 + case.arms // 10))
        for test in case.tests.split():
            now = case.rejections(history, test)
            for part in parts:
                with patch.object(*WITHOUT[part]):
                    found[part, name, test] = now, case.rejections(history, test)
    print("| Without | Design | Test | Measure | With it | Without it |\n|---|---|---|---|--:|--:|")
    for part in parts:
        rows = [(*key[1:], *rates) for key, rates in found.items() if key[0] == part]
        levels = [row for row in rows if row[0] in NULLS and row[3] > max(6, row[2] + 0.5)]
        worst = levels or [row for row in rows if row[0] in EFFECTS]
        name, test, now, then = max(worst, key=lambda x: (x[3] - x[2]) * (1 if levels else -1))
        measure = "level" if levels else "power"
        print(f"| {part} | {name} | {test} | {measure} | {now:.1f} | {then:.1f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
