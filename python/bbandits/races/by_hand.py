"""The built-in agents, one pull at a time, for a classroom or for any Gymnasium bandit."""

from typing import Any, SupportsFloat

import numpy as np
from numpy.random import Generator

from bbandits.arrays import Floats, Ints
from bbandits.errors import InputError
from bbandits.parsing import checked, number, whole
from bbandits.races.grid import RunGrid
from bbandits.races.notation import entrants_from
from bbandits.races.testbeds import LARGEST, MOST_ARMS, Testbed
from bbandits.races.user_agents import Maker, OneRun, check_arm
from bbandits.races.variates import own_stream

_REWARD = number(-LARGEST * 1e6, LARGEST * 1e6)


class Agent:
    """An agent as a race names it, such as "ucb(bonus(2))". `rng` is a seed or a Generator."""

    def __init__(self, agent: str, arms: int, rng: Generator | int | None = None) -> None:
        entrant, *others = entrants_from(agent)
        if others or not isinstance(entrant.policy, str):
            raise InputError(f"Agent takes one agent, with one value for each setting, not {agent}")
        self.label, self.arms = entrant.label, checked("arms", whole(2, MOST_ARMS), arms)
        grid, rng = RunGrid(self.arms, 1), own_stream(rng)
        # Thompson sampling with nothing stated keeps both posteriors, and uses the Beta for as
        # long as every reward is 0 or 1.
        stated = entrant.settings.get("distribution")
        if entrant.policy != "thompson" or stated:
            kinds = [stated == "bernoulli"]
        elif entrant.settings:
            raise InputError("thompson: outside a race, its settings need distribution() too")
        else:
            kinds = [True, False]
        entrant.check(kinds[0])
        self._learners = {binary: entrant.learner(grid, rng, binary) for binary in kinds}
        self._chosen: int | None = None
        self._own_choices = True

    def choose(self) -> int:
        """The arm to pull next, from 0."""
        learner = next(iter(self._learners.values()))
        self._own_choices &= self._chosen is None
        if self._own_choices:
            self._chosen = int(learner.choose()[0])
        else:  # The direct draws assume that each choice of theirs was the arm pulled.
            self._chosen = int(learner.rng.choice(self.arms, p=self.probabilities()))
        return self._chosen

    def learn(self, arm: int, reward: SupportsFloat) -> None:
        """Learn what an arm paid. It need not be the arm that was chosen."""
        check_arm(arm, self.arms, "learn() was given")
        reward = checked("reward", _REWARD, int(reward) if isinstance(reward, bool) else reward)
        if reward not in (0, 1) and True in self._learners:
            if len(self._learners) == 1:
                raise InputError(f"distribution(bernoulli) needs rewards of 0 or 1, not {reward:g}")
            del self._learners[True]
        if arm != self._chosen:
            self._own_choices = False
            self.probabilities()  # The gradient bandit learns from its latest probabilities.
        self._chosen = None
        for learner in self._learners.values():
            learner.learn(np.array([arm]), np.array([reward]))

    def probabilities(self) -> Floats:
        """Each arm's chance of being chosen next."""
        shares = next(iter(self._learners.values())).probabilities()[:, 0]
        return shares / shares.sum()


def play(agent: str | Maker, env: Any, steps: int, seed: int | None = None) -> tuple[Ints, Floats]:
    """Run a built-in agent, or your own class, on a Gymnasium environment with discrete actions.

    Return the actions and the rewards. Observations are ignored. When an episode ends, the
    environment is reset and the agent keeps what it has learned.
    """
    from gymnasium.spaces import Discrete

    space = env.action_space
    if not isinstance(space, Discrete):
        raise InputError(f"the environment's actions must be Discrete, not {space}")
    steps = checked("steps", whole(1, 10**8), steps)
    limit = getattr(env.spec, "max_episode_steps", None) or steps
    if steps > limit and isinstance(getattr(env.unwrapped, "testbed", None), Testbed):
        raise InputError(
            f"this environment draws a new problem after {limit:,} steps: "
            f"make it with max_episode_steps={steps}"
        )
    # The agent gets a child of the seed, or its draws would repeat the environment's.
    arms, rng = int(space.n), np.random.default_rng(seed).spawn(1)[0]
    player: OneRun = Agent(agent, arms, rng) if isinstance(agent, str) else agent(arms, rng)
    actions, rewards = np.empty(steps, np.intp), np.empty(steps)
    env.reset(seed=seed)
    for step in range(steps):
        arm = player.choose()
        check_arm(arm, arms, "the agent chose")
        actions[step] = action = int(space.start) + arm
        _, rewards[step], terminated, truncated, _ = env.step(action)
        player.learn(arm, float(rewards[step]))
        if (terminated or truncated) and step + 1 < steps:
            env.reset()
    return actions, rewards
