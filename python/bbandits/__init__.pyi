# Written by tests/project/stub.py from the declarations of the options. Do not edit it.

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Literal, TypeAlias, TypeVar

from bbandits.choices.model import Model
from bbandits.commands.next.result import NextBatch
from bbandits.commands.update.result import LiveResult
from bbandits.model.distributions import Distribution
from bbandits.model.scenario import OwnScenario
from bbandits.policies.base import UsersPolicy
from bbandits.races.command.result import RaceResult
from bbandits.result import Result
from concurrent.futures import Executor
from pathlib import Path
from bbandits.errors import InputError as InputError

_T = TypeVar("_T")
Text: TypeAlias = str | float | PathLike[str]  # a name, a code or a path
Many: TypeAlias = _T | str | Iterable[_T | str]  # one, several, or text such as "1/5"

__version__: str
__all__ = ['InputError', 'analyze', 'fit', 'initialize', 'plan', 'power', 'race', 'sim', 'update']
COMMANDS: tuple[str, ...]

def sim(
    means: Many[Many[float]] | None = None,
    *,
    greedy: bool = False,
    epsilon: bool = False,
    thompson: bool = False,
    sae: bool = False,
    policy: str | UsersPolicy | None = None,
    eps: float | None = 0.1,
    targeted: bool = False,
    decay: float | None = 1.0,
    exploration_phase: int | None = 0,
    mix: float | None = 0.0,
    control: float | None = 0.0,
    prior: Many[float] | None = None,
    clipping: float | None = 0.05,
    temperature: float | None = 0.1,
    bonus: float | None = 1.4142135623730951,
    assignment: str | None = 'balanced',
    minimize: bool = False,
    delay: int | None = 0,
    efficacy: str | None = None,
    superiority: float | None = None,
    inferiority: float | None = None,
    equivalence: Many[float] | None = None,
    futility: Many[float] | None = None,
    reference_arm: int | None = 0,
    arm: int | None = 1,
    test_value: float | None = 0.0,
    variance: str | None = 'guarded',
    level: float | None = 95.0,
    batch: int | None = 25,
    size: int | None = 100,
    sizes: Many[int] | None = None,
    strata: Many[float] | None = None,
    clusters: Many[float] | None = None,
    distribution: str | Distribution | None = None,
    standard_deviations: Many[float] | None = ...,
    drift: float | None = 0.0,
    attrition: float | None = 0.0,
    r2: float | None = 0.0,
    slopes: Many[Many[float]] | None = ...,
    takeup: Many[float] | None = ...,
    learn_from: Many[float] | None = ...,
    correlation: float | None = 0.0,
    factors: Many[int] | None = None,
    scenario: OwnScenario | None = None,
    probabilities: bool = False,
    plot_thompson: bool = False,
    stacked: bool = False,
    plot_batches: Many[int] | None = None,
    monte_carlo: bool = False,
    n: int | None = 1000,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    nograph: bool = False,
    plan: Text | None = None,
) -> Result:
    """Simulate a batched bandit experiment, or a Monte Carlo study of OLS against batched OLS.

    Parameters
    ----------
    means : list of list of float, optional
        Each arm's true mean. With strata, give a row for each, and part the rows by a
        backslash.
    greedy : bool, optional
        Epsilon-greedy.
    epsilon : bool, optional
        The same as greedy.
    thompson : bool, optional
        Thompson sampling.
    sae : bool, optional
        Successive elimination.
    policy : str or UsersPolicy, optional
        One of greedy, thompson, exploration, linear, sae, softmax, ucb, uniform.
    eps : float, default 0.1
        The share of a batch that explores. It applies only with the policy greedy.
    targeted : bool, optional
        Give each stratum its own probabilities, pooling strata as far as they agree. It
        applies only with the policies greedy, thompson, exploration, linear, softmax, ucb.
    decay : float, default 1
        Batch t, counted from 0, uses epsilon or the floor times decay^t. It applies only
        with the policies greedy, thompson, exploration, linear, softmax, ucb.
    exploration_phase : int, default 0
        The number of first batches that are split evenly. It applies only with the policies
        greedy, thompson, exploration, linear, softmax, ucb.
    mix : float, default 0
        The share that is spread evenly; the policy divides the rest. It applies only with
        the policies greedy, thompson, exploration, linear, softmax, ucb.
    control : float, default 0
        A fixed share of every batch for the first arm; 0 gives it none.
    prior : list of float, optional
        Two Beta parameters for 0/1 outcomes; otherwise a mean and a standard deviation. It
        applies only with the policies thompson, exploration.
    clipping : float, default 0.05
        The floor on every arm's share. It applies only with the policies thompson,
        exploration, linear, softmax, ucb.
    temperature : float, default 0.1
        Softmax's temperature, in the outcome's unit. It applies only with the policy
        softmax.
    bonus : float, default 1.414
        The weight of UCB's bonus, in the outcome's unit. It applies only with the policy
        ucb.
    assignment : str, default balanced
        balanced fixes each batch's counts; independent draws each unit's arm.
    minimize : bool, optional
        A lower outcome is better.
    delay : int, default 0
        The batches that pass before the policy learns an outcome.
    efficacy : str, optional
        Stop when an arm's difference from the reference crosses this group-sequential
        boundary: obfleming, pocock or none.
    superiority : float, optional
        Stop when an arm's probability of being best is above this.
    inferiority : float, optional
        Drop an arm when its probability of being best is below this.
    equivalence : list of float, optional
        A margin and a probability: stop when the active arms lie within the margin of each
        other with that probability.
    futility : list of float, optional
        A margin and a probability: drop an arm when its gain over the reference is below
        the margin with that probability.
    reference_arm : int, default 0
        The arm that others are compared with, from 0. It applies only with monte_carlo,
        efficacy(), futility() or takeup().
    arm : int, default 1
        The arm that is tested, from 0. It applies only with monte_carlo.
    test_value : float, default 0
        The difference of means under the null. It applies only with monte_carlo or
        efficacy().
    variance : str, default guarded
        guarded holds its level; published reproduces the SSC package. It applies only with
        monte_carlo.
    level : float, default 95
        Confidence level, in percent. It applies only with monte_carlo or efficacy().
    batch : int, default 25
        The number of batches. It applies only with equal batches, without sizes().
    size : int, default 100
        The units in each batch, or with clusters() the clusters. It applies only with equal
        batches, without sizes().
    sizes : list of int, optional
        Each batch's size, in place of batch() and size().
    strata : list of float, optional
        The strata's shares of the units; by default they are equal.
    clusters : list of float, optional
        The size of the clusters that are assigned whole, and the correlation within one.
    distribution : str or Distribution, optional
        normal, bernoulli, lognormal or poisson; bernoulli by default with Thompson
        sampling.
    standard_deviations : list of float, default 1
        The outcome's standard deviation: one for each arm, or one for all. It applies only
        with distribution(normal) or distribution(lognormal).
    drift : float, default 0
        Added to every mean by the last batch, linearly.
    attrition : float, default 0
        The share of outcomes that are never observed.
    r2 : float, default 0
        Covariates explain this share of the outcome's variance, and the analysis adjusts
        for them.
    slopes : list of list of float, optional
        A row for each standard normal covariate, with each arm's slope; a backslash parts
        the rows.
    takeup : list of float, optional
        The share of each arm that takes it up, or one for all; the means are under full
        take-up.
    learn_from : list of float, optional
        Each arm's rate of an early 0/1 outcome, from which the policy learns.
    correlation : float, default 0
        The correlation of the latent normals behind the early and the tested outcome. It
        applies only with learn_from().
    factors : list of int, optional
        The arms combine factors with so many levels each, the last changing fastest. One
        more arm, the first, may be a control. It applies only with policy(linear).
    scenario : OwnScenario, optional
        An object of your own that draws each batch's outcomes.
    probabilities : bool, optional
        Add each unit's probabilities to the data. It applies only with a single run,
        without monte_carlo.
    plot_thompson : bool, optional
        Plot each arm's Beta posterior before a batch. It applies only with a single run of
        0/1 outcomes.
    stacked : bool, optional
        Plot the posteriors with a row for each arm. It applies only with a single run of
        0/1 outcomes.
    plot_batches : list of int, optional
        The batches before which the posteriors are plotted; the number of batches gives the
        last. It applies only with plot_thompson or stacked.
    monte_carlo : bool, optional
        Repeat the experiment, and test each replication.
    n : int, default 1000
        The number of replications. It applies only with monte_carlo.
    seed : int, optional
        Makes the results reproducible.
    threads : int, optional
        The number of cores to use; by default all. It never changes a result. It applies
        only with monte_carlo.
    executor : Executor, optional
        Runs the blocks of replications in place of the cores here. It applies only with
        monte_carlo.
    nograph : bool, optional
        Draw no graphs.
    plan : str, optional
        A study file, which stands for the options that it holds.

    Returns
    -------
    Result
        Print it for the report. Its attributes hold the results as labelled pandas tables.
    """

