"""Level, coverage and power of BOLS under stopping rules, through bbandits_sim and bbandits_power.

python validation/stopping_level.py [replications]
"""

import sys

import bbandits

THOMPSON = {"thompson": True, "clipping": 0.1, "batch": 20}
FIVE = {"thompson": True, "batch": 10, "size": 300}
# Name: the design, means under which every null is true, and means with an effect in arm 1.
DESIGNS = {
    "Thompson, 0.3": (THOMPSON, [0.3, 0.3], [0.3, 0.38]),
    "the same, with a drift of 0.2": (THOMPSON | {"drift": 0.2}, [0.3, 0.3], [0.3, 0.38]),
    "the same, with a delay of 2": (THOMPSON | {"delay": 2}, [0.3, 0.3], [0.3, 0.38]),
    "Thompson, 0.02": (THOMPSON, [0.02, 0.02], [0.02, 0.05]),
    "Thompson, five arms": (FIVE, [0.1] * 5, [0.1, 0.17, 0.1, 0.1, 0.1]),
    "greedy, normal, sd 1 and 3": ({"standard_deviations": [1, 3]}, [0, 0], [0, 0.4]),
    "greedy, lognormal": (
        {"distribution": "lognormal", "standard_deviations": 2, "eps": 0.3, "batch": 10},
        [1, 1],
        [1, 1.6],
    ),
}
RULES = {
    "none": {},
    "obfleming": {"efficacy": "obfleming"},
    "pocock": {"efficacy": "pocock"},
    "superiority": {"superiority": 0.99},
    "inferiority": {"inferiority": 0.01},
    "futility": {"futility": [0, 0.9]},
}


def figures(design, null, effect, rule, n):
    """In percent: rejections of any true null, coverage with an effect, and power."""
    options = design | rule | {"n": n, "seed": 1}
    study = bbandits.sim(effect, monte_carlo=True, **options)
    level = bbandits.power(null, **options)["power_any"]
    return [100 * x for x in (level, study["coverage_bols"], study["reject_bols"])]


def main(n):
    print("Each cell: level / coverage / power, in percent.")
    print(f"| Design | {' | '.join(RULES)} |\n|---|{'--:|' * len(RULES)}")
    for name, case in DESIGNS.items():
        cells = ("{:.1f} / {:.1f} / {:.0f}".format(*figures(*case, x, n)) for x in RULES.values())
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20_000)
