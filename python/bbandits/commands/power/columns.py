"""The figures of a power table: how each is labelled in data, and headed and rounded in print."""

from typing import NamedTuple


class Measure(NamedTuple):
    label: str
    heading: str = ""  # empty for one that is never printed, and has no Monte Carlo error
    decimals: int = 3


MEASURES = {
    "power": Measure("Power of the test", "Power"),
    "type1": Measure("Type I error of the test", "Type I"),
    "regret": Measure("Expected reward lost against the best arm", "Regret", 1),
    "p_best_chosen": Measure("Chance that the arm finally chosen is a best arm", "P(best)"),
    "power_lost": Measure("Power lost against the equal split", "Power lost"),
    "regret_saved": Measure("Regret saved against the equal split", "Regret saved", 1),
    "undefined": Measure("Share of replications with no test"),
    "undefined_null": Measure("Share of replications with no test, under the null"),
    "power_adjusted": Measure("Power after the adjustment for multiple tests", "Adjusted"),
    "power_any": Measure("Chance that any adjusted test rejects", "Any"),
    "power_joint": Measure("Power of the test that all arms are equal", "Joint"),
    "fwer": Measure("Family-wise error rate, with every null true", "FWER"),
    "policy_regret": Measure("Expected loss per unit from the arm chosen", "Policy regret", 4),
    "units": Measure("Expected number of units", "Units", 0),
    "p_efficacy": Measure("Chance of stopping for efficacy", "Efficacy"),
    "p_superiority": Measure("Chance of stopping for superiority", "Superiority"),
    "p_equivalence": Measure("Chance of stopping for equivalence", "Equivalence"),
    "p_futility": Measure("Chance of stopping for futility", "Futility"),
    "type1_superiority": Measure("Chance that one of equal arms is superior", "False winner"),
    "power_low": Measure("Lowest power that the pilot makes plausible", "Lowest"),
    "power_high": Measure("Highest power that the pilot makes plausible", "Highest"),
    "power_half": Measure("Power that was targeted, at half the effects", "Power"),
    "units_half": Measure("Expected number of units, at half the effects", "Units", 0),
    "regret_half": Measure("Regret, at half the effects", "Regret", 1),
}

INPUT_LABELS = {
    "batch": "Number of batches",
    "size": "Units per batch",
    "drift": "Drift of every mean",
    "delay": "Batches before an outcome is known",
    "attrition": "Share of outcomes never observed",
    "r2": "Share of the variance that covariates explain",
    "eps": "Exploring share",
    "clipping": "Floor on every arm's share",
    "decay": "Decay of epsilon or floor",
    "exploration_phase": "First batches split evenly",
    "temperature": "Softmax temperature",
    "bonus": "UCB bonus",
    "control": "Fixed share of arm 0",
    "mix": "Share that is spread evenly",
    "superiority": "Threshold for superiority",
    "inferiority": "Threshold for inferiority",
    "mde": "Smallest detectable difference",
}
