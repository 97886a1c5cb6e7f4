"""The Python half of bbandits_fit."""

import numpy as np
import sfi

from bbandits.choices.command import fit
from bbandits.choices.command.results import Evaluation
from bbandits.choices.data import NONE
from bbandits.errors import InputError
from bbandits.stata.arguments import call, local
from bbandits.stata.dataset import StataTable
from bbandits.stata.deliver import deliver
from bbandits.stata.outputs import InMemory, beside_the_data


def main() -> None:
    choice, reward, *_ = [*local("varlist").split(), None, None]
    reads = any(map(local, ("varlist", "id", "trial", "block", "offered", "payoffs", "if", "in")))
    outputs = beside_the_data()
    if local("simulate") and not reads and not outputs:
        outputs = [InMemory()]
    elif local("clear"):
        raise InputError("clear applies only where a generated simulation replaces the data")
    for option in ("simulate", "by_trial"):
        if local(option) and not outputs:
            raise InputError(f"{option} leaves your data alone: add frame() or saving()")
    data = StataTable(local("touse") or None) if reads else None
    result = call(fit, data=data, choice=choice, reward=reward)
    if outputs:
        result.columns()  # A clash of names must come to light before a graph is replaced.
    if isinstance(result, Evaluation):
        _mark_sample(result)
    deliver(result, "bbandits_fit", outputs, local("twoptions"))


def _mark_sample(result: Evaluation) -> None:
    """Leave `touse` marking the choices that were used, for e(sample)."""
    sample, used = result.sample, np.zeros(sfi.Data.getObsTotal(), int)
    assert sample.rows is not None
    used[sample.rows[sample.trials.choice != NONE] - 1] = 1
    sfi.Data.store(local("touse"), None, used.tolist())
