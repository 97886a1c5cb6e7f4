"""The next batch's policy and stopping rule: what the call states, and else the last batch's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from bbandits import common_options as common
from bbandits.commands import design_options as designs
from bbandits.commands import stopping_options as rules
from bbandits.commands.design_options import SettingOptions, one_policy
from bbandits.commands.scenario_options import DISTRIBUTIONS
from bbandits.commands.update.linear import LinearOptions
from bbandits.errors import InputError
from bbandits.live.records import ELIMINATION, GIVEN, INITIAL, Plan
from bbandits.model.stopping import StoppingRule
from bbandits.options import Declared, Option, declared_in
from bbandits.parsing import choice
from bbandits.policies import registry

# The SSC package's update calls the exploring share epsilon.
_OPTION_OF = {"eps": "epsilon"}
# Logged only where they are in use.
_LEFT_OUT_AT_ZERO = ("control", "mix", "targeted", "exploration_phase")

POLICY = replace(designs.POLICY, parse=lambda value: choice(*registry.policies())(value))
DISTRIBUTION = Option(
    "bernoulli for 0/1 outcomes, the default with Thompson sampling; normal for all others.",
    choice(*DISTRIBUTIONS),
)
MAXIMIZE = Option("A higher outcome is better, as at first.")
UNTARGETED = Option("All strata share their probabilities, as at first.")
REFERENCE_ARM = replace(
    common.REFERENCE_ARM, help="The arm, from 0, that efficacy() and futility() compare with."
)
LEVEL = replace(common.LEVEL, help="The confidence level, in percent, of efficacy().")


@dataclass(frozen=True, kw_only=True)
class CarriedOptions(LinearOptions, rules.StoppingOptions, SettingOptions):
    """What is left out carries over. Whether a setting suits the policy is checked later."""

    thompson: Annotated[bool, designs.THOMPSON] = False
    greedy: Annotated[bool, designs.GREEDY] = False
    sae: Annotated[bool, designs.SAE] = False
    policy: Annotated[str | None, POLICY] = None
    distribution: Annotated[str | None, DISTRIBUTION] = None
    minimize: Annotated[bool, designs.MINIMIZE] = False
    maximize: Annotated[bool, MAXIMIZE] = False
    untargeted: Annotated[bool, UNTARGETED] = False
    superiority: Annotated[float | None, rules.liftable(rules.SUPERIORITY)] = None
    inferiority: Annotated[float | None, rules.liftable(rules.INFERIORITY)] = None
    equivalence: Annotated[tuple[float, ...] | None, rules.liftable(rules.EQUIVALENCE)] = None
    futility: Annotated[tuple[float, ...] | None, rules.liftable(rules.FUTILITY)] = None
    looks: Annotated[int | None, rules.LOOKS] = None
    reference_arm: Annotated[int, REFERENCE_ARM] = 0
    level: Annotated[float, LEVEL] = 95.0

    @classmethod
    def declared_settings(cls) -> dict[str, Declared]:
        return {
            _OPTION_OF.get(name, name): each._replace(default=None)
            for name, each in registry.settings().items()
        }

    @property
    def minimizes(self) -> bool | None:
        """None where the direction carries over."""
        return self.minimize if self.minimize or self.maximize else None

    def carried(self, plans: Sequence[Plan], has_strata: bool, planned: int | None) -> Plan:
        """The last plan with what the call changes. `planned` is the default of looks()."""
        last = plans[-1]
        for one, other in (("minimize", "maximize"), ("targeted", "untargeted")):
            if self.stated.issuperset((one, other)):
                raise InputError(f"{one} and {other} contradict each other: choose one")
        policy = self._policy(last)
        plan = replace(
            last,
            policy=policy,
            settings=self._settings(policy, last),
            distribution=self.distribution or last.distribution,
            minimize=self.minimize or (last.minimize and not self.maximize),
            stopping=self._rule(last.stopping, planned),
            horizon=None,
            added=None,
            among=None,
            active=None,
            stop=None,
        )
        if plan.targeted and not has_strata:
            raise InputError("targeted needs strata, and this experiment has no strata()")
        is_pooled = not plan.targeted and any(earlier.targeted for earlier in plans)
        if is_pooled and plan.stopping and plan.stopping.uses_posteriors:
            raise InputError(
                "earlier batches were targeted, which distorts the arms' means over all strata: "
                "keep targeted, or let only efficacy() stop this experiment"
            )
        with_prior = registry.policies_with("prior")
        if "prior" in plan.settings and "prior" not in self.stated and policy in with_prior:
            # A prior belongs to its model: two Beta parameters are no mean and standard deviation.
            used = next(earlier for earlier in reversed(plans) if earlier.policy in with_prior)
            if used.binary != plan.binary:
                raise InputError("distribution() changes what prior() means: state prior() again")
        return plan

    def _policy(self, last: Plan) -> str:
        named: str | None = one_policy(
            {
                "sae": self.sae and ELIMINATION,
                "greedy": self.greedy and "greedy",
                "thompson": self.thompson and "thompson",
                "policy()": self.policy,
            }
        )
        if named or last.policy not in (INITIAL, GIVEN):
            return named or last.policy
        if "targeted" in self.stated:
            return "thompson"
        raise InputError("the first call must name a policy: thompson, greedy, sae or policy()")

    def _settings(self, policy: str, last: Plan) -> dict[str, Any]:
        own, settings = declared_in(registry.policies()[policy]), dict(last.settings)
        for name in registry.settings():
            spellings = dict.fromkeys((name, _OPTION_OF.get(name, name)))
            typed = [option for option in spellings if option in self.settings]
            if len(typed) > 1:
                raise InputError(f"{typed[0]}() and {typed[1]}() are one setting: choose one")
            if typed and name not in own:
                listed = ", ".join(registry.policies_with(name))
                option = typed[0] if registry.settings()[name].option.is_flag else f"{typed[0]}()"
                raise InputError(f"{option} applies only with {listed}; the policy is {policy}")
            if typed:
                settings[name] = self.settings[typed[0]]
            elif name in own:
                settings.setdefault(name, own[name].default)  # logged, since a default may change
        if self.untargeted:
            settings["targeted"] = False
        return {
            name: value
            for name, value in settings.items()
            if value is not None and (value or name not in _LEFT_OUT_AT_ZERO)
        }

    def _rule(self, last: StoppingRule | None, planned: int | None) -> StoppingRule | None:
        options = self
        if last is not None:
            earlier = {
                "efficacy": last.efficacy and last.efficacy.name,
                "superiority": last.superiority,
                "inferiority": last.inferiority,
                "equivalence": last.equivalence,
                "futility": last.futility,
                "looks": last.looks,
                "reference_arm": last.reference,
                "level": last.level,
            }
            kept: dict[str, Any] = {
                name: x for name, x in earlier.items() if name not in self.stated
            }
            options = replace(self, **kept)
        if not options.has_rule:
            for name in sorted(self.stated & {"reference_arm", "level"}):
                raise InputError(f"{name}() applies only with a stopping rule")
            return None
        looks = options.looks or planned
        if looks is None:
            raise InputError("a stopping rule needs looks(), the number of batches that you plan")
        return options.stopping_rule(looks, options.reference_arm, options.level)
