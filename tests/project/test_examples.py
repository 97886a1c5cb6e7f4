"""Every example in the help files and the manual runs, each page from an empty folder."""

import re
import runpy
import shlex

import pytest

import bbandits
from bbandits.cli import main
from project.layout import PAGES, ROOT, stata_text


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", bbandits.COMMANDS)
def test_the_examples_in_the_help(stata, command):
    text = stata_text(command, ".sthlp")
    stata.run("set varabbrev off")
    for line in re.findall(r"""^\{phang2\}\. \{stata `?"(.*)"'?\}\{p_end\}$""", text, re.M):
        stata.run(line)  # one at a time, as at a click
    assert stata.e["cmd"].startswith("bbandits")


def examples_in(page):
    blocks = re.findall(r"^```(stata|python|sh)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    return [(kind, code) for kind, code in blocks if kind != "sh" or command_lines(code)]


def outline(report):
    """Without the numbers, which may change with numpy's version."""
    return re.sub(r"[-\d.,\s]+", " ", report).strip()


def command_lines(code):
    """What follows the program's name. The steps that install it are left to `.ci/run`."""
    found = re.findall(r"(?:^|bin/)bbandits (.*)", code.replace("\\\n", ""), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in found]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples_in(page)], ids=lambda page: page.name
)
def test_the_examples_in_the_manual(stata, page, capsys):
    names, printed = {"__name__": __name__}, ""
    for kind, code in examples_in(page):
        if kind == "stata":
            stata.run(code)
            printed += stata.output
        elif kind == "python":
            exec(code, names)
        else:
            for arguments in command_lines(code):
                main(arguments)
    printed += capsys.readouterr().out
    for shown in re.findall(
        r"^It prints:\n\n```text\n(.*?)^```", page.read_text("utf-8"), re.M | re.S
    ):
        assert outline(shown) in outline(printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall("^#+ (.*)", path.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_whole_study_in_stata(stata, tmp_path):
    stata.run((ROOT / "examples" / "study.do").read_text())
    assert "Verified" in stata.output
    # The study is planned for a power of 99%.
    assert stata.e["method"] == "randomization" and stata.e["table"].iloc[1, 3] < 0.05
    assert "\\toprule" in (tmp_path / "results.tex").read_text()
    assert stata.e["deviations"] == 0 and (tmp_path / "report.html").exists()


def test_the_whole_study_in_python(tmp_path):
    result = runpy.run_path(str(ROOT / "examples" / "study.py"))["result"]
    assert result.method == "randomization" and result["table"][1, 3] < 0.05
    assert result.deviations == 0 and (tmp_path / "report.html").exists()
    assert (tmp_path / "results.pdf").read_bytes().startswith(b"%PDF")


def test_the_figure_in_the_readme(tmp_path):
    runpy.run_path(str(ROOT / "examples" / "ols_and_bols.py"))
    assert (tmp_path / "ols-and-bols.png").read_bytes().startswith(b"\x89PNG")
