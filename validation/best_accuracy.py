"""Print the worst errors and the CPU time of the probability of being best (about a minute)."""

import time

import numpy as np

import best_cases as cases
from bbandits.best import beta_best, normal_best

RUNS = {2: 2000, 3: 1000, 5: 600, 10: 300, 50: 100, 1000: 10}
# Rate, batch size, prior.
STUDIES = [(0.5, 100, 1), (0.5, 10_000, 1), (0.5, 3, 1), (0.001, 100, 1), (0.02, 100, 0.5)]


def beta_states(arms, runs):
    yield cases.unrelated_betas(arms, runs)
    for prior in 1, 0.5, 0.1:
        yield cases.hard_betas(arms, runs, prior)
        yield cases.two_groups(arms, runs, prior)
    for rate, size, prior in STUDIES:
        yield from list(cases.thompson_states([rate] * arms, size, runs // 4, prior))[1::7]
    if arms == 2:
        yield cases.small_tables()


def normal_states(arms, runs):
    yield cases.hard_normals(arms, runs)
    yield cases.two_groups(arms, runs)
    yield from list(cases.thompson_states([0] * arms, 100, runs // 4, normal=True))[1::7]


def worst_errors(best, reference, states):
    """Return the fast rule's error against the exact one, and that one's against the reference."""
    fast_error = exact_error = 0
    for first, second in states:
        exact = best(first, second, exact=True)
        errors = np.abs(best(first, second) - exact).max(axis=0)
        fast_error = max(fast_error, errors.max())
        # The reference's time grows with the square of the number of distinct arms.
        for run in {errors.argmax(), *range(min(20 // len(first), len(errors)))}:
            if len(np.unique(first[:, run] + 1j * second[:, run])) <= 20:
                expected = reference(first[:, run], second[:, run])
                exact_error = max(exact_error, np.abs(exact[:, run] - expected).max())
    return fast_error, exact_error


def microseconds(best, states):
    """Return the CPU time per run and batch, the least of three tries."""
    states, times = list(states), []
    for _ in range(3):
        start = time.process_time()
        for state in states:
            best(*state)
        times.append(time.process_time() - start)
    return 1e6 * min(times) / sum(first.shape[1] for first, _ in states)


def main():
    print("| Posterior | Arms | Worst error | Worst error, exact | Microseconds per run |")
    print("|---|---|---|---|---|")
    for name, best, reference, states in (
        ("Beta", beta_best, cases.beta_reference, beta_states),
        ("normal", normal_best, cases.normal_reference, normal_states),
    ):
        for arms, runs in RUNS.items():
            fast, exact = worst_errors(best, reference, states(arms, runs))
            study = cases.thompson_states([0.5] * arms, 100, 5 * runs, normal=name == "normal")
            cost = microseconds(best, study)
            print(f"| {name} | {arms} | {fast:.1e} | {exact:.0e} | {cost:.3g} |", flush=True)


if __name__ == "__main__":
    main()
