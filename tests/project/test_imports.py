"""Imports point one way, and only the bridge knows Stata."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter

from project.layout import PACKAGE, ROOT

# A part may import from the rows below its own.
LAYERS = [
    "__main__",
    "cli stata gym testing",
    "races choices",
    "commands",
    "analysis studies",
    "common_options live result",
    "inference",
    "engine figures",
    "model",
    "policies io",
    "options",
    "best cells parsing estimates",
    "arrays errors libraries progress text",
]
DEPTH = {part: depth for depth, row in enumerate(LAYERS) for part in row.split()}


def imported_by(path):
    """Also from inside functions."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imports():
    """Each (part of the package, module that it imports)."""
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        yield from ((part, name) for name in imported_by(path))


def test_imports_point_down():
    # Cells are the one part of the model that policies read.
    own = [(part, name.replace("model.cells", "cells")) for part, name in imports()]
    pairs = {(part, name.split(".")[1]) for part, name in own if name.startswith("bbandits.")}
    inner = {(a, b) for a, b in pairs if a not in (b, "__init__") and not b.endswith("version__")}
    assert {(a, b) for a, b in inner if DEPTH[a] >= DEPTH[b]} == set()


def test_no_files_import_each_other_in_a_circle():
    """Also from inside a function, or for types only: the reader must still hold both in mind."""
    files = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in PACKAGE.rglob("*.py")
    }
    needs = {
        module: {x if x in files else x.rpartition(".")[0] for x in imported_by(path)} & set(files)
        for module, path in files.items()
    }
    TopologicalSorter(needs).prepare()  # its error names the circle


def test_only_the_bridge_imports_sfi():
    assert {part for part, name in imports() if name.split(".")[0] == "sfi"} == {"stata"}


def test_the_dependencies_are_those_that_are_imported():
    roots = {name.split(".")[0] for _, name in imports()} - set(sys.stdlib_module_names)
    optional = {"bbandits", "sfi", "distributed", "gymnasium", "sklearn"}
    listed = (ROOT / "pyproject.toml").read_text().split("\ndependencies = [")[1].split("\n]")[0]
    required = set(re.findall(r'"([\w-]+)', listed))
    used = {root.replace("_", "-") for root in roots - optional}
    assert used == required


def test_a_single_run_from_stata_loads_no_library_but_numpy():
    code = """
import sys
from bbandits.testing import Stata
with Stata() as stata:
    stata.run("bbandits_sim 1 2")
print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numpy", "scipy", "pandas", "matplotlib", "tqdm"}.intersection(loaded) == {"numpy"}
