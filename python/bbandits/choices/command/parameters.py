"""From the options to the model, with defaults that suit the rewards, and to its parameters."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Floats
from bbandits.choices import Model
from bbandits.choices.command.options import LARGEST_BETA, FitOptions, Settings
from bbandits.choices.command.reading import TrialReader
from bbandits.choices.data import Trials
from bbandits.choices.greedy import greedy_model
from bbandits.choices.softmax import softmax_model
from bbandits.errors import Code, InputError
from bbandits.parsing import number

_BETA_MAX = 10.0  # This is the default for rewards of 0 or 1.
_ENOUGH_REWARDS = 10  # With so many, a person's two rewards are taken to be the only two.


def model_for(options: FitOptions, trials: Trials, given: Floats | None) -> Model:
    """With these defaults, a change in the rewards' unit or origin leaves alpha as it was."""
    model = _unscaled_model(options)
    initial = options.initial
    if initial is None and options.model:
        initial = options.model.initial
    rewards = trials.reward[None] if options.choice or trials.payoffs is None else trials.payoffs
    low, high = _usual_rewards(rewards)
    if initial is None:
        _check_one_scale(rewards, trials)
        initial = low + (high - low) / trials.stimuli
    if options.rule == "greedy":
        model = greedy_model(initial, low, high)
    elif options.is_softmax and options.beta_max is None:
        beta_max, stated = _BETA_MAX / (high - low), _stated_beta(options, model, given)
        model = softmax_model(2 * stated if stated > beta_max else beta_max)
    return _with_normals(replace(model, initial=initial), "prior", options.prior)


def given_parameters(options: FitOptions, reader: TrialReader | None, people: int) -> Floats:
    """The parameters x people that at() states."""
    model = _unscaled_model(options)
    stated = _by_name("at", options.at, model, ("a number or a column",))
    theta = np.empty((len(model.names), people))
    for row, each in zip(theta, model.parameters, strict=True):
        if each.name not in stated:
            raise InputError(f"at() needs a value for {each.name} too")
        (word,) = stated[each.name]
        try:
            value = float(word)
        except ValueError:
            if reader is None:
                raise InputError(
                    f"at() takes numbers where there are no data, not {word}"
                ) from None
            row[:] = reader.per_person(word, each.low, each.high)
            continue
        if not each.low <= value <= each.high:
            raise InputError(
                f"at() needs {each.name} from {each.low:g} to {each.high:g}, not {word}"
            )
        row[:] = value
    return theta


def drawn_parameters(options: FitOptions, model: Model, people: int, rng: Generator) -> Floats:
    """Draw from population(), or else from the priors, or else evenly between the bounds."""
    parameters = _with_normals(model, "population", options.population).parameters
    shares = rng.random((people, len(parameters))).T
    return np.array([each.quantiles(row) for each, row in zip(parameters, shares, strict=True)])


def _unscaled_model(options: FitOptions) -> Model:
    """The model before the rewards are known: it gives the parameters' names and stated bounds."""
    if options.is_softmax:
        return softmax_model(options.beta_max or LARGEST_BETA)
    return options.model or greedy_model(initial=0, low=0, high=1)


def _usual_rewards(rewards: Floats) -> tuple[float, float]:
    """A low and a high reward, which play the parts of 0 and 1. Rare extremes do not move them."""
    known = rewards[~np.isnan(rewards)]
    if len(known):
        for percentiles in ([10, 90], [0, 100]):
            low, high = np.percentile(known, percentiles, method="nearest").tolist()
            if high - low > _BETA_MAX / LARGEST_BETA:
                return low, high
    return 0.0, 1.0


def _check_one_scale(rewards: Floats, trials: Trials) -> None:
    """Refuse stakes that differ between people, since no one initial value can suit them all."""
    lows = np.fmin.reduceat(np.fmin.reduce(rewards), trials.starts)
    highs = np.fmax.reduceat(np.fmax.reduce(rewards), trials.starts)
    counts = np.add.reduceat((~np.isnan(rewards)).any(axis=0), trials.starts, dtype=np.int64)
    settled = (lows < highs) & (counts >= _ENOUGH_REWARDS)
    pairs = sorted(set(zip(lows[settled].tolist(), highs[settled].tolist(), strict=True)))
    if len(pairs) < 2:
        return
    person = trials.person
    if not ((lows[person] < rewards) & (rewards < highs[person])).any():
        some, others = (f"{low:g} or {high:g}" for low, high in (pairs[0], pairs[-1]))
        raise InputError(
            f"some people's rewards are {some}, and others' are {others}; put them on one scale, "
            "fit the groups separately, or state a common starting value in initial()",
            Code.BAD_DATA,
        )


def _stated_beta(options: FitOptions, model: Model, given: Floats | None) -> float:
    """The largest beta that the user has named, which the default bound must not rule out."""
    betas = [0.0 if given is None else float(given[model.names.index("beta")].max())]
    for option, settings in (("prior", options.prior), ("population", options.population)):
        mean, _ = _normals(model, option, settings).get("beta", (0.0, 0.0))
        betas.append(mean)
    return max(betas)


def _with_normals(model: Model, option: str, settings: Settings | None) -> Model:
    normals, parameters = _normals(model, option, settings), []
    for each in model.parameters:
        try:
            parameters.append(replace(each, prior=normals.get(each.name, each.prior)))
        except InputError as error:
            raise InputError(f"{option}() for {each.name}: {error}") from None
    return replace(model, parameters=tuple(parameters))


def _normals(model: Model, option: str, stated: Settings | None) -> dict[str, tuple[float, float]]:
    normals = {}
    meanings = ("a mean", "a standard deviation")
    for name, (mean, sd) in _by_name(option, stated, model, meanings).items():
        try:
            normals[name] = number()(mean), number(1e-9)(sd)
        except InputError as error:
            raise InputError(f"{option}() for {name}: {error}") from None
    return normals


def _by_name(
    option: str, settings: Settings | None, model: Model, meanings: Sequence[str]
) -> dict[str, list[str]]:
    """The words for each parameter that an option mentions, one for each of the `meanings`."""
    settings, names, size = settings or {}, model.names, len(meanings)
    wanted = f"{option}() takes {' and '.join(meanings)} for"
    if "" in settings:
        if len(settings[""]) != size * len(names):
            raise InputError(f"{wanted} each of {', '.join(names)}, in that order or by name")
        return {name: settings[""][i * size : (i + 1) * size] for i, name in enumerate(names)}
    for name, words in settings.items():
        if name not in names:
            raise InputError(f"{option}() names {name}; the parameters are {', '.join(names)}")
        if len(words) != size:
            raise InputError(f"{wanted} {name}")
    return dict(settings)
