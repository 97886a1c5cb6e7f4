"""Prints all the error rates, by running each script of this folder. It can take hours.

python validation/run_all.py [a word in the names of the scripts ...]

A script whose usage line asks for a FILE or a FOLDER of your own is listed, and not run. The exit
status is 1 if any script fails, as some do when a rate misses its bound.
"""

import ast
import re
import subprocess
import sys
import time
from pathlib import Path


def scripts(folder):
    """Each script's path and docstring. The other files are modules that the scripts share."""
    for path in sorted(folder.glob("*.py")):
        source = path.read_text(encoding="utf-8")
        if "__main__" in source and path.name != Path(__file__).name:
            yield path, ast.get_docstring(ast.parse(source)) or ""


def main(folder, words):
    failed = []
    for path, about in scripts(folder):
        if words and not any(word in path.stem for word in words):
            continue
        summary = about.partition("\n\n")[0]
        print(f"\n# {path.name}\n\n{summary}\n", flush=True)
        if needed := re.search(rf"{path.name} (FILE|FOLDER)", about):
            print(f"Not run, since it needs a {needed[1].lower()} of your own.")
            continue
        start = time.monotonic()
        if subprocess.run([sys.executable, path]).returncode:
            failed.append(path.name)
        print(f"\n({time.monotonic() - start:,.0f} seconds)", flush=True)
    return f"These failed: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main(Path(__file__).parent, sys.argv[1:]))
