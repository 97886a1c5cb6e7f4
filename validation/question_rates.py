"""The error rates and power of the procedures in docs/questions.md and docs/targeting.md.

python validation/question_rates.py [replications] [part ...]

The data are generated unit by unit, apart from the engine. A figure that misses its bound by more
than two Monte Carlo errors is marked, and the script then fails.
"""

import sys
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

import bbandits
from bbandits.inference.anytime import Anytime
from bbandits.inference.arm_table import ArmTable
from bbandits.inference.covariance import covariance
from bbandits.inference.factors import Factorial, fit_effects
from bbandits.inference.inversion import Inference
from bbandits.inference.joint import joint_p, missing_outcomes_p
from bbandits.inference.procedures import Procedure
from bbandits.inference.scores import Trial
from bbandits.inference.sequential import POCOCK, Looks
from bbandits.inference.subgroups import arms_by_subgroups_p
from bbandits.inference.targeting import by_stratum
from bbandits.inference.terms import Terms
from bbandits.inference.winner import may_be_best, winner
from bbandits.model.cells import Cells
from bbandits.model.contrasts import Contrasts
from bbandits.model.history import History
from experiments import Experiment
from personal_experiments import Personal

BOLS = Procedure()


@dataclass(frozen=True)
class Case(Experiment):
    """An experiment of ten batches of 200, whose means may have a row for each stratum."""

    sizes: tuple = (200,) * 10
    by_stratum: tuple | None = None
    effects: tuple | None = None  # what the last arm adds in each batch
    added_after: int = 0  # the units that come before the last arm joins

    @classmethod
    def with_strata(cls, means, *policy, **options):
        sites = tuple(range(len(means)))
        return cls(means[0], *policy, sizes=(400,) * 8, sites=sites, by_stratum=means, **options)

    def _outcomes(self, rng, arm, trait, x, batch, site):
        if self.effects:
            means = (*self.means[:-1], self.means[-1] + self.effects[batch])
            return Experiment._outcomes(replace(self, means=means), rng, arm, trait, x, batch, site)
        if self.by_stratum is None:
            return super()._outcomes(rng, arm, trait, x, batch, site)
        own = replace(self, means=self.by_stratum[site])
        return Experiment._outcomes(own, rng, arm, trait, x, batch, 0)

    def _shares(self, known, alive):
        if known[0].sum() < self.added_after:
            return np.append(super()._shares(known[:, :-1], alive[:-1]), 0)
        return super()._shares(known, alive)

    @property
    def table(self):
        """Strata x arms: the true means over all the batches."""
        means = np.array(self.by_stratum or np.add.outer(self.sites, self.means))
        return means if self.level is None else means + np.average(self.level, weights=self.sizes)

    @property
    def truth(self):
        return self.table.mean(axis=0)

    def history(self, replications, seed):
        rng = np.random.default_rng(seed)
        shape, cells, shares = (len(self.sizes), len(self.sites), len(self.means)), [], []
        for _ in range(replications):
            rows = self.run(rng)
            place = [rows[name].astype(int) for name in ("batch", "site", "chosen_arm")]
            cell = np.ravel_multi_index(place, shape)
            cells.append(Cells.from_rows(cell, rows["reward"], shape))
            _, firsts = np.unique(cell // shape[2], return_index=True)
            shares.append(np.transpose([rows[f"p{k}"][firsts] for k in range(shape[2])]))
        return History(
            Cells.stack(cells, lambda parts: np.stack(parts, axis=-1)),
            self.outcome == "binary",
            np.stack(shares, axis=-1).reshape(*shape, -1),
            by_stratum=len(self.sites) > 1,
        )


def each_run(history):
    return (history.of_runs(slice(run, run + 1)) for run in range(history.runs))


def every_look(history):
    return (history.until(batches) for batches in history.looks(20))


def covers(lower, upper, truth):
    """An interval that is withheld claims nothing."""
    return np.logical_not((lower > truth + 1e-12) | (upper < truth - 1e-12))


def joint(case, history):
    p, planned = joint_p(history, BOLS), history.batches
    ever = {
        name: np.any([joint_p(h, Procedure(looks=looks)) < 0.05 for h in every_look(history)], 0)
        for name, looks in (("O'Brien-Fleming", Looks(planned)), ("Pocock", Looks(planned, POCOCK)))
    }
    aipw = joint_p(history, Procedure("aipw")) < 0.05
    return {"At 5%": p < 0.05, "At 1%": p < 0.01, "At 10%": p < 0.1, "AIPW": aipw, **ever}


def factors(case, history):
    counts = (2,) * int(np.log2(len(case.means)))
    contrasts = Factorial.crossed(counts, len(case.means), interactions=True).contrasts
    test = fit_effects(history, contrasts, BOLS).test
    truth = contrasts.of(case.truth).repeat(history.runs)
    missed = np.abs(test.at(truth).z.reshape(len(contrasts), -1)) > 1.96
    return {
        "Main effects": missed[: len(counts)].mean(axis=0),
        "Interactions": missed[len(counts) :].mean(axis=0),
        "First factor found": np.abs(test.at(0.0).z[: history.runs]) > 1.96,
    }


def arm_table(case, history):
    covered, sure, errors = [], [], []
    for run in each_run(history):
        table, count = ArmTable(run), run.cells.count.sum(axis=0)[..., 0]
        covered.append(covers(*table.intervals(), case.truth).mean())
        sure.append(np.nanmax(table.probability_best) > 0.95)
        gain = np.average(case.table, weights=count) - case.truth.mean()
        errors.append((table.gain.estimate - gain) / case.truth.mean())
    return {"Coverage": covered, "P(best) above .95": sure, "Bias of the gain": errors}


def the_winner(case, history):
    contrasts, found = Contrasts.against(0, len(case.means)), []
    truths, is_best = contrasts.of(case.truth), case.truth == case.truth.max()
    reported = Inference.of(BOLS.fit(Terms(history, contrasts)).test, 0.0, 95)
    for number, run in enumerate(each_run(history)):
        tests = Inference(*(part[number :: history.runs] for part in reported))
        won = np.nanargmax(ArmTable(run).means[1:])
        ordinary = tests.lower[won], tests.upper[won]
        matrix = covariance(BOLS.fit(Terms(run, contrasts)), tests.se)
        _, lower, upper = winner(tests.estimate, matrix, won, ordinary=ordinary)
        found.append(
            {
                "Coverage": covers(lower, upper, truths[won]),
                "Ordinary interval": covers(*ordinary, truths[won]),
                "Relative length": (upper - lower) / np.ptp(ordinary),
                "Best arm in the set": may_be_best(run, BOLS)[is_best].mean(),
            }
        )
    return {name: [row[name] for row in found] for name in found[0]}


def subgroups(case, history):
    return {"Rejections": arms_by_subgroups_p(history, np.arange(len(case.sites)), BOLS) < 0.05}


def missing(case, history):
    assigned = history.cells.count
    rng, rising = np.random.default_rng(1), np.linspace(0.02, 0.4, history.batches)
    first = np.arange(len(case.means))[:, None] == 0
    rates = {
        "2% missing": 0.02,
        "Rising from 2% to 40%": rising[:, None, None, None],
        "10%, but 20% in one arm": 0.1 + 0.1 * first,
    }
    return {
        name: missing_outcomes_p(assigned, rng.binomial(assigned.astype(int), 1 - rate) * 1.0)
        < 0.05
        for name, rate in rates.items()
    }


def anytime(case, history):
    pair, tests = Contrasts.pairs([(1, 0)]), Anytime()
    found = [evidence.inference for evidence in tests.by_batch(history, pair)[1]]
    truth = pair.of(case.truth)
    return {
        "Pair ever rejected": np.any([each.p < 0.05 for each in found], axis=0),
        "Always covered": np.all([covers(each.lower, each.upper, truth) for each in found], axis=0),
        "Joint test ever": np.any([tests.joint_p(h) < 0.05 for h in every_look(history)], axis=0),
    }


def on_rows(measure):
    """Marks a measure of one experiment's rows, where the others read the cells of many."""
    measure.reads_rows = True
    return measure


def analysis(rows, **options):
    return bbandits.analyze(rows, nograph=True, **options)


@on_rows
def over_time(case, rows):
    truth, found = np.average(case.effects, weights=case.sizes), {}
    runs = {"BOLS": {}, "Randomization": case.design() | {"threads": 1}}
    for name, options in (runs | {"estimand(average)": {"estimand": "average"}}).items():
        result = analysis(rows, **options)
        found[name] = covers(*result["table"][0, 4:], truth)
    return {"Change found": result["p_trend"] < 0.05} | found


@on_rows
def over_people(case, rows):
    truth, found = case.population.means.mean(axis=0), {}
    logged = [f"p{k}" for k in range(len(truth))]
    for suffix, covariates in (("", None), (", with x", ["x1"])):
        result = analysis(rows, probabilities=logged, covariates=covariates)
        found |= {
            f"Last arm covered{suffix}": covers(*result["means"][-1, 1:3], truth[-1]),
            f"P(best) above .95{suffix}": result["arm_table"][:, 4].max() > 0.95,
            f"A contrast rejects{suffix}": np.mean(result["table"][:, 2] < 0.05),
        }
    return found


@on_rows
def with_covariates(case, rows):
    truth, result = case.truth, analysis(rows, covariates=["x"])
    means, plain = result["means"], analysis(rows)["means"]
    position, _, *limits = result["winner"][0]
    return {
        "Coverage": covers(*means[:, 1:].T, truth).mean(),
        "Relative length": np.diff(means[:, 1:]).sum() / np.diff(plain[:, 1:]).sum(),
        "The winner's coverage": covers(*limits, truth[int(position)] - truth[0]),
    }


@on_rows
def late_outcomes(case, rows):
    """Half of the last batch's failures are still out, and a fifth of those of the one before."""
    pending = np.append(np.zeros(len(case.sizes) - 2), [0.2, 0.5])[rows["batch"].astype(int)]
    is_out = (rows["reward"] == 0) & (special.ndtr(rows["x"]) < pending)
    result = analysis(rows | {"reward": np.where(is_out, np.nan, rows["reward"])})
    means = result["means"]
    return {
        "Pooled mean": np.mean(rows["reward"][~is_out]),
        "The table's": means[:, 0].mean(),
        "Coverage": covers(*means[:, 1:].T, case.truth).mean(),
    }


@on_rows
def rules(case, rows):
    x, means = case.population
    names = [f"x{j + 1}" for j in range(case.covariates)]
    logged = None if case.floor is None else [f"p{k}" for k in range(means.shape[1])]
    result = analysis(rows, probabilities=logged, rule=names)
    arms = np.asarray(result.rule.predict(dict(zip(names, x.T, strict=True))), int)
    worth = means[np.arange(len(x)), arms].mean()
    return {"Worth": worth, "Finds a gain": result["rule_value"][1, 4] > 0}


@on_rows
def the_gain_from_targeting(case, rows):
    batch, site, arm = (rows[name].astype(int) for name in ("batch", "site", "chosen_arm"))
    count = np.zeros((len(case.sizes), *case.table.shape))
    np.add.at(count, (batch, site, arm), 1)
    e, ones = (count / count.sum(axis=2, keepdims=True))[batch, site], np.ones(len(arm))
    trial = Trial(
        batch, arm, rows["reward"], e[range(len(arm)), arm], e, np.empty((len(arm), 0)), ones
    )
    found, means = by_stratum(trial, site, len(case.sites), 95), case.table
    site, (*_, lower, upper) = site[found.rows], found.gain
    learnt = (means[site, found.chosen] - means[site, found.single])[found.chosen >= 0].mean()
    best = means.max(axis=1).mean() - case.truth.max()
    return {
        "Covers the learnt rules' gain": covers(lower, upper, learnt),
        "Covers the best rule's": covers(lower, upper, best),
        "Finds a gain": lower > 0,
    }


def four_arms(x):
    """The best rule is worth .347, and the best single arm .10."""
    own = [0 * x[:, 0], 0.1 + 0.3 * x[:, 0], 0.1 - 0.3 * x[:, 0], 0.3 * (x[:, 1] > 0) - 0.1]
    return 0.5 * x[:, 2:3] + np.column_stack(own)


def no_gain(x):
    return 0.5 * x[:, 2:3] + np.zeros(4)


def fading(effects, size=1000):
    return Case([0.3, 0.3], sizes=(size,) * 10, effects=tuple(effects))


def rising(first, last, batches=10):
    return tuple(np.linspace(first, last, batches))


def at_most(**bounds):
    return {name: (-np.inf, bound) for name, bound in bounds.items()}


def at_least(**bounds):
    return {name: (bound, np.inf) for name, bound in bounds.items()}


A, B, _ = np.indices((2, 2, 2)).reshape(3, -1)
CUBE = {"sizes": (400,) * 10, "rate": 0.02}
LONG = {"sizes": (100,) * 20, "rate": 0.1}
ADDED = Case([0.1] * 4, level=rising(0, 0.2), added_after=1000)
LAUNCH = Case([0.02] * 3, sizes=(3000,) + (100,) * 14, level=(0,) + (0.08,) * 14)
CROSSED = ((0.15, 0.3, 0.15), (0.15, 0.15, 0.3))

LEVEL = at_most(
    **{"At 5%": 6, "At 1%": 1.5, "At 10%": 12, "AIPW": 6, "O'Brien-Fleming": 6, "Pocock": 6}
)
EFFECTS = at_most(**{"Main effects": 6, "Interactions": 6})
COVERS = at_least(Coverage=94)
UNBIASED = {"Bias of the gain": (-2, 2)}
IN_DOUBT = at_most(**{"P(best) above .95": 18})
WINNER = COVERS | at_least(**{"Best arm in the set": 95})
ALWAYS = at_least(**{"Always covered": 94})
NEVER = ALWAYS | at_most(**{"Pair ever rejected": 6, "Joint test ever": 6})
LEARNT = at_least(**{"Covers the learnt rules' gain": 94})
HONEST = LEARNT | at_least(**{"Covers the best rule's": 94})
HALVING = 0.5 ** np.arange(10)
AVERAGE = at_least(**{"BOLS": 91, "Randomization": 91, "estimand(average)": 93})
PERSONAL = {
    column + suffix: bounds
    for suffix in ("", ", with x")
    for column, bounds in (
        at_least(**{"Last arm covered": 92}) | IN_DOUBT | at_most(**{"A contrast rejects": 6})
    ).items()
}
ADJUSTED = at_least(**{"Coverage": 93, "The winner's coverage": 93})
TEN = {"covariates": 10, "sizes": (500,) * 8}
WORTH, NO_GAIN = at_least(**{"Worth": 29, "Finds a gain": 90}), at_most(**{"Finds a gain": 6})

# For each measure, the cases by name, each with its bounds in percent.
PARTS = {
    joint: {
        "equal split, 3 normal arms": (Case([0] * 3, "uniform", "normal"), LEVEL),
        "Thompson, 4 arms at .3": (Case([0.3] * 4), LEVEL),
        "Thompson, 5 arms at .03": (Case([0.03] * 5), LEVEL),
        "Thompson, 4 arms rising from .1 to .4": (Case([0.1] * 4, level=rising(0, 0.3)), LEVEL),
        "Thompson in strata at .1 and .4, 3 arms": (Case([0.1] * 3, sites=(0, 0.3)), LEVEL),
        "Thompson with no floor, 4 arms": (Case([0.3] * 4, rate=0), LEVEL),
        "4 arms at .3, losers dropped": (Case([0.3] * 4, "drop"), LEVEL),
        "Thompson, rising from .1 to .3, a fourth arm added halfway": (ADDED, LEVEL),
        "Thompson, 3 arms, 3,000 at .02 and then 14 x 100 at .10": (LAUNCH, LEVEL),
        "greedy, 5 normal arms, sd rising from 1 to 3": (
            Case([0] * 5, "greedy", "normal", spread=rising(1, 3)), LEVEL),
        "greedy, 20 lognormal arms, eps .2": (
            Case([0] * 20, "greedy", "lognormal", rate=0.2), LEVEL),
        "greedy, 50 lognormal arms, eps .2": (
            Case([0] * 50, "greedy", "lognormal", rate=0.2), LEVEL),
        "power: Thompson, .3 .3 .3 .38": (Case([0.3, 0.3, 0.3, 0.38]), at_least(**{"At 5%": 65})),
        "power: .3 .3 .3 .38, losers dropped": (
            Case([0.3, 0.3, 0.3, 0.38], "drop"), at_least(**{"At 5%": 55})),
        "power: equal split, 32 normal arms, half at .22": (
            Case([0, 0.22] * 16, "uniform", "normal"), at_least(**{"At 5%": 55})),
        "power: greedy, 20 lognormal arms, one at .7": (
            Case([0.7] + [0] * 19, "greedy", "lognormal", rate=0.2), at_least(**{"At 5%": 35})),
    },
    factors: {
        "normal, drift of 1": (Case(0 * A, outcome="normal", level=rising(0, 1), **CUBE), EFFECTS),
        "normal, an interaction alone": (Case(0.3 * (A == B), outcome="normal", **CUBE), EFFECTS),
        "normal, an effect of .12": (
            Case(0.12 * A, outcome="normal", **CUBE),
            EFFECTS | at_least(**{"First factor found": 58})),
        "rate .015": (Case(0.015 + 0 * A, **CUBE), EFFECTS),
        "rates .03 and .06": (Case(0.03 + 0.03 * A, **CUBE), EFFECTS),
        "rates .9 and .95": (Case(0.9 + 0.05 * A, **CUBE), EFFECTS),
        "greedy, 2 x 2, rising from .05 to .4": (
            Case([0.05] * 4, "greedy", level=rising(0, 0.35)), EFFECTS),
        "greedy, lognormal, eps .2, an effect of .4": (
            Case(0.4 * A, "greedy", "lognormal", (400,) * 10, 0.2), EFFECTS),
        "greedy, 32 normal arms with empty cells, an effect of .3": (
            Case([0] * 16 + [0.3] * 16, "greedy", "normal", rate=0.15), EFFECTS),
        "no floor, 10 x 100, rates .2 and .3": (
            Case(0.2 + 0.1 * A, sizes=(100,) * 10, rate=0), EFFECTS),
    },
    arm_table: {
        "Thompson, 2 arms at .3, 10 x 500": (
            Case([0.3] * 2, sizes=(500,) * 10), COVERS | IN_DOUBT | UNBIASED),
        "the same, rising from .2 to .4": (
            Case([0.2] * 2, sizes=(500,) * 10, level=rising(0, 0.2)), COVERS | IN_DOUBT | UNBIASED),
        "the same, rising from .30 to .34": (
            Case([0.3] * 2, sizes=(500,) * 10, level=rising(0, 0.04)),
            COVERS | IN_DOUBT | UNBIASED),
        "Thompson, 5 arms at .05": (Case([0.05] * 5), COVERS | UNBIASED),
        "greedy, 5 arms at .05": (Case([0.05] * 5, "greedy"), COVERS | UNBIASED),
        "Thompson, .1 .15 .2, rising by .3": (
            Case([0.1, 0.15, 0.2], level=rising(0, 0.3)), COVERS | UNBIASED),
        "greedy, 5 lognormal arms": (Case([1.65] * 5, "greedy", "lognormal"), COVERS | UNBIASED),
        "greedy, 4 normal arms, sd rising from 1 to 3": (
            Case([1] * 4, "greedy", "normal", spread=rising(1, 3)), COVERS | UNBIASED),
        "Thompson in 2 strata with different best arms": (
            Case.with_strata(CROSSED), COVERS | UNBIASED),
        "Thompson, rising from .1 to .3, a fourth arm added halfway": (ADDED, COVERS | UNBIASED),
        "Thompson, 3 arms, 3,000 at .02 and then 14 x 100 at .10": (LAUNCH, COVERS | UNBIASED),
        "4 arms at .3, losers dropped": (Case([0.3] * 4, "drop"), COVERS),
        "greedy, 3 arms with 90% zeros, eps .2": (
            Case([1] * 3, "greedy", "zeros", rate=0.2), COVERS | UNBIASED),
        "greedy in 2 strata, each arm starved at .5 and favoured at .97": (
            Case.with_strata(((0.97, 0.5), (0.5, 0.97)), "greedy"), COVERS | UNBIASED),
        "greedy in 40 strata at .1, eps .2, 6 x 800": (
            Case([0.1] * 2, "greedy", sites=(0,) * 40, sizes=(800,) * 6, rate=0.2), COVERS),
    },
    the_winner: {
        "equal split, 3 normal arms": (Case([0] * 3, "uniform", "normal"), WINNER),
        "equal split, 32 normal arms": (Case([0] * 32, "uniform", "normal"), WINNER),
        "Thompson, 6 arms at .04": (Case([0.04] * 6), WINNER),
        "Thompson, 4 arms rising from .1 to .4": (Case([0.1] * 4, level=rising(0, 0.3)), WINNER),
        "greedy, 12 normal arms from 0 to .3, eps .2": (
            Case(rising(0, 0.3, 12), "greedy", "normal", rate=0.2), WINNER),
        "greedy, 5 lognormal arms": (Case([0] * 5, "greedy", "lognormal"), WINNER),
        "Thompson, .1 .1 .12 .3": (
            Case([0.1, 0.1, 0.12, 0.3]), WINNER | at_most(**{"Relative length": 110})),
    },
    subgroups: {
        "Thompson, 2 subgroups, 3 arms at .2": (
            Case.with_strata(((0.2,) * 3,) * 2), at_most(Rejections=6)),
        "Thompson, 3 subgroups at rare rates, an effect of .02": (
            Case.with_strata(((0.02, 0.04), (0.05, 0.07), (0.01, 0.03))), at_most(Rejections=6)),
        "greedy, 4 subgroups, lognormal, an effect of .3, drift": (
            Case.with_strata(((0, 0.3),) * 4, "greedy", "lognormal", level=rising(0, 1, 8)),
            at_most(Rejections=6)),
        "power: Thompson, .2 .27 and .27 .2": (
            Case.with_strata(((0.2, 0.27), (0.27, 0.2))), at_least(Rejections=55)),
    },
    missing: {
        name: (case, at_most(**{"2% missing": 6, "Rising from 2% to 40%": 6}))
        for name, case in (
            ("Thompson, 2 arms", Case([0.3, 0.3])),
            ("greedy, 5 arms", Case([0] * 5, "greedy", "normal")),
        )
    },
    anytime: {
        "Thompson, .3": (Case([0.3] * 2, **LONG), NEVER),
        "Thompson, rising from .2 to .5": (
            Case([0.2] * 2, level=rising(0, 0.3, 20), **LONG), NEVER),
        "Thompson, .02": (Case([0.02] * 2, **LONG), NEVER),
        "Thompson, 5 arms at .1": (Case([0.1] * 5, **LONG), NEVER),
        "Thompson in strata at .1 and .4": (Case([0.1] * 2, sites=(0, 0.3), **LONG), NEVER),
        "greedy, lognormal": (Case([0] * 2, "greedy", "lognormal", **LONG), NEVER),
        "greedy, normal, sd rising from 1 to 3": (
            Case([0] * 2, "greedy", "normal", spread=rising(1, 3, 20), **LONG), NEVER),
        "power: Thompson, .30 against .38": (
            Case([0.3, 0.38], **LONG), ALWAYS | at_least(**{"Pair ever rejected": 30})),
        "power: Thompson, .02 against .06": (Case([0.02, 0.06], **LONG), ALWAYS),
    },
    over_time: {
        ".15, halving each batch": (fading(0.15 * HALVING), AVERAGE),
        ".10, halving": (fading(0.1 * HALVING), AVERAGE),
        ".06, halving": (fading(0.06 * HALVING), AVERAGE),
        "from .08 to -.08, batches of 500": (fading(rising(0.08, -0.08), 500), AVERAGE),
        ".03 throughout": (fading([0.03] * 10), AVERAGE | at_most(**{"Change found": 6})),
    },
    over_people: {
        "an effect of x, floor .01": (Personal(lambda x: x * [0, 1]), PERSONAL),
        "the same, floor .001": (Personal(lambda x: x * [0, 1], floor=0.001), PERSONAL),
        "four arms with slopes from -1 to 1": (Personal(lambda x: x * rising(-1, 1, 4)), PERSONAL),
        "slopes of -3 and 3, floor .05": (Personal(lambda x: x * [-3, 3], floor=0.05), PERSONAL),
        "0/1, an effect of .15 tanh(2x)": (
            Personal(lambda x: 0.2 + np.tanh(2 * x) * [0, 0.15], outcome="binary"), PERSONAL),
        "an effect of sign(x), drift of 2": (
            Personal(lambda x: np.sign(x) * [0, 1], drift=2), PERSONAL),
    },
    with_covariates: {
        "Thompson, 4 normal arms, R² of .5": (
            Case([0] * 4, outcome="normal", covariate=lambda x, arm: x), ADJUSTED),
        "equal split, 3 normal arms with slopes of 0, 1 and 2": (
            Case([0] * 3, "uniform", "normal", covariate=lambda x, arm: x * arm), ADJUSTED),
        "greedy, 4 arms at .1, from 0 to .4 by x, eps .2": (
            Case([0.1] * 4, "greedy", rate=0.2, covariate=lambda x, arm: 0.4 * (x > 0.6745) - 0.1),
            ADJUSTED),
    },
    late_outcomes: {
        "Thompson, 2 arms at .2, 4 x 1,000": (Case([0.2] * 2, sizes=(1000,) * 4), COVERS),
        "Thompson, 3 arms at .2, 10 x 200": (Case([0.2] * 3), COVERS),
    },
    rules: {
        "four arms, adaptive": (Personal(four_arms, floor=0.05, **TEN), WORTH),
        "four arms, equal split": (Personal(four_arms, floor=None, **TEN), WORTH),
        "four arms, one batch": (Personal(four_arms, 10, (4000,), None), WORTH),
        "no gain, adaptive, drift of 1": (Personal(no_gain, floor=0.05, drift=1, **TEN), NO_GAIN),
        "no gain, one batch of 400, lognormal": (
            Personal(no_gain, 3, (400,), None, "lognormal"), NO_GAIN),
        "no gain, adaptive, rate .05": (
            Personal(lambda x: 0.05 + 0 * no_gain(x), 3, outcome="binary"), NO_GAIN),
    },
    the_gain_from_targeting: {
        ".15 .30 .15 and .15 .15 .30": (
            Case.with_strata(CROSSED), HONEST | at_least(**{"Finds a gain": 75})),
        ".20 .24 .20 and .20 .20 .24": (
            Case.with_strata(((0.2, 0.24, 0.2), (0.2, 0.2, 0.24))), LEARNT),
        "no gain: 2 strata, 3 arms at .2": (Case.with_strata(((0.2,) * 3,) * 2), HONEST),
        "no gain: 4 strata of .20 .22 .25, with drift": (
            Case.with_strata(((0.2, 0.22, 0.25),) * 4, level=rising(0, 0.2, 8)), HONEST),
        "no gain: greedy, 4 strata, 3 lognormal arms": (
            Case.with_strata(((0,) * 3,) * 4, "greedy", "lognormal", rate=0.2), HONEST),
    },
}  # fmt: skip


def figures(measure, name, replications, errors=2):
    """By column, the figure in percent and whether it is within so many errors of its bounds."""
    case, bounds = PARTS[measure][name]
    if hasattr(measure, "reads_rows"):
        rng = np.random.default_rng(1)
        slices = [measure(case, case.run(rng)) for _ in range(replications)]
    else:
        slices = [
            measure(case, case.history(min(250, replications - first), seed=first))
            for first in range(0, replications, 250)
        ]
    assert set(bounds) <= set(slices[0])
    found = {}
    for column in slices[0]:
        values = 100 * np.hstack([part[column] for part in slices])
        mean, room = np.nanmean(values), errors * np.nanstd(values) / np.sqrt(replications)
        low, high = bounds.get(column, (-np.inf, np.inf))
        found[column] = mean, low - room <= mean <= high + room
    return found


def main(replications=2000, *parts):
    missed = 0
    for measure, cases in PARTS.items():
        if parts and measure.__name__ not in parts:
            continue
        for number, name in enumerate(cases):
            found = figures(measure, name, int(replications))
            if number == 0:
                print(f"\n{measure.__name__}\n\n| Design | {' | '.join(found)} |")
                print("|---|" + "--:|" * len(found))
            cells = [f"{x:.1f}" if holds else f"{x:.1f} MISSED" for x, holds in found.values()]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
            missed += sum(not holds for _, holds in found.values())
    return missed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) > 0)
