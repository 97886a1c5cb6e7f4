"""What the analysis reads from a table: the design that ran, so that it can be run again."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bbandits
from analyze.helpers import experiment
from bbandits.engine.replay import observed_shares
from live.helpers import as_version_1, frozen, observed, started, updated
from live_level import TARGETED, Roster


@pytest.mark.parametrize("amounts", [False, True])
def test_running_a_targeted_table_again_gives_its_probabilities(amounts):
    table = Roster(options=TARGETED, late=0.5, added_at=3, amounts=amounts).run(1)
    design = experiment(table.sample(frac=1, random_state=1).drop(columns="site"))
    expected = table.groupby(["batch", "site"]).first().filter(like="p_arm").to_numpy()
    assert_allclose(design.shares.reshape(-1, 3), expected)
    again = observed_shares(*design.replay(design.mechanism))
    assert_allclose(again.reshape(-1, 3), expected, atol=1e-6)
    assert design.strata.names == ["0", "1", "2"] and not design.obstacle


def test_the_draws_round_each_batch_as_its_version_did():
    table = observed(updated(as_version_1(updated(started(), thompson=True)), mix=0.2))
    design = experiment(table).mechanism.design
    assert (design.batches, design.rounded_by_stratum) == (3, 2)


def test_version_1_has_names_for_its_strata_only_while_it_has_their_column():
    table = frozen("1_history")
    assert experiment(table).strata.names == ["North", "South", "Île 3"]
    for without in (table.drop(columns="site"), table.assign(site=1)):
        number, _, names = experiment(without).strata
        assert not names and np.array_equal(number[12:48] + 1, table.bb_stratum[12:48])


def test_a_stopped_experiment_is_finished_and_one_cut_short_is_not():
    table = frozen("2_efficacy")
    whole, first = experiment(table), experiment(table[table.batch == 1])
    assert (whole.is_running, whole.rule.looks, first.is_running, first.planned) == (
        False,
        5,
        True,
        5,
    )
    assert "stopped for efficacy after 2 of 5" in whole.ending and not first.stopped
    assert bbandits.analyze(table, rerandomize=19, seed=1).method == "randomization"
