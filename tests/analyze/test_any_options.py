"""Small experiments with any documented options give a refusal, or a report that is coherent."""

import re
import warnings

import numpy as np
import pandas as pd
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import bbandits

OUTCOMES = {
    "rate": lambda rng, n: 1.0 * (rng.random(n) < rng.choice([0.05, 0.5, 0.95])),
    "two values": lambda rng, n: 5.0 * (rng.random(n) < 0.3),
    "rating": lambda rng, n: rng.integers(1, 6, n) * 1.0,
    "gift": lambda rng, n: rng.lognormal(size=n) * (rng.random(n) < 0.3),
    "amount": lambda rng, n: rng.normal(100, 10, n),
}
TESTS = [
    {},
    {"policy": "uniform", "assignment": "independent", "rerandomize": 99, "seed": 1},
    {"probabilities": "p", "method": "aipw"},
    {"probabilities": "p", "aipw": True},
    {"anytime": True},
    {"method": "ols"},
    {"variance": "published"},
    {"efficacy": "obfleming", "looks": 6},
]
FURTHER = [
    {"covariates": "x region"},
    {"other_outcomes": "second"},
    {"other_outcomes": "second", "index": True},
    {"pairwise": True},
    {"over": "sex"},
    {"strata": "sex"},
    {"cluster": "family"},
    {"cluster": "family", "cluster_weights": "size"},
    {"cluster": "region"},
    {"minimize": True},
    {"level": 80},
    {"detail": True},
    {"estimand": "average"},
    {"takeup": "took"},
    {"bounds": True},
    {"balance": "x region"},
    {"rule": "x region"},
    {"evaluate": "advised"},
]


def experiment(seed, arms, batches, size, outcome):
    rng, n = np.random.default_rng(seed), batches * size
    data = pd.DataFrame({"chosen_arm": rng.integers(arms, size=n), "batch": np.arange(n) // size})
    data["reward"], data["second"] = (OUTCOMES[x](rng, n) for x in (outcome, "rate"))
    data["x"], data["p"] = data.reward.rank() / n + rng.normal(size=n), 1 / arms
    data["sex"], data["region"] = rng.integers(2, size=n), rng.choice(list("abcdef"), n)
    data["family"] = data.groupby(["batch", "chosen_arm", "region"]).ngroup()
    for name in ("reward", "second", "x"):
        data.loc[rng.random(n) < rng.choice([0, 0, 0.2]), name] = np.nan
    data["took"], data["advised"] = (data.chosen_arm > 0) & (rng.random(n) < 0.7), data.sex
    return data


def faults(result):
    report = " ".join(result.report().split())
    estimate, se, p, adjusted, lower, upper = result["table"].T
    tested = np.isfinite(p)
    slack = 1e-9 * np.abs(estimate[tested])
    means = result["means"][np.isfinite(result["means"]).all(axis=1)].T
    checks = {
        "an estimate outside its interval": (lower[tested] - slack <= estimate[tested])
        & (estimate[tested] <= upper[tested] + slack),
        "an interval without width": (lower < upper)[tested] & (se[tested] > 0),
        "an adjusted p-value below its own": adjusted[tested] >= p[tested] - 1e-12,
        "a mean outside its interval": (means[1] - 1e-9 <= means[0])
        & (means[0] <= means[2] + 1e-9),
        "a missing test without a reason": tested.all() or "There is no test, since" in report,
        "a missing value in a sentence": not re.search(r"\bnan\b|\b(is|to|=|reward) \.\B", report),
    }
    return [fault for fault, holds in checks.items() if not np.all(holds)]


def test_an_average_without_a_test_of_its_own_has_none():
    """The only successes are in a batch that lacks arm 2, so the draws alone have a p-value."""
    data = experiment(214883, 3, 4, 5, "rate")
    result = bbandits.analyze(data, estimand="average", **TESTS[1])
    assert faults(result) == [] and np.isnan(result["table"][1, 2])


def test_an_adjusted_rate_without_events_keeps_a_wide_interval():
    options = {"probabilities": "p", "method": "aipw", "covariates": "x region"}
    result = bbandits.analyze(experiment(441399, 2, 4, 4, "rate"), **options)
    assert result["means"][0, 2] > 0.35  # Wilson's interval for 0 of 4 ends at .49
    assert result.figures()


def test_certain_take_up_in_a_few_units_bounds_nothing():
    options = {"takeup": "took", "covariates": "x region", "over": "sex", "estimand": "average"}
    result = bbandits.analyze(experiment(146101, 4, 4, 24, "gift"), **options)
    assert result["takeup"][4, 4:].tolist() == [-np.inf, np.inf]


@settings(max_examples=120, phases=[Phase.generate])
@given(
    st.tuples(st.integers(0, 10**6), st.integers(2, 4), st.integers(1, 5), st.integers(3, 40)),
    st.sampled_from(list(OUTCOMES)),
    st.sampled_from(TESTS),
    st.lists(st.sampled_from(FURTHER), max_size=3),
)
def test_a_report_is_coherent(shape, outcome, test, further):
    options = test | {name: x for each in further for name, x in each.items()}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            result = bbandits.analyze(experiment(*shape, outcome), threads=1, **options)
        except bbandits.InputError:
            return
        assert faults(result) == []
        assert result.journal().rows and result.figures() and len(result.to_frame())
