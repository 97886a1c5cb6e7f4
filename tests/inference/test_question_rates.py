"""A quick subset of validation/question_rates.py, with three Monte Carlo errors of room."""

import pytest

import question_rates as rates

SUBSET = [
    (rates.joint, "greedy, 5 normal arms, sd rising from 1 to 3", 400),
    (rates.joint, "greedy, 20 lognormal arms, eps .2", 100),
    (rates.joint, "power: equal split, 32 normal arms, half at .22", 100),
    (rates.factors, "greedy, 2 x 2, rising from .05 to .4", 1000),
    (rates.arm_table, "greedy, 5 arms at .05", 200),
    (rates.arm_table, "the same, rising from .2 to .4", 100),
    (rates.the_winner, "equal split, 32 normal arms", 120),
    (rates.subgroups, "Thompson, 2 subgroups, 3 arms at .2", 150),
    (rates.subgroups, "power: Thompson, .2 .27 and .27 .2", 60),
    (rates.missing, "greedy, 5 arms", 300),
    (rates.anytime, "greedy, normal, sd rising from 1 to 3", 200),
    (rates.anytime, "power: Thompson, .30 against .38", 80),
    (rates.the_gain_from_targeting, ".15 .30 .15 and .15 .15 .30", 100),
    (rates.the_gain_from_targeting, "no gain: greedy, 4 strata, 3 lognormal arms", 150),
]


@pytest.mark.parametrize(("measure", "name", "replications"), SUBSET)
def test_the_rates_are_within_their_bounds(measure, name, replications):
    found = rates.figures(measure, name, replications, errors=3)
    assert not {column: figure for column, (figure, holds) in found.items() if not holds}
