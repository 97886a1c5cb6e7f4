"""What optimize() finds, beside the equal split, plain Thompson sampling and a good rule of thumb.

python validation/optimize.py

Every design has 8 batches and a power of 80% to show, after Bonferroni's adjustment, that the last
arm beats the first. A cell gives its expected units and its regret, from fresh draws.
"""

import bbandits

RULE_OF_THUMB = {"thompson": True, "clipping": 0.02, "control": 0.35, "efficacy": "obfleming"}
CASES = [
    ([0.04] * 5 + [0.05], {}),
    ([0.1, 0.1, 0.11, 0.13], {}),
    ([0.5, 0.53, 0.56], {}),
    ([0.3, 0.24, 0.26, 0.28, 0.3, 0.31, 0.33, 0.36], {}),
    ([10, 10.5, 9, 10, 11], {"distribution": "normal", "standard_deviations": 5}),
]


def main():
    print("| Means | Thompson | Equal split | Rule of thumb | Fewest units | Least regret |")
    print("|---|--:|--:|--:|--:|--:|")
    for means, outcomes in CASES:
        options = {"arm": len(means) - 1, "target": "adjusted", "mcompare": "bonferroni"}
        options |= {"batch": 8, "power": 0.8, "seed": 1} | outcomes
        units, regret = (
            bbandits.power(means, optimize=objective, **options).to_frame()
            for objective in ("units", "regret")
        )
        thumb = bbandits.power(means, **RULE_OF_THUMB, **options).to_frame()
        rows = units.loc[2], units.loc[1], thumb.loc[0], units.loc[0], regret.loc[0]
        cells = (f"{round(row.units, -1):,.0f}; {row.regret:,.0f}" for row in rows)
        print(f"| {' '.join(f'{mean:g}' for mean in means)} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
