"""The testbeds as Gymnasium environments. Importing this module registers them.

An episode is one run: `reset` draws a fresh problem. Nothing is observed but the reward.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Bools, Floats, Ints
from bbandits.errors import InputError
from bbandits.options import Option, When, command
from bbandits.parsing import checked, text, whole
from bbandits.races.command.testbed_options import TestbedOptions
from bbandits.races.grid import RunGrid
from bbandits.races.testbeds import DEFAULT_STEPS, Problems, Stretch, Testbed
from bbandits.races.variates import own_stream

try:
    import gymnasium
    from gymnasium.vector.utils import batch_space
except ModuleNotFoundError as error:
    error.msg = 'the environments need Gymnasium: in a clone, run pip install ".[gymnasium]"'
    raise

Info = dict[str, Any]
_ENDLESS = 2**62  # As usual in Gymnasium, it is max_episode_steps that ends an episode.
_NEVER = When("the value None, since a bandit has nothing to render", lambda options: False)


@dataclass(frozen=True, kw_only=True)
class _EnvironmentOptions(TestbedOptions):
    render_mode: Annotated[str | None, Option("Gymnasium's tools pass None.", text, _NEVER)] = None


@command
def _testbed(options: _EnvironmentOptions) -> Testbed:
    return options.to_testbed(_ENDLESS, default_shuffle=DEFAULT_STEPS["shuffle"] // 2)


class _Runs:
    """The problems of a race, handed out a step at a time.

    One generator may draw all of the runs, or each run may have its own.
    """

    def __init__(self, testbed: Testbed, runs: int, generators: Sequence[Generator]) -> None:
        self.testbed, self.grid = testbed, RunGrid(testbed.arms, runs)
        each = RunGrid(testbed.arms, runs // len(generators))
        self.problems = [Problems(testbed, each, own_stream(rng)) for rng in generators]
        self.steps = self.row = 0
        self._draw()

    def means(self) -> Floats:
        """The true means at the next pull, as runs x arms."""
        return self.grid.table(self.stretch.means[self.row]).T.copy()

    def pull(self, actions: Any, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
        """The rewards, and each pull's regret against the best arm."""
        arm, arms = np.asarray(actions), self.testbed.arms
        if arm.shape != shape:
            raise InputError(f"the actions must have the shape {shape}, not {arm.shape}")
        wrong = arm[(arm < 0) | (arm >= arms)] if arm.dtype.kind in "iu" else arm.ravel()
        if len(wrong):
            raise InputError(f"an action is a whole number from 0 to {arms - 1}, not {wrong[0]}")
        stretch, row = self.stretch, self.row
        pulled = stretch.means[row].take(self.grid.cells(arm.astype(np.intp).ravel()))
        self.row, self.steps = row + 1, self.steps + 1
        if self.row == len(stretch.shocks):
            self._draw()
        best = stretch.best[row if len(stretch.best) > 1 else 0]
        return self.testbed.rewards(pulled, stretch.shocks[row]), best - pulled

    def _draw(self) -> None:
        stretches = [problems.next_stretch() for problems in self.problems]
        self.stretch = stretches[0] if len(stretches) == 1 else self._joined(stretches)
        self.row = 0

    def _joined(self, stretches: Sequence[Stretch]) -> Stretch:
        """Put the stretches of single runs side by side."""
        best = np.hstack([each.best for each in stretches])
        shocks = np.hstack([each.shocks for each in stretches])
        # Means that do not move have one row, which is repeated without being copied.
        means = np.empty((len(best), self.grid.size))
        self.grid.table(means)[:] = np.dstack([each.means[: len(best)] for each in stretches])
        return Stretch(np.broadcast_to(means, (len(shocks), self.grid.size)), best, shocks)


def _started(runs: _Runs | None) -> _Runs:
    if runs is None:
        raise gymnasium.error.ResetNeeded("call reset() first: it draws the problem")
    return runs


