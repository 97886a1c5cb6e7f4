"""What the experimenter chose. One design serves planning, running and analysing."""

from dataclasses import dataclass, replace

from bbandits.errors import InputError
from bbandits.model.stopping import StoppingRule
from bbandits.policies.base import Policy
from bbandits.text import plural

MOST_CELLS = 10**7
LARGEST_SIZE = 10**9


@dataclass(frozen=True)
class Phase:
    """How the batches from `first` on are allocated, until the next phase begins."""

    policy: Policy | None  # None where the batches were assigned elsewhere
    minimize: bool = False
    active: tuple[int, ...] | None = None  # the arms chosen by hand; None keeps those still in
    first: int = 0
    rule: StoppingRule | None = None  # applied before each of its batches, and after the last


@dataclass(frozen=True)
class Design:
    """A plan has one phase. A live experiment has another for each change of its settings."""

    arms: int
    sizes: tuple[int, ...]  # each batch's randomization units, which are people or clusters
    phases: tuple[Phase, ...]
    strata: tuple[float, ...] = (1.0,)  # their shares
    assignment: str = "balanced"
    numbers: tuple[int, ...] | None = None  # the batches' numbers from 0, where some were skipped
    rounded_by_stratum: int = 0  # so many first batches did not balance leftovers across strata

    def __post_init__(self) -> None:
        if self.batches * len(self.strata) * self.arms > MOST_CELLS:
            raise InputError(f"batches times strata times arms must be at most {MOST_CELLS:,}")
        if self.has_rule and self.by_unit:
            raise InputError(
                "a stopping rule cannot be combined with moderators: the arms get different kinds "
                "of people, so the rule would not compare like with like"
            )
        active = self.arms
        for phase in self.phases:
            active = len(phase.active or range(active))
            if phase.policy is not None:
                phase.policy.check(active)
            if phase.rule is not None:
                phase.rule.check(self.arms, self.policy_in(phase).binary)

    @property
    def batches(self) -> int:
        return len(self.sizes)

    @property
    def policy(self) -> Policy:
        """That of the last phase."""
        policy = self.phases[-1].policy
        assert policy is not None
        return policy

    @property
    def minimize(self) -> bool:
        return self.phases[-1].minimize

    @property
    def rule(self) -> StoppingRule | None:
        """That of the last phase."""
        return self.phases[-1].rule

    @property
    def has_rule(self) -> bool:
        """In any phase."""
        return any(phase.rule is not None for phase in self.phases)

    @property
    def by_unit(self) -> bool:
        """Whether each unit has probabilities of its own, in any phase."""
        return any(phase.policy and phase.policy.by_unit for phase in self.phases)

    @property
    def needs_spread(self) -> bool:
        """Whether the policy or the rule reads `cells.squares`, which cost more to draw."""
        return self.policy.needs_spread or (self.rule is not None and not self.policy.binary)

    @property
    def has_fixed_sizes(self) -> bool:
        return not any(phase.policy and phase.policy.sets_sizes for phase in self.phases)

    def policy_in(self, phase: Phase) -> Policy:
        """Batches that were assigned elsewhere borrow the last phase's view of the outcomes."""
        return phase.policy or self.phases[-1].policy or Policy()

    def with_policy(self, policy: Policy) -> "Design":
        phase = Phase(policy.fitted_to(self.sizes), self.minimize, rule=self.rule)
        return replace(self, phases=(phase,))

    def with_rule(self, rule: StoppingRule | None) -> "Design":
        """The design with this rule from the start. Its boundary follows the batches' sizes."""
        if rule is not None and rule.sizes is not None:
            plan = self.sizes if rule.looks == self.batches else rule.sizes
            rule = replace(rule, sizes=plan if self.has_fixed_sizes else None)
        return replace(self, phases=tuple(replace(phase, rule=rule) for phase in self.phases))

    def with_sizes(self, sizes: tuple[int, ...]) -> "Design":
        return replace(self, sizes=sizes).with_policy(self.policy).with_rule(self.rule)

    def describe_rest(self) -> list[str]:
        """What there is to say beside the policy and the sizes."""
        parts = {
            f"{len(self.strata):,} strata": len(self.strata) > 1,
            "independent assignment": self.assignment == "independent",
            "lower is better": self.minimize,
        }
        return [text for text, applies in parts.items() if applies]

    def describe_sizes(self) -> str:
        batches, least, most = plural(self.batches, "batch"), min(self.sizes), max(self.sizes)
        if not self.has_fixed_sizes:
            return f"{sum(self.sizes):,} units in at most {batches}"
        return f"{batches} of {least:,}" if least == most else f"{batches} of {least:,} to {most:,}"
