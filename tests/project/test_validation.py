"""The one command that prints all the error rates."""

import importlib

import run_all
from project.layout import ROOT

MAIN = '"""{}"""\nif __name__ == "__main__":\n    {}'


def test_it_runs_every_script_that_it_can_and_names_those_that_fail(tmp_path, capfd):
    (tmp_path / "a.py").write_text(MAIN.format("Misses.", "raise SystemExit(1)"))
    (tmp_path / "b.py").write_text(MAIN.format("Holds.", "print(4.9)"))
    (tmp_path / "c.py").write_text(MAIN.format("python validation/c.py FILE", "print(7.7)"))
    (tmp_path / "shared.py").write_text("print(8.8)")
    assert run_all.main(tmp_path, []) == "These failed: a.py"
    printed = capfd.readouterr().out
    assert "4.9" in printed and "Not run" in printed
    assert "7.7" not in printed and "8.8" not in printed
    assert run_all.main(tmp_path, ["b"]) == 0


def test_the_scripts_still_find_what_they_import():
    found = [path.stem for path, _ in run_all.scripts(ROOT / "validation")]
    assert len([importlib.import_module(name) for name in found]) > 5
