"""Every command through every interface, on odd shapes, and again at ten times the size.

python benchmarks/commands.py [--cpu] [a word in the names of the jobs to run]

Each job runs in a fresh process, so its time includes start-up. An ado file's time is that of the
stand-in for Stata, without loading its data. Peak memory needs Linux or macOS. With --cpu, jobs
keep to one core and CPU time is shown, which other work on the machine disturbs less.
"""

import contextlib
import glob
import io
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field

INTERFACES = ("ado", "python", "cli")
ONE_CORE = "LOKY_MAX_CPU_COUNT"
clock = time.process_time if os.environ.get(ONE_CORE) == "1" else time.perf_counter
FIFTY = [round(0.2 + k / 500, 3) for k in range(50)]


@dataclass(frozen=True)
class Job:
    command: str
    arguments: list
    options: dict
    grows: str  # the option that is multiplied by ten; "rows" for the data
    data: dict = field(default_factory=dict)

    def at(self, scale):
        def scaled(settings):
            return {k: x * scale if k == self.grows else x for k, x in settings.items()}

        return Job(self.command, self.arguments, scaled(self.options), "", scaled(self.data))


STUDY, THOMPSON = {"monte_carlo": True, "nograph": True}, {"thompson": True}
NAMES = ["reward", "chosen_arm", "batch"]
PEOPLE, X = {"rows": 10_000, "people": True}, ["x1", "x2", "x3", "i.district"]
STATED, LINEAR = THOMPSON | {"nograph": True}, {"policy": "linear"}
JOBS = {
    "sim, one run of 100,000 rows": Job("sim", [1, 2], {"size": 4000}, "size"),
    "sim, one run of 2,500 batches": Job("sim", [0.5, 0.6], THOMPSON | {"batch": 2500}, "batch"),
    "sim, 100,000 replications, graphs": Job(
        "sim", [1, 1], {"monte_carlo": True, "n": 100_000}, "n"),
    "sim, study of 50 arms": Job(
        "sim", FIFTY, STUDY | THOMPSON | {"clipping": 0.01, "n": 1000}, "n"),
    "sim, study of 2,500 batches of 3": Job(
        "sim", [1, 1], STUDY | {"batch": 2500, "size": 3}, "batch"),
    "sim, study at a rate of 0.001": Job(
        "sim", [0.001] * 3, STUDY | THOMPSON | {"n": 10_000}, "n"),
    "sim, study of lognormal outcomes": Job(
        "sim", [1, 1], STUDY | {"distribution": "lognormal", "n": 10_000}, "n"),
    "sim, linear policy with 3 moderators": Job(
        "sim", [1, 1, 1], STUDY | LINEAR | {"slopes": "0 .1 .2 \\ .1 0 0 \\ 0 0 0", "n": 200}, "n"),
    "power, covariates and take-up": Job(
        "power", [0.1, 0.15], THOMPSON | {"r2": 0.3, "takeup": [1, 0.7], "n": 10_000}, "n"),
    "power, an early outcome": Job(
        "power", [1, 1.1], THOMPSON | {"distribution": "normal", "learn_from": [0.2, 0.3],
                                       "correlation": 0.5, "n": 1000}, "n"),
    "power, randomization test": Job(
        "power", [0.1, 0.15], THOMPSON | {"method": "randomization", "n": 200}, "n"),
    "plan, with its page": Job(
        "plan", [0.2, 0.22, 0.3], THOMPSON | {"batch": 6, "n": 1000, "report": "p.html"}, "n"),
    "power, 6 designs, graph": Job(
        "power", [0.1, 0.13], THOMPSON | {"size": [30, 300, 3000], "n": 10_000, "graph": True},
        "n"),
    "analyze, 100,000 rows, 50 long labels, graphs": Job(
        "analyze", NAMES, {}, "rows", {"rows": 100_000, "arms": 50, "batches": 20}),
    "analyze, 2,500 batches of 3, AIPW, exact test": Job(
        "analyze", NAMES, {"policy": "uniform", "aipw": True, "rerandomize": 199, "nograph": True},
        "rows", {"rows": 7500, "arms": 3, "size": 3}),
    "analyze, 10,000 people, design stated": Job("analyze", NAMES, STATED, "rows", PEOPLE),
    "analyze, the same with covariates": Job(
        "analyze", NAMES, STATED | {"covariates": X}, "rows", PEOPLE),
    "analyze, the same with 3 outcomes and their index": Job(
        "analyze", NAMES, STATED | {"other_outcomes": ["y2", "y3"], "index": True}, "rows", PEOPLE),
    "analyze, the same with take-up, bounds and balance": Job(
        "analyze", NAMES, STATED | {"takeup": "took", "bounds": True, "balance": X}, "rows",
        PEOPLE),
    "analyze, the same with a learnt rule": Job(
        "analyze", NAMES, STATED | {"rule": X}, "rows", PEOPLE),
    "analyze, the same with its report page": Job(
        "analyze", NAMES, THOMPSON | {"report": "p.html", "no_plot": True}, "rows", PEOPLE),
    "next, 10,000 people, with a log and an export": Job(
        "next", NAMES, THOMPSON | {"id": "id", "log": "p.log", "export": "p.csv"}, "rows", PEOPLE),
    "initialize, 50,000 units, 50 arms": Job(
        "initialize", [], {"arms": 50, "id": "id", "strata": "site"}, "rows", {"rows": 50_000}),
    "update, 50,000 units, 50 arms": Job(
        "update", NAMES, THOMPSON | {"clipping": 0.01}, "rows", {"rows": 50_000, "arms": 50}),
    "update, 50,000 units, 4 arms, moderators": Job(
        "update", NAMES, LINEAR | {"moderators": ["age", "i.site"]}, "rows",
        {"rows": 50_000, "arms": 4}),
    "race, 3 agents, 50 arms, graphs": Job(
        "race", ["greedy", "ucb", "thompson"], {"arms": 50, "runs": 500, "steps": 1000}, "steps"),
    "fit, 500 people, graph": Job(
        "fit", ["choice", "reward"], {"id": "id"}, "rows", {"rows": 50_000}),
}  # fmt: skip


