"""One simulated experiment unit by unit, as the randomization test reads a real one."""

import numpy as np

from bbandits.engine.blocks import Block
from bbandits.engine.single import covariates_in, run_once
from bbandits.model.design import Design
from bbandits.model.record import (
    Analysed,
    BatchUnits,
    Outcomes,
    Record,
    RecordedBatch,
    cluster_means,
)
from bbandits.model.scenario import Scenario
from bbandits.policies.linear.adjustment import covariates_part


def recorded_run(
    design: Design, scenario: Scenario, block: Block
) -> tuple[Record, Analysed | None]:
    """What the policy learnt, and the outcome that is tested if that is another."""
    run, people = run_once(design, scenario, block, exact=False), scenario.people_per_unit
    ends = run.rows.sum(axis=1).cumsum()
    batches = np.split(np.arange(ends[-1]), ends[:-1])
    learnt, tested, part = run.details.get("early", run.reward), run.reward, None
    if scenario.clusters:
        tested = cluster_means(tested, np.arange(len(tested)) // people)[0]
    if scenario.has_covariates:
        units = [rows[::people] // people for rows in batches]
        part = covariates_part(covariates_in(run.details)[::people], tested, units)
        if scenario.teaches_adjusted(design.policy):
            learnt = learnt - part.repeat(people)

    recorded = []
    for batch, rows in enumerate(batches):
        stratum = np.arange(len(design.strata)).repeat(run.rows[batch] // people)
        cluster = np.arange(len(rows)) // people if scenario.clusters else None
        outcomes = Outcomes.of(learnt[rows], cluster, design.policy.needs_range)
        own = BatchUnits(stratum, run.arm[rows[::people]].astype(np.intp), [outcomes])
        known_from = {batch + 1 + scenario.delay: 0}
        recorded.append(RecordedBatch.of(own, known_from, len(design.strata), design.arms))
    if scenario.tests_what_it_teaches(design.policy):
        return Record(recorded, binary=scenario.binary, is_real=False), None
    binary, is_learnt = scenario.zero_one and not scenario.clusters, scenario.early is None
    record = Record(recorded, binary=binary or not is_learnt, is_real=False)
    return record, Analysed(tested, binary, is_learnt, part)
