"""Simulate one batched bandit experiment, or study OLS and batched OLS over many."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Annotated

from bbandits import common_options as common
from bbandits.commands.design_options import only_with
from bbandits.commands.scenario_options import MEANS, Means, N, ScenarioOptions
from bbandits.commands.sim.single import RunResult
from bbandits.commands.study.following import with_plan
from bbandits.engine.blocks import Block, seed_or_new
from bbandits.engine.single import run_once
from bbandits.figures.posteriors import MOST_PANELS, batches_to_plot
from bbandits.options import Declared, Option, When, command, given
from bbandits.parsing import Many, whole
from bbandits.result import Result

STUDY = given("monte_carlo")
TESTING = When("monte_carlo or efficacy()", given("monte_carlo", "efficacy").holds)
COMPARING = When(
    "monte_carlo, efficacy(), futility() or takeup()",
    given("monte_carlo", "efficacy", "futility", "takeup").holds,
)
SHARING = When("policy(linear)", lambda options: options.named_policy == "linear")
ONE_RUN = When("a single run, without monte_carlo", lambda options: not options.monte_carlo)
POSTERIORS = When(
    "a single run of 0/1 outcomes",
    lambda o: not o.monte_carlo and (o.distribution_name == "bernoulli" or o.learn_from),
)
PROBABILITIES = Option("Add each unit's probabilities to the data.", only=ONE_RUN)
MONTE_CARLO = Option("Repeat the experiment, and test each replication.")
PLOT_BATCHES = Option(
    "The batches before which the posteriors are plotted; the number of batches gives the last.",
    Many(whole(0, common.MOST_BATCHES), 1, MOST_PANELS),
    given("plot_thompson", "stacked"),
)


@dataclass(frozen=True, kw_only=True)
class SimOptions(ScenarioOptions):
    means: Annotated[Means, MEANS]
    probabilities: Annotated[bool, PROBABILITIES] = False
    plot_thompson: Annotated[bool, common.PLOT_THOMPSON.when(POSTERIORS)] = False
    stacked: Annotated[bool, common.STACKED.when(POSTERIORS)] = False
    plot_batches: Annotated[tuple[int, ...] | None, PLOT_BATCHES] = None
    monte_carlo: Annotated[bool, MONTE_CARLO] = False
    n: Annotated[int, N.when(STUDY)] = 1000
    seed: Annotated[int | None, common.SEED] = None
    threads: Annotated[int | None, common.THREADS.when(STUDY)] = None
    executor: Annotated[Executor | None, common.EXECUTOR.when(STUDY)] = None
    nograph: Annotated[bool, common.NOGRAPH] = False

    @classmethod
    def declared(cls) -> dict[str, Declared]:
        declared = only_with(super().declared(), ["arm", "variance"], STUDY)
        declared = only_with(declared, ["test_value", "level"], TESTING)
        declared = only_with(declared, ["factors"], SHARING)
        return only_with(declared, ["reference_arm"], COMPARING)


@command
@with_plan
def sim(options: SimOptions) -> Result:
    """Simulate a batched bandit experiment, or a Monte Carlo study of OLS against batched OLS."""
    means, seed = options.means, seed_or_new(options.seed)
    design, scenario = options.experiment(means, options.built_distribution(len(means[0])))
    if not options.monte_carlo:
        run, plotted = run_once(design, scenario, Block(seed, 0, 1, 1)), []
        if (options.plot_thompson or options.stacked) and not options.nograph:
            # The position after the last batch stands for the final posteriors.
            last = len(run.counts)
            chosen = batches_to_plot(
                1 + (design.batches if options.plot_batches else last), options.plot_batches
            )
            plotted = sorted({min(batch, last) for batch in chosen})
        return RunResult(
            design, scenario, seed, run, options.probabilities, plotted, options.stacked
        )

    # Imported here: they bring in scipy, which a single run would wait for in vain.
    from bbandits.commands.sim.study import StudyResult
    from bbandits.engine.workers import Workers
    from bbandits.inference.procedures import Procedure
    from bbandits.studies.hypothesis import Hypothesis
    from bbandits.studies.monte_carlo import run_study
    from bbandits.studies.study import Study

    procedure = Procedure("aipw" if design.by_unit else "bols", options.variance)
    hypothesis = Hypothesis(
        options.arm, options.reference_arm, options.test_value, options.level, procedure
    )
    workers = Workers(options.threads, options.executor)
    replications = run_study(Study(design, scenario), hypothesis, options.n, seed, workers)
    return StudyResult(design, scenario, seed, hypothesis, replications, options.nograph)
