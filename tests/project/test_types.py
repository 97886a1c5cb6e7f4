"""Editors and type checkers see every option."""

import re

import pytest

from project.layout import PAGES
from project.stub import STUB, Stub
from project.test_examples import examples_in

CALLS = """
import bbandits
bbandits.sim([0.1, 0.2], thompson=True, clipping=0.1, prior="1 1")
bbandits.power([[0, 1], [0, 2]], size=range(10, 50, 10), eps=[0.1, 0.2])
bbandits.analyze("data.csv", "gave", "arm", "wave", base=1, strata=["site", "sex"])
bbandits.analyze("data.csv", stratta="site")  # wrong
bbandits.sim([0.1, 0.2], clipping="high")  # wrong
bbandits.race(runs=10)  # wrong
"""


def test_the_stub_is_current():
    assert STUB.read_text(encoding="utf-8") == Stub().text(), "run python tests/project/stub.py"


def test_mypy_takes_the_manuals_calls_and_finds_wrong_ones(tmp_path, monkeypatch):
    api = pytest.importorskip("mypy.api")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bbandits.pyi").write_bytes(STUB.read_bytes())
    (tmp_path / "calls.py").write_text(CALLS)
    for page in PAGES:
        code = [code for kind, code in examples_in(page) if kind == "python"]
        (tmp_path / f"page_{page.stem.replace('-', '_')}.py").write_text("\n".join(code), "utf-8")
    # Without the libraries, whose types would take half a minute to read.
    said = api.run([".", "--no-site-packages", "--ignore-missing-imports"])[0]
    said = re.sub(r'.*"\*\*dict.*', "", said)  # no checker knows the keys of an unpacked dict
    found = re.findall(r"^(\w+)\.pyi?:(\d+): error: .*\[(?:call-arg|arg-type)\]$", said, re.M)
    wrong = [str(n) for n, line in enumerate(CALLS.splitlines(), 1) if line.endswith("# wrong")]
    assert found == [("calls", line) for line in wrong], said
