import numpy as np
import pandas as pd
import pytest

import bbandits
from bbandits.analysis.questions.comparisons import Comparisons


def frame(reward, arm, batch):
    """Each column is a sequence, or numbers in a string."""
    columns = [
        np.array(x.split(), float) if isinstance(x, str) else x for x in (reward, arm, batch)
    ]
    return pd.DataFrame(dict(zip(("reward", "chosen_arm", "batch"), columns, strict=True)))


def small():
    return frame("1 2 4 6 2 3 5 9", "0 0 1 1 0 0 1 1", "1 1 1 1 2 2 2 2")


def simulated(*means, **options):
    return bbandits.sim(means, **{"batch": 6, "size": 60, "seed": 1} | options).to_frame()


def bols(data, **options):
    return bbandits.analyze(data, **options).answer(Comparisons).baseline.inference


def experiment(data, **options):
    return bbandits.analyze(data, method="ols", **options).answers[0].experiment


def said(result):
    """The report on one line."""
    return " ".join(result.report().split())


def refusal(data, *names, code=198, **options):
    with pytest.raises(bbandits.InputError) as caught:
        bbandits.analyze(data, *names, **options)
    assert caught.value.code == code, caught.value
    return str(caught.value)
