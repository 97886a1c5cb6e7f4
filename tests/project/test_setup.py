"""bbandits_setup for real: venv and pip run, from a Python that has the libraries but no bbandits.

Nothing is downloaded. pip may use no index, and the clone is built by a few lines of its own.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

import bbandits
from project.layout import PACKAGE, ROOT, listed_in_package

BACKEND = """
import pathlib, zipfile

def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    name = "bbandits-2-py3-none-any.whl"
    with zipfile.ZipFile(pathlib.Path(wheel_directory, name), "w") as wheel:
        for path in pathlib.Path("python").rglob("*.py"):
            wheel.write(path, path.relative_to("python"))
        for path in pathlib.Path("bbandits-2.dist-info").iterdir():
            wheel.write(path)
    return name
"""
# The stand-in is part of the package, so this loads it and then makes Python forget the package.
SESSION = """
import json, os, sys
source, plus, lines = json.load(sys.stdin)
sys.path.insert(0, source)
from bbandits.testing import Stata, StataError
sys.path.remove(source)
for name in [name for name in sys.modules if name.partition(".")[0] == "bbandits"]:
    del sys.modules[name]
os.environ["PYTHONPATH"] = source  # as Stata exports its own, which a child must not inherit
results = []
with Stata(adopath=[], plus=os.fsdecode(plus.encode())) as stata:
    for line in lines:
        try:
            stata.press_break(3) if line == "BREAK" else stata.run(line)
            results.append([0, stata.output])
        except StataError as error:
            results.append([error.rc, stata.output])