def analyze(
    data: Any,
    reward: Text | None = 'reward',
    arm: Text | None = 'chosen_arm',
    batch: Text | None = 'batch',
    *,
    greedy: bool = False,
    epsilon: bool = False,
    thompson: bool = False,
    sae: bool = False,
    policy: str | UsersPolicy | None = None,
    eps: float | None = 0.1,
    targeted: bool = False,
    decay: float | None = 1.0,
    exploration_phase: int | None = 0,
    mix: float | None = 0.0,
    control: float | None = 0.0,
    prior: Many[float] | None = None,
    clipping: float | None = 0.05,
    temperature: float | None = 0.1,
    bonus: float | None = 1.4142135623730951,
    assignment: str | None = 'balanced',
    minimize: bool = False,
    delay: int | None = 0,
    efficacy: str | None = None,
    superiority: float | None = None,
    inferiority: float | None = None,
    equivalence: Many[float] | None = None,
    futility: Many[float] | None = None,
    missing: Many[Text] | None = ...,
    success: str | None = None,
    id: Text | None = None,
    pairwise: bool = False,
    contrast: Many[Many[float]] | None = None,
    factors: Many[Text] | None = None,
    interactions: bool = False,
    over: Text | None = None,
    method: str | None = None,
    test_value: float | None = 0.0,
    level: float | None = 95.0,
    mcompare: str | None = None,
    variance: str | None = 'guarded',
    batch_weights: str | None = None,
    anytime: bool = False,
    stationary: bool = False,
    rerandomize: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    aipw: bool = False,
    covariates: Many[Text] | None = None,
    model: Any | None = None,
    other_outcomes: Many[Text] | None = ...,
    index: bool = False,
    reverse: Many[Text] | None = ...,
    cluster_weights: str | None = None,
    takeup: Text | None = None,
    bounds: bool = False,
    balance: Many[Text] | None = None,
    estimand: str | None = None,
    rule: Many[Text] | None = None,
    depth: int | None = 2,
    generate: Text | None = None,
    evaluate: Text | None = None,
    detail: bool = False,
    plot_thompson: bool = False,
    stacked: bool = False,
    plot_batches: Many[int] | None = None,
    no_plot: bool = False,
    nograph: bool = False,
    log: Text | None = None,
    learn_from: Text | None = None,
    looks: int | None = None,
    distribution: str | None = None,
    maximize: bool = False,
    sheet: Text | None = None,
    fweight: Text | None = None,
    trials: Text | None = None,
    cluster: Text | None = None,
    strata: Many[Text] | None = None,
    probabilities: Many[Text] | None = None,
    reference_arm: int | None = None,
    base: Text | None = None,
    final: bool = False,
    plan: Text | None = None,
    without: Many[Text] | None = ...,
    report: Text | None = None,
    replace: bool = False,
) -> Result:
    """Compare the arms of a batched bandit experiment, with tests that hold their level.

    Parameters
    ----------
    data : object or Path
        A .dta, .csv, .xlsx or .parquet file.
    reward : str, default reward
        The column of outcomes.
    arm : str, default chosen_arm
        The column of arms: numbers, labelled numbers or text.
    batch : str, default batch
        The column of batches: numbers, dates or text; none for one batch.
    greedy : bool, optional
        Epsilon-greedy.
    epsilon : bool, optional
        The same as greedy.
    thompson : bool, optional
        Thompson sampling.
    sae : bool, optional
        Successive elimination.
    policy : str or UsersPolicy, optional
        One of greedy, thompson, exploration, linear, sae, softmax, ucb, uniform.
    eps : float, default 0.1
        The share of a batch that explores. It applies only with the policy greedy.
    targeted : bool, optional
        Give each stratum its own probabilities, pooling strata as far as they agree. It
        applies only with the policies greedy, thompson, exploration, linear, softmax, ucb.
    decay : float, default 1
        Batch t, counted from 0, uses epsilon or the floor times decay^t. It applies only
        with the policies greedy, thompson, exploration, linear, softmax, ucb.
    exploration_phase : int, default 0
        The number of first batches that are split evenly. It applies only with the policies
        greedy, thompson, exploration, linear, softmax, ucb.
    mix : float, default 0
        The share that is spread evenly; the policy divides the rest. It applies only with
        the policies greedy, thompson, exploration, linear, softmax, ucb.
    control : float, default 0
        A fixed share of every batch for the first arm; 0 gives it none.
    prior : list of float, optional
        Two Beta parameters for 0/1 outcomes; otherwise a mean and a standard deviation.
    clipping : float, default 0.05
        The floor on every arm's share. It applies only with the policies thompson,
        exploration, linear, softmax, ucb.
    temperature : float, default 0.1
        Softmax's temperature, in the outcome's unit. It applies only with the policy
        softmax.
    bonus : float, default 1.414
        The weight of UCB's bonus, in the outcome's unit. It applies only with the policy
        ucb.
    assignment : str, default balanced
        balanced fixes each batch's counts; independent draws each unit's arm.
    minimize : bool, optional
        A lower outcome is better.
    delay : int, default 0
        The batches that pass before the policy learns an outcome.
    efficacy : str, optional
        Stop when an arm's difference from the reference crosses this group-sequential
        boundary: obfleming, pocock or none.
    superiority : float, optional
        Stop when an arm's probability of being best is above this.
    inferiority : float, optional
        Drop an arm when its probability of being best is below this.
    equivalence : list of float, optional
        A margin and a probability: stop when the active arms lie within the margin of each
        other with that probability.
    futility : list of float, optional
        A margin and a probability: drop an arm when its gain over the reference is below
        the margin with that probability.
    missing : list of str, optional
        Codes or words that mean that the outcome is unknown; none says that all others are
        real.
    success : str, optional
        The value of a two-valued outcome that counts as 1; the other is 0.
    id : str, optional
        Identifies a unit, whose rows are joined; by default ResponseId, unless this is
        none.
    pairwise : bool, optional
        Compare all pairs of arms.
    contrast : list of list of float, optional
        Weights on the arms' means that sum to 0; a backslash starts another contrast.
    factors : list of str, optional
        The columns of the factors that the arms combine.
    interactions : bool, optional
        Add the factors' two-way interactions. It applies only with factors.
    over : str, optional
        The column of subgroups, in each of which the contrasts are reported.
    method : str, optional
        randomization, bols, aipw or ols; by default the most powerful that holds for the
        data.
    test_value : float, default 0
        The difference of means under the null.
    level : float, default 95
        Confidence level, in percent.
    mcompare : str, optional
        holm, bonferroni or none; by default holm, or a step-down over several outcomes.
    variance : str, default guarded
        guarded holds its level; published reproduces the SSC package.
    batch_weights : str, optional
        How BOLS counts the batches: by their size, which is the default, or equal, which is
        the default under variance(published) and where the results set the sizes.
    anytime : bool, optional
        Report p-values and intervals that hold however often you look.
    stationary : bool, optional
        Assume that outcomes do not drift, which gives the randomization test more power. It
        applies only with the randomization test.
    rerandomize : int, optional
        The randomization test's draws.
    seed : int, optional
        The seed of the draws; without rerandomize it is 1 by default.
    threads : int, optional
        The number of cores to use; by default all. It never changes a result.
    executor : Executor, optional
        Runs the blocks of replications in place of the cores here.
    aipw : bool, optional
        Add, for comparison, the AIPW that assumes no drift.
    covariates : list of str, optional
        Columns, known before assignment, for which every method adjusts; i.x makes
        categories of x.
    model : object, optional
        A scikit-learn regressor in place of ridge regression. It applies only with
        covariates().
    other_outcomes : list of str, optional
        Further outcomes; the adjusted p-values hold over all of them.
    index : bool, optional
        Add the mean of the standardized outcomes. It applies only with other_outcomes.
    reverse : list of str, optional
        The outcomes of the index of which less is better. It applies only with index.
    cluster_weights : str, optional
        equal estimates the effect on the average cluster, and size that on the average
        person.
    takeup : str, optional
        The column that is 1 for those who took a treatment up; adds its effects.
    bounds : bool, optional
        Add Lee's bounds for missing outcomes, even where attrition does not differ.
    balance : list of str, optional
        Columns, known before assignment, for a table of balance.
    estimand : str, optional
        constant, or the average effect over all units; by default the average where a test
        finds that the effect changes over time. It applies only with the methods
        randomization, bols and aipw.
    rule : list of str, optional
        Learn from these columns who should get which arm, and value that rule.
    depth : int, default 2
        The most questions that the rule asks of a unit. It applies only with rule.
    generate : str, optional
        A new column for the arm that the rule gives each row. It applies only with rule.
    evaluate : str, optional
        The column that holds each row's arm by a rule that was made elsewhere, which is
        valued. It applies only with no rule().
    detail : bool, optional
        Print the full report.
    plot_thompson : bool, optional
        Plot each arm's Beta posterior before a batch.
    stacked : bool, optional
        Plot the posteriors with a row for each arm.
    plot_batches : list of int, optional
        The batches before which posteriors are plotted, by position from 0. It applies only
        with plot_thompson or stacked.
    no_plot : bool, optional
        Leave out the default graphs.
    nograph : bool, optional
        Draw no graphs.
    log : str or Path, optional
        The log that bbandits_next kept, which holds the design.
    learn_from : str, optional
        The outcome from which the stated policy learnt, if that is not the first. It
        applies only with a stated policy.
    looks : int, optional
        The number of batches that were planned, each followed by a look. It applies only
        with a stopping rule.
    distribution : str, optional
        The outcomes that the posterior assumed; bernoulli by default if the reward has two
        values. It applies only with the policies thompson, exploration, or a stopping rule.
    maximize : bool, optional
        A higher outcome is better, although the live experiment minimized.
    sheet : str, optional
        The workbook's sheet; by default the first that holds the columns.
    fweight : str, optional
        The column that says how many units each row stands for.
    trials : str, optional
        The column of trials, of which the reward counts the successes.
    cluster : str, optional
        The column of clusters: groups that were assigned whole, or people assigned again
        and again.
    strata : list of str, optional
        The columns of groups that were assigned separately in each batch.
    probabilities : list of str, optional
        A column with each arm's probability, or one with that of the arm received.
    reference_arm : int, optional
        The reference by its position among the sorted arms, from 0.
    base : str, optional
        The reference by its code or label.
    final : bool, optional
        The experiment has ended early, for reasons that are unrelated to its results.
    plan : str, optional
        A study file, which stands for the options that it holds.
    without : list of str, optional
        Options of the plan to leave out, as a deviation. It applies only with plan.
    report : str, optional
        Write the analysis as an HTML page, with its methods and figures.
    replace : bool, optional
        Overwrite files that exist.

    Returns
    -------
    Result
        Print it for the report. Its attributes hold the results as labelled pandas tables.
    """

