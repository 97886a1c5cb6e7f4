"""Replications in fixed blocks with their own seeds, so that no result depends on the workers."""

import secrets
from dataclasses import dataclass

from numpy.random import SFC64, Generator, SeedSequence

LARGEST_SEED = 2**31 - 1  # as for Stata's `set seed`

# Blocks start small, so that a small study wastes little, and grow to where numpy's cost per call
# no longer shows.
_SIZES = (1_000, 4_000, 5_000, *[10_000] * 9, 20_000)


def seed_or_new(seed: int | None) -> int:
    return secrets.randbelow(LARGEST_SEED + 1) if seed is None else seed


@dataclass(frozen=True)
class Block:
    """All `runs` are simulated and the first `kept` count: asking for more keeps the first ones."""

    seed: int
    index: int
    runs: int
    kept: int

    def streams(self) -> tuple[Generator, Generator]:
        """The environment's and the policy's, apart so that rivals face the same problems."""
        environment, policy = SeedSequence(self.seed, spawn_key=(self.index,)).spawn(2)
        return Generator(SFC64(environment)), Generator(SFC64(policy))


def plan_blocks(seed: int, replications: int, largest: int = _SIZES[-1]) -> list[Block]:
    # A round size divides a round number of replications, so that few are simulated in vain.
    unit = 10 ** (len(str(largest)) - 1)
    largest = max(step * unit for step in (0, 1, 2, 5) if step * unit <= largest)
    blocks: list[Block] = []
    while replications > 0:
        runs = max(1, min(largest, _SIZES[min(len(blocks), len(_SIZES) - 1)]))
        blocks.append(Block(seed, len(blocks), runs, min(runs, replications)))
        replications -= runs
    return blocks
