"""A design and a test in the words of a paper. The plan and the report use the same ones."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bbandits.commands.study.conduct import Model
from bbandits.commands.study.keys import shown
from bbandits.model.stopping import StoppingRule
from bbandits.policies.base import Policy
from bbandits.text import plural

_POLICIES = {
    "thompson": "Thompson sampling (Thompson 1933): an arm's share of a batch is its posterior "
    "probability of being best",
    "exploration": "exploration sampling (Kasy and Sautmann 2021): an arm's share of a batch is in "
    "proportion to p(1 \N{MINUS SIGN} p), where p is its posterior probability of being best",
    "greedy": "the epsilon-greedy rule (Sutton and Barto 2018): a share epsilon of {eps:g} is "
    "spread evenly, and the rest goes to the arm with the best mean so far",
    "softmax": "the softmax rule (Sutton and Barto 2018): an arm's share of a batch grows "
    "exponentially as its mean improves, with a temperature of {temperature:g}",
    "ucb": "the rule of confidence bounds (Auer, Cesa-Bianchi and Fischer 2002): a batch goes to "
    "the arm with the best mean after a bonus of {bonus:.4g} times the root of ln(N)/n, where it "
    "has n of all N outcomes",
    "sae": "successive elimination (Esfandiari et al. 2021): each batch is shared evenly among "
    "the arms that are not clearly worse than the leader, and the last goes to the leader",
    "linear": "Thompson sampling (Thompson 1933) on one Bayesian linear model of all the arms",
    "uniform": "fixed shares, which do not depend on any outcome",
}
_BOUNDARIES = {"obfleming": "O'Brien and Fleming 1979", "pocock": "Pocock 1977"}
TESTS = {
    "randomization": "a randomization test, which runs the assignment algorithm again under the "
    "null hypothesis that the two arms differ by the same amount for every unit; its intervals "
    "hold the differences that it does not reject",
    "bols": "batched OLS (Zhang, Janson and Murphy 2020), which compares the arms within each "
    "batch and combines the batches",
    "aipw": "adaptively weighted AIPW (Hadad et al. 2021), which weights each outcome by the "
    "inverse probability of the arm that was received",
    "ols": "ordinary least squares on all batches together, which makes no allowance for adaptive "
    "assignment",
    "anytime": "an anytime-valid test (Howard et al. 2021), which holds its level however often "
    "the results are looked at",
}
ADJUSTMENTS = {
    "none": "The p-values are not adjusted for their number.",
    "holm": "The p-values are adjusted for their number by Holm's method (Holm 1979).",
    "bonferroni": "The p-values are adjusted for their number by Bonferroni's method.",
    "stepdown": "The p-values are adjusted for their number by a step-down method that allows for "
    "their dependence (Romano and Wolf 2005).",
}

# What each option will add to the analysis. In a report, its question speaks for itself.
_FURTHER = {
    "covariates": "The tests adjust for {}, as measured before assignment (Rosenbaum 2002).",
    "other_outcomes": "The other outcomes are {}.",
    "index": "The mean of the standardized outcomes is analysed as a last outcome.",
    "reverse": "In that index, less is better of {}.",
    "over": "The differences are also estimated within each subgroup of {}.",
    "interactions": "The factors' two-way interactions are estimated too.",
    "takeup": "Each arm's effect on those who take it up is estimated, with take-up in {} "
    "(Anderson and Rubin 1949).",
    "bounds": "Bounds (Lee 2009) allow for outcomes that are missing.",
    "balance": "Balance within batches is checked for {}.",
    "rule": "A rule for who should get which arm is learnt from {} (Athey and Wager 2021).",
    "evaluate": "The rule that {} holds is valued.",
}


def percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def quoted(name: str) -> str:
    return f"\u201c{name}\u201d"


def policy_sentences(policy: Policy, first_arm: str) -> Iterator[str]:
    """`first_arm` is the name of the one that a fixed share goes to."""
    settings = policy.settings()
    rule = _POLICIES[policy.name].format(**settings) if policy.name in _POLICIES else ""
    yield f"Units are assigned by {rule or policy.describe()}."
    if policy.bayesian and not policy.reads_units:
        yield _prior(policy, settings.get("prior"))
    if even := settings.get("exploration_phase"):
        yield f"The first {f'{even:,} batches are' if even > 1 else 'batch is'} split evenly."
    if policy.control:
        share = percent(policy.control)
        yield f"{quoted(first_arm)} gets {share} of every batch, and the others share the rest."
    elif not policy.learns:
        yield "Every arm gets the same share."
    if mix := settings.get("mix"):
        yield f"Of what the algorithm divides, {percent(mix)} is spread evenly."
    if floor := settings.get("clipping"):
        yield f"The floor on every arm's share is {percent(floor)}."
    elif floor is not None:
        yield "There is no floor on an arm's share."
    if settings.get("decay", 1) != 1:
        what = "Epsilon" if "eps" in settings else "The floor"
        yield f"{what} is multiplied by {settings['decay']:g} after each batch."
    if settings.get("targeted"):
        yield (
            "Each stratum has probabilities of its own, and borrows from the others as far as "
            "they agree (Caria et al. 2024)."
        )


def model_sentences(model: Model) -> Iterator[str]:
    if model.factors:
        yield f"The model has factors of {listed(list(map(str, model.factors)))} levels."
    if model.covariates:
        yield f"The algorithm learns from outcomes that are adjusted for {named(model.covariates)}."
    if model.moderators:
        yield (
            "Each unit's arm is drawn with probabilities of its own, which depend on "
            f"{named(model.moderators)}."
        )


def _prior(policy: Policy, prior: Sequence[float] | None) -> str:
    if policy.binary:
        a, b = prior or (1, 1)
        return f"Each arm's rate has a Beta({a:g}, {b:g}) prior."
    if prior is None:
        return "The outcomes are taken to be normal, with a flat prior on each arm's mean."
    return (
        "The outcomes are taken to be normal, and each arm's mean has a normal prior with mean "
        f"{prior[0]:g} and standard deviation {prior[1]:g}."
    )


def assignment_sentence(assignment: str, strata: str = "") -> str:
    if assignment == "independent":
        return "Each unit's arm is drawn independently, with the batch's probabilities."
    where = f"each batch and {strata}" if strata else "each batch"
    return f"Within {where}, every arm gets its share of the units, who are chosen at random."


def rule_sentences(rule: StoppingRule | None, reference: str) -> Iterator[str]:
    if rule is None:
        yield "No rule stops the experiment early."
        return
    name = quoted(reference)
    yield f"The results are looked at after each of at most {plural(rule.looks, 'batch')}."
    if boundary := rule.efficacy:
        yield (
            f"The experiment stops when any arm's difference from {name} crosses {boundary.title} "
            f"({_BOUNDARIES[boundary.name]}), which holds a two-sided level of "
            f"{100 - rule.level:.4g}% over all looks and arms."
        )
        if rule.sizes is not None:
            yield "The level is spent by the share of the units so far (Lan and DeMets 1983)."
    if rule.inferiority:
        yield (
            "An arm is dropped when its posterior probability of being best is below "
            f"{rule.inferiority:g}."
        )
    if rule.superiority:
        yield (
            "The experiment stops when an arm's posterior probability of being best is above "
            f"{rule.superiority:g}."
        )
    if rule.equivalence:
        yield (
            f"The experiment stops when the active arms lie within {rule.equivalence.margin:g} of "
            f"each other with a posterior probability above {rule.equivalence.probability:g}."
        )
    if rule.futility:
        yield (
            f"An arm is dropped when its gain over {name} is below {rule.futility.margin:g} with a "
            f"posterior probability above {rule.futility.probability:g}; the experiment stops "
            "when no other is left."
        )
    if rule.inferiority and rule.uses_reference:
        yield f"{name} is never dropped."
    if rule.endings:
        yield "The estimates are not corrected for stopping early."


def named(value: Any) -> str:
    """An option's value, of which a list of columns may have been typed as one text."""
    if isinstance(value, tuple) and len(value) == 1 and isinstance(value[0], str):
        value = tuple(value[0].split())
    is_list = isinstance(value, tuple)
    return listed([x.removeprefix("i.") for x in value]) if is_list else shown(value)


def estimand_sentence(options: Mapping[str, Any], reference: str) -> str:
    """This and the following take the options of an analysis by their names."""
    if options["pairwise"]:
        return "The estimands are the differences in the mean outcome between all pairs of arms."
    if rows := options["contrast"]:
        weights = "; ".join(map(shown, rows))
        return f"The estimands are weighted sums of the arms' means, with the weights {weights}."
    if factors := options["factors"]:
        return f"The estimands are the main effects of {named(factors)} on the mean outcome."
    name = f"arm {reference}" if reference.isdigit() else quoted(reference)
    return f"The estimand is each arm's mean outcome less that of {name}."


def test_sentences(method: str, options: Mapping[str, Any]) -> Iterator[str]:
    level = options["level"]
    yield f"The test is {TESTS[method]}."
    yield (
        f"It is two-sided, at the {100 - level:.4g}% level, against a difference of "
        f"{options['test_value']:g}, and {level:g}% confidence intervals are reported."
    )
    if method in ("bols", "aipw"):
        yield f"It uses the package's {options['variance']} variance."


def further_sentences(options: Mapping[str, Any]) -> Iterator[str]:
    for name, sentence in _FURTHER.items():
        if value := options.get(name):
            yield sentence.format(named(value))
