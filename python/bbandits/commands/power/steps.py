"""From the options of a power table to its result."""

from dataclasses import replace

from bbandits.commands.power.grid import Assumed, hypothesis_of, outcomes_of, studies_from
from bbandits.commands.power.optimizing import optimized, plainest_study
from bbandits.commands.power.options import PowerOptions
from bbandits.commands.power.result import PowerResult
from bbandits.commands.power.rows import Comparison
from bbandits.commands.power.table import PowerTable
from bbandits.engine.blocks import seed_or_new
from bbandits.engine.workers import Workers
from bbandits.errors import InputError
from bbandits.model.distributions import Bernoulli
from bbandits.studies.pilot import Pilot
from bbandits.studies.power import Evaluator
from bbandits.studies.solve import TARGETS, Solver

MOST_REPLICATIONS_IN_ALL = 10**8
RANDOMIZATION_REPLICATIONS = 2500  # which give a power to a standard error of 0.01


def run(options: PowerOptions) -> PowerResult:
    assumed = outcomes_of(options)
    grid = (
        [plainest_study(options, assumed)] if options.optimize else studies_from(options, assumed)
    )
    hypothesis, n = hypothesis_of(options, grid[0]), options.n
    if hypothesis.randomization and "n" not in options.stated:
        n = RANDOMIZATION_REPLICATIONS
    if len(grid) * n > MOST_REPLICATIONS_IN_ALL:
        raise InputError(f"n() times the designs must be at most {MOST_REPLICATIONS_IN_ALL:,}")
    workers = Workers(options.threads, options.executor)
    evaluator = Evaluator(hypothesis, n, seed_or_new(options.seed), workers)
    # With several arms the family-wise error takes a simulation of its own.
    about_family = {"mcompare", "target", "factors", "calibrate", "optimize"} & options.stated
    comparison = Comparison(
        Solver(evaluator, TARGETS[options.target], options.power or 0.8),
        options.unknown,
        options.calibrate,
        with_fwer=bool(about_family) or any(study.design.rule for study in grid),
        with_half=options.optimize is not None,
        pilot=_noisy_pilot(options, assumed),
    )
    if options.optimize:
        rows, optimum = optimized(options, assumed, comparison)
    else:
        rows, optimum = comparison.rows(grid), None
    table = PowerTable(rows, comparison, grid[0], is_search=optimum is not None)
    return PowerResult(table, optimum, assumed.pilot.notes if assumed.pilot else (), options.graph)


def _noisy_pilot(options: PowerOptions, assumed: Assumed) -> Pilot | None:
    """The pilot, if its noise reaches the power. A rate's spread follows from its mean."""
    pilot = assumed.pilot
    if pilot is not None and options.mde:
        pilot = replace(pilot, gives_means=False)
    if pilot is None or pilot.gives_means or pilot.r2:
        return pilot
    return None if isinstance(pilot.distribution, Bernoulli) else pilot
