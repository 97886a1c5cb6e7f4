"""Where a report answers the items of CONSORT's extension for adaptive designs."""

from bbandits.commands.pages.page import Block, Grid
from bbandits.commands.study.conduct import Conduct
from bbandits.model.experiment import Experiment

_AUTHORS = "For the authors"


def checklist(
    experiment: Experiment, conduct: Conduct, has_plan: bool, has_balance: bool
) -> list[Block]:
    design = "Methods" if conduct.steps else _AUTHORS
    plan = "The pre-analysis plan" if has_plan else _AUTHORS
    changes = "Deviations; the authors give the reasons" if has_plan else _AUTHORS
    decisions = "Batches" if conduct.steps or experiment.ending else _AUTHORS
    items = [
        ("3a, 3b", "The design, its planned adaptations, and what informs them", design),
        ("3c, 6b", "Changes to the design or the outcomes that were not planned", changes),
        ("4, 5", "Participants, setting and interventions", _AUTHORS),
        ("6a", "Outcomes", "Methods; the authors say how they were measured"),
        ("7a", "Sample size and operating characteristics", plan),
        ("7b", "Interim looks, and the criteria for decisions at them", design),
        ("8a, 8b", "Randomization, and how its probabilities were updated", design),
        ("9 to 11c", "Concealment, blinding, and who saw interim results", _AUTHORS),
        ("12a to 12c", "Statistical methods, and how they allow for the adaptations", "Methods"),
        ("13a, 13b, 16", "Numbers assigned, lost and analysed", "Participants; Batches"),
        ("14a", "Dates of recruitment and follow-up", _AUTHORS),
        ("14b, 14c", "Why the experiment ended, and the decisions that were taken", decisions),
        ("15a", "Baseline data", "Results" if has_balance else _AUTHORS),
        ("15b", "Baseline data by stage", _AUTHORS),
        ("17a, 17b, 18", "Estimates and their precision", "Results; Figures"),
        ("17c", "Interim results on which decisions rested", "Batches"),
        ("19 to 23, 25", "Harms, limitations, interpretation, registration and funding", _AUTHORS),
        ("24a, 24b", "Protocol and statistical analysis plan", plan),
    ]
    return [
        "These are the items on methods and results in CONSORT's extension for adaptive designs "
        "(Dimairo et al. 2020). The software cannot know those that are left for the authors.",
        Grid(["Item", "Topic", "Where"], items, 3),
    ]
