"""The names of the experiment's own columns."""

REWARD, ARM, BATCH, ARM_FROM_0 = "reward", "chosen_arm", "batch", "chosen_arm_numeric"
FORMAT, DESIGN, KEY, PLACE = "bb_format", "bb_design", "bb_key", "bb_place"
CLUSTER, STRATUM, STRATUM_NAME = "bb_cluster", "bb_stratum", "bb_stratum_name"
RULE, OUTCOME, STOP, CHECK = "bb_rule", "bb_outcome", "bb_stop", "bb_check"
VALUES, MODEL = "bb_values", "bb_model"

TEXTS = (DESIGN, KEY, CLUSTER, STRATUM_NAME, RULE, OUTCOME, STOP, VALUES, MODEL)
AUDIT = (*TEXTS, FORMAT, PLACE, STRATUM, CHECK)
PENDING = "pending"  # in place of empty text, which an import would turn into a numeric column
# What these hold in a row that has just joined. The last two start every entry with that letter.
AT_FIRST = {STRATUM_NAME: PENDING, RULE: PENDING, OUTCOME: PENDING, VALUES: "v", MODEL: "m"}

_LABELS = {
    ARM: "Arm assigned, from 1",
    BATCH: "Batch",
    ARM_FROM_0: "Arm assigned, from 0",
    FORMAT: "Audit: version of the table's format",
    DESIGN: "Audit: design of the experiment",
    KEY: "Audit: the unit's key",
    PLACE: "Audit: place in the roster",
    CLUSTER: "Audit: the cluster's key",
    STRATUM: "Audit: stratum within the batch",
    STRATUM_NAME: "Audit: the stratum's lasting name",
    RULE: "Audit: how the batch was assigned",
    OUTCOME: "Audit: the outcome as the updates knew it",
    STOP: "Audit: why the experiment stopped",
    VALUES: "Audit: covariates and moderators as the updates knew them",
    MODEL: "Audit: a piece of the batch's fitted model",
    CHECK: "Audit: check number of the row",
}
_PROBABILITY = "p_arm"


def probability_names(arms: int) -> list[str]:
    return [f"{_PROBABILITY}{k}" for k in range(arms)]


def is_probability(name: str) -> bool:
    return name.startswith(_PROBABILITY)


def label_of(name: str) -> str:
    if is_probability(name):
        return f"Probability of being assigned arm {name[len(_PROBABILITY) :]}, counted from 0"
    return _LABELS[name]
