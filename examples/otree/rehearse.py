"""Runs the app with oTree's own bots through three batches, and analyses them.

python examples/otree/rehearse.py path/to/otree

oTree pins old versions of several libraries, so install it in an environment of its own, with
requests for its bots. In a real study, download the app's custom export after each batch, and
give that to bbandits.next.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

import bbandits

COLUMNS = "donated", "arm", "wave"


def rehearse(otree, folder, bots=60):
    project = shutil.copytree(Path(__file__).parent, Path(folder, "project"))
    files = {"log": project / "study.log", "export": project / "next.json"}
    design = {"thompson": True, "clipping": 0.15, "looks": 3, "id": "participant"}
    print(bbandits.next(arms="control facts story", **design, **files))
    waves = []
    for wave in (1, 2, 3):
        command = [otree, "test", "appeal", str(bots), "--export", "bots"]
        subprocess.run(command, cwd=project, check=True, capture_output=True)
        # Each run of the bots starts from an empty database, so it exports its own wave alone.
        waves.append(pd.read_csv(project / "bots" / "appeal_custom.csv"))
        data = pd.concat(waves, ignore_index=True)
        if wave < 3:
            print(bbandits.next(data, *COLUMNS, **files))
    return data, bbandits.analyze(data, *COLUMNS, log=files["log"], seed=1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(rehearse(Path(sys.argv[1]).absolute() if sys.argv[1:] else "otree", folder)[1])
