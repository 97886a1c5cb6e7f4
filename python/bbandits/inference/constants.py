"""Every constant of the inference that was chosen, and does not follow from a formula.

Each has its reason, and the check that would show it to be wrong. Tolerances of numerical methods
and sizes of work arrays change no result, and stay beside their code.
"""

# Comparing arms within batches and strata

# Strata that shared their probabilities are pooled in a batch, unless this share of its units is in
# strata that are large enough to hold all of a contrast's arms. A stratum that lacks an arm is left
# out, so this bounds the loss of units. Check: the designs with strata of level_search.py.
ENOUGH_IN_LARGE_STRATA = 0.9

# Looks. A shape is the exponent of Wang and Tsiatis (1987).

OBRIEN_FLEMING, POCOCK = 0.0, 0.5
# A constant threshold for a probability of being best is close to a constant z, as Pocock's
# boundary is. This shape keeps more power for the last look. Check: stopping_level.py.
SHAPE_AFTER_SUPERIORITY = 0.4
# For a comparison that ends early under no stated rule. A policy drops an arm when the difference
# looks large, as a trial stops early. Halfway between the two shapes, neither a rule that drops
# early nor one that drops late comes close to the boundary at every batch. Check: the rows of
# error_rates.py in which the loser is dropped.
SHAPE_WITHOUT_A_RULE = 0.25

# Tests that hold at any time. These three cost power if they are ill chosen, and never the level.

# The level at which the boundary is tightest. Other levels keep it, so that the e-value does not
# depend on the level.
ANYTIME_TUNED_ALPHA = 0.05
# With no plan, the mixture is tuned for so many batches like the first. Its intervals are then
# within 7% of the shortest from 1.3 to 50 such batches. Check: test_anytime.py.
ANYTIME_UNPLANNED_BATCHES = 5
# The variance of a 0/1 outcome that turns rho into a prior for the log odds ratio. The same 7%
# holds for rates from .013 to .987.
ANYTIME_TYPICAL_VARIANCE = 0.05
