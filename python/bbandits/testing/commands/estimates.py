"""e() and r(), and the commands that work from e(b) and e(V)."""

import math

import numpy as np

from bbandits.arrays import Floats
from bbandits.testing.commands.reports import write_table
from bbandits.testing.dataset import StataMatrix
from bbandits.testing.errors import Unsupported, require
from bbandits.testing.expressions import Expression, evaluate
from bbandits.testing.functions import number
from bbandits.testing.session import Session, command
from bbandits.testing.syntax import parse
from bbandits.testing.text import MISSING, checked_name, fields, show, split, unquote, words

HEADER = ["", "Coef.", "Std. Err.", "z", "P>|z|", "Lower", "Upper"]


@command("ERETurn clear")
def clear(session: Session, text: str) -> None:
    fields("", text)
    session.clear_estimates()


@command("ERETurn post")
def post(session: Session, text: str) -> None:
    options = "Esample(varname numeric) Obs(string) DEPname(string)"
    found = parse(session, f"[namelist(max=2)] [, {options}]", text)
    require(session.scope.kind == "eclass", 152, "non e-class program may not set e()")
    names = found["namelist"].split()
    posted = dict(zip(("b", "V"), map(session.matrix, names), strict=False))
    for matrix in posted.values():
        require(matrix.values.max() < MISSING, 504, "matrix has missing values")
    require("b" not in posted or len(posted["b"].rows) == 1, 503, "conformability error")
    if "V" in posted:
        columns, variance = posted["b"].columns, posted["V"]
        require(variance.values.shape == (len(columns),) * 2, 503, "conformability error")
        require(variance.rows == variance.columns == columns, 507, "name conflict")
        symmetric = np.allclose(variance.values, variance.values.T, rtol=1e-12, atol=0)
        require(symmetric, 505, "matrix not symmetric")
    session.clear_estimates()
    session.results["e"] |= posted
    session.assign("e(properties)", " ".join(posted))
    session.assign("e(depvar)", found["depname"])
    session.assign("e(N)", found["obs"] and float(found["obs"]))
    for name in names:
        del session.named[name]
    if found["esample"]:
        session.data.sample = (session.data.variables.pop(found["esample"]).values != 0) * 1.0


@command("ERETurn MATrix")
def matrix(session: Session, text: str) -> None:
    name, source, copy = fields(r"(\w+)\s*[=\s]\s*(\w+)\s*(,\s*copy)?", text)
    found = session.matrix(source)
    session.assign(f"e({name})", StataMatrix(found.values, found.rows, found.columns))
    if not copy:
        del session.named[source]


@command("ERETurn SCAlar")
def scalar(session: Session, text: str) -> None:
    name, formula = fields(r"(\w+)\s*=(.*)", text)
    session.assign(f"e({name})", number(evaluate(session, formula)))


@command("ERETurn LOCal")
def local(session: Session, text: str) -> None:
    name, value = fields(r"(\w+)\s+([^=:].*)", text)
    session.assign(f"e({name})", unquote(value))


def _list(session: Session, kind: str, text: str) -> None:
    fields("", text)
    for name, value in session.results[kind].items():
        shape = isinstance(value, StataMatrix) and f"{len(value.rows)} x {len(value.columns)}"
        session.write(f"{f'{kind}({name})':>24} : {shape or show(value)}\n")


@command("ERETurn LIst")
def ereturn_list(session: Session, text: str) -> None:
    _list(session, "e", text)


@command("RETurn LIst")
def return_list(session: Session, text: str) -> None:
    _list(session, "r", text)


@command("RETurn SCAlar")
def return_scalar(session: Session, text: str) -> None:
    name, formula = fields(r"(\w+)\s*=(.*)", text)
    require(session.scope.kind == "rclass", 151, "non r-class program may not set r()")
    session.scope.returned[name] = number(evaluate(session, formula))


@command("RETurn MATrix")
def return_matrix(session: Session, text: str) -> None:
    name, source = fields(r"(\w+)\s*=\s*(\w+)", text)
    require(session.scope.kind == "rclass", 151, "non r-class program may not set r()")
    session.scope.returned[name] = session.matrix(source)
    del session.named[source]


