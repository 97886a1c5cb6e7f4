"""The options for which a study file stands in each command, and the user's departures from it."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from bbandits.commands.design_options import kind_of
from bbandits.commands.study.file import StudyFile
from bbandits.commands.study.keys import (
    POLICY_FLAGS,
    READING,
    keys,
    keys_in,
    name_of,
    shown,
    simulated,
)
from bbandits.options import Declared, Values, declared_in
from bbandits.parsing import checked
from bbandits.policies import registry

# An option that the user gives takes the place of these of the plan, beside its own.
_RIVALS = {
    "sizes": ("batch", "size"),
    "size": ("sizes",),
    "batch": ("sizes",),
    "looks": ("sizes",),
    "calibrate": ("superiority",),
    "pilot": ("standard_deviations",),
    "base": ("reference_arm",),
    "method": ("anytime",),
    "anytime": ("method",),
    "pairwise": ("contrast", "factors"),
    "contrast": ("pairwise", "factors"),
    "factors": ("pairwise", "contrast"),
    "maximize": ("minimize",),
    "untargeted": ("targeted",),
    "eps": ("epsilon",),
    "epsilon": ("eps",),
}
_OPPOSITES = {"maximize": "design.minimize", "untargeted": "design.targeted"}
RULES = ("efficacy", "superiority", "inferiority", "equivalence", "futility")
# These belong to one simulation or one file, so that another value changes nothing of the study.
_FREE = {"simulation.n", "simulation.seed", "simulation.arm", "simulation.target"}


class Deviation(NamedTuple):
    what: str
    planned: str
    actual: str


def keys_of(command: str, declared: Mapping[str, Declared]) -> dict[str, str]:
    """From the names of a command's options to the keys that they stand for."""
    design = keys_in("design")
    columns = {name: f"study.{name}" for name in READING}
    if command in ("sim", "power"):
        found = simulated()
        if command == "sim":  # a simulated experiment is not the one whose power was found
            del found["seed"], found["n"]
    elif command == "analyze":
        del design["factors"]  # which counts levels, where the analysis names columns
        found = design | columns | keys_in("analysis")
        found["distribution"] = "simulation.distribution"
    elif command == "initialize":
        found = design | columns | {"batches": "design.batch", "labels": "study.labels"}
    else:
        found = design | columns | {"distribution": "simulation.distribution"}
        found |= {name: f"analysis.{name}" for name in ("reference_arm", "level", "covariates")}
        found |= {"arms": "study.labels"} if "eps" in declared else {"epsilon": "design.eps"}
    # Where batch is positional it names a column.
    return {
        name: key
        for name, key in found.items()
        if name in declared and not (name == "batch" and declared[name].option.positional)
    }


def planned_arguments(
    study: StudyFile, command: str, declared: Mapping[str, Declared], typed: Values
) -> dict[str, Any]:
    """What the plan adds to the arguments that were typed."""
    planned = study.arguments(keys_of(command, declared))
    policy = _typed_policy(typed, declared)
    if policy is not None:
        planned.pop("policy", None)
    policy, batches = policy or study["design.policy"], len(study.sizes)
    if command in ("sim", "power"):
        if "sizes" in planned and typed.keys() & {"batch", "size"}:
            planned |= {"batch": batches, "size": round(sum(study.sizes) / batches)}
        if command == "power":
            _for_power(planned, typed)
    elif command == "initialize":
        planned |= {"batches": batches, "arms": study.arms, "sae": policy == "sae"}
        if "labels" in typed or str(typed.get("arms", study.arms)) != str(study.arms):
            planned.pop("labels", None)
        planned = {name: x for name, x in planned.items() if x}  # 0 stands for none
    elif command == "analyze":
        planned["looks"] = batches
        if "rerandomize" in planned:  # which would draw a new seed, and give another p each time
            planned["seed"] = 1
    else:
        _for_live(planned, study, command, policy, typed)
    displaced = {*typed, *(rival for name in typed for rival in _RIVALS.get(name, ()))}
    return {name: x for name, x in planned.items() if name not in displaced}


def _for_power(planned: dict[str, Any], typed: Values) -> None:
    if planned.get("method") == "ols":
        del planned["method"]
    if "optimize" in typed or ("power" in typed and "mde" not in typed):
        planned.pop("size", None)  # which is what they solve for


def _for_live(
    planned: dict[str, Any], study: StudyFile, command: str, policy: Any, typed: Values
) -> None:
    """These commands refuse what their policy or rule has no use for."""
    own = declared_in(kind_of(policy)) if policy in registry.policies() else {}
    unused = {name for name in registry.settings() if name not in own}
    unused |= {"epsilon"} if "eps" in unused else set()
    if policy != "linear":
        unused |= {"covariates", "factors", "moderators"}
    stated = {**planned, **typed}
    if all(shown(stated.get(name)).lower() == "none" for name in RULES):
        unused |= {"reference_arm", "level"}
    for name in unused:
        planned.pop(name, None)
    if command == "next":
        planned["looks"] = len(study.sizes)
    elif policy == "sae":
        planned["batch_sae"] = len(study.sizes)


def _typed_policy(typed: Values, declared: Mapping[str, Declared]) -> Any:
    flags = [name for name in POLICY_FLAGS if name in typed and declared[name].option.is_flag]
    policy = POLICY_FLAGS[flags[0]] if flags else typed.get("policy")
    return policy.strip().lower() if isinstance(policy, str) else policy


def departures(
    study: StudyFile, command: str, declared: Mapping[str, Declared], typed: Values
) -> Iterator[tuple[str, Deviation]]:
    """Each key from which the typed options depart."""
    given = {
        name: checked(name, declared[name].option.parse, x)
        for name, x in typed.items()
        if name != "data"
    }
    used = {key: given[name] for name, key in keys_of(command, declared).items() if name in given}
    used |= {key: False for name, key in _OPPOSITES.items() if name in given}
    if "policy" not in given and (policy := _typed_policy(typed, declared)):
        used["design.policy"] = policy
    if "eps" in declared and "epsilon" in given and not declared["epsilon"].option.is_flag:
        used["design.eps"] = given["epsilon"]
    planned = {key: study[key] for key in used} | {"design.batch": len(study.sizes)}
    if not (study["analysis.mcompare"] or study["analysis.other_outcomes"]):
        planned["analysis.mcompare"] = "holm"  # the default, which with one test changes nothing
    for key, value in used.items():
        # How a file marks its people and its missing answers need not be known in advance.
        is_open = key not in study.values and key.startswith(("study.", "analysis.method"))
        if key not in _FREE and not is_open and differs(key, planned[key], value):
            yield key, Deviation(name_of(key), shown(planned[key]), shown(value))
    if command == "initialize" and given.get("arms", study.arms) != study.arms:
        yield "arms", Deviation("arms", str(study.arms), str(given["arms"]))
    if "looks" in given and given["looks"] != len(study.sizes):
        yield "design.batch", Deviation("looks", str(len(study.sizes)), str(given["looks"]))
    for name in ("active_arms", "add_arms"):
        if name in given:
            yield name, Deviation(name, "none", shown(given[name]))


def differs(key: str, planned: Any, used: Any) -> bool:
    """The order of a list of columns is free, and so is the way in which it was typed."""
    planned_words, used_words = (shown(x).replace('"', "").split() for x in (planned, used))
    is_set = key != "study.labels" and keys()[key].option.is_list
    if is_set and isinstance(used, tuple) and all(isinstance(x, str) for x in used):
        return sorted(planned_words) != sorted(used_words)
    return planned_words != used_words
