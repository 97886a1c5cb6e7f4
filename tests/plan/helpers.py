"""A small study, and ways to run it."""

import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd

import bbandits

RATES, LABELS = np.array([0.2, 0.25, 0.45]), ["Letter", "Text message", "Call"]
DESIGN = {"thompson": True, "clipping": 0.1, "batch": 4, "size": 90}
PLAN = "study.toml"


def write_plan(means=RATES, **options):
    options = DESIGN | {"labels": LABELS, "n": 50, "seed": 1, "threads": 1} | options
    return bbandits.plan(means, saving=PLAN, replace=True, **options)


def roster(people=360):
    rng = np.random.default_rng(1)
    ids = [f"patient{k:04d}" for k in range(people)]
    return pd.DataFrame(
        {"id": ids, "age": rng.normal(40, 9, people), "site": np.arange(people) % 2}
    )


def run_on_roster(changes=None, batches=4, table=None, rates=RATES):
    """`changes` holds the options of the update that assigns each batch, beside the plan."""
    rng, table = np.random.default_rng(2), roster() if table is None else table
    trial = bbandits.initialize(table, plan=PLAN, seed=31337).to_frame()
    for batch in range(1, batches + 1):
        if trial.chosen_arm_numeric[trial.batch == batch].isna().all():
            update = bbandits.update(trial, plan=PLAN, **(changes or {}).get(batch, {}))
            trial = update.to_frame()
            if update.stopped:
                break
        now = trial.batch == batch
        trial.loc[now, "reward"] = rng.binomial(1, rates[trial.chosen_arm_numeric[now].astype(int)])
    return trial


def deviations(result):
    """As the report lists them."""
    listed = result.report().partition(f"from the plan in {PLAN}")[2]
    found = re.findall(r" (\w[\w ]*): (.*?) \(planned: (.*?)\)", " ".join(listed.split()))
    assert len(found) == result.deviations
    return {what: (planned, actual) for what, actual, planned in found}


class Page(HTMLParser):
    """A page as a browser reads it: its tags, and the text and table rows under each heading."""

    def __init__(self, path):
        super().__init__()
        self.source = Path(path).read_text(encoding="utf-8")
        self.tags, self.text, self.rows, self.heading, self.tag = [], {}, {}, "", ""
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tag = tag
        self.tags.append((tag, dict(attributes)))
        if tag == "tr":
            self.rows.setdefault(self.heading, []).append([])

    def handle_endtag(self, tag):
        self.tag = ""

    def handle_data(self, data):
        if self.tag == "h2":
            self.heading = data
        elif self.tag in ("td", "th"):
            self.rows[self.heading][-1].append(data)
        self.text[self.heading] = self.text.get(self.heading, "") + data