def power(
    means: Many[Many[float]] | None = None,
    *,
    greedy: bool = False,
    epsilon: bool = False,
    thompson: bool = False,
    sae: bool = False,
    policy: Many[str | UsersPolicy] | None = None,
    eps: Many[float] | None = 0.1,
    targeted: bool = False,
    decay: Many[float] | None = 1.0,
    exploration_phase: Many[int] | None = 0,
    mix: Many[float] | None = 0.0,
    control: Many[float] | None = 0.0,
    prior: Many[float] | None = None,
    clipping: Many[float] | None = 0.05,
    temperature: Many[float] | None = 0.1,
    bonus: Many[float] | None = 1.4142135623730951,
    assignment: str | None = 'balanced',
    minimize: bool = False,
    delay: Many[int] | None = 0,
    efficacy: Many[str] | None = None,
    superiority: Many[float] | None = None,
    inferiority: Many[float] | None = None,
    equivalence: Many[float] | None = None,
    futility: Many[float] | None = None,
    reference_arm: int | None = 0,
    arm: int | None = 1,
    test_value: float | None = 0.0,
    variance: str | None = 'guarded',
    level: float | None = 95.0,
    batch: Many[int] | None = 25,
    size: Many[int] | None = 100,
    sizes: Many[int] | None = None,
    strata: Many[float] | None = None,
    clusters: Many[float] | None = None,
    distribution: str | Distribution | None = None,
    standard_deviations: Many[float] | None = ...,
    drift: Many[float] | None = 0.0,
    attrition: Many[float] | None = 0.0,
    r2: Many[float] | None = 0.0,
    slopes: Many[Many[float]] | None = ...,
    takeup: Many[float] | None = ...,
    learn_from: Many[float] | None = ...,
    correlation: float | None = 0.0,
    factors: Many[int] | None = None,
    scenario: OwnScenario | None = None,
    missing: Many[Text] | None = ...,
    success: str | None = None,
    id: Text | None = None,
    pilot: Many[Text] | None = None,
    covariates: Many[Text] | None = ...,
    data: Any | None = None,
    sheet: Text | None = None,
    method: str | None = 'bols',
    stationary: bool = False,
    mcompare: str | None = 'holm',
    power: float | None = None,
    mde: bool = False,
    target: str | None = 'arm',
    calibrate: bool = False,
    optimize: str | None = None,
    n: int | None = 10000,
    graph: bool = False,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    plan: Text | None = None,
) -> Result:
    """Compare designs with the equal split: what each gains in outcomes and costs in power.

    Parameters
    ----------
    means : list of list of float, optional
        Each arm's true mean. With strata, give a row for each, and part the rows by a
        backslash.
    greedy : bool, optional
        Epsilon-greedy.
    epsilon : bool, optional
        The same as greedy.
    thompson : bool, optional
        Thompson sampling.
    sae : bool, optional
        Successive elimination.
    policy : str or UsersPolicy, optional
        One of greedy, thompson, exploration, linear, sae, softmax, ucb, uniform. Takes a
        list.
    eps : float, default 0.1
        The share of a batch that explores. Takes a list. It applies only with the policy
        greedy.
    targeted : bool, optional
        Give each stratum its own probabilities, pooling strata as far as they agree. It
        applies only with the policies greedy, thompson, exploration, linear, softmax, ucb.
    decay : float, default 1
        Batch t, counted from 0, uses epsilon or the floor times decay^t. Takes a list. It
        applies only with the policies greedy, thompson, exploration, linear, softmax, ucb.
    exploration_phase : int, default 0
        The number of first batches that are split evenly. Takes a list. It applies only
        with the policies greedy, thompson, exploration, linear, softmax, ucb.
    mix : float, default 0
        The share that is spread evenly; the policy divides the rest. Takes a list. It
        applies only with the policies greedy, thompson, exploration, linear, softmax, ucb.
    control : float, default 0
        A fixed share of every batch for the first arm; 0 gives it none. Takes a list.
    prior : list of float, optional
        Two Beta parameters for 0/1 outcomes; otherwise a mean and a standard deviation. It
        applies only with the policies thompson, exploration.
    clipping : float, default 0.05
        The floor on every arm's share. Takes a list. It applies only with the policies
        thompson, exploration, linear, softmax, ucb.
    temperature : float, default 0.1
        Softmax's temperature, in the outcome's unit. Takes a list. It applies only with the
        policy softmax.
    bonus : float, default 1.414
        The weight of UCB's bonus, in the outcome's unit. Takes a list. It applies only with
        the policy ucb.
    assignment : str, default balanced
        balanced fixes each batch's counts; independent draws each unit's arm.
    minimize : bool, optional
        A lower outcome is better.
    delay : int, default 0
        The batches that pass before the policy learns an outcome. Takes a list.
    efficacy : str, optional
        Stop when an arm's difference from the reference crosses this group-sequential
        boundary: obfleming, pocock or none. Takes a list.
    superiority : float, optional
        Stop when an arm's probability of being best is above this. Takes a list.
    inferiority : float, optional
        Drop an arm when its probability of being best is below this. Takes a list.
    equivalence : list of float, optional
        A margin and a probability: stop when the active arms lie within the margin of each
        other with that probability.
    futility : list of float, optional
        A margin and a probability: drop an arm when its gain over the reference is below
        the margin with that probability.
    reference_arm : int, default 0
        The arm that others are compared with, from 0.
    arm : int, default 1
        The arm that is tested, from 0.
    test_value : float, default 0
        The difference of means under the null.
    variance : str, default guarded
        guarded holds its level; published reproduces the SSC package. It applies only with
        method(bols).
    level : float, default 95
        Confidence level, in percent.
    batch : int, default 25
        The number of batches. Takes a list. It applies only with equal batches, without
        sizes().
    size : int, default 100
        The units in each batch, or with clusters() the clusters. Takes a list. It applies
        only with equal batches, without sizes().
    sizes : list of int, optional
        Each batch's size, in place of batch() and size().
    strata : list of float, optional
        The strata's shares of the units; by default they are equal.
    clusters : list of float, optional
        The size of the clusters that are assigned whole, and the correlation within one.
    distribution : str or Distribution, optional
        normal, bernoulli, lognormal or poisson; bernoulli by default with Thompson
        sampling. It applies only with no pilot().
    standard_deviations : list of float, default 1
        The outcome's standard deviation: one for each arm, or one for all. It applies only
        with distribution(normal) or distribution(lognormal).
    drift : float, default 0
        Added to every mean by the last batch, linearly. Takes a list.
    attrition : float, default 0
        The share of outcomes that are never observed. Takes a list.
    r2 : float, default 0
        Covariates explain this share of the outcome's variance, and the analysis adjusts
        for them. Takes a list.
    slopes : list of list of float, optional
        A row for each standard normal covariate, with each arm's slope; a backslash parts
        the rows.
    takeup : list of float, optional
        The share of each arm that takes it up, or one for all; the means are under full
        take-up.
    learn_from : list of float, optional
        Each arm's rate of an early 0/1 outcome, from which the policy learns.
    correlation : float, default 0
        The correlation of the latent normals behind the early and the tested outcome. It
        applies only with learn_from().
    factors : list of int, optional
        The arms combine factors with so many levels each, the last changing fastest. One
        more arm, the first, may be a control. It applies only with method(bols) or
        method(aipw).
    scenario : OwnScenario, optional
        An object of your own that draws each batch's outcomes.
    missing : list of str, optional
        Codes or words that mean that the outcome is unknown; none says that all others are
        real. It applies only with pilot().
    success : str, optional
        The value of a two-valued outcome that counts as 1; the other is 0. It applies only
        with pilot().
    id : str, optional
        Identifies a unit, whose rows are joined; by default ResponseId, unless this is
        none. It applies only with pilot().
    pilot : list of str, optional
        An outcome to draw from, and the column of the arms if the pilot had several.
    covariates : list of str, optional
        The pilot's covariates, which are drawn with the outcome and adjusted for. It
        applies only with pilot(), and with neither r2() nor slopes().
    data : object or Path, optional
        A .dta, .csv, .xlsx or .parquet file. It applies only with pilot().
    sheet : str, optional
        The workbook's sheet; by default the first that holds the columns. It applies only
        with pilot().
    method : str, default bols
        The test whose power is found: bols, aipw or randomization.
    stationary : bool, optional
        Assume that outcomes do not drift, which gives the randomization test more power. It
        applies only with method(randomization).
    mcompare : str, default holm
        The adjustment for multiple tests: holm, bonferroni or none.
    power : float, optional
        Solve for the batch size that has this power; with mde or optimize(), it is 0.8 by
        default. It applies only with mde or optimize(), or without size().
    mde : bool, optional
        Solve for the smallest detectable difference. It applies only with no optimize().
    target : str, default arm
        The power that is solved for: arm, adjusted, any, joint, best or superiority.
    calibrate : bool, optional
        Find the superiority() at which equal arms get a winner no more often than the level
        allows. It applies only with no superiority(), and with no optimize().
    optimize : str, optional
        Search for the design that reaches the power with the fewest units, or the least
        regret. It applies only with method(bols) or method(aipw).
    n : int, default 10000
        The number of replications.
    graph : bool, optional
        Plot the power, and any boundaries, stopping batches and searched designs.
    seed : int, optional
        Makes the results reproducible.
    threads : int, optional
        The number of cores to use; by default all. It never changes a result.
    executor : Executor, optional
        Runs the blocks of replications in place of the cores here.
    plan : str, optional
        A study file, which stands for the options that it holds.

    Returns
    -------
    Result
        Print it for the report. Its attributes hold the results as labelled pandas tables.
    """

