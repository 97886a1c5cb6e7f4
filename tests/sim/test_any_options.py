"""A seeded search over small experiments and documented options, for warnings and blank figures."""

import re
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bbandits
from bbandits.errors import InputError
from bbandits.policies import registry

BLANK = re.compile(r"\b(nan|inf|None)\b|(is|error|:) \.(?!\d)", re.IGNORECASE)
OUTCOMES = {
    "bernoulli": [0, 0.01, 0.3, 0.5, 1],
    "normal": [-1e6, 0, 0.2, 1, 5],
    "lognormal": [0.01, 1, 2],
    "poisson": [0, 0.1, 3],
}
EXTRAS = {
    "minimize": [True],
    "assignment": ["independent"],
    "control": [0.3],
    "delay": [1, 9],
    "attrition": [0.3, 0.95],
    "drift": [0.1],
    "clusters": [(3, 0), (4, 0.2), (2, 1)],
    "standard_deviations": [0, 1e-9, 3],
    "clipping": [0, 0.2],
    "mix": [0.2],
    "exploration_phase": [1],
    "targeted": [True],
    "efficacy": ["obfleming", "pocock"],
    "superiority": [0.6, 0.99],
    "inferiority": [0.1],
    "equivalence": [(0.5, 0.6)],
    "futility": [(0, 0.6)],
    "r2": [0.5, 0.999],
    "takeup": [0.01, 0.6],
    "slopes": [0.1, 3],
    "learn_from": [0, 0.4],
    "correlation": [-1, 0.5],
    "factors": [2, (2, 2)],
}
OF_POWER = {
    "method": ["aipw", "randomization"],
    "mde": [True],
    "target": ["adjusted", "any", "joint", "best"],
    "test_value": [0.1],
    "variance": ["published"],
}


def some_of(options, most):
    pairs = [(name, value) for name, values in options.items() for value in values]
    return st.lists(st.sampled_from(pairs), max_size=most).map(dict)


@st.composite
def experiments(draw):
    distribution = draw(st.sampled_from(list(OUTCOMES)))
    arms, mean = draw(st.integers(2, 5)), st.sampled_from(OUTCOMES[distribution])
    means = draw(st.lists(st.lists(mean, min_size=arms, max_size=arms), min_size=1, max_size=2))
    extras = draw(some_of(EXTRAS, 3))
    if "correlation" in extras:
        extras.setdefault("learn_from", 0.9)
    for name in extras.keys() & {"slopes", "learn_from"}:
        extras[name] = [extras[name] * k / arms for k in range(arms)]
    return extras | {
        "means": means,
        "distribution": distribution,
        "policy": draw(st.sampled_from(list(registry.policies()))),
        "batch": draw(st.integers(1, 4)),
        "size": draw(st.sampled_from([1, 2, 5, 30])),
        "seed": draw(st.integers(0, 9)),
    }


def check(command, options):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            result = command(**options)
        except InputError:
            return
        assert not BLANK.search(result.report())
        result.stored(), result.columns(), result.figures()


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(experiments(), st.sampled_from([None, 1, 2, 20]))
def test_sim(options, n):
    check(bbandits.sim, options | ({"monte_carlo": True, "n": n, "threads": 1} if n else {}))


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(experiments(), some_of(OF_POWER, 2), st.sampled_from([1, 2, 20]))
def test_power(options, questions, n):
    check(bbandits.power, options | questions | {"n": n, "threads": 1, "graph": True})


@pytest.mark.parametrize("command", [bbandits.sim, bbandits.power])
def test_one_replication_says_that_it_has_no_monte_carlo_error(command):
    study = {"monte_carlo": True} if command is bbandits.sim else {}
    report = command([0, 1], efficacy="pocock", batch=3, n=1, seed=1, **study).report()
    assert "has no Monte Carlo error" in report and not BLANK.search(report)
