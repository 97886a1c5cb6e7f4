"""Every constant of the inference that was chosen, and does not follow from a formula.

Each has its reason, and the check that would show it to be wrong. Tolerances of numerical methods
and sizes of work arrays change no result, and stay beside their code.
"""

# Which method applies to real data. Check: test_method.py and test_probabilities.py.

# BOLS learns nothing from a batch of one arm. In a batch below this size that is due to the size,
# and not to the policy. Where such batches hold more than this share of the units, AIPW is reported
# if the probabilities are known.
SMALL_BATCH, MOST_WASTED = 10, 0.25
# Without them, the command stops beyond this share, since the batch is then probably a time stamp.
MOST_LEFT_OUT = 0.5
# About the chance that a true design, or true probabilities, are said not to fit the counts.
TOO_UNLIKELY = 1e-6
# Other software samples the probabilities that we compute, and so misses a balanced count by a
# little. It may miss by this share of the batch, and by this share of an independent draw's error.
MISS_OF_THE_BATCH, MISS_OF_THE_ERROR = 0.01, 0.5
# The level at which subgroups are taken to have had probabilities of their own. A false alarm
# makes strata of them, which costs only a little power.
SUBGROUPS_APART = 0.001

# Comparing arms within batches and strata

# Strata that shared their probabilities are pooled in a batch, unless this share of its units is in
# strata that are large enough to hold all of a contrast's arms. A stratum that lacks an arm is left
# out, so this bounds the loss of units. Check: the designs with strata of level_search.py.
ENOUGH_IN_LARGE_STRATA = 0.9
# A cell of n shows (n - 2)/n of the skew, so where the mean cell is smaller than this, an arm's
# moments are taken over all its rows. Check: AIPW in batches of four, in corrections.py.
FEWEST_FOR_A_SHAPE = 5

# The guard

# An arm's own slope of the variance on the mean is multiplied by |r| to this power, where r is the
# correlation of the two. That slope has no cap, so it should count only where a few large outcomes
# are nearly all of the arm's spread. A lower power costs power on lognormal outcomes. A higher one
# lets rare large gifts against common small ones reject more often. Check: corrections.py.
OWN_SLOPE_POWER = 3

# Covariates. These change the precision or a note, and never the level. Check: covariate_rates.py.

# Batches are joined into periods of so many units, each of which spends one on its own level.
UNITS_OF_A_PERIOD = 20
# A user's model is fitted so many times, each time without one fold of the units.
FOLDS = 5
# Fewer units than this may all differ in a true covariate, so none is taken for an id.
FEWEST_FOR_AN_ID = 20
# The level at which the report says that the covariates' part differs between the arms.
COVARIATES_APART = 0.001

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

# The statistic of the randomization test. These bear on its power, and on its level where the arms
# differ in all but their means. Check: randomization_corrections.py takes each out in turn.

# Borrowing between batches falls off once a linear trend in their means has this z. Without that,
# a mild drift would cost over a third of the power.
TREND_Z = 2.0
# Borrowing fades out between these z of a difference in the arms' variances, which the draws cannot
# mimic. With a drift, it would reject 12% of true nulls. Equal variances rarely reach the first.
UNEQUAL_SPREADS_Z = 3.0, 4.0
# A rare outcome's variance rises with its mean to this power. It is 1 if more people give, and 2 if
# all give more. At 1.25, rare large gifts against common small ones reject 11% of true nulls.
VARIANCE_POWER = 1.5
# The most by which a mean is taken to rise, since an arm's own may lie at the lowest outcome.
LARGEST_MEAN_RATIO = 4.0

# The draws of the randomization test. Check: the level and the coverage in test_randomization.py.

# A p-value of .05 then has a Monte Carlo error of .005.
DEFAULT_DRAWS = 1999
# The draws end early once so many have reached the statistic. The first number holds before
# DEFAULT_DRAWS, and leaves an error of at most a tenth of the p-value, as those have at .05. The
# second holds from there on, and leaves under a fifth.
ENOUGH_AS_LARGE = 100, 30
# So many draws should lie beyond the smallest p-value that must be able to pass an adjustment. With
# fewer, the luck of the draws would cost power.
DRAWS_IN_THE_TAIL = 10
# For the estimate, and for each limit at the 95% level. They place a limit to within 3%.
DRAWS_FOR_A_LIMIT = 999
# The first draws for the limits are made where the statistic has this size. It is a little above
# 1.96, since an adaptive design spreads the draws. It changes only how many rounds are needed.
FIRST_LIMIT_Z = 2.1
# Standard errors between a limit and the nearest null that has draws, beyond which it gets its own.
SETTLED_LIMIT = 0.4
# Larger experiments are permuted in at least so many bundles of units. The test stays exact, and
# the bundles add an error of 1/sqrt(2 x 10,000) to z, a third of that of DEFAULT_DRAWS.
FEWEST_BUNDLES = 10_000
# In a study of power, the most draws for one experiment. Its draws end once so few, or so many,
# extreme ones would have less than these chances at the level itself. Few draws cost power, and the
# larger first chance gives that back: the power is within 0.25 points of that with DEFAULT_DRAWS,
# and the level within 0.1. Check: test_randomization.py works these out.
POWER_DRAWS, POWER_DOUBTS = 399, (0.1, 0.02)