def plan(
    means: Many[Many[float]] | None = None,
    *,
    title: Text | None = None,
    outcome: Text | None = None,
    labels: Many[Any] | None = None,
    id: Text | None = None,
    missing: Many[Text] | None = ...,
    success: str | None = None,
    policy: Many[str | UsersPolicy] | None = None,
    eps: Many[float] | None = 0.1,
    targeted: bool = False,
    decay: Many[float] | None = 1.0,
    exploration_phase: Many[int] | None = 0,
    mix: Many[float] | None = 0.0,
    control: Many[float] | None = 0.0,
    prior: Many[float] | None = None,
    clipping: Many[float] | None = 0.05,
    temperature: Many[float] | None = 0.1,
    bonus: Many[float] | None = 1.4142135623730951,
    assignment: str | None = 'balanced',
    minimize: bool = False,
    delay: Many[int] | None = 0,
    efficacy: Many[str] | None = None,
    superiority: Many[float] | None = None,
    inferiority: Many[float] | None = None,
    equivalence: Many[float] | None = None,
    futility: Many[float] | None = None,
    batch: Many[int] | None = 25,
    size: Many[int] | None = 100,
    sizes: Many[int] | None = None,
    factors: Many[Any] | None = None,
    strata: Many[Any] | None = None,
    cluster: Text | None = None,
    moderators: Many[Any] | None = None,
    arm: int | None = 1,
    clusters: Many[float] | None = None,
    distribution: str | Distribution | None = None,
    standard_deviations: Many[float] | None = ...,
    drift: Many[float] | None = 0.0,
    attrition: Many[float] | None = 0.0,
    r2: Many[float] | None = 0.0,
    slopes: Many[Many[float]] | None = ...,
    takeup: Many[Any] | None = None,
    learn_from: Many[Any] | None = None,
    correlation: float | None = 0.0,
    target: str | None = 'arm',
    n: int | None = 10000,
    seed: int | None = None,
    pairwise: bool = False,
    contrast: Many[Many[float]] | None = None,
    interactions: bool = False,
    over: Text | None = None,
    method: str | None = None,
    test_value: float | None = 0.0,
    level: float | None = 95.0,
    mcompare: str | None = 'holm',
    variance: str | None = 'guarded',
    batch_weights: str | None = None,
    anytime: bool = False,
    stationary: bool = False,
    rerandomize: int | None = None,
    aipw: bool = False,
    covariates: Many[Text] | None = ...,
    other_outcomes: Many[Text] | None = ...,
    index: bool = False,
    reverse: Many[Text] | None = ...,
    cluster_weights: str | None = None,
    bounds: bool = False,
    balance: Many[Text] | None = None,
    estimand: str | None = None,
    rule: Many[Text] | None = None,
    depth: int | None = 2,
    evaluate: Text | None = None,
    reference_arm: int | None = 0,
    greedy: bool = False,
    epsilon: bool = False,
    thompson: bool = False,
    sae: bool = False,
    pilot: Many[Text] | None = None,
    data: Any | None = None,
    sheet: Text | None = None,
    power: float | None = None,
    mde: bool = False,
    calibrate: bool = False,
    optimize: str | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    base: Text | None = None,
    plan: Text | None = None,
    saving: Text | None = None,
    report: Text | None = None,
    replace: bool = False,
) -> Result:
    """Write one design and its analysis as a study file and as a pre-analysis plan.

    Parameters
    ----------
    means : list of list of float, optional
        Each arm's true mean. With strata, give a row for each, and part the rows by a
        backslash.
    title : object, optional
        The study's title.
    outcome : object, optional
        The outcome's name; if the data have such a column, it is the one.
    labels : object, optional
        A name for each arm, from arm 0 on.
    id : str, optional
        Identifies a unit, whose rows are joined; by default ResponseId, unless this is
        none.
    missing : list of str, optional
        Codes or words that mean that the outcome is unknown; none says that all others are
        real.
    success : str, optional
        The value of a two-valued outcome that counts as 1; the other is 0.
    policy : str or UsersPolicy, optional
        One of greedy, thompson, exploration, linear, sae, softmax, ucb, uniform. Takes a
        list.
    eps : float, default 0.1
        The share of a batch that explores. Takes a list.
    targeted : bool, optional
        Give each stratum its own probabilities, pooling strata as far as they agree.
    decay : float, default 1
        Batch t, counted from 0, uses epsilon or the floor times decay^t. Takes a list.
    exploration_phase : int, default 0
        The number of first batches that are split evenly. Takes a list.
    mix : float, default 0
        The share that is spread evenly; the policy divides the rest. Takes a list.
    control : float, default 0
        A fixed share of every batch for the first arm; 0 gives it none. Takes a list.
    prior : list of float, optional
        Two Beta parameters for 0/1 outcomes; otherwise a mean and a standard deviation.
    clipping : float, default 0.05
        The floor on every arm's share. Takes a list.
    temperature : float, default 0.1
        Softmax's temperature, in the outcome's unit. Takes a list.
    bonus : float, default 1.414
        The weight of UCB's bonus, in the outcome's unit. Takes a list.
    assignment : str, default balanced
        balanced fixes each batch's counts; independent draws each unit's arm.
    minimize : bool, optional
        A lower outcome is better.
    delay : int, default 0
        The batches that pass before the policy learns an outcome. Takes a list.
    efficacy : str, optional
        Stop when an arm's difference from the reference crosses this group-sequential
        boundary: obfleming, pocock or none. Takes a list.
    superiority : float, optional
        Stop when an arm's probability of being best is above this. Takes a list.
    inferiority : float, optional
        Drop an arm when its probability of being best is below this. Takes a list.
    equivalence : list of float, optional
        A margin and a probability: stop when the active arms lie within the margin of each
        other with that probability.
    futility : list of float, optional
        A margin and a probability: drop an arm when its gain over the reference is below
        the margin with that probability.
    batch : int, default 25
        The number of batches. Takes a list.
    size : int, default 100
        The units in each batch, or with clusters() the clusters. Takes a list.
    sizes : list of int, optional
        Each batch's size, in place of batch() and size().
    factors : object, optional
        The arms combine factors with so many levels each, the last changing fastest. One
        more arm, the first, may be a control. Or: The columns of the factors that the arms
        combine.
    strata : object, optional
        The strata's shares of the units; by default they are equal. Or: The columns of
        groups that were assigned separately in each batch.
    cluster : str, optional
        The column of clusters: groups that were assigned whole, or people assigned again
        and again.
    moderators : object, optional
        With policy(linear): each unit gets probabilities of its own, from these columns.
    arm : int, default 1
        The arm that is tested, from 0.
    clusters : list of float, optional
        The size of the clusters that are assigned whole, and the correlation within one.
    distribution : str or Distribution, optional
        normal, bernoulli, lognormal or poisson; bernoulli by default with Thompson
        sampling.
    standard_deviations : list of float, default 1
        The outcome's standard deviation: one for each arm, or one for all.
    drift : float, default 0
        Added to every mean by the last batch, linearly. Takes a list.
    attrition : float, default 0
        The share of outcomes that are never observed. Takes a list.
    r2 : float, default 0
        Covariates explain this share of the outcome's variance, and the analysis adjusts
        for them. Takes a list.
    slopes : list of list of float, optional
        A row for each standard normal covariate, with each arm's slope; a backslash parts
        the rows.
    takeup : object, optional
        The share of each arm that takes it up, or one for all; the means are under full
        take-up. Or: The column that is 1 for those who took a treatment up; adds its
        effects.
    learn_from : object, optional
        Each arm's rate of an early 0/1 outcome, from which the policy learns. Or: The
        outcome from which the stated policy learnt, if that is not the first.
    correlation : float, default 0
        The correlation of the latent normals behind the early and the tested outcome.
    target : str, default arm
        The power that is solved for: arm, adjusted, any, joint, best or superiority.
    n : int, default 10000
        The number of replications.
    seed : int, optional
        Makes the results reproducible.
    pairwise : bool, optional
        Compare all pairs of arms.
    contrast : list of list of float, optional
        Weights on the arms' means that sum to 0; a backslash starts another contrast.
    interactions : bool, optional
        Add the factors' two-way interactions.
    over : str, optional
        The column of subgroups, in each of which the contrasts are reported.
    method : str, optional
        randomization, bols, aipw or ols; by default the most powerful that holds for the
        data.
    test_value : float, default 0
        The difference of means under the null.
    level : float, default 95
        Confidence level, in percent.
    mcompare : str, default holm
        The adjustment for multiple tests: holm, bonferroni or none.
    variance : str, default guarded
        guarded holds its level; published reproduces the SSC package.
    batch_weights : str, optional
        How BOLS counts the batches: by their size, which is the default, or equal, which is
        the default under variance(published) and where the results set the sizes.
    anytime : bool, optional
        Report p-values and intervals that hold however often you look.
    stationary : bool, optional
        Assume that outcomes do not drift, which gives the randomization test more power.
    rerandomize : int, optional
        The randomization test's draws.
    aipw : bool, optional
        Add, for comparison, the AIPW that assumes no drift.
    covariates : list of str, optional
        The pilot's covariates, which are drawn with the outcome and adjusted for.
    other_outcomes : list of str, optional
        Further outcomes; the adjusted p-values hold over all of them.
    index : bool, optional
        Add the mean of the standardized outcomes.
    reverse : list of str, optional
        The outcomes of the index of which less is better.
    cluster_weights : str, optional
        equal estimates the effect on the average cluster, and size that on the average
        person.
    bounds : bool, optional
        Add Lee's bounds for missing outcomes, even where attrition does not differ.
    balance : list of str, optional
        Columns, known before assignment, for a table of balance.
    estimand : str, optional
        constant, or the average effect over all units; by default the average where a test
        finds that the effect changes over time.
    rule : list of str, optional
        Learn from these columns who should get which arm, and value that rule.
    depth : int, default 2
        The most questions that the rule asks of a unit.
    evaluate : str, optional
        The column that holds each row's arm by a rule that was made elsewhere, which is
        valued.
    reference_arm : int, default 0
        The arm that others are compared with, from 0.
    greedy : bool, optional
        Epsilon-greedy.
    epsilon : bool, optional
        The same as greedy.
    thompson : bool, optional
        Thompson sampling.
    sae : bool, optional
        Successive elimination.
    pilot : list of str, optional
        An outcome to draw from, and the column of the arms if the pilot had several.
    data : object or Path, optional
        A .dta, .csv, .xlsx or .parquet file.
    sheet : str, optional
        The workbook's sheet; by default the first that holds the columns.
    power : float, optional
        Solve for the batch size that has this power; with mde or optimize(), it is 0.8 by
        default.
    mde : bool, optional
        Solve for the smallest detectable difference.
    calibrate : bool, optional
        Find the superiority() at which equal arms get a winner no more often than the level
        allows.
    optimize : str, optional
        Search for the design that reaches the power with the fewest units, or the least
        regret.
    threads : int, optional
        The number of cores to use; by default all. It never changes a result.
    executor : Executor, optional
        Runs the blocks of replications in place of the cores here.
    base : str, optional
        The reference by its code or label.
    plan : str, optional
        Start from this study file, such as one that you have edited.
    saving : str, optional
        Write the study file, whose name ends in .toml.
    report : str, optional
        Write the pre-analysis plan as an HTML page.
    replace : bool, optional
        Overwrite files that exist.

    Returns
    -------
    Result
        Print it for the report. Its attributes hold the results as labelled pandas tables.
    """

