"""A whole study: plan it, register it, run it, analyse it, and write the report.

Which of three reminders brings most patients to their appointment? The outcomes are simulated.
"""

import numpy as np
import pandas as pd

import bbandits

RATES, WEEKS = np.array([0.20, 0.22, 0.30]), 6
rng = np.random.default_rng(2027)

# 1. Plan. A letter brings 20%, a text message perhaps 22%, and we hope for 30% from a call.
# Search for the design of 6 weekly batches that shows the call's effect with the fewest patients.
print(bbandits.power(RATES, target="adjusted", optimize="units", batch=WEEKS, n=1000, seed=1))

# We take Thompson sampling with a fixed control and a boundary, and solve for the batches' size.
# study.toml holds the design and the analysis from here on, and plan.html is the text to register.
plan = bbandits.plan(
    RATES, thompson=True, clipping=0.1, control=0.35, efficacy="obfleming", batch=WEEKS,
    target="adjusted", power=0.99, n=2000, seed=1,
    title="Reminders", labels=["Letter", "Text message", "Call"],
    id="id", strata="clinic", covariates="age",
    saving="study.toml", report="plan.html", replace=True,
)  # fmt: skip
print(plan)
patients = WEEKS * int(plan.size)

# 2. Enrol, and assign the first batch within each clinic.
roster = pd.DataFrame(
    {
        "id": [f"P{i}" for i in range(patients)],
        "clinic": rng.integers(1, 5, patients),
        "age": rng.integers(20, 81, patients),
    }
)
trial = bbandits.initialize(roster, plan="study.toml", seed=2027).to_frame()

# 3. Run until the boundary is crossed. In the field, each turn of this loop is a week, and the
# outcomes come from the clinics.
for week in range(1, WEEKS + 1):
    treated = trial[trial.batch == week]
    chances = RATES[treated.chosen_arm_numeric.astype(int)] + (treated.age - 50) / 200
    trial.loc[treated.index, "reward"] = rng.binomial(1, chances)
    update = bbandits.update(trial, plan="study.toml")
    update.save("trial.csv", replace=True)
    trial = update.to_frame()
    if update.stopped:
        break
print(bbandits.update(trial, verify=True))

# 4. Analyse as planned. report.html has the methods, the results and any deviation from the plan.
result = bbandits.analyze(trial, plan="study.toml", report="report.html", replace=True)
print(result)
result.save("results.tex", replace=True)
result.plot("Estimates")["Estimates"].savefig("results.pdf")
