"""Where a study departs from its plan: what was done counts, however it came about."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from bbandits.commands.study.conduct import Conduct, Step, batches_text, of_log, of_roster
from bbandits.commands.study.file import StudyFile
from bbandits.commands.study.keys import keys_in, shown
from bbandits.commands.study.standing import RULES, Deviation
from bbandits.io.names import bare_name, find_name
from bbandits.io.spelling import plain_spellings
from bbandits.live import audit
from bbandits.model.experiment import Experiment
from bbandits.policies.base import Policy

if TYPE_CHECKING:
    from bbandits.analysis.methods.base import Method

Found = dict[str, Deviation]  # by the plan's keys, so that none is listed twice
# A platform closes a batch a few people early or late, which is no change of design.
SIZE_TOLERANCE = 0.1


def in_the_field(study: StudyFile, command: str, result: Any) -> Found:
    """Settings carry over from call to call, so the typed options do not tell them all."""
    if command == "next":
        return _of_the_record(study, of_log(result.entries))
    ledger = result.ledger
    sizes = [ledger.units(batch.rows)[0].max() + 1 for batch in audit.logged_batches(ledger)]
    return _of_the_record(study, of_roster(ledger)) | dict(_of_the_sizes(study, sizes))


def in_the_analysis(study: StudyFile, typed: Found, method: "Method", conduct: Conduct) -> Found:
    experiment = method.experiment
    sample, outcome = experiment.sample, study["study.outcome"]
    by_facts = ("analysis.reference_arm", "analysis.method", "analysis.anytime")
    found = {key: x for key, x in typed.items() if key not in by_facts}
    early = study["analysis.learn_from"] or outcome
    if early and conduct.learnt_from and _is_passed_over(experiment, early, conduct.learnt_from):
        found["analysis.learn_from"] = Deviation("outcome learnt from", early, conduct.learnt_from)
    if outcome and _is_passed_over(experiment, outcome, sample.name):
        found["study.outcome"] = Deviation("outcome", outcome, sample.name)
    done, planned = sample.batches_so_far, len(study.sizes)
    is_look = experiment.stopped or (experiment.is_running and experiment.rule)
    # Successive elimination ends with its last arm.
    if done > planned or (done < planned and not is_look and study["design.policy"] != "sae"):
        actual = f"{done:,} so far" if experiment.is_running else f"{done:,}"
        found["design.batch"] = Deviation("batches", f"{planned:,}", actual)
    found |= _of_the_sizes(study, sample.assigned.sum(axis=(1, 2))[:done].tolist())
    found |= _of_the_record(study, conduct) if conduct.is_recorded else _of_the_arms(study, conduct)
    return found | dict(_of_the_test(study, method))


def _is_passed_over(experiment: Experiment, planned: str, used: str) -> bool:
    """A live table calls any outcome reward, so a column that the data lack is no change."""
    names = experiment.units.table.names
    return find_name(names, planned) not in (None, find_name(names, used))


def _alike(first: Sequence[str], second: Sequence[str]) -> bool:
    return plain_spellings(first) == plain_spellings(second)


def _of_the_arms(study: StudyFile, conduct: Conduct) -> Found:
    if len(conduct.arms) != study.arms:
        return {"arms": Deviation("arms", str(study.arms), str(len(conduct.arms)))}
    are_coded = all(name.removeprefix("arm").strip().isdigit() for name in conduct.arms)
    if not study["study.labels"] or are_coded or _alike(conduct.arms, study.labels):
        return {}
    return {"study.labels": Deviation("arms", shown(study.labels), shown(tuple(conduct.arms)))}


def _of_the_sizes(study: StudyFile, sizes: Sequence[float]) -> Iterator[tuple[str, Deviation]]:
    """Successive elimination sets them itself."""
    pairs = [] if study["design.policy"] == "sae" else list(zip(study.sizes, sizes, strict=False))
    if any(abs(size - plan) > max(SIZE_TOLERANCE * plan, 1) for plan, size in pairs):
        yield "design.size", Deviation("size", *map(_span, zip(*pairs, strict=True)))


def _span(values: Sequence[float]) -> str:
    least, most = min(values), max(values)
    return f"{least:,.0f}" if least == most else f"{least:,.0f} to {most:,.0f}"


def _of_the_record(study: StudyFile, conduct: Conduct) -> Found:
    design, planned_policy = keys_in("design"), study.study().design.policy
    planned = {name: study[key] for name, key in design.items()}
    planned |= {"distribution": "bernoulli" if planned_policy.binary else "normal"}
    planned |= {
        name: study[f"analysis.{name}"] for name in ("reference_arm", "level", "covariates")
    }
    departed: dict[str, dict[str, list[int]]] = {}
    even_start = max(planned_policy.settings().get("exploration_phase", 0), 1)
    for step in conduct.steps:
        for name, value in _as_options(step, planned_policy, even_start).items():
            as_compared = _columns if name in ("covariates", "moderators") else shown
            if as_compared(value or None) != as_compared(planned.get(name) or None):
                departed.setdefault(name, {}).setdefault(shown(value), []).append(step.batch)
    found = {
        design.get(name, name): Deviation(
            name,
            shown(planned.get(name)),
            "; ".join(f"{value} in {batches_text(at)}" for value, at in values.items()),
        )
        for name, values in departed.items()
    }
    for name in ("strata", "cluster", "assignment"):
        key, used = design[name], getattr(conduct, name)
        # Whether a platform can balance a batch is rarely known in advance.
        is_open = name == "assignment" and key not in study.values
        if not is_open and _columns(study[key]) != _columns(used):
            found[key] = Deviation(name, shown(study[key]), shown(used))
    return found | _of_the_arms(study, conduct)


def _columns(names: str | Sequence[str] | None) -> set[str]:
    """The record spells a column as its table does, and the order of several is free."""
    typed = names if isinstance(names, str) else " ".join(names or ())
    return set(map(bare_name, typed.replace("_", " ").split()))


def _as_options(step: Step, planned: Policy, even_start: int) -> dict[str, Any]:
    """Those that the step shows. The even start says nothing of the policy that follows it."""
    policy = step.policy
    if policy is None:
        return {"policy": "assigned elsewhere"}
    if step.is_initial:
        is_due = step.batch <= even_start or not planned.learns
        return {"control": policy.control} | ({} if is_due else {"policy": "uniform"})
    options: dict[str, Any] = {"policy": policy.name, "minimize": step.minimize}
    settings, own = policy.settings(), planned.settings()
    options |= {name: x for name, x in settings.items() if name in own}
    if not options.get("exploration_phase") and step.batch > even_start:
        options.pop("exploration_phase", None)  # a roster's was over before its first update
    if policy.bayesian:
        options["distribution"] = "bernoulli" if policy.binary else "normal"
    if policy.reads_units and planned.reads_units:
        options |= step.model._asdict()
    rule = step.rule
    options |= dict.fromkeys(RULES) | (rule.options() if rule else {})
    if rule and rule.uses_reference:
        options |= {"reference_arm": rule.reference, "level": rule.level}
    changes = {"arms withdrawn": step.withdrawn, "arms added": step.added}
    return options | {name: tuple(arms) for name, arms in changes.items()}


def _of_the_test(study: StudyFile, method: "Method") -> Iterator[tuple[str, Deviation]]:
    names, at = method.experiment.sample.arms.names, study["analysis.reference_arm"]
    reference, planned = method.inquiry.reference, study.labels[at]
    if not _alike([names[reference]], [planned]) and (planned in names or reference != at):
        yield "analysis.reference_arm", Deviation("reference", planned, names[reference])
    # An interim look has its own test, which no plan chooses.
    is_forced = method.experiment.is_running and not method.options.wanted_method
    if method.name != study.method and not is_forced:
        yield "analysis.method", Deviation("method", study.method, method.name)