def initialize(
    data: Any,
    *,
    sheet: Text | None = None,
    excel: Text | None = None,
    excel_all: bool = False,
    keep: Many[Text] | None = None,
    replace: bool = False,
    batches: int | None = 3,
    arms: int | None = 2,
    labels: Many[Text] | None = None,
    exploration_phase: int | None = 1,
    sae: bool = False,
    id: Text | None = None,
    strata: Many[Text] | None = None,
    cluster: Text | None = None,
    control: float | None = None,
    history: Many[Text] | None = None,
    missing: Many[Text] | None = ...,
    success: str | None = None,
    seed: int | None = None,
    saving: Text | None = None,
    plan: Text | None = None,
) -> LiveResult:
    """Cut a roster into batches, and assign the first ones evenly.

    Parameters
    ----------
    data : object or Path
        A .dta, .csv, .xlsx or .parquet file.
    sheet : str, optional
        The workbook's sheet; by default the first that holds the columns.
    excel : str, optional
        Also write a field sheet: the units that have an arm, with id, batch and arm.
    excel_all : bool, optional
        Put the whole table in that workbook, with the seed. It applies only with excel.
    keep : list of str, optional
        Other columns for the field sheet; _all takes all your own. It applies only with
        excel.
    replace : bool, optional
        Overwrite files that exist; without saving, the roster's own file.
    batches : int, default 3
        The number of batches. It applies only with a new experiment, without history().
    arms : int, default 2
        The number of arms.
    labels : list of str, optional
        A name for each arm, for the reports and the field sheet.
    exploration_phase : int, default 1
        The number of first batches that are split evenly. It applies only with batches of
        even size, without sae or history().
    sae : bool, optional
        Successive elimination, which sets each batch's size as it goes. It applies only
        with a new experiment, without history().
    id : str, optional
        The column that identifies a unit.
    strata : list of str, optional
        Columns within whose combinations each batch is balanced.
    cluster : str, optional
        The column of clusters, which are assigned whole.
    control : float, optional
        A fixed share for the first arm. It applies only with policies other than sae.
    history : list of str, optional
        The columns of outcome, arm and batch of an experiment that began elsewhere.
    missing : list of str, optional
        Codes or words that mean that the outcome is unknown; none says that all others are
        real. It applies only with history().
    success : str, optional
        The value of a two-valued outcome that counts as 1; the other is 0. It applies only
        with history().
    seed : int, optional
        Makes the results reproducible.
    saving : str, optional
        The file for the experiment's table: .dta, .csv, .xlsx or .parquet.
    plan : str, optional
        A study file, which stands for the options that it holds.

    Returns
    -------
    Result
        Print it for the report. Its attributes hold the results as labelled pandas tables.
    """