# Balance, attrition and take-up. Check: paper_rates.py.

# At most this often are true baseline covariates taken to have been measured after assignment.
# A take-up of 60% against none is then found in 150 units.
FALSE_ALARM_AFTER_ASSIGNMENT = 1e-5
# A last batch is still coming in if an arm has less than this part of the known outcomes that its
# earlier batches lead one to expect, and if so few would be this unlikely by chance. Attrition that
# merely grows from batch to batch seldom halves the answers at one step.
PENDING_SHARE, PENDING_BY_CHANCE = 0.5, 1e-3
# Lee's bounds take off the mean of so many outcomes at least. An outcome's own part in that mean
# narrows the bounds by 1/(2 x 100).
UNITS_FOR_A_LEVEL = 100

# Factors, subgroups and the winner. Check: those parts of question_rates.py.

# Where batches lack some of a factor's settings, an arm's variance is at least this share of the
# common one. Else a batch whose few arms happen to show no spread would take all the weight.
LEAST_VARIANCE = 0.25
# The test that subgroups do not differ takes so many pairs of arms, and so many leaders may rule an
# arm out as the best. Both keep the time linear in the arms, and can only cost power.
MOST_PAIRS, MOST_RIVALS = 200, 12
# The hybrid interval spends this share of alpha on all contrasts at once, as Andrews, Kitagawa and
# McCloskey (2024) advise.
HYBRID_SHARE = 0.1
# A correction of more standard errors than this follows the lead and not the effect, so the report
# then gives only the interval.
LARGEST_CORRECTION = 1.0

# The level at which the batches show drift, so that `stationary` is refused. A false alarm costs
# only that option's power. Check: test_randomization.py.
DRIFT_LEVEL = 0.01

# The table of arms. Check: the parts arm_table and over_people of question_rates.py.

# A smaller batch seldom holds two arms, and joins its neighbours as long as so many periods remain.
UNITS_IN_A_PERIOD, FEWEST_PERIODS = 20, 20
# The last batches are late if their share of known outcomes is below this multiple of the others',
# by so many standard errors. Above the multiple, their means rise by a ninth at most, and the z
# allows for trying every cut. A pilot with a good response must not stand for the whole study, so
# the others keep this share of the outcomes. Check: the part late_outcomes.
LATE_RATIO, LATE_Z, LATE_KEPT = 0.9, 3.5, 1 / 3

# The level at which a change in the effect over time is taken to be real. A higher one covers the
# average effect more often, and costs power under a constant effect. Check: the part over_time.
TREND_LEVEL = 0.05

# Units with equal logged probabilities form strata if this share of them is in groups whose rarest
# arm expects so many units. A group that lacks an arm is left out, which changes what is estimated
# where the effect differs between groups. AIPW leaves nobody out. Check: the part over_people.
MOST_IN_LARGE_GROUPS, EXPECTED_IN_A_GROUP = 0.99, 3

# AIPW scores, and the rules that are learnt from them. These cost precision if they are ill chosen,
# and never honesty. Check: the parts rules and the_gain_from_targeting of question_rates.py.

# The units are taken in at most so many steps. A rule is judged on all steps but the first, so
# large batches are cut at random until there are at least the fewest.
MOST_STEPS, FEWEST_STEPS = 20, 10
# Each arm's own model reads so many columns, since its time grows with their cube. A value further
# than so many standard deviations from its mean is brought in, lest one unit get a wild prediction.
MODEL_COLUMNS, MODEL_RANGE = 50, 4.0
# A rule is learnt again once the units have grown by this factor, which keeps the time linear.
RELEARN_AFTER = 1.25
# The units with which an arm's advantage in a stratum is drawn to its overall one.
PRIOR_UNITS = 10
# A leaf of a tree holds at least this share of the units, and so many. A smaller one fits noise.
LEAF_SHARE, LEAF_UNITS = 0.05, 20
