"""Search a wide grid for designs on which the default test rejects a true null too often.

python validation/level_grid.py [replications]
"""

import math
import sys
from itertools import product

from bbandits.policies.registry import policies_with
from level import LOGNORMAL, LOGNORMAL_MEAN, mostly_zeros, rejections

POLICIES = ("greedy", "thompson", "exploration", "softmax", "ucb", "uniform")
RATES = (0.005, 0.02, 0.1, 0.5, 0.9, 0.98, 0.995)
OUTCOMES = {
    **{f"rate {p}": (p, {"distribution": "bernoulli"}) for p in RATES},
    "normal": (0, {"distribution": "normal"}),
    "normal, reference sd 3": (0, {"distribution": "normal", "standard_deviations": (3, 1)}),
    "lognormal": (LOGNORMAL_MEAN, LOGNORMAL),
    "Poisson 0.1": (0.1, {"distribution": "poisson"}),
    "90% zeros": (0, mostly_zeros()),
}  # fmt: skip
LAYOUTS = {
    "25 x 100": (2, {}),
    "5 x 100": (2, {"batch": 5}),
    "2 x 500": (2, {"batch": 2, "size": 500}),
    "10 x 20": (2, {"batch": 10, "size": 20}),
    "100 x 4": (2, {"batch": 100, "size": 4}),
    "5 arms, 10 x 100": (5, {"batch": 10}),
    "10 x 100, delay 2": (2, {"batch": 10, "delay": 2}),
    "10 x 100, attrition .5": (2, {"batch": 10, "attrition": 0.5}),
    "10 x 100, independent": (2, {"batch": 10, "assignment": "independent"}),
    "25 x 40, decay .8": (2, {"size": 40, "decay": 0.8}),
    "100 x 10, no floor": (2, {"batch": 100, "size": 10, "clipping": 0, "eps": 0}),
    "3 arms, 10 x 100, control .5": (3, {"batch": 10, "control": 0.5}),
}


def rate(policy, outcome, layout, n):
    (mean, options), (arms, more) = OUTCOMES[outcome], LAYOUTS[layout]
    more = {name: x for name, x in more.items() if policy in (policies_with(name) or POLICIES)}
    options = options | more | {"policy": policy}
    if isinstance(deviations := options.get("standard_deviations"), tuple):
        options["standard_deviations"] = deviations + deviations[-1:] * (arms - 2)
    if hasattr(pilot := options["distribution"], "deviations"):
        options["distribution"] = type(pilot)(pilot.deviations[:1] * arms)
    return rejections([mean] * arms, options, n)[1]


def main(n):
    bound = 6 + 300 * math.sqrt(0.06 * 0.94 / n)
    print("Highest rate over the layouts, in percent")
    print(f"| Outcome | {' | '.join(POLICIES)} |\n|---|{'--:|' * len(POLICIES)}")
    rates = {}
    for outcome in OUTCOMES:
        for policy, layout in product(POLICIES, LAYOUTS):
            rates[outcome, policy, layout] = rate(policy, outcome, layout, n)
        highest = (max(rates[outcome, policy, layout] for layout in LAYOUTS) for policy in POLICIES)
        print(f"| {outcome} | {' | '.join(f'{x:.1f}' for x in highest)} |", flush=True)
    over = {design: x for design, x in rates.items() if x > bound}
    print(f"\n{len(over)} of {len(rates)} designs exceed 6% by three MC errors ({bound:.2f}%)")
    for design, x in over.items():
        print(f"{x:5.1f}  {'; '.join(design)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