def update(
    data: Any,
    reward: Text | None = 'reward',
    arm: Text | None = 'chosen_arm',
    batch: Text | None = 'batch',
    *,
    missing: Many[Text] | None = ...,
    success: str | None = None,
    efficacy: str | None = None,
    superiority: float | Literal['none'] | None = None,
    inferiority: float | Literal['none'] | None = None,
    equivalence: Many[float] | None = None,
    futility: Many[float] | None = None,
    factors: Many[int] | None = None,
    covariates: Many[Text] | None = None,
    thompson: bool = False,
    greedy: bool = False,
    sae: bool = False,
    policy: str | None = None,
    epsilon: float | None = None,
    targeted: bool = False,
    decay: float | None = None,
    mix: float | None = None,
    control: float | None = None,
    prior: Many[float] | None = None,
    clipping: float | None = None,
    temperature: float | None = None,
    bonus: float | None = None,
    distribution: str | None = None,
    minimize: bool = False,
    maximize: bool = False,
    untargeted: bool = False,
    looks: int | None = None,
    reference_arm: int | None = 0,
    level: float | None = 95.0,
    moderators: Many[Text] | None = None,
    active_arms: Many[int] | None = None,
    add_arms: int | None = None,
    labels: Many[Text] | None = None,
    batch_sae: int | None = None,
    seed: int | None = None,
    sheet: Text | None = None,
    excel: Text | None = None,
    excel_all: bool = False,
    keep: Many[Text] | None = None,
    replace: bool = False,
    amend: bool = False,
    verify: bool = False,
    outcomes: Text | None = None,
    saving: Text | None = None,
    plan: Text | None = None,
) -> LiveResult:
    """Assign a live experiment's next batch, and update its file. Settings carry over.

    Parameters
    ----------
    data : object or Path
        A .dta, .csv, .xlsx or .parquet file.
    reward : str, default reward
        The column of outcomes.
    arm : str, default chosen_arm
        chosen_arm or chosen_arm_numeric.
    batch : str, default batch
        The column of batches.
    missing : list of str, optional
        Codes or words that mean that the outcome is unknown; none says that all others are
        real.
    success : str, optional
        The value of a two-valued outcome that counts as 1; the other is 0.
    efficacy : str, optional
        Stop when an arm's difference from the reference crosses this group-sequential
        boundary: obfleming, pocock or none. It applies only with an update that assigns,
        without verify.
    superiority : float, optional
        Stop when an arm's probability of being best is above this. none lifts the rule. It
        applies only with an update that assigns, without verify.
    inferiority : float, optional
        Drop an arm when its probability of being best is below this. none lifts the rule.
        It applies only with an update that assigns, without verify.
    equivalence : list of float, optional
        A margin and a probability: stop when the active arms lie within the margin of each
        other with that probability. none lifts the rule. It applies only with an update
        that assigns, without verify.
    futility : list of float, optional
        A margin and a probability: drop an arm when its gain over the reference is below
        the margin with that probability. none lifts the rule. It applies only with an
        update that assigns, without verify.
    factors : list of int, optional
        With policy(linear): the arms combine factors with so many levels each, the last
        changing fastest. One more arm, the first, may be a control. It applies only with an
        update that assigns, without verify.
    covariates : list of str, optional
        With policy(linear): learn from outcomes that are adjusted for these columns. It
        applies only with an update that assigns, without verify.
    thompson : bool, optional
        Thompson sampling. It applies only with an update that assigns, without verify.
    greedy : bool, optional
        Epsilon-greedy. It applies only with an update that assigns, without verify.
    sae : bool, optional
        Successive elimination. It applies only with an update that assigns, without verify.
    policy : str, optional
        One of greedy, thompson, exploration, linear, sae, softmax, ucb, uniform. It applies
        only with an update that assigns, without verify.
    epsilon : float, optional
        The share of a batch that explores. It applies only with an update that assigns,
        without verify.
    targeted : bool, optional
        Give each stratum its own probabilities, pooling strata as far as they agree. It
        applies only with an update that assigns, without verify.
    decay : float, optional
        Batch t, counted from 0, uses epsilon or the floor times decay^t. It applies only
        with an update that assigns, without verify.
    mix : float, optional
        The share that is spread evenly; the policy divides the rest. It applies only with
        an update that assigns, without verify.
    control : float, optional
        A fixed share of every batch for the first arm; 0 gives it none. It applies only
        with an update that assigns, without verify.
    prior : list of float, optional
        Two Beta parameters for 0/1 outcomes; otherwise a mean and a standard deviation. It
        applies only with an update that assigns, without verify.
    clipping : float, optional
        The floor on every arm's share. It applies only with an update that assigns, without
        verify.
    temperature : float, optional
        Softmax's temperature, in the outcome's unit. It applies only with an update that
        assigns, without verify.
    bonus : float, optional
        The weight of UCB's bonus, in the outcome's unit. It applies only with an update
        that assigns, without verify.
    distribution : str, optional
        bernoulli for 0/1 outcomes, the default with Thompson sampling; normal for all
        others. It applies only with an update that assigns, without verify.
    minimize : bool, optional
        A lower outcome is better. It applies only with an update that assigns, without
        verify.
    maximize : bool, optional
        A higher outcome is better, as at first. It applies only with an update that
        assigns, without verify.
    untargeted : bool, optional
        All strata share their probabilities, as at first. It applies only with an update
        that assigns, without verify.
    looks : int, optional
        The number of batches that were planned, each followed by a look. It applies only
        with an update that assigns, without verify.
    reference_arm : int, default 0
        The arm, from 0, that efficacy() and futility() compare with. It applies only with
        an update that assigns, without verify.
    level : float, default 95
        The confidence level, in percent, of efficacy(). It applies only with an update that
        assigns, without verify.
    moderators : list of str, optional
        With policy(linear): each unit gets probabilities of its own, from these columns. It
        applies only with an update that assigns, without verify.
    active_arms : list of int, optional
        The arms that stay in, from 0; the others are withdrawn. By default those of the
        last batch. It applies only with an update that assigns, without verify.
    add_arms : int, optional
        Add so many arms from this batch on. It applies only with an update that assigns,
        without verify.
    labels : list of str, optional
        Names for all the arms, or for those that are added. It applies only with an update
        that assigns, without verify.
    batch_sae : int, optional
        With sae: the number of batches planned. It applies only with an update that
        assigns, without verify.
    seed : int, optional
        The seed from this batch on; by default the last batch's. It applies only with an
        update that assigns, without verify.
    sheet : str, optional
        The workbook's sheet; by default the first that holds the columns.
    excel : str, optional
        Also write a field sheet: the units that have an arm, with id, batch and arm.
    excel_all : bool, optional
        Put the whole table in that workbook, with the seed. It applies only with excel.
    keep : list of str, optional
        Other columns for the field sheet; _all takes all your own. It applies only with
        excel.
    replace : bool, optional
        Overwrite files that exist. The earlier files are kept beside them.
    amend : bool, optional
        Accept changes to more than 5 outcomes that an update has used, and let outcomes()
        replace those that the table has. It applies only with an update that assigns, or
        with outcomes().
    verify : bool, optional
        Assign nothing, and recompute every past assignment.
    outcomes : str, optional
        A field sheet, whose typed outcomes are first taken in by id.
    saving : str, optional
        Write the table to this file, and leave its own file as it is. It applies only with
        an update that assigns, or with outcomes().
    plan : str, optional
        A study file, which stands for the options that it holds.

    Returns
    -------
    Result
        Print it for the report. Its attributes hold the results as labelled pandas tables.
    """