def write_data(job, path):
    import numpy as np
    import pandas as pd

    import bbandits

    rng, rows, arms = np.random.default_rng(1), job.data["rows"], job.data.get("arms")
    if job.data.get("people"):
        run = bbandits.sim([0.3, 0.33, 0.36], thompson=True, batch=10, size=rows // 10, seed=1)
        frame = run.to_frame()[NAMES].assign(id=np.arange(rows))
        for name in ("x1", "x2", "x3", "y2", "y3"):
            frame[name] = rng.normal(size=rows) + frame.reward / 5 * name.startswith("y")
        frame["district"] = rng.integers(20, size=rows)
        frame["took"] = (frame.chosen_arm > 0) * (rng.random(rows) < 0.7) * 1
    elif job.command == "fit":
        frame = bbandits.fit(simulate=True, people=rows // 100, trials=100, seed=1).to_frame()
    elif job.command == "analyze":
        labels = np.array(
            [f"Reminder {k}: a letter, then a call, then a visit" for k in range(arms)]
        )
        size = job.data.get("size") or rows // job.data["batches"]
        columns = (
            (rng.random(rows) < 0.2) * 1,
            labels[np.arange(rows) % arms],
            np.arange(rows) // size,
        )
        frame = pd.DataFrame(dict(zip(NAMES, columns, strict=True)))
    else:
        ids = [f"household-{i}" for i in range(rows)]
        frame = pd.DataFrame({"id": ids, "site": rng.integers(20, size=rows)})
        frame["age"] = rng.integers(18, 80, size=rows)
    if job.command == "update":
        frame = bbandits.initialize(frame, arms=arms, id="id", strata="site", seed=1).to_frame()
        frame["reward"] = np.where(frame.batch == 1, rng.random(rows) < 0.2, np.nan)
    frame.to_stata(path, write_index=False, version=118)


def words(value):
    return [str(x) for x in (value if isinstance(value, list) else [value])]


def ado(job, stack):
    start = clock()
    from bbandits.testing import Stata

    stata = stack.enter_context(Stata())
    loading = clock()
    stata.run("set seed 1\n" + "use data.dta" * bool(job.data))
    start += clock() - loading
    name = "bbandits" if job.command == "analyze" else f"bbandits_{job.command}"
    options = (k if x is True else f"{k}({' '.join(words(x))})" for k, x in job.options.items())
    stata.run(f"{name} {' '.join(words(job.arguments))}, {' '.join(options)}")
    return clock() - start, stata.sfi_calls.total()


def python(job, stack):
    start = clock()
    import bbandits

    function, saving = getattr(bbandits, job.command), {}
    if job.command in ("initialize", "update"):
        saving = {"saving": "out.dta", "replace": True}
    arguments = ["data.dta", *job.arguments] if job.data else [job.arguments]
    result = function(*arguments, **job.options, **saving)
    print(result)
    if result.figures():
        result.save_figures("figure.png", replace=True)
    if not saving and job.command != "plan":
        result.save("out.dta", replace=True)
    return clock() - start, 0


def cli(job, stack):
    start = clock()
    from bbandits.cli import main

    line = [job.command, *["data.dta"] * bool(job.data), *words(job.arguments)]
    for name, value in job.options.items():
        line += [f"--{name.replace('_', '-')}", *([] if value is True else words(value))]
    drawn = "graph" in sys.argv[1]
    saving = "p.toml" if job.command == "plan" else "out.dta"
    main([*line, "--saving", saving, "--replace", *["--figures", "figure.png"] * drawn])
    return clock() - start, 0


def measure(name, scale, step):
    """In the child process: seconds, calls into sfi, and peak megabytes."""
    job = JOBS[name].at(int(scale))
    if step == "data":
        return job.data and write_data(job, "data.dta")
    for written in glob.glob("p.*"):
        os.remove(written)
    with contextlib.ExitStack() as stack, contextlib.redirect_stdout(io.StringIO()):
        seconds, calls = globals()[step](job, stack)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, calls, peak / (1e6 if sys.platform == "darwin" else 1e3)


def in_child(folder, *arguments):
    command = [sys.executable, os.path.abspath(__file__), *map(str, arguments)]
    return json.loads(subprocess.check_output(command, cwd=folder))


def main(word):
    print("| Job | Ado file | Python | Command line | Peak MB | Calls into sfi |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in (name for name in JOBS if word in name):
        found = {}
        with tempfile.TemporaryDirectory() as folder:
            for scale in (1, 10):
                for step in ("data", *INTERFACES):
                    found[step, scale] = in_child(folder, name, scale, step)
        cells = [f"{found[i, 1][0]:.2f} → {found[i, 10][0]:.2f}" for i in INTERFACES]
        cells.append(f"{found['python', 1][2]:,.0f} → {found['python', 10][2]:,.0f}")
        cells.append(f"{found['ado', 1][1]:,} → {found['ado', 10][1]:,}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) == 4:
        print(json.dumps(measure(*sys.argv[1:])))
    else:
        os.environ |= {ONE_CORE: "1"} if "--cpu" in sys.argv else {}
        main("".join(word for word in sys.argv[1:] if word != "--cpu"))
