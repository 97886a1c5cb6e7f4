"""What Stata's other commands read after an analysis, so that they show the reported tests and
not Wald tests from e(b) and e(V)."""

from collections.abc import Mapping

from bbandits.result import Matrix, Stored

# The matrices that estout prefers to its own values, and their columns in e(table).
_FOR_ESTOUT = {"p": "p", "ci_l": "lower", "ci_u": "upper"}


def for_other_commands(stored: Mapping[str, Stored]) -> dict[str, Stored]:
    b, table = stored.get("b"), stored["table"]
    if not isinstance(b, Matrix):
        return {}
    assert isinstance(table, Matrix) and table.rows and table.columns and b.columns
    place = {name: k for k, name in enumerate(table.rows)}
    by_column = dict(zip(table.columns, table.values[[place[x] for x in b.columns]].T, strict=True))
    return {
        **{name: Matrix(by_column[x][None], b.rows, b.columns) for name, x in _FOR_ESTOUT.items()},
        "predict": "_bbandits_predict",
        "marginsnotok": "_ALL",
    }
