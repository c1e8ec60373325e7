"""The rule alone."""

import math
from decimal import Context, Decimal, localcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.procedures.qualification import Sums, after_trial, radius
from tests.support.procedures import QUICK, candidate, trial

utilities = st.floats(0, 1) | st.sampled_from([0.0, 0.1, 0.7, 1.0, 5e-324])
pairs = st.lists(st.tuples(utilities, utilities), min_size=2, max_size=24)


def run(record, trials):
    """Through the stored form of the sums, as between two requests."""
    memo = None
    for each in trials:
        record, sums = after_trial(record, Sums.decode(memo), each, now=7)
        memo = sums.encode()
    return record


def qualify(scores, **parameters):
    record = candidate(qualification_trials=len(scores), **parameters)
    return run(record, [trial(*pair) for pair in scores])


def active(**parameters):
    return run(candidate(**QUICK | parameters), [trial(0, 1)] * 2)


def monitoring(baseline, utility, **members):
    return trial(baseline, utility, phase="Monitoring", **members)


@pytest.mark.parametrize(
    ("scores", "figures", "state"),
    [
        ([(0, 1)] * 32, (1, 1, 0.5364915065723368, 0.4635084934276632), "Active"),
        (
            [(1, 0)] * 8 + [(0, 1)] * 24,
            (0.5, 0.75, 0.5364915065723368, -0.0364915065723368),
            "Rejected",
        ),
        ([(0.5, 0.9)] * 128, (0.4, 0.9, 0.2682457532861684, 0.1317542467138316), "Active"),
    ],
)
def test_worked_examples(scores, figures, state):
    record = qualify(scores)

    assert record.state == state
    assert (
        record.mean_improvement,
        record.mean_candidate_utility,
        radius(len(scores), 0.01),
        record.lower_improvement_bound,
    ) == pytest.approx(figures, abs=1e-12)


def test_nothing_is_decided_before_the_last_trial():
    record = run(candidate(), [trial(0, 1)] * 127)

    assert (record.state, record.lower_improvement_bound, record.decisions) == (
        "Candidate",
        None,
        [],
    )


@given(pairs, st.data())
def test_the_order_of_trials_changes_nothing_even_on_the_edge_of_a_gate(scores, data):
    # With the minimum exactly at the mean, a difference in the last bit would turn the verdict.
    scores += [(0, 1)] * (3 * len(scores))
    edge = qualify(scores).mean_candidate_utility
    policy = {"confidence_delta": 0.49, "min_improvement": 0, "min_candidate_utility": edge}

    shuffled = qualify(data.draw(st.permutations(scores)), **policy)

    assert shuffled.state == "Active"
    assert shuffled == qualify(scores, **policy)


@given(pairs)
def test_means_are_exact_and_rounded_once(scores):
    record = qualify(scores)

    with localcontext(Context(prec=2500)):
        improvement = sum(Decimal(own) - Decimal(baseline) for baseline, own in scores)
        utility = sum(Decimal(own) for _, own in scores)
        assert record.mean_improvement == float(improvement / len(scores))
        assert record.mean_candidate_utility == float(utility / len(scores))


@pytest.mark.parametrize(
    ("gate", "parameter", "figure"),
    [
        ("improvement", "min_improvement", 0.7 - radius(128, 0.01)),
        ("utility", "min_candidate_utility", 0.7),
    ],
)
def test_a_gate_passes_at_its_minimum_and_fails_just_above(gate, parameter, figure):
    scores = [(0, 0.7)] * 128

    assert qualify(scores, **{parameter: figure}).state == "Active"
    (decision,) = qualify(scores, **{parameter: math.nextafter(figure, 1)}).decisions
    assert decision.to == "Rejected"
    assert f"{gate} failed" in decision.reason
    assert decision.reason.count("failed") == 1


def test_a_near_miss_is_not_rounded_into_a_pass():
    (decision,) = qualify([(0, 0.699999)] * 128).decisions

    assert "utility failed (mean 0.699999, needs 0.7)" in decision.reason


@pytest.mark.parametrize(
    ("spent", "violations"),
    [
        ({"cost": 10_000, "latency": 60_000}, 0),
        ({"cost": 10_001}, 1),
        ({"latency": 60_001}, 1),
        ({"cost": 2**64 - 1, "latency": 2**64 - 1}, 1),
    ],
)
def test_one_trial_over_budget_rejects(spent, violations):
    record = run(candidate(**QUICK), [trial(0, 1, **spent), trial(0, 1, case_id="last")])

    assert record.budget_violations == violations
    (decision,) = record.model_dump()["decisions"]
    assert f"({violations} of 2 trials over budget)" in decision.pop("reason")
    assert decision == {
        "from": "Candidate",
        "to": "Rejected" if violations else "Active",
        "triggering_case": "last",
        "recorded_at_millis": 7,
    }


def test_the_bound_shown_stops_at_minus_one():
    assert qualify([(1, 0)] * 2, confidence_delta=5e-324).lower_improvement_bound == -1.0


@pytest.mark.parametrize(
    ("failure", "naming"),
    [
        (monitoring(0, 0.69), "below the minimum of 0.7"),
        (monitoring(0.9, 0.8), "below the baseline's 0.9"),
        (monitoring(0, 1, cost=10_001), "over the budget"),
        (monitoring(0, 1, latency=60_001), "over the budget"),
    ],
)
def test_only_an_unbroken_streak_of_failures_suspends(failure, naming):
    qualified = active(max_failure_streak=3)
    barely_passing = monitoring(0.7, 0.7, cost=10_000, latency=60_000)

    shaken = run(qualified, [failure, failure, barely_passing, failure, failure])
    suspended = run(shaken, [failure])

    assert shaken == qualified.replace(monitoring_count=5, failure_streak=2)
    assert (suspended.state, suspended.failure_streak) == ("Suspended", 3)
    assert [each.from_ for each in suspended.decisions] == ["Candidate", "Active"]
    assert naming in suspended.decisions[-1].reason