@command("_return hold")
def hold(session: Session, text: str) -> None:
    session.held[checked_name(text)], session.results["r"] = session.results["r"], {}


@command("_return restore")
def restore(session: Session, text: str) -> None:
    require(text in session.held, 111, f"{text} not found")
    session.results["r"] = session.held.pop(text)


def _estimates(session: Session) -> tuple[list[str], Floats, Floats]:
    require("V" in session.results["e"], 301, "last estimates not found")
    b = session.matrix("e(b)")
    return b.columns, b.values[0], session.matrix("e(V)").values


def _inference(session: Session, estimate: float, variance: float, level: str) -> dict[str, float]:
    from statistics import NormalDist

    se = math.sqrt(variance)
    z = estimate / se if se else MISSING
    half = se * NormalDist().inv_cdf(0.5 + float(level or session.settings["level"]) / 200)
    p = math.erfc(abs(z) / math.sqrt(2)) if se else MISSING
    return {
        "estimate": estimate,
        "se": se,
        "z": z,
        "p": p,
        "lb": estimate - half,
        "ub": estimate + half,
    }


def _write(session: Session, rows: dict[str, dict[str, float]]) -> None:
    cells = [[name, *(show(x, 7) for x in row.values())] for name, row in rows.items()]
    write_table(session, [HEADER, *cells])


@command("ERETurn DIsplay")
def display(session: Session, text: str) -> None:
    level = parse(session, "[, Level(string)]", text)["level"]
    names, b, variance = _estimates(session)
    _write(
        session, {x: _inference(session, b[i], variance[i, i], level) for i, x in enumerate(names)}
    )


def _linear(session: Session, forms: list[str]) -> tuple[Floats, Floats]:
    """The values of linear forms in the coefficients, and their covariance."""
    require("cmd" in session.results["e"], 301, "last estimates not found")
    names, b, variance = _estimates(session)
    # Each form is evaluated at zero, at each unit vector, and at one more point to test linearity.
    probe = np.sqrt(np.arange(len(b)) + 2.0)
    points = dict(zip(names, np.column_stack([0 * b, np.eye(len(b)), probe]), strict=True))
    values = np.array([Expression(session, form, names=points).whole() for form in forms])
    if values.ndim != 2:
        raise Unsupported("a linear form without coefficients")
    constants, weights = values[:, 0], values[:, 1:-1] - values[:, :1]
    linear = values.max() < MISSING and np.allclose(constants + weights @ probe, values[:, -1])
    require(linear, 131, "not possible with test")
    return constants + weights @ b, weights @ variance @ weights.T


@command("predict")
def predict(session: Session, text: str) -> None:
    if not (program := session.lookup("e(predict)")):
        raise Unsupported("predict without e(predict)")
    session.execute(f"{program} {text}")


@command("lincom")
def lincom(session: Session, text: str) -> None:
    found = parse(session, "anything [, Level(string)]", text)
    value, variance = _linear(session, [found["anything"]])
    session.results["r"] = _inference(session, value[0], variance[0, 0], found["level"])
    _write(session, {"(1)": session.results["r"]})


@command("TEst")
def test(session: Session, text: str) -> None:
    from scipy.special import chdtrc

    forms = []
    grouped = "".join(words(text, r"[^\s()\0]")) == ""
    for claim in [word[1:-1] for word in words(text, r"\(\0*\)")] if grouped else [text]:
        left, right = split(claim, "==?")
        forms += [f"({left}) - ({right})"] if right else left.split()
    value, variance = _linear(session, forms)
    chi2, df = float(value @ np.linalg.pinv(variance) @ value), np.linalg.matrix_rank(variance)
    session.results["r"] = {"chi2": chi2, "df": float(df), "p": float(chdtrc(df, chi2))}
    session.write(f"chi2({df}) = {chi2:.2f}\nProb > chi2 = {session.results['r']['p']:.4f}\n")