print(json.dumps(results))
"""
SIM = "bbandits_sim 1 2, batch(2)\nassert _N == 200"
WHERE = "python: import bbandits, numpy; print(ascii([bbandits.__file__, numpy.__file__]))"
LIBRARIES = sysconfig.get_path("purelib")


def dist_info(name, version, needs=()):
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    files = {
        "METADATA": "\n".join(metadata + [f"Requires-Dist: {each}" for each in needs]),
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any",
        "RECORD": "",
    }
    return {f"{name}-{version}.dist-info/{file}": text for file, text in files.items()}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


class Computer:
    """A user's folders, all with a space and an accent, and the Python that their Stata runs."""

    def __init__(self, folder):
        self.folder = folder / "José Núñez"
        self.clone, self.plus = self.folder / "clone", self.folder / "plus"
        self.home = self.plus / "bbandits-python"
        venv.create(folder / "python", symlinks=os.name != "nt")
        places = {"base": folder / "python"}
        scheme = "nt" if os.name == "nt" else "posix_prefix"
        self.python = Path(sysconfig.get_path("scripts", scheme, places), "python")
        self.site = Path(sysconfig.get_path("purelib", scheme, places))
        (self.site / "libraries.pth").write_text(LIBRARIES)

        shutil.copytree(
            PACKAGE, self.clone / "python" / "bbandits", ignore=lambda *_: ["__pycache__"]
        )
        for name in ["bbandits.pkg", "stata.toc", *listed_in_package()]:
            write(self.clone, {name: (ROOT / name).read_text()})
        system = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
        write(self.clone, {"pyproject.toml": system, "backend.py": BACKEND})
        self.needs("numpy")
        self.net_install = f'net install bbandits, from("{self.clone}") replace'

    def needs(self, *libraries):
        write(self.clone, dist_info("bbandits", 2, libraries))

    def stata(self, *lines, **variables):
        """Start Stata, and give each line's return code and output."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "PIP_"))}
        offline = {"PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": os.devnull, "PIP_NO_COMPILE": "0"}
        finished = subprocess.run(
            [self.python, "-c", SESSION],
            input=json.dumps([str(PACKAGE.parent), str(self.plus), lines]),
            env=inherited | offline | variables,
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        assert finished.returncode == 0, finished.stderr
        results = json.loads(finished.stdout)
        assert "Traceback" not in str(results), results
        return results

    def environments(self):
        return sorted(self.home.glob("3.*"))


@pytest.fixture
def computer(tmp_path):
    return Computer(tmp_path)


def last_line(result):
    return result[1].splitlines()[-1].strip()


def test_two_lines_install_it_even_where_python_takes_file_names_to_be_ascii(computer):
    listed = (ROOT / "pyproject.toml").read_text().split("\ndependencies = [")[1].split("\n]")[0]
    computer.needs(*re.findall('"(.*)"', listed))
    before = sorted(computer.site.iterdir())
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    elsewhere = {"PIP_TARGET": str(computer.site), "PIP_USER": "1"}
    subprocess.run(["git", "init", "-q", computer.plus], check=True)
    _, refused, missing, setup, sim, where = computer.stata(
        computer.net_install,
        SIM,
        "bbandits_setup, check\nassert !r(ready)",
        "bbandits_setup\nassert r(ready)",
        SIM,
        WHERE,
        **ascii_only | elsewhere,
    )
    assert refused[0] == 498 and last_line(refused) == last_line(missing) == "bbandits_setup"
    assert (missing[0], setup[0], sim[0]) == (0, 0, 0), setup[1]
    assert f"from {computer.clone}\n" in setup[1] and "library ." in setup[1]
    package, numpy = where[1].split(", ")
    assert "bbandits-python" in package and LIBRARIES in numpy
    assert sorted(computer.site.iterdir()) == before
    assert re.search(r"Installed [1-9]\d* MB in", setup[1])
    untracked = subprocess.check_output(["git", "status", "--short", "-uall"], cwd=computer.plus)
    assert b"bbandits.ado" in untracked and b"bbandits-python" not in untracked


def test_python_may_have_run_before_net_install(computer):
    """It then remembers that the folder on its path, which net install makes, was absent."""
    early = "python: import sfi, sys; sys.path.append(sfi.Macro.getGlobal('c(sysdir_plus)') + 'py')"
    *_, check = computer.stata(
        f"{early}\ncapture python: import absent", computer.net_install, "bbandits_setup, check"
    )
    assert check[0] == 0 and "is not installed" in check[1]


def test_a_second_run_updates_it_and_a_failure_or_break_changes_nothing(computer):
    assert computer.stata(computer.net_install, "bbandits_setup")[1][0] == 0
    (first,) = computer.environments()
    computer.needs("numpy>=999")
    failed, _, broken, sim = computer.stata("bbandits_setup", "BREAK", "bbandits_setup", SIM)
    assert failed[0] == 498 and "numpy>=999" in failed[1] and last_line(failed) == "bbandits_setup"
    assert (broken[0], sim[0]) == (1, 0) and computer.environments() == [first]

    for path in [*computer.clone.rglob("*.ado"), computer.clone / "python/bbandits/__init__.py"]:
        path.write_text(path.read_text().replace(bbandits.__version__, "9.9.9"))
    (too_new,) = computer.stata("bbandits_setup")
    assert "holds version 9.9.9" in too_new[1] and last_line(too_new).startswith("net install")

    computer.needs("numpy")
    killed = first.with_name(first.name + "0")
    killed.mkdir()
    _, stale, setup, sim = computer.stata(computer.net_install, SIM, "bbandits_setup", SIM)
    assert f"9.9.9, but the Python package is {bbandits.__version__}" in stale[1]
    assert (setup[0], sim[0]) == (0, 0)
    (second,) = computer.environments()
    assert second > killed

    # As if Stata had been given a later Python since.
    record = second / "bbandits.json"
    record.write_text(re.sub(r"Python 3[\d.]+", "Python 3.4.5", record.read_text()))
    second.rename(second.with_name(re.sub(r"^3\.\d+", "3.4", second.name)))
    (other,) = computer.stata(SIM)
    assert "set up for Python 3.4.5" in other[1] and last_line(other) == "bbandits_setup"


def test_a_broken_library_gets_a_private_copy_and_the_users_own_stays(computer):
    broken = {"tiny/__init__.py": 'raise ValueError("numpy.dtype size changed")'}
    write(computer.site, broken | dist_info("tiny", 1))
    with zipfile.ZipFile(computer.folder / "tiny-2-py3-none-any.whl", "w") as wheel:
        for name, text in (
            {"tiny/__init__.py": '__version__ = "2"'} | dist_info("tiny", 2)
        ).items():
            wheel.writestr(name, text)
    computer.needs("tiny", "matplotlib>=999", "absent; extra == 'test'")  # Stata needs only one
    _, setup, check = computer.stata(
        computer.net_install,
        f'bbandits_setup "{computer.clone}"',
        "bbandits_setup, check\nassert r(ready)",
        PIP_FIND_LINKS=computer.folder.as_uri(),
    )
    assert "needs the library tiny, which does not load: numpy.dtype" in setup[1]
    assert check[0] == 0 and re.search("bbandits-python.*:\n  bbandits .*\n  tiny 2\n", check[1])
    assert len(computer.environments()) == 1
    assert (computer.site / "tiny/__init__.py").read_text() == broken["tiny/__init__.py"]

    write(computer.site, {"tiny/__init__.py": '__version__ = "1"'})
    _, clash = computer.stata("python: import tiny", SIM)
    assert "already loaded tiny 1" in clash[1] and "Restart Stata" in clash[1]


@pytest.fixture
def installer(stata, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "ado")
    stata.run("python: import bbandits_setup")
    return sys.modules["bbandits_setup"]


@pytest.mark.parametrize(
    ("source", "url"),
    [
        ("https://example.org/a/b.git", "git+https://example.org/a/b.git"),
        ("git+https://example.org/a/b@v2", "git+https://example.org/a/b@v2"),
        ("git@example.org:a/b.git", "git+ssh://git@example.org/a/b.git"),
        ("https://raw.githubusercontent.com/a/b/main/", "https://github.com/a/b/archive/main.zip"),
        ("https://github.com/a/b/raw/v2", "https://github.com/a/b/archive/v2.zip"),
        ("https://example.org/a/b/-/raw/v2", "https://example.org/a/b/-/archive/v2/bbandits.zip"),
    ],
)
def test_what_pip_is_given(installer, source, url):
    assert installer.pip_url(source, typed=True) == url


@pytest.mark.parametrize(("typed", "rc"), [("bbandits", 601), ("somewhere, check", 198)])
def test_a_source_that_is_no_clone_never_reaches_pip(stata, tmp_path, monkeypatch, typed, rc):
    monkeypatch.chdir(tmp_path)
    stata.run(f"capture noisily bbandits_setup {typed}\nassert _rc == {rc}")
    assert "Installing" not in stata.output