def next(
    data: Any | None = None,
    reward: Text | None = 'reward',
    arm: Text | None = 'chosen_arm',
    batch: Text | None = 'batch',
    *,
    missing: Many[Text] | None = ...,
    success: str | None = None,
    id: Text | None = None,
    efficacy: str | None = None,
    superiority: float | Literal['none'] | None = None,
    inferiority: float | Literal['none'] | None = None,
    equivalence: Many[float] | None = None,
    futility: Many[float] | None = None,
    factors: Many[int] | None = None,
    covariates: Many[Text] | None = None,
    thompson: bool = False,
    greedy: bool = False,
    sae: bool = False,
    policy: str | None = None,
    epsilon: float | None = None,
    targeted: bool = False,
    decay: float | None = None,
    exploration_phase: int | None = None,
    mix: float | None = None,
    control: float | None = None,
    prior: Many[float] | None = None,
    clipping: float | None = None,
    temperature: float | None = None,
    bonus: float | None = None,
    eps: float | None = None,
    distribution: str | None = None,
    minimize: bool = False,
    maximize: bool = False,
    untargeted: bool = False,
    looks: int | None = None,
    reference_arm: int | None = 0,
    level: float | None = 95.0,
    arms: Many[Text] | None = None,
    active_arms: Many[Text] | None = None,
    strata: Many[Text] | None = None,
    sizes: Many[int] | None = None,
    assignment: str | None = 'independent',
    log: Text | None = None,
    export: Text | None = None,
    replace: bool = False,
    amend: bool = False,
    sheet: Text | None = None,
    plan: Text | None = None,
) -> NextBatch:
    """Give the probabilities for the next batch of an experiment on a survey platform.

    Parameters
    ----------
    data : object or Path, optional
        The platform's export. Leave it out before the first batch.
    reward : str, default reward
        The column of outcomes.
    arm : str, default chosen_arm
        The column of arms: numbers, labelled numbers or text.
    batch : str, default batch
        The column of batches: numbers, dates or text.
    missing : list of str, optional
        Codes or words that mean that the outcome is unknown; none says that all others are
        real.
    success : str, optional
        The value of a two-valued outcome that counts as 1; the other is 0.
    id : str, optional
        Identifies a unit, whose rows are joined; by default ResponseId, unless this is
        none.
    efficacy : str, optional
        Stop when an arm's difference from the reference crosses this group-sequential
        boundary: obfleming, pocock or none.
    superiority : float, optional
        Stop when an arm's probability of being best is above this. none lifts the rule.
    inferiority : float, optional
        Drop an arm when its probability of being best is below this. none lifts the rule.
    equivalence : list of float, optional
        A margin and a probability: stop when the active arms lie within the margin of each
        other with that probability. none lifts the rule.
    futility : list of float, optional
        A margin and a probability: drop an arm when its gain over the reference is below
        the margin with that probability. none lifts the rule.
    factors : list of int, optional
        With policy(linear): the arms combine factors with so many levels each, the last
        changing fastest. One more arm, the first, may be a control.
    covariates : list of str, optional
        With policy(linear): learn from outcomes that are adjusted for these columns.
    thompson : bool, optional
        Thompson sampling.
    greedy : bool, optional
        Epsilon-greedy.
    sae : bool, optional
        Successive elimination.
    policy : str, optional
        One of greedy, thompson, exploration, linear, sae, softmax, ucb, uniform.
    epsilon : float, optional
        The share of a batch that explores.
    targeted : bool, optional
        Give each stratum its own probabilities, pooling strata as far as they agree.
    decay : float, optional
        Batch t, counted from 0, uses epsilon or the floor times decay^t.
    exploration_phase : int, optional
        The number of first batches that are split evenly.
    mix : float, optional
        The share that is spread evenly; the policy divides the rest.
    control : float, optional
        A fixed share of every batch for the first arm; 0 gives it none.
    prior : list of float, optional
        Two Beta parameters for 0/1 outcomes; otherwise a mean and a standard deviation.
    clipping : float, optional
        The floor on every arm's share.
    temperature : float, optional
        Softmax's temperature, in the outcome's unit.
    bonus : float, optional
        The weight of UCB's bonus, in the outcome's unit.
    eps : float, optional
        The share of a batch that explores.
    distribution : str, optional
        bernoulli for 0/1 outcomes, the default with Thompson sampling; normal for all
        others.
    minimize : bool, optional
        A lower outcome is better.
    maximize : bool, optional
        A higher outcome is better, as at first.
    untargeted : bool, optional
        All strata share their probabilities, as at first.
    looks : int, optional
        The number of batches that were planned, each followed by a look.
    reference_arm : int, default 0
        The arm, from 0, that efficacy() and futility() compare with.
    level : float, default 95
        The confidence level, in percent, of efficacy().
    arms : list of str, optional
        The arms, for the first batch; or arms that nobody has received yet.
    active_arms : list of str, optional
        The arms that stay in; the others are withdrawn.
    strata : list of str, optional
        Columns whose combinations are the strata.
    sizes : list of int, optional
        The people whom you plan for each batch, by which a boundary spends its error.
    assignment : str, default independent
        balanced fixes each batch's counts; independent draws each unit's arm.
    log : str, optional
        The file that keeps the design, for later calls and for the analysis.
    export : str, optional
        Write the next batch for the platform: .csv for pulldata(), or .json.
    replace : bool, optional
        Let export overwrite a file that is not an earlier export. It applies only with
        export.
    amend : bool, optional
        Accept changes to more than 5 outcomes that the log has seen. It applies only with
        log().
    sheet : str, optional
        The workbook's sheet; by default the first that holds the columns.
    plan : str, optional
        A study file, which stands for the options that it holds.

    Returns
    -------
    Result
        Print it for the report. Its attributes hold the results as labelled pandas tables.
    """

