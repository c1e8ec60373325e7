"""How often the qualification rule activates a candidate, on seeded pass-or-fail trials.

It prints the tables of docs/qualification.md, and fails if chance alone beats `confidence_delta`.
"""

import argparse
import bisect
import math
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction

from app.procedures.qualification import Sums, after_trial, radius
from bench.support.ratios import Result
from tests.support.procedures import candidate, trial

SEED = 1
RUNS = 100_000
TRIALS = (32, 128, 512)
DELTAS = (0.01, 0.05, 0.25)
GAINS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
CANDIDATE_PASS_RATE = 0.9
POWER = 0.9
DISTINCT_CASES = 4

# Leaves the bound as the only gate.
BOUND_ALONE = {"min_improvement": 0.0, "min_candidate_utility": 0.0}


def passes(rng: random.Random, trials: int, rate: float, runs: int) -> list[int]:
    """For each run, how many of its independent trials pass."""
    counts = range(trials + 1)
    weights = [math.comb(trials, k) * rate**k * (1 - rate) ** (trials - k) for k in counts]
    return rng.choices(counts, weights, k=runs)


def activated(trials: int, runs: Iterable[tuple[int, int]], **parameters: float) -> float:
    """The share of runs, each its baseline's and its candidate's passes, that end `Active`."""
    start = candidate(qualification_trials=trials, **parameters)
    before_last = start.replace(qualification_count=trials - 1)
    totals, active = Counter(runs), 0
    for (baseline, own), times in totals.items():
        # The rule keeps only sums, so it is handed those of all trials but the last.
        last_baseline, last_own = min(baseline, 1), min(own, 1)
        utility = Fraction(own - last_own)
        sums = Sums(utility - (baseline - last_baseline), utility)
        record, _ = after_trial(before_last, sums, trial(last_baseline, last_own), now=0)
        active += times * (record.state == "Active")
    return active / totals.total()


def by_chance(trials: int, delta: float, runs: int, *, cases: int | None = None) -> float:
    """With no gain and the most variance: on each case, a coin says which of the two passes."""
    cases = cases or trials
    wins = (won * trials // cases for won in passes(random.Random(SEED), cases, 0.5, runs))
    outcomes = ((trials - won, won) for won in wins)
    return activated(trials, outcomes, confidence_delta=delta, **BOUND_ALONE)


def detected(trials: int, gain: float, runs: int) -> float:
    """Under the conventional policy, with the baseline and the candidate passing independently."""
    rng = random.Random(SEED)
    baseline = passes(rng, trials, CANDIDATE_PASS_RATE - gain, runs)
    own = passes(rng, trials, CANDIDATE_PASS_RATE, runs)
    return activated(trials, zip(baseline, own, strict=True))


def least_gain(trials: int, runs: int) -> float:
    """The smallest gain, in hundredths, that is detected in `POWER` of the runs."""
    gains = [hundredths / 100 for hundredths in range(round(CANDIDATE_PASS_RATE * 100))]
    return gains[bisect.bisect_left(gains, POWER, key=lambda gain: detected(trials, gain, runs))]


def measure() -> list[Result]:
    """The one figure of these tables that has a target."""
    return [
        Result(
            "Activations by chance, over `confidence_delta`",
            [max(by_chance(n, delta, RUNS // 10) / delta for n in TRIALS for delta in DELTAS)],
            at_most=1,
            detail="the worst of nine policies",
        )
    ]


def print_table(heading: str, rows: Sequence[Sequence[str]]) -> None:
    header = [heading, *(f"{trials} trials" for trials in TRIALS)]
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=RUNS, help="simulated candidates a figure")
    runs = parser.parse_args().runs
    if runs < 1:
        parser.error("--runs must be at least 1")

    rows = [[f"{gain:.1f}", *(f"{detected(n, gain, runs):.1%}" for n in TRIALS)] for gain in GAINS]
    rows.append(
        [
            f"Least gain found {POWER:.0%} of the time",
            *(f"{least_gain(n, runs):.2f}" for n in TRIALS),
        ]
    )
    rows.append(["Margin", *(f"{radius(n, DELTAS[0]):.3f}" for n in TRIALS)])
    print_table("True gain", rows)

    chance = {delta: [by_chance(n, delta, runs) for n in TRIALS] for delta in DELTAS}
    rows = [[str(delta), *(f"{rate:.2%}" for rate in rates)] for delta, rates in chance.items()]
    repeated = (by_chance(n, DELTAS[0], runs, cases=DISTINCT_CASES) for n in TRIALS)
    label = f"{DELTAS[0]}, but only {DISTINCT_CASES} cases, repeated"
    print_table("`confidence_delta`", [*rows, [label, *(f"{rate:.2%}" for rate in repeated)]])
    if any(max(rates) > delta for delta, rates in chance.items()):
        raise SystemExit("A candidate with no gain was activated more often than confidence_delta.")


if __name__ == "__main__":
    main()