class BanditEnv(gymnasium.Env[Any, Any]):
    """One bandit problem. It takes the options of `bbandits.race` that describe a testbed."""

    def __init__(self, **options: Any) -> None:
        self.testbed = _testbed(**options)
        self.action_space = gymnasium.spaces.Discrete(self.testbed.arms)
        self.observation_space = gymnasium.spaces.Discrete(1)
        self._runs: _Runs | None = None

    @property
    def means(self) -> Floats:
        """The arms' true means at the next pull."""
        return _started(self._runs).means()[0]

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[int, Info]:
        super().reset(seed=seed)
        self._runs = _Runs(self.testbed, 1, [self.np_random])
        return 0, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, Info]:
        reward, regret = (x.item() for x in _started(self._runs).pull(action, ()))
        return 0, reward, False, False, {"optimal": regret == 0, "regret": regret}


class BanditVectorEnv(gymnasium.vector.VectorEnv[Ints, Ints, Floats]):
    """Independent problems in one array. Their episodes all start and end together."""

    def __init__(
        self, num_envs: int = 1, max_episode_steps: int | None = None, **options: Any
    ) -> None:
        self.testbed = _testbed(**options)
        self.num_envs = checked("num_envs", whole(1, 10**8 // self.testbed.arms), num_envs)
        self.max_episode_steps = checked(
            "max_episode_steps", whole(1, _ENDLESS), max_episode_steps or _ENDLESS
        )
        self.metadata = {"autoreset_mode": gymnasium.vector.AutoresetMode.NEXT_STEP}
        self.single_action_space = gymnasium.spaces.Discrete(self.testbed.arms)
        self.single_observation_space = gymnasium.spaces.Discrete(1)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self._generators: list[Generator] = []
        self._runs: _Runs | None = None

    @property
    def means(self) -> Floats:
        """The true means at the next pull, environments x arms."""
        return _started(self._runs).means()

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Ints, Info]:
        """With a list of seeds, each environment behaves as a single one would with its seed."""
        if options and not np.all(options.get("reset_mask", True)):
            raise InputError('to reset some environments alone, use vectorization_mode="sync"')
        if isinstance(seed, Iterable):
            self._generators = self._seeded(list(seed))
        elif seed is not None or not self._generators:
            super().reset(seed=seed)
            self._generators = [self.np_random]
        self._runs = _Runs(self.testbed, self.num_envs, self._generators)
        return self._all(0), {}

    def _seeded(self, seeds: Sequence[int | None]) -> list[Generator]:
        """A generator for each environment. One whose seed is None carries on as it was."""
        if len(seeds) != self.num_envs:
            raise InputError(
                f"a list of seeds needs one for each of the {self.num_envs:,} environments, "
                f"not {len(seeds):,}"
            )
        current = self._generators
        if len(current) != self.num_envs:
            current = self.np_random.spawn(self.num_envs)
        pairs = zip(seeds, current, strict=True)
        return [rng if seed is None else np.random.default_rng(seed) for seed, rng in pairs]

    def step(self, actions: Ints) -> tuple[Ints, Floats, Bools, Bools, Info]:
        runs = _started(self._runs)
        if runs.steps == self.max_episode_steps:
            observations, info = self.reset()
            return observations, self._all(0.0), self._all(False), self._all(False), info
        rewards, regret = runs.pull(actions, (self.num_envs,))
        info = {"optimal": regret == 0, "regret": regret}
        # By Gymnasium's convention, these say which environments have each key.
        info |= {f"_{key}": self._all(True) for key in info}
        truncated = self._all(runs.steps == self.max_episode_steps)
        return self._all(0), rewards, self._all(False), truncated, info

    def _all(self, value: float) -> Floats:
        return np.full(self.num_envs, value)


for _name, _steps in DEFAULT_STEPS.items():
    gymnasium.register(
        f"bbandits/{_name.capitalize()}-v0",
        entry_point=f"{__name__}:BanditEnv",
        vector_entry_point=f"{__name__}:BanditVectorEnv",
        max_episode_steps=_steps,
        kwargs={"testbed": _name},
    )