def race(
    agents: str | Many[Any],
    *,
    testbed: str | None = 'gaussian',
    arms: int | None = None,
    means: Many[float] | None = None,
    center: float | None = 0.0,
    spread: float | None = 1.0,
    noise: float | None = 1.0,
    walk: float | None = 0.01,
    shuffle_at: int | None = None,
    steps: int | None = None,
    runs: int | None = 2000,
    size: int | None = 1,
    window: Many[int] | None = None,
    plot: Many[Text] | None = None,
    level: float | None = 95.0,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    nograph: bool = False,
) -> RaceResult:
    """Race bandit agents on the same problems, and compare their reward and regret.

    Parameters
    ----------
    agents : str or list of object
        The agents are greedy, softmax, ucb, ucb2, gradient and thompson. Settings go in
        parentheses, as in 'greedy(eps(0.1) step(0.1))', and a list of values gives an agent
        for each.
    testbed : str, default gaussian
        The testbed is gaussian, bernoulli, walk or shuffle.
    arms : int, optional
        The number of arms. The default is 10, or one for each of the means.
    means : list of float, optional
        The true means that every run starts with.
    center : float, default 0
        The mean of the true means. It applies only with the gaussian testbed or the walk
        testbed, without means().
    spread : float, default 1
        The standard deviation of the true means. It applies only with the gaussian testbed,
        without means().
    noise : float, default 1
        The standard deviation of a reward. It applies only with the gaussian testbed or the
        walk testbed.
    walk : float, default 0.01
        The standard deviation of a mean's move at each step. It applies only with the walk
        testbed.
    shuffle_at : int, optional
        The last step before the shuffle. By default it comes halfway. It applies only with
        the shuffle testbed.
    steps : int, optional
        The number of pulls in a run. The default is 1,000, or 2,000 for the shuffle testbed
        and 5,000 for the walk.
    runs : int, default 2000
        The number of runs, each on a fresh problem.
    size : int, default 1
        The number of pulls in a batch. Agents learn only between batches.
    window : list of int, optional
        The first and the last step that the summary's final columns cover. By default they
        cover the last 100.
    plot : list of str, optional
        The figures to draw, among reward, optimal, regret, logregret and study. The default
        is all. It applies only with graphs, which nograph turns off.
    level : float, default 95
        Confidence level, in percent. It applies only with graphs, which nograph turns off.
    seed : int, optional
        Makes the results reproducible.
    threads : int, optional
        The number of cores to use; by default all. It never changes a result.
    executor : Executor, optional
        Runs the blocks of replications in place of the cores here.
    nograph : bool, optional
        Draw no graphs.

    Returns
    -------
    Result
        Print it for the report. Its attributes hold the results as labelled pandas tables.
    """

def fit(
    data: Any | None = None,
    choice: Text | None = None,
    reward: Text | None = None,
    *,
    sheet: Text | None = None,
    id: Text | None = None,
    trial: Text | None = None,
    block: Text | None = None,
    offered: Many[Text] | None = ...,
    missed: Many[Text] | None = ...,
    arms: int | None = None,
    rule: str | None = 'softmax',
    model: Model | None = None,
    initial: float | None = None,
    beta_max: float | None = None,
    prior: Mapping[str, Any] | Many[float] | None = None,
    at: Mapping[str, Any] | Many[float] | None = None,
    level: float | None = 95.0,
    by_trial: bool = False,
    simulate: bool = False,
    recover: bool = False,
    population: Mapping[str, Any] | Many[float] | None = None,
    payoffs: Many[Text] | None = ...,
    means: Many[float] | None = ...,
    noise: float | None = None,
    people: int | None = 100,
    trials: int | None = 100,
    offer: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    nograph: bool = False,
) -> Result:
    """Fit the delta-rule model to people's choices, simulate from it, or test its recovery.

    Parameters
    ----------
    data : object or Path, optional
        A .dta, .csv, .xlsx or .parquet file.
    choice : str, optional
        The column with the arm that was chosen or, with offered, its position counted from
        0. It applies only with data.
    reward : str, optional
        The column with the reward that followed the choice. It applies only with data.
    sheet : str, optional
        The workbook's sheet; by default the first that holds the columns. It applies only
        with data.
    id : str, optional
        The column that identifies the person. It applies only with data.
    trial : str, optional
        The column that puts a person's trials in order. The default is the order of the
        rows. It applies only with data.
    block : str, optional
        The column that identifies the block. Values return to their start in each new
        block. It applies only with data.
    offered : list of str, optional
        The columns that hold the stimuli on offer. It applies only with data.
    missed : list of str, optional
        The choices that mean a missed trial, such as 99. Words such as None always do. It
        applies only with choices.
    arms : int, optional
        The number of arms, if nobody chose some of them. It applies only with choices,
        without offered().
    rule : str, default softmax
        The choice rule is softmax or greedy. It applies only with the built-in model.
    model : Model, optional
        A model of your own, as a bbandits.choices.Model.
    initial : float, optional
        The value that every stimulus starts with. For rewards of 0 or 1 the default is 1
        over the number of stimuli, and for other rewards it is rescaled to match.
    beta_max : float, optional
        The upper bound of beta. For rewards of 0 or 1 the default is 10, and for other
        rewards it is rescaled to match. It applies only with rule(softmax).
    prior : dict, optional
        The mean and the standard deviation of each parameter's normal prior, as in .5 .25 5
        2.5 or beta=5 2.5. It applies only with a fit: recover, or choices without at().
    at : dict, optional
        Numbers or columns to use as the parameters in place of a fit, as in .3 5 or
        alpha=.3 beta=5.
    level : float, default 95
        Confidence level, in percent. It applies only with a fit that is reported: recover,
        or choices without at() or simulate.
    by_trial : bool, optional
        Give the table a row for each trial, with the values, prediction error and
        probability. It applies only with a fit or at(), without simulate or recover.
    simulate : bool, optional
        Simulate choices from the model.
    recover : bool, optional
        Simulate choices, fit them, and compare the estimates with the truth.
    population : dict, optional
        The normal distributions of the simulated people's parameters, written as for prior.
        It applies only with simulate or recover, without choices or at().
    payoffs : list of str, optional
        The columns that hold what each position, or each arm, would pay. It applies only
        with simulate or recover, and with data.
    means : list of float, optional
        The mean reward of each stimulus. In a generated schedule the default is .8 .6 .4
        .2. It applies only with simulate or recover, without payoffs().
    noise : float, optional
        Draw normal rewards with this standard deviation, in place of rewards of 0 or 1. It
        applies only with simulate or recover, without payoffs().
    people : int, default 100
        The number of simulated people. It applies only with a generated schedule: simulate
        or recover, without data.
    trials : int, default 100
        The number of trials for each simulated person. It applies only with a generated
        schedule: simulate or recover, without data.
    offer : int, optional
        The number of stimuli on offer in a trial. The default is all. It applies only with
        a generated schedule: simulate or recover, without data.
    seed : int, optional
        Makes the results reproducible. It applies only with simulate or recover.
    threads : int, optional
        The number of cores to use; by default all. It never changes a result.
    nograph : bool, optional
        Draw no graphs.

    Returns
    -------
    Result
        Print it for the report. Its attributes hold the results as labelled pandas tables.
    """
