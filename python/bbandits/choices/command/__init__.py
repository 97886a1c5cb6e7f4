"""Fit a model of learning to people's choices, simulate from it, or test its recovery."""

from dataclasses import replace

from bbandits.choices import Model
from bbandits.choices.command.estimates import FitResult
from bbandits.choices.command.options import DEFAULT_MEANS, FitOptions
from bbandits.choices.command.parameters import drawn_parameters, given_parameters, model_for
from bbandits.choices.command.reading import TrialReader
from bbandits.choices.command.results import Evaluation
from bbandits.choices.command.sample import ChoiceSample, generated
from bbandits.choices.command.simulation import ChoiceSimulation, Recovery
from bbandits.choices.fits import fit_everyone, log_likelihoods
from bbandits.choices.simulation import simulate
from bbandits.engine.blocks import Block, seed_or_new
from bbandits.engine.workers import Workers
from bbandits.options import command
from bbandits.result import Result


@command
def fit(options: FitOptions) -> Result:
    """Fit the delta-rule model to people's choices, simulate from it, or test its recovery."""
    options.check()
    workers, seed = Workers(options.threads), seed_or_new(options.seed)
    # With two streams, different people and models face the same schedule under one seed.
    schedule_rng, choice_rng = Block(seed, index=0, runs=1, kept=1).streams()

    if options.data is None:
        reader, means = None, options.means or DEFAULT_MEANS
        sample = generated(options.people, options.trials, len(means), options.offer, schedule_rng)
    else:
        reader, means = TrialReader(options), options.means
        sample = reader.sample()
    if means:
        sample = sample.with_payoffs(means, options.noise, schedule_rng)
    given = given_parameters(options, reader, sample.trials.people) if options.at else None
    model = model_for(options, sample.trials, given)

    if not options.simulates:
        if given is None:
            return _fitted(model, sample, options, workers)
        ll = log_likelihoods(model, sample.trials, given, workers)
        return Evaluation(model, sample, given, options.nograph, ll, options.by_trial, workers)

    if given is not None:
        origin, theta = "given", given
    elif options.choice:
        origin, theta = "fitted", fit_everyone(model, sample.trials, workers).theta
    else:
        origin, theta = "random", drawn_parameters(options, model, sample.trials.people, choice_rng)
    sample = replace(sample, trials=simulate(model, sample.trials, theta, choice_rng, workers))
    if options.simulate:
        return ChoiceSimulation(model, sample, theta, options.nograph, origin, seed)
    refit = _fitted(model, sample, options, workers)
    return Recovery(model, sample, theta, options.nograph, origin, seed, refit)


def _fitted(model: Model, sample: ChoiceSample, options: FitOptions, workers: Workers) -> FitResult:
    fits = fit_everyone(model, sample.trials, workers)
    return FitResult(
        choice_model=model,
        sample=sample,
        theta=fits.theta,
        nograph=options.nograph,
        log_likelihoods=fits.ll,
        trial_rows=options.by_trial,
        workers=workers,
        fits=fits,
        level=options.level,
    )
