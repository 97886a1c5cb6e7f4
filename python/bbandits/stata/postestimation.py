"""What Stata's other commands read after an analysis, so that they show the reported tests and
not Wald tests from e(b) and e(V)."""

import json
from collections.abc import Mapping
from statistics import NormalDist

import numpy as np

from bbandits.arrays import Floats
from bbandits.result import Matrix, Stored

# The matrices that estout prefers to its own values, and their columns in e(table).
_FOR_ESTOUT = {"p": "p", "ci_l": "lower", "ci_u": "upper"}


def for_other_commands(stored: Mapping[str, Stored]) -> dict[str, Stored]:
    if not isinstance(b := stored.get("b"), Matrix):
        return {}
    tests = _tests(stored["table"], b)
    return {
        **{name: Matrix(tests[x][None], b.rows, b.columns) for name, x in _FOR_ESTOUT.items()},
        "predict": "_bbandits_predict",
        "marginsnotok": "_ALL",
    }


def r_table(stored: Mapping[str, Stored]) -> str:
    """The reported tests in the rows that `ereturn display` gives r(table), as text that e() can
    keep. z is the p-value's normal deviate. The intervals invert a test, so crit is missing."""
    if not isinstance(b := stored.get("b"), Matrix):
        return ""
    tests, unknown = _tests(stored["table"], b), np.full(b.values.size, np.nan)
    deviates = [NormalDist().inv_cdf(p / 2) if p / 2 > 0 else np.nan for p in tests["p"]]
    rows = {
        "b": tests["estimate"],
        "se": tests["se"],
        "z": np.copysign(deviates, tests["estimate"] - np.array(stored["test_value"])),
        "pvalue": tests["p"],
        "ll": tests["lower"],
        "ul": tests["upper"],
        "df": unknown,
        "crit": unknown,
        "eform": np.zeros_like(unknown),
    }
    return json.dumps([stored["level"], b.columns, {name: x.tolist() for name, x in rows.items()}])


def _tests(table: Stored, b: Matrix) -> dict[str, Floats]:
    """The columns of e(table), for the contrasts that have a coefficient."""
    assert isinstance(table, Matrix) and table.rows and table.columns and b.columns
    place = {name: k for k, name in enumerate(table.rows)}
    return dict(zip(table.columns, table.values[[place[x] for x in b.columns]].T, strict=True))
