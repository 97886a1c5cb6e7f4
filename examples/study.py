"""A whole study: plan it, run it, analyse it, and export a table and a figure.

Which of three reminders brings most patients to their appointment? The outcomes are simulated.
"""

import numpy as np
import pandas as pd

import bbandits

RATES, WEEKS = np.array([0.20, 0.22, 0.30]), 6
REMINDERS = ["Letter", "Text message", "Call"]
rng = np.random.default_rng(2027)

# 1. Plan. A letter brings 20%, a text message perhaps 22%, and we hope for 30% from a call.
# Search for the design of 6 weekly batches that shows the call's effect with the fewest patients.
question = {"arm": 2, "target": "adjusted", "batch": WEEKS, "seed": 1}
print(bbandits.power(RATES, optimize="units", n=1000, **question))

# We take Thompson sampling with a fixed control and a boundary. How large must a batch be?
design = {"thompson": True, "clipping": 0.1, "control": 0.35, "efficacy": "obfleming"}
plan = bbandits.power(RATES, power=0.99, n=2000, **question, **design)
print(plan)
patients = WEEKS * int(plan.size)

# 2. Enrol, and assign the first batch within each clinic.
roster = pd.DataFrame(
    {"id": [f"P{i}" for i in range(patients)], "clinic": rng.integers(1, 5, patients)}
)
trial = bbandits.initialize(
    roster, batches=WEEKS, labels=REMINDERS, id="id", strata="clinic", control=0.35, seed=2027
).to_frame()

# 3. Run until the boundary is crossed. In the field, each turn of this loop is a week, and the
# outcomes come from the clinics.
for week in range(1, WEEKS + 1):
    treated = trial.batch == week
    arms = trial.chosen_arm_numeric[treated].astype(int)
    trial.loc[treated, "reward"] = rng.binomial(1, RATES[arms])
    update = bbandits.update(trial, **design)
    update.save("trial.csv", replace=True)
    trial = update.to_frame()
    if update.stopped:
        break
print(bbandits.update(trial, verify=True))

# 4. Analyse. The table holds the design, so the randomization test needs no options.
result = bbandits.analyze(trial)
print(result)
result.save("results.tex", replace=True)
result.plot("Estimates")["Estimates"].savefig("results.pdf")
