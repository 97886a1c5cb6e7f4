"""The units that covariates and a good design save, each alone and both together.

python validation/covariates_and_design.py

The goal and the cases are those of optimize.py. The covariates explain half of the variance. A cell
gives the expected units as a percentage of those of the equal split without covariates.
"""

import bbandits
from optimize import CASES, RULE_OF_THUMB

TWO_ARMS = [0.1, 0.13], {"distribution": "bernoulli"}


def main():
    print("| Means | Equal split | Covariates | Design | Both | Both, with `linear` |")
    print("|---|--:|--:|--:|--:|--:|")
    for means, outcomes in [*CASES, TWO_ARMS]:
        options = {"arm": len(means) - 1, "target": "adjusted", "mcompare": "bonferroni"}
        options |= {"batch": 8, "power": 0.8, "seed": 1, "distribution": "bernoulli"} | outcomes
        design = RULE_OF_THUMB if means[2:] else {"thompson": True, "clipping": 0.5}
        design = design | {"efficacy": "obfleming"}
        linear = design | {"thompson": False, "policy": "linear"}
        even, *others = (
            bbandits.power(means, **options, **each)["units"]
            for each in (
                {"policy": "uniform"},
                {"policy": "uniform", "r2": 0.5},
                design,
                design | {"r2": 0.5},
                linear | {"r2": 0.5},
            )
        )
        cells = [f"{round(even, -1):,.0f}", *(f"{100 * units / even:.0f}" for units in others)]
        print(f"| {' '.join(f'{mean:g}' for mean in means)} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
